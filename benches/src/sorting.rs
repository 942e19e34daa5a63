//! Benchmarks the radix sort and the comparison sort against Thrust and CUB.

use crate::data::{LOG_LENS, generate_random, generate_words, to_unit_float};
use crate::peer;
use crate::timing::{measure_medians_after, print_header, print_row, synchronized};
use gpu_algos::prelude::*;
use std::cell::RefCell;

/// The base-2 logarithms of the lengths for other element types.
const OTHER_LOG_LENS: [u32; 2] = [20, 26];

const METHODS: [(&str, &str, fn(&mut DeviceVec<u32>)); 2] =
    [("sort", "sort_u32", |keys| keys.sort()), ("sort_by", "sort_by_u32", |keys| keys.sort_by(u32::cmp))];

pub fn run_main_cases() {
    print_header("sorts, u32", &["Thrust", "CUB"]);
    for (title, name, candidate) in METHODS {
        for log_len in LOG_LENS {
            let keys = generate_words(1 << log_len);
            compare_sort(&format!("{title} 2^{log_len}"), name, &keys, keys.len(), candidate);
        }
    }
}

pub fn run_other_cases() {
    print_header("sorts, other inputs", &["Thrust", "CUB"]);
    for (title, name, candidate) in METHODS {
        let case = |label: &str, keys: DeviceVec<u32>| {
            compare_sort(&format!("{title} u32 {label}"), name, &keys, keys.len(), candidate)
        };
        case("x 3000017", generate_words(3_000_017));
        let skew = |word| (word & word >> 11 & word >> 21 & word >> 32) as u32;
        case("2^26, skewed", generate_random(1, 1 << 26, skew));
        case("2^26, presorted", counting(0..1 << 26).collect());
    }
    for log_len in OTHER_LOG_LENS {
        let (len, label) = (1 << log_len, |kind| format!("{kind} 2^{log_len}"));
        let bytes = generate_random(1, len, |word| word as u8);
        let words = generate_random(1, len, |word| word);
        let floats = generate_random(1, len, |word| to_unit_float(word) - 0.5);
        compare_sort(&label("sort u8"), "sort_u8", &bytes, len, |keys| keys.sort());
        compare_sort(&label("sort u64"), "sort_u64", &words, len, |keys| keys.sort());
        compare_sort(&label("sort f32"), "sort_f32", &floats, len, |keys| keys.sort());
        compare_sort(&label("sort u32 pairs"), "sort_pairs", &generate_words(2 * len), len, |buffer| {
            let (mut keys, mut values) = buffer.slice_mut(..).split_at(len);
            keys.sort_pairs(&mut values);
        });
        compare_sort(&label("sort_by u64"), "sort_by_u64", &words, len, |keys| keys.sort_by(u64::cmp));
        let records = generate_random(1, len, |word| [word >> 40, word, !word]);
        compare_sort(&label("sort_by 24-byte records"), "sort_by_record", &records, len, |records| {
            records.sort_by(|a, b| a[0].cmp(&b[0]))
        });
    }
}

/// Checks that Thrust and CUB sort `len` keys of `input` as `candidate` does, and then times all three.
fn compare_sort<T: Element + PartialEq>(
    label: &str,
    name: &str,
    input: &DeviceVec<T>,
    len: usize,
    candidate: impl Fn(&mut DeviceVec<T>),
) {
    let (keys, output, mut expected) = (RefCell::new(input.clone()), input.clone(), input.clone());
    let arguments = [len, keys.borrow().raw_address(), output.raw_address()];
    let [mut thrust, mut cub] = peer::bind_thrust_and_cub(name, &arguments);
    let mut restore = synchronized(|| keys.borrow_mut().copy_from(input));
    candidate(&mut expected);

    restore();
    thrust();
    assert!(*keys.borrow() == expected, "Thrust's result for {label} differs");
    restore();
    cub();
    let is_in_place = name.starts_with("sort_by");
    let is_equal = if is_in_place { *keys.borrow() == expected } else { output == expected };
    assert!(is_equal, "CUB's result for {label} differs");

    let mut candidate = synchronized(|| candidate(&mut keys.borrow_mut()));
    print_row(label, &measure_medians_after(&mut restore, [&mut candidate, &mut thrust, &mut cub]));
}
