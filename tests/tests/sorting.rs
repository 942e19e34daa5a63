//! The sorts and merges, compared with std's stable sort.

use gpu_algos::SortKey;
use gpu_algos::prelude::*;
use gpu_algos_tests::{assert_slices_eq, catch_panic_message, generate_random_words};
use std::cmp::Ordering;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A key with few distinct values, and the original index, which detects an unstable sort.
type IndexedKey = (u16, u16);

fn compare_keys(a: &IndexedKey, b: &IndexedKey) -> Ordering {
    a.0.cmp(&b.0)
}

fn make_indexed_keys(words: Vec<u64>) -> Vec<IndexedKey> {
    words.iter().enumerate().map(|(index, word)| (*word as u16 % 1000, index as u16)).collect()
}

/// Returns `short_lengths`, and on a GPU also lengths above the thresholds that select other algorithms.
fn list_test_lengths(short_lengths: &[usize]) -> Vec<usize> {
    let long_lengths: &[usize] = if Device::current().is_gpu() { &[73_729, 140_001, 1_200_007] } else { &[] };
    [short_lengths, long_lengths].concat()
}

/// Returns random, skewed, constant, ascending and descending inputs of `len` words.
fn generate_patterns(len: usize) -> [Vec<u64>; 5] {
    let random = generate_random_words(len as u64, len);
    let skewed = random.iter().map(|word| word & word >> 16 & word >> 32 & word >> 48).collect();
    let ascending = (0..len).map(|index| (index * 1000 / len) as u64);
    [random, skewed, vec![u64::MAX; len], ascending.clone().collect(), ascending.rev().collect()]
}

/// Sorts `1..=len` of `len + 2` elements: the slice is misaligned, and out-of-bounds writes are detected.
#[track_caller]
fn check_sort<T: SortKey + Ord + Debug>(len: usize, make_key: impl Fn(u64) -> T) {
    let mut expected: Vec<T> = generate_random_words(1, len + 2).into_iter().map(make_key).collect();
    let mut actual = DeviceVec::from(&expected);
    actual.slice_mut(1..=len).sort();
    expected[1..=len].sort();
    assert_slices_eq(&actual.to_vec(), &expected);
}

#[test]
fn integers_are_sorted_at_tile_boundaries() {
    for len in list_test_lengths(&[0, 1, 2, 9, 10, 1024, 1025, 11_264, 23_001]) {
        check_sort(len, |word| word as i32);
    }
}

#[test]
fn other_key_types_are_sorted() {
    for len in list_test_lengths(&[1100]) {
        check_sort(len, |word| word % 3 == 0);
        check_sort(len, |word| i128::from(word as i64) * i128::from(word >> 1));
        check_sort(len, |_| ());
        check_sort(len, |word| (word as u8 % 4, [(word >> 8) as u8; 2]));
    }
}

#[test]
fn floats_are_sorted_by_total_cmp() {
    let special_values = [5.0, 9.0, f32::NAN, 5.0, -0.0, 0.0, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    for len in list_test_lengths(&[4, 9, 1500]) {
        let random = generate_random_words(2, len).into_iter().map(|word| f32::from_bits(word as u32));
        let mut expected: Vec<f32> = special_values.into_iter().chain(random).take(len).collect();
        let mut actual = DeviceVec::from(&expected);
        actual.sort();
        expected.sort_by(f32::total_cmp);
        assert_slices_eq(&actual.cast::<u32>().to_vec(), gpu_algos::bytemuck::cast_slice(&expected));
    }
}

#[track_caller]
fn check_pairs<K: SortKey + Debug, V: Element + PartialEq + Debug>(
    keys: Vec<K>,
    make_value: impl Fn(u32) -> V,
) {
    let values: Vec<V> = (0..keys.len() as u32).map(make_value).collect();
    let (mut actual_keys, mut actual_values) = (DeviceVec::from(&keys), DeviceVec::from(&values));
    actual_keys.sort_pairs(&mut actual_values);
    let mut expected: Vec<(K, V)> = keys.into_iter().zip(values).collect();
    expected.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no key is NaN"));
    assert_slices_eq(
        &Vec::from_iter(actual_keys.to_vec().into_iter().zip(actual_values.to_vec())),
        &expected,
    );
}

#[test]
fn sort_pairs_is_stable() {
    for words in list_test_lengths(&[0, 700, 6657]).into_iter().flat_map(generate_patterns) {
        check_pairs(words.into_iter().map(|word| word as u16).collect(), |index| index);
    }
}

#[test]
fn large_values_are_moved_intact() {
    let make_value = |index| std::array::from_fn::<u32, 96, _>(|word| index * 96 + word as u32);
    check_pairs(vec![1.5f32; 8], make_value);
    for len in list_test_lengths(&[300, 1100]).into_iter().take(4) {
        check_pairs(
            generate_random_words(3, len).into_iter().map(|word| (word % 50) as f32 - 25.0).collect(),
            make_value,
        );
    }
}

#[test]
fn sort_by_is_stable() {
    let random =
        list_test_lengths(&[2304, 2305, 8192, 50_001]).into_iter().map(|len| generate_random_words(4, len));
    for words in random.chain(list_test_lengths(&[7000]).into_iter().flat_map(generate_patterns)) {
        let mut expected = make_indexed_keys(words);
        let mut actual = DeviceVec::from(&expected);
        actual.sort_by(compare_keys);
        expected.sort_by(compare_keys);
        assert_slices_eq(&actual.to_vec(), &expected);
    }
}

#[test]
fn many_runs_are_merged_in_one_pass_or_in_several() {
    // A tile holds few 24-byte elements: these lengths produce 18 and 34 sorted runs.
    for len in list_test_lengths(&[31_000, 60_000]) {
        let mut expected: Vec<_> =
            generate_random_words(9, len).into_iter().map(|word| [word % 5000, word, !word]).collect();
        let mut actual = DeviceVec::from(&expected);
        actual.sort_by(|a, b| a[0].cmp(&b[0]));
        expected.sort_by_key(|record| record[0]);
        assert_slices_eq(&actual.to_vec(), &expected);
    }
}

#[test]
fn host_vectors_sort_and_merge() {
    for words in [0, 8193, 70_001].into_iter().flat_map(generate_patterns) {
        let mut expected = make_indexed_keys(words);
        let mut actual = HostVec::from(expected.clone());
        let (mut front, mut back) = actual.slice_mut(..).split_at(expected.len() / 3);
        front.sort_by(compare_keys);
        back.sort_by(compare_keys);
        expected.sort_by(compare_keys);
        assert_slices_eq(&front.merge_by(&back, compare_keys), &expected);
    }
}

/// Returns a comparator that is not a total order (`mode` 0 to 2) or that panics (`mode` 3 and 4). All modes
/// have one closure type, so that they share kernels.
fn make_invalid_comparator(mode: u8) -> impl Fn(&IndexedKey, &IndexedKey) -> Ordering + Sync {
    move |a, b| match mode {
        0 => (a.0.wrapping_mul(31) ^ b.1).wrapping_mul(40_503).cmp(&0x8000),
        1 => Ordering::Less,
        // Inconsistent only between elements of different tiles.
        2 if a.1 / 2304 != b.1 / 2304 => (a.0 ^ b.0).count_ones().cmp(&5),
        3 if a.1.abs_diff(b.1) > 4700 && a.0 == b.0 => panic!("far apart"),
        4 if a.1 == 77 => panic!("seventy-seven"),
        _ => compare_keys(a, b),
    }
}

#[test]
fn an_invalid_comparator_preserves_the_elements() {
    for (len, mode) in
        list_test_lengths(&[7000]).into_iter().flat_map(|len| (0..5).map(move |mode| (len, mode)))
    {
        let mut input = make_indexed_keys(generate_random_words(5, len));
        let mut elements = DeviceVec::from(&input);
        let mut sort = || elements.sort_by(make_invalid_comparator(mode));
        match mode {
            3 => assert!(catch_panic_message(sort).starts_with("far apart")),
            4 => assert!(catch_panic_message(sort).starts_with("seventy-seven")),
            _ => _ = catch_unwind(AssertUnwindSafe(&mut sort)),
        }
        let mut actual = elements.to_vec();
        actual.sort_unstable();
        input.sort_unstable();
        assert_slices_eq(&actual, &input);
    }
}

#[test]
fn comparator_output_is_deterministic() {
    let input = make_indexed_keys(generate_random_words(6, 9000));
    let capture_sort_output = |device: Device| {
        let print_and_compare = |a: &IndexedKey, b: &IndexedKey| {
            if a.0 == 7 {
                dprintln!("{} {}", a.1, b.1);
            }
            compare_keys(a, b)
        };
        gpu_algos::capture(|| device.scope(|| DeviceVec::from(&input).sort_by(print_and_compare)))
    };
    let device = Device::current();
    let (first_output, second_device) = (
        capture_sort_output(device),
        if device == Device::emulator() { Device::emulator_with_seed(9) } else { device },
    );
    assert!(first_output.lines().count() > 50);
    assert_eq!(first_output, capture_sort_output(second_device));
}

#[test]
fn large_elements_are_merged() {
    let make_large_elements =
        |keys: &[u8]| DeviceVec::from(Vec::from_iter(keys.iter().map(|&key| [key; 1025])));
    assert!(
        make_large_elements(&[1, 4, 4]).merge(&make_large_elements(&[0, 5])).to_vec()
            == make_large_elements(&[0, 1, 4, 4, 5]).to_vec()
    );
}

#[test]
fn mismatched_lengths_panic() {
    let (mut three_items, two_items) = (HostVec::from([1, 2, 3]), HostVec::from([1, 2]));
    assert_eq!(
        catch_panic_message(|| three_items.sort_pairs(two_items.clone())),
        "cannot sort 3 keys with 2 values"
    );
    assert_eq!(
        catch_panic_message(|| two_items.merge_into(&two_items, &mut three_items, i32::cmp)),
        "cannot merge 2 and 2 elements into a target of length 3"
    );
}

/// Counts, on the current device, the indices in `0..len` for which `predicate` is false.
fn count_failures(len: usize, predicate: impl Fn(usize) -> bool + Sync) -> u64 {
    let mut failures = DeviceVec::from([0u64]);
    let cells = failures.cells();
    counting(0..len).for_each(|index| {
        if !predicate(index) {
            cells[0].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        }
    });
    failures.to_vec()[0]
}

#[test]
#[ignore = "needs a GPU"]
fn more_than_2_to_the_32_elements_are_sorted_and_merged() {
    // Multiplication by an odd factor permutes the `u16` values, so every key occurs `COPIES_PER_KEY` times.
    const COPIES_PER_KEY: usize = (1 << 16) + 2;
    const LEN: usize = COPIES_PER_KEY << 16;
    let generate_shuffled_keys = || counting(0..LEN).transform(|index| (index as u16).wrapping_mul(40_503));
    let assert_sorted = |keys: &DeviceVec<u16>| {
        let keys = keys.view();
        assert_eq!(count_failures(LEN, |index| usize::from(keys[index]) == index / COPIES_PER_KEY), 0);
    };
    let mut keys = generate_shuffled_keys();
    keys.sort();
    assert_sorted(&keys);

    keys = generate_shuffled_keys();
    keys.sort_by(u16::cmp);
    assert_sorted(&keys);

    keys = generate_shuffled_keys();
    let (mut front, mut back) = keys.slice_mut(..).split_at(1_000_003);
    front.sort();
    back.sort();
    assert_sorted(&front.merge(&back));
}
