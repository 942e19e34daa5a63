//! Input and output adaptors, and the algorithms that move elements through them.

use crate::{assert_items, property};
use gpu_algos::prelude::*;
use gpu_algos::random::{Engine, MinstdRand};
use gpu_algos::{capture, output_with};
use gpu_algos_tests::{assert_lines_eq, catch_panic_message};

property!(input_adaptors, |Vector, keys, words| {
    let (numbers, skip) = (Vector::from(keys), keys.len().min(3));
    assert_items!(numbers.slice(skip..).rev().step_by(3), keys[skip..].iter().copied().rev().step_by(3));
    let differences =
        keys.iter().enumerate().map(|(i, &key)| if i == 0 { key } else { key.wrapping_sub(keys[i - 1]) });
    assert_items!(numbers.adjacent_difference(u32::wrapping_sub).slice(skip..), differences.skip(skip));
    assert_items!(numbers.pairs(), keys.windows(2).map(|pair| (pair[0], pair[1])));
    let indices = Vec::from_iter(words.iter().map(|word| (word % keys.len() as u64) as i32));
    assert_items!(numbers.gather(&Vector::from(&indices[..])), indices.iter().map(|&i| keys[i as usize]));
    let all = (&numbers, &Vector::from(words), repeat_n('x', keys.len())).to_vec();
    assert!(all.into_iter().eq(keys.iter().zip(words).map(|(&key, &word)| (key, word, 'x'))));
});

property!(changes_in_place, |Vector, keys, words| {
    let (mut numbers, mut others, mut expected) = (Vector::from(keys), Vector::from(words), keys.to_vec());
    numbers.reverse();
    expected.reverse();
    numbers.step_by_mut(2).replace_if(|n| n % 2 == 1, 9);
    expected.iter_mut().step_by(2).filter(|n| **n % 2 == 1).for_each(|n| *n = 9);
    numbers.update_from(others.map(|word| (word % 3 == 0).then_some(word as u32)));
    expected.iter_mut().zip(words).filter(|(_, word)| *word % 3 == 0).for_each(|(n, &word)| *n = word as u32);
    numbers.rev_mut().swap_with(others.map_mut(|word| word as u32, u64::from));
    assert_items!(numbers, words.iter().rev().map(|&word| word as u32));
    assert_items!(others, expected.into_iter().rev().map(u64::from));
});

property!(a_repeated_scatter_index_gets_one_whole_value, |Vector, keys, _| {
    let (len, make_value) = (keys.len(), |i: usize| [i as u32 + 1; 3]);
    let indices = Vec::from_iter(keys.iter().map(|&key| key as usize % len));
    let (mut wide, mut narrow) = (Vector::filled(len, [0; 3]), Vector::filled(len, 0u32));
    wide.scatter(&Vector::from(&indices[..]), counting(0..len).map(make_value));
    narrow.scatter(&Vector::from(&indices[..]), counting(1..=len as u32));
    let mut is_written = vec![false; len];
    indices.iter().for_each(|&index| is_written[index] = true);
    for (index, (wide, narrow)) in (&wide, &narrow).to_vec().into_iter().enumerate() {
        let is_expected =
            |value: u32| if is_written[index] { indices[value as usize - 1] == index } else { value == 0 };
        assert!(
            wide == [wide[0]; 3] && is_expected(wide[0]) && is_expected(narrow),
            "{wide:?} and {narrow} at {index}"
        );
    }
});

property!(a_struct_of_arrays_is_compacted_and_partitioned, |Vector, keys, words| {
    let (mut ids, mut tags) = (Vector::from(keys), Vector::from(words));
    let mut rows = Vec::from_iter(keys.iter().copied().zip(words.iter().copied()));
    assert_eq!((&mut ids, &mut tags).retain(|(_, tag)| tag % 4 != 0), ids.len());
    rows.retain(|(_, tag)| tag % 4 != 0);
    (&mut ids, &mut tags).dedup_by(|a, b| a.0 == b.0);
    rows.dedup_by_key(|row| row.0);
    assert_items!((&ids, &tags), rows.iter().copied());

    let partitions: (Vec<_>, Vec<_>) = rows.iter().partition(|(_, tag)| tag % 3 == 0);
    let [accepted, rejected] = [partitions.0, partitions.1]
        .map(|partition: Vec<(u32, u64)>| Vec::from_iter(partition.iter().map(|row| row.0)));
    let (stencil, mut kept) = (tags.transform(|tag| tag % 3 == 0), ids.clone());
    assert_items!((&ids, &stencil).filter_map(|(id, flag)| flag.then_some(id)), accepted.clone());
    assert_items!(ids.partition_where(&stencil).1, rejected.clone());
    kept.retain_where(&stencil);
    assert_items!(kept, accepted.clone());
    assert_eq!(ids.partition_in_place_where(&stencil), accepted.len());
    assert_items!(ids, [accepted, rejected].concat());
});

#[test]
fn indices_are_checked() {
    let (mut numbers, indices) = (DeviceVec::from([1u32, 2]), DeviceVec::from([1, 2, -1]));
    let message = catch_panic_message(|| numbers.gather(&indices).to_vec());
    assert!(message.starts_with("index out of bounds: the len is 2 but the index is 2"), "{message}");
    assert!(message.ends_with("element 1, the first of 2 that panicked"), "{message}");
    let message = catch_panic_message(|| numbers.scatter(indices.slice(2..), repeat_n(0, 1)));
    assert!(message.starts_with("index out of bounds: the len is 2 but the index is -1"), "{message}");
    assert_eq!(numbers, [1, 2]);
    assert_eq!(catch_panic_message(|| numbers.step_by(0)), "cannot step through 2 items by 0");
}

#[test]
fn a_stencil_that_panics_loses_no_element() {
    let mut numbers: DeviceVec<u32> = counting(0..30_000).collect();
    let stencil =
        counting(0..30_000).map(|i: u32| if i == 9001 { panic!("no flag") } else { i.is_multiple_of(2) });
    assert!(catch_panic_message(|| numbers.partition_in_place_where(stencil)).starts_with("no flag"));
    assert!(crate::sort_copy(&numbers.to_vec()).into_iter().eq(0..30_000));
}

#[test]
fn a_scans_output_prints_in_element_order() {
    let printer = output_with(9000, |index, sum: u32| dprintln!("{index} {sum}"));
    let actual = capture(|| repeat_n(2, 9000).exclusive_scan_into(printer, 0, u32::wrapping_add));
    assert_lines_eq(&actual, &String::from_iter((0..9000).map(|i| format!("{i} {}\n", 2 * i))));
}

#[test]
fn shuffles_are_the_same_permutation_on_every_device() {
    for len in [0, 1, 2, 255, 257, 10_000] {
        let (mut on_device, mut on_host) = (DeviceVec::from_iter(0..len), HostVec::from_iter(0..len));
        on_device.shuffle(&mut MinstdRand::new(5));
        on_host.shuffle(&mut MinstdRand::new(5));
        assert_eq!(on_device, on_host);
        assert!(crate::sort_copy(&on_host).into_iter().eq(0..len));
    }
}

#[test]
fn all_permutations_of_four_are_equally_likely() {
    let (mut counts, mut generator) = (std::collections::HashMap::new(), MinstdRand::new(1));
    let four = HostVec::from([0u8, 1, 2, 3]);
    for _ in 0..2400 {
        *counts.entry(Vec::from_iter(four.shuffled(&mut generator))).or_insert(0.0) += 1.0;
    }
    // With 23 degrees of freedom, chi-squared is above 50 once in a thousand times.
    assert!(
        counts.len() == 24 && counts.values().map(|n: &f64| (n - 100.0).powi(2) / 100.0).sum::<f64>() < 50.0
    );
}

#[test]
fn half_of_all_shuffles_are_odd_permutations() {
    let mut generator = MinstdRand::new(3);
    for len in [250, 255, 256, 1000] {
        let is_odd = |_: &u32| {
            let (mut order, mut swap_count): (Vec<usize>, _) =
                (counting(0..len).shuffled(&mut generator).collect(), 0);
            for index in 0..len {
                while let target = order[index]
                    && target != index
                {
                    order.swap(index, target);
                    swap_count += 1;
                }
            }
            swap_count % 2 == 1
        };
        // The standard deviation is 10.
        let odd_count = (0..400).filter(is_odd).count();
        assert!((160..=240).contains(&odd_count), "{odd_count} of 400 shuffles of {len} items are odd");
    }
}
