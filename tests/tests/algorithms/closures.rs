//! The writes, output and panics of closures inside cooperative algorithms.

use gpu_algos::prelude::*;
use gpu_algos::{Lazy, capture, output_with};
use gpu_algos_tests::{assert_lines_eq, assert_slices_eq, catch_panic_message};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn writes_through_iter_mut_take_effect() {
    fn increment(numbers: &mut DeviceVec<u32>) -> Lazy<impl gpu_algos::source::Source<Item = u32>> {
        numbers.iter_mut().map(|n| (*n = n.wrapping_add(1), *n).1)
    }
    for len in [3, 8193] {
        let mut numbers = DeviceVec::from_iter(1..=len);
        assert_eq!(increment(&mut numbers).reduce(0, u32::wrapping_add), (2..=len + 1).sum());
        assert_eq!(increment(&mut numbers).inclusive_scan(u32::max).last(), Some(len + 2));
        assert_eq!(increment(&mut numbers).copy_if(|n| n == 4), [4]);
        assert_eq!(increment(&mut numbers).histogram(1, |n| (n == 5).then_some(0)), [1]);
        assert_slices_eq(&numbers.to_vec(), &Vec::from_iter(5..=len + 4));
    }
}

#[test]
fn an_input_that_is_read_repeatedly_prints_each_item_once() {
    let len = if Device::current() == Device::emulator() { 7001 } else { 70_001u32 };
    let input = counting(0..len).map(|i| (dprintln!("{i}"), i).1);
    let expected = String::from_iter((0..len).map(|i| format!("{i}\n")));
    assert_lines_eq(&capture(|| assert_eq!(input.merge(counting(0..0)).len(), len as usize)), &expected);
    assert_lines_eq(&capture(|| assert_eq!(input.runs().count(), len as usize)), &expected);
    assert_eq!(capture(|| assert_eq!(input.pairs().get(2), Some((2, 3)))), "2\n3\n");
}

#[test]
fn a_host_iterator_evaluates_each_item_once() {
    let (numbers, call_count) = (HostVec::from([1, 2, 4]), AtomicUsize::new(0));
    let input = numbers.map(|n| (call_count.fetch_add(1, Relaxed), n).1);
    assert_eq!(Vec::from_iter(input.pairs()), [(1, 2), (2, 4)]);
    assert_eq!(call_count.into_inner(), 3);
}

#[test]
fn a_search_ends_at_its_match() {
    let numbers = DeviceVec::from_iter(0..9000u32);
    let is_match = |n: u32, target: u32| {
        dprintln!("{n}");
        assert!(n < 4200, "past the limit");
        n == target
    };
    for target in [0, 5, 4199] {
        let text = capture(|| assert_eq!(numbers.position(|n| is_match(n, target)), Some(target as usize)));
        assert_lines_eq(&text, &String::from_iter((0..=target).map(|n| format!("{n}\n"))));
    }
    capture(|| {
        assert!(catch_panic_message(|| numbers.any(|n| is_match(n, 4201))).contains("on element 4200"))
    });
    assert!(!numbers.map(|n| 100 / (7 - n.min(7))).all(|quotient| quotient < 50));
}

#[test]
fn offsets_are_evaluated_once() {
    // Each evaluation would give other offsets, whose segments overlap.
    let (mut values, call_count) = (HostVec::filled(64, 0u32), AtomicUsize::new(0));
    let offsets =
        counting(0..3usize).map(|i| if call_count.fetch_add(1, Relaxed) < 3 { 32 * i } else { 64 * (i % 2) });
    let totals = values.slice_mut(..).iter_mut().map(|n| (*n += 1, *n).1).segmented_reduce(
        offsets,
        0,
        u32::wrapping_add,
    );
    assert_eq!((totals.to_vec(), values.to_vec()), (vec![32, 32], vec![1; 64]));
}

#[test]
fn a_write_closure_that_panics_loses_no_element() {
    let (mut numbers, mut others) = (DeviceVec::from_iter(0..100u32), DeviceVec::from_iter(100..200u32));
    let mut mapped = numbers.map_mut(|n| n, |n| if n % 100 == 7 { panic!("cannot store {n}") } else { n });
    for message in [
        catch_panic_message(|| mapped.reverse()),
        catch_panic_message(|| mapped.swap_with(&mut others)),
        // The predicate panics first, and the write closure would panic again while that unwinds.
        catch_panic_message(|| {
            mapped.partition_in_place(|n| if n == 50 { panic!("cannot test {n}") } else { n > 10 })
        }),
    ] {
        assert!(message.starts_with("cannot "), "{message}");
    }
    assert_slices_eq(&[numbers.to_vec(), others.to_vec()].concat(), &Vec::from_iter(0..200));
}

#[test]
fn a_permuted_callback_runs_in_the_space_of_its_input() {
    let mut output = output_with(3, |index, letter: char| dprint!("{index}{letter} "));
    let letters = HostVec::from(['a', 'b', 'c']);
    assert_eq!(capture(|| output.scatter(counting(0..3).map(|i| 2 - i / 2), &letters)), "2a 2b 1c ");
}

#[test]
fn captures_are_found_in_a_map_that_is_nested_in_another() {
    let (numbers, mut counters) = (DeviceVec::from([1u32, 3]), DeviceVec::from([0u32]));
    let (cells, offset) = (counters.cells(), std::hint::black_box(10));
    // The merge holds this map inside a map over indices, and its source includes such indices too.
    let input = numbers.enumerate().map(|(_, n)| (cells[0].fetch_add(1, Relaxed), n + offset).1);
    assert_eq!(input.merge(counting(12..13)), [11, 12, 13]);
    assert_eq!(counters, [2]);
}
