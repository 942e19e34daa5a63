//! Benchmarks algorithms whose speed depends on the distribution of segment lengths, bins or key bits.

use crate::data::{generate_random, generate_word, generate_words, sample_power_law};
use crate::rows::{FASTEST_PEER, catch_failure, compare_variants};
use crate::timing::{print_header, print_summary, take_rows};
use gpu_algos::prelude::*;
use std::cell::RefCell;

const LOG_LENS: [u32; 2] = [20, 26];

/// Each distribution's label, and its function from a random word to a segment length.
const SEGMENT_LENGTHS: [(&str, fn(u64) -> usize); 5] = [
    ("around 8", |word| 4 + word as usize % 9),
    ("around 200", |word| 100 + word as usize % 201),
    ("around 5,000", |word| 2_500 + word as usize % 5_001),
    ("around 200,000", |word| 100_000 + word as usize % 200_001),
    ("from a power law", sample_power_law),
];

pub fn run() {
    print_header("distributions", &[FASTEST_PEER]);
    for log_len in LOG_LENS {
        let len = 1 << log_len;
        for (lengths, sample_len) in SEGMENT_LENGTHS {
            let label = format!("2^{log_len}, lengths {lengths}");
            catch_failure(&label, || compare_segments(&label, len, sample_len));
        }
        for log_bin_count in [8, 12, 16, 20] {
            for (distribution, is_hot) in [("uniform", false), ("hot", true)] {
                let label = format!("histogram 2^{log_len}, 2^{log_bin_count} bins, {distribution}");
                catch_failure(&label, || compare_histogram(&label, len, 1 << log_bin_count, is_hot));
            }
        }
        for bit_count in [16, 32, 44, 64] {
            let label = format!("2^{log_len}, {bit_count} bits");
            catch_failure(&label, || compare_sorts(&label, len, bit_count));
        }
    }
    print_summary(&take_rows(), FASTEST_PEER, 1);
}

/// Runs one row whose result is one vector. `candidate` receives a copy of `initial`, and replaces or
/// overwrites it. The peer writes to a vector of the same length, whose address follows its `arguments`.
fn compare_output<T: Element + PartialEq>(
    (name, label): (&str, &str),
    arguments: &[usize],
    initial: &DeviceVec<T>,
    candidate: impl Fn(&mut DeviceVec<T>),
) {
    let label = format!("{name} {label}");
    catch_failure(&label, || {
        let (mut expected, mut peer_output) = (initial.clone(), initial.clone());
        candidate(&mut expected);
        let arguments = [arguments, &[peer_output.raw_address()]].concat();
        let check = |run_peer: &mut dyn FnMut()| {
            peer_output.copy_from(initial);
            run_peer();
            assert!(peer_output == expected, "the outputs differ");
        };
        let output = RefCell::new(initial.clone());
        let restore = || output.borrow_mut().copy_from(initial);
        compare_variants(&label, (name, &arguments), check, restore, || candidate(&mut output.borrow_mut()));
    });
}

fn compare_segments(label: &str, len: usize, sample_len: fn(u64) -> usize) {
    let (mut offsets, mut end) = (vec![0], 0);
    while end < len {
        end = len.min(end + sample_len(generate_word(2, offsets.len() as u64)));
        offsets.push(end as u32);
    }
    let (values, offsets) = (generate_words(len), DeviceVec::from(offsets));
    let segment_ids = offsets.upper_bounds(counting(0..len as u32)).transform(|index| index as u32 - 1);
    let segment_count = offsets.len() - 1;
    let arguments =
        [len, segment_count, values.raw_address(), offsets.raw_address(), segment_ids.raw_address()];

    compare_output(("segmented_reduce", label), &arguments, &DeviceVec::zeroed(segment_count), |sums| {
        values.segmented_reduce_into(&offsets, sums, 0, u32::wrapping_add)
    });
    compare_output(("segmented_scan", label), &arguments, &values, |sums| {
        *sums = values.segmented_inclusive_scan(&offsets, u32::wrapping_add)
    });
    compare_output(("segmented_sort", label), &arguments, &values, |keys| keys.segmented_sort(&offsets));
}

/// If `is_hot`, 7 of 8 samples fall into four bins.
fn compare_histogram(label: &str, len: usize, bin_count: usize, is_hot: bool) {
    let samples = generate_random(1, len, |word| {
        let bin = if is_hot && word >> 61 != 0 { (word & 3) * 0x9e37_79b1 } else { word };
        (bin as usize & (bin_count - 1)) as u32
    });
    let count_samples = || samples.histogram(bin_count, |sample| sample as usize);
    let (expected, mut counts) = (count_samples().to_vec(), DeviceVec::<u32>::zeroed(bin_count));
    let arguments = [len, bin_count, samples.raw_address(), counts.raw_address()];
    let check = |run_peer: &mut dyn FnMut()| {
        counts.fill(u32::MAX);
        run_peer();
        let actual = counts.to_vec().into_iter().map(|count| count as usize);
        assert!(actual.eq(expected.iter().copied()), "the counts differ");
    };
    compare_variants(label, ("histogram", &arguments), check, || (), || drop(count_samples()));
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(16))]
struct KeyedRecord {
    key: u64,
    payload: u64,
}

/// Sorts `u64` keys in which only the low `bit_count` bits vary. Only the peer is given `bit_count`.
fn compare_sorts(label: &str, len: usize, bit_count: usize) {
    let keys = generate_random(1, len, |word| word >> (64 - bit_count));
    compare_output(("sort_keys", label), &[len, bit_count, keys.raw_address()], &keys, |keys| keys.sort());

    let records = keys.enumerate().transform(|(index, key)| KeyedRecord { key, payload: index as u64 });
    compare_output(("sort_records", label), &[len, bit_count, records.raw_address()], &records, |records| {
        records.sort_by_key(|record| record.key)
    });

    let values = generate_words(len);
    let sort_pairs = |(keys, values): &mut (DeviceVec<u64>, DeviceVec<u32>)| keys.sort_pairs(values);
    let [mut expected, peer_output, pairs] = [(); 3].map(|()| (keys.clone(), values.clone()));
    sort_pairs(&mut expected);
    let addresses =
        [keys.raw_address(), peer_output.0.raw_address(), values.raw_address(), peer_output.1.raw_address()];
    let check = |run_peer: &mut dyn FnMut()| {
        run_peer();
        assert!(peer_output == expected, "the outputs differ");
    };
    let pairs = RefCell::new(pairs);
    let restore = || {
        let (sorted_keys, sorted_values) = &mut *pairs.borrow_mut();
        sorted_keys.copy_from(&keys);
        sorted_values.copy_from(&values);
    };
    let function = ("sort_pairs", &[&[len, bit_count], &addresses[..]].concat()[..]);
    compare_variants(&format!("sort_pairs {label}"), function, check, restore, || {
        sort_pairs(&mut pairs.borrow_mut())
    });
}
