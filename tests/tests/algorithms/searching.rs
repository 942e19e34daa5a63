//! Extrema, histograms, and searches.

use crate::{assert_items, property, sort_copy};
use gpu_algos::prelude::*;
use gpu_algos_tests::catch_panic_message;

property!(extrema_are_the_first_of_their_ties, |Vector, keys, _| {
    let (numbers, least, greatest) =
        (Vector::from(keys), keys.iter().min().copied(), keys.iter().max().copied());
    let first = |value: Option<u32>| keys.iter().copied().enumerate().find(|&(_, key)| Some(key) == value);
    assert_eq!((numbers.min(), numbers.max()), (least, greatest));
    assert_eq!((numbers.min_element(), numbers.max_element()), (first(least), first(greatest)));
    assert_eq!(numbers.minmax_element(), first(least).zip(first(greatest)).map(Into::into));
});

property!(counts_and_sums, |Vector, keys, _| {
    let (numbers, mut result) = (Vector::from(keys), Vector::filled(2, 0));
    assert_eq!(numbers.count_if(|n| n % 2 == 1), keys.iter().filter(|&n| n % 2 == 1).count());
    let wide = numbers.map(|n| u64::from(n % 1000));
    assert_eq!(wide.dot(wide), keys.iter().map(|n| u64::from(n % 1000).pow(2)).sum());
    numbers.reduce_into(&mut result.slice_mut(1..), 5, u32::wrapping_add);
    assert_eq!(result, [0, keys.iter().fold(5u32, |a, &b| a.wrapping_add(b))]);
    let sums = keys.iter().scan(5u32, |sum, &key| Some(*(*sum = sum.wrapping_add(key), sum).1));
    assert_items!(numbers.inclusive_scan_from(5, u32::wrapping_add), sums);
});

property!(linear_searches, |Vector, keys, _| {
    for keys in [keys.to_vec(), sort_copy(keys), [sort_copy(keys), vec![0]].concat()] {
        let (numbers, target) = (Vector::from(&keys[..]), keys.get(keys.len() * 2 / 3).copied().unwrap_or(0));
        assert_eq!(numbers.position(|n| n == target), keys.iter().position(|&n| n == target));
        assert_eq!(numbers.all(|n| n <= target), keys.iter().all(|&n| n <= target));
        let descent = keys.windows(2).position(|pair| pair[1] < pair[0]);
        assert_eq!(numbers.is_sorted_until(), descent.map_or(keys.len(), |index| index + 1));
        assert_eq!(
            numbers.is_partitioned(move |n| n < target),
            keys.iter().map(|&n| n >= target).is_sorted()
        );
        assert_eq!(numbers.equals(numbers.rev()), keys.iter().eq(keys.iter().rev()));
    }
});

property!(binary_searches, |Vector, keys, _| {
    let (all, needles) = (
        sort_copy(keys),
        Vec::from_iter(keys.iter().take(300).map(|key| key + key % 2).chain([0, u32::MAX])),
    );
    let find_range =
        |needle: u32| all.partition_point(|&n| n < needle)..all.partition_point(|&n| n <= needle);
    let search = |needle| {
        Some(find_range(needle))
            .filter(|range| !range.is_empty())
            .map(|range| range.start)
            .ok_or(find_range(needle).start)
    };
    let (numbers, all_needles, first_needle) =
        (Vector::from(&all[..]), Vector::from(&needles[..]), needles[0]);
    assert_items!(numbers.lower_bounds(&all_needles), needles.iter().map(|&needle| find_range(needle).start));
    assert_items!(numbers.upper_bounds(&all_needles), needles.iter().map(|&needle| find_range(needle).end));
    assert_items!(numbers.binary_searches(&all_needles), needles.iter().map(|&needle| search(needle)));
    assert_eq!(
        numbers.lower_bound(first_needle)..numbers.upper_bound(first_needle),
        find_range(first_needle)
    );
    assert_eq!(
        (numbers.equal_range(first_needle), numbers.slice(..).binary_search(first_needle)),
        (find_range(first_needle), search(first_needle))
    );
});

property!(histograms, |Vector, keys, _| {
    for bin_count in [1, 300, 8192, 8193] {
        let (find_bin, mut expected) =
            (|key: u32| (key % 5 != 4).then_some(key as usize % bin_count), vec![0; bin_count]);
        keys.iter().filter_map(|&key| find_bin(key)).for_each(|bin| expected[bin] += 1);
        assert_items!(Vector::from(keys).histogram(bin_count, find_bin), expected);
    }
});

#[test]
fn a_bin_out_of_bounds_is_reported() {
    let message = catch_panic_message(|| counting(0..90_000usize).histogram(3, |n| n / 29_999));
    assert!(message.starts_with("bin 3 is out of bounds for a histogram of 3 bins"), "{message}");
    assert!(message.ends_with("element 89997, the first of 3 that panicked"), "{message}");
}

#[test]
fn a_search_stops_early_and_reports_the_panicking_element() {
    // The emulator would take minutes.
    let device = if Device::current().is_gpu() { Device::current() } else { Device::cpu() };
    let search = |target: u64| {
        device.scope(|| counting(0..5_000_000).position(|n: u64| n / (n ^ 4_500_000) == 0 && n == target))
    };
    assert_eq!(search(3), Some(3));
    assert!(catch_panic_message(|| search(5_000_000)).contains("on element 4500000"));
}

#[test]
#[ignore = "needs a GPU"]
fn more_than_four_billion_items() {
    Device::cuda(0).scope(|| {
        let len = (1usize << 32) + 99;
        let bytes = counting(0..len).transform(|index| (index >> 31) as u8);
        assert_eq!(
            (bytes.position(|byte| byte == 2), bytes.max_element()),
            (Some(1 << 32), Some((1 << 32, 2)))
        );
        assert_eq!(bytes.histogram(3, usize::from), [1 << 31, 1 << 31, 99]);
        let mut lengths = DeviceVec::zeroed(3);
        bytes.runs().reduce_into(repeat_n(1usize, len), (discard(3), &mut lengths), usize::wrapping_add);
        assert_eq!(lengths, [1 << 31, 1 << 31, 99]);
        assert_eq!(bytes.set_difference(bytes.slice(..len - 2)), [2, 2]);
        let mut ones = DeviceVec::filled(1 << 26, 1u32);
        repeat_n(7, 1 << 26).runs().exclusive_scan_in_place(&mut ones, 0, |a, b| a + b);
        assert_eq!(ones.get((1 << 26) - 1), Some(67_108_863));
    });
}

#[test]
fn a_nan_of_either_sign_is_the_extremum() {
    let quotients = DeviceVec::from([1.0f32, 0.0, 3.0]).transform(|v| v * v / v);
    assert!(quotients.min().is_some_and(f32::is_nan) && quotients.max().is_some_and(f32::is_nan));
    for nan in [f32::NAN, -f32::NAN] {
        let mut values = Vec::from_iter((0..5000).map(|index| index as f32));
        (values[70], values[4500]) = (nan, -nan);
        let values = DeviceVec::from(values);
        assert_eq!(
            [values.min(), values.max()].map(|value| value.map(f32::to_bits)),
            [Some(nan.to_bits()); 2]
        );
        let [min, max] = values.minmax_element().expect("5000 items");
        let entries = [values.min_element(), values.max_element(), Some(min), Some(max)];
        assert_eq!(entries.map(|entry| entry.map(|(index, _)| index)), [Some(70); 4]);
    }
}
