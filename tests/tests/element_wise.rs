//! `for_each`, `transform` and the lazy sequences, compared with std's iterators.

use gpu_algos::prelude::*;
use gpu_algos_tests::{BOUNDARY_LENGTHS, assert_slices_eq, generate_random_words};
use std::fmt::Debug;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Reads and writes elements of `T` at each length and alignment that selects a different code path.
fn check_element_type<T: Element + PartialEq + Debug>(
    make_element: impl Fn(u64) -> T + Copy + Sync,
    combine: impl Fn(T, T) -> T + Copy + Sync,
) {
    for (len, (input_offset, output_offset)) in BOUNDARY_LENGTHS
        .into_iter()
        .chain([150_016; 3])
        .zip([(1, 3), (0, 0), (1, 1), (0, 5), (3, 0)].into_iter().cycle())
    {
        let words = generate_random_words(len as u64, len + 8);
        let input: Vec<T> = words.iter().map(|&word| make_element(word)).collect();
        let device_input = DeviceVec::from(&words).transform(make_element);
        assert_slices_eq(&device_input.to_vec(), &input);

        let mut expected: Vec<T> = input.iter().rev().copied().collect();
        let mut output = DeviceVec::from(&expected);
        output
            .slice_mut(output_offset..output_offset + len)
            .iter_mut()
            .zip(device_input.slice(input_offset..input_offset + len))
            .for_each(|(a, b)| *a = combine(*a, b));
        expected[output_offset..output_offset + len]
            .iter_mut()
            .zip(&input[input_offset..])
            .for_each(|(a, &b)| *a = combine(*a, b));
        assert_slices_eq(&output.to_vec(), &expected);

        // The same offsets, swapped.
        output
            .slice_mut(input_offset..input_offset + len)
            .copy_from(device_input.slice(output_offset..output_offset + len).map(|a| combine(a, a)));
        expected[input_offset..input_offset + len]
            .iter_mut()
            .zip(&input[output_offset..])
            .for_each(|(a, &b)| *a = combine(b, b));
        assert_slices_eq(&output.to_vec(), &expected);
    }
}

macro_rules! define_element_type_tests {
    ($($name:ident: $make_element:expr, $combine:expr;)*) => {$(
        #[test]
        fn $name() {
            check_element_type($make_element, $combine);
        }
    )*};
}

define_element_type_tests! {
    elements_of_1_byte: |word| word as u8, |a, b| a.wrapping_mul(3) ^ b;
    elements_of_2_bytes: |word| word as i16, |a, b| a.wrapping_mul(3) ^ b;
    elements_of_3_bytes: |word| [word as u8, (word >> 8) as u8, (word >> 16) as u8], |a, b| [a[2], b[0], a[1] ^ b[1]];
    elements_of_4_bytes: |word| word as u32 as f32, |a, b| a * 0.5 + b;
    elements_with_padding: |word| (word as u8, (word >> 8) as u32), |a, b| (b.0, a.1 ^ u32::from(a.0));
    elements_of_12_bytes: |word| [word as u32, 7, (word >> 32) as u32], |a, b| [a[2], b[0], a[1] ^ b[1]];
    elements_of_16_bytes: |word| u128::from(word) << 40, |a, b| a.wrapping_mul(3) ^ b;
    elements_of_24_bytes: |word| (word, (word % 3 == 0).then_some(!word)), |a, b| (a.0 ^ b.1.unwrap_or(1), b.1);
    elements_of_72_bytes: |word| [word; 9], |a, b| [a[8], b[1] / 2, 2, 3, 4, 5, 6, 7, b[0]];
}

#[test]
fn lazy_sequences_compose_like_iterators() {
    let words = generate_random_words(4, 200_003);
    let (host, device) = (HostVec::from(&words[..]), DeviceVec::from(&words));
    let combine = |((i, word), (byte, n)): ((usize, u64), (u8, i64))| {
        (word >> 8) as i64 - i as i64 * n + i64::from(byte)
    };
    let numbers = -3..words.len() as i64 - 3;
    let expected: Vec<_> = words
        .iter()
        .copied()
        .enumerate()
        .zip(words.iter().map(|&word| word as u8).zip(numbers.clone()))
        .map(combine)
        .skip(5)
        .collect();

    let bytes = device.transform(|word| word as u8);
    assert_slices_eq(
        &device.enumerate().zip(bytes.zip(counting(numbers.clone()))).map(combine).slice(5..).to_vec(),
        &expected,
    );
    assert_slices_eq(
        &host
            .enumerate()
            .zip(host.map(|word| word as u8).zip(counting(numbers)))
            .map(combine)
            .slice(5..)
            .to_vec(),
        &expected,
    );
}

#[test]
fn counting_covers_the_full_range_of_a_type() {
    assert_eq!(counting(i8::MIN..=i8::MAX).to_vec(), (i8::MIN..=i8::MAX).collect::<Vec<_>>());
    assert_eq!(counting(u128::MAX - 2..u128::MAX).to_vec(), [u128::MAX - 2, u128::MAX - 1]);
    assert_eq!(counting(i64::MIN..i64::MAX).get(usize::MAX - 1), Some(i64::MAX - 1));
    let (low, high) = (3, 5);
    assert!(counting(high..low).collect::<DeviceVec<i32>>().is_empty());
}

#[test]
fn host_closures_may_allocate_and_call_the_library() {
    let names = ["zero".to_owned(), "one".to_owned()];
    let lengths = HostVec::from([1, 0]).transform(|i: usize| format!("{}!", names[i]).len());
    assert_eq!(lengths, [4, 5]);
    let nested = lengths.transform(|len| counting(0..len).collect::<Vec<usize>>().into_iter().sum::<usize>());
    assert_eq!(nested.slice(..).into_iter().collect::<Vec<_>>(), [6, 10]);
}

#[test]
fn atomic_updates_are_not_lost() {
    let words = generate_random_words(5, 100_000);
    let (mut counts, mut maximum, mut byte_counters) =
        (DeviceVec::<u32>::zeroed(16), DeviceVec::from([0u64]), DeviceVec::<u8>::zeroed(3));
    let (mut sum_and_maximum, mut subnormal_sum, mut sums) =
        (DeviceVec::from([0.0f32, 0.0]), DeviceVec::from([0.0f32]), DeviceVec::from([0.0f64]));
    let integer_cells = (counts.cells(), maximum.cells(), byte_counters.cells());
    let float_cells = (sum_and_maximum.cells(), subnormal_sum.cells(), sums.cells());
    DeviceVec::from(&words).enumerate().for_each(|(index, word)| {
        integer_cells.0[word as usize % 16].fetch_add(1, Relaxed);
        integer_cells.1[0].fetch_max(word, SeqCst);
        float_cells.0[0].fetch_add(0.5, Relaxed);
        float_cells.0[1].fetch_max((word % 1000) as f32, Relaxed);
        float_cells.2[0].fetch_add((word % 1000) as f64, Relaxed);
        if index < 300 {
            integer_cells.2[1].fetch_add(1, Relaxed);
            float_cells.1[0].fetch_add(f32::from_bits(1), Relaxed);
        }
    });
    let count_in_bin = |bin| words.iter().filter(|&&word| word % 16 == bin).count() as u32;
    assert_eq!(counts, (0..16).map(count_in_bin).collect::<Vec<_>>());
    assert_eq!((maximum.get(0), byte_counters.to_vec()), (words.iter().copied().max(), vec![0, 44, 0]));
    assert_eq!(
        (sum_and_maximum.to_vec(), subnormal_sum.to_vec()),
        (vec![50_000.0, 999.0], vec![f32::from_bits(300)])
    );
    assert_eq!(sums, [words.iter().map(|word| word % 1000).sum::<u64>() as f64]);
}
