//! Merges, set operations and ranks.

use crate::{assert_items, property, sort_copy};
use gpu_algos::SetOperation::{self, *};
use gpu_algos::prelude::*;
use std::cmp::{Ordering, Reverse};

/// A key, and a tag that shows which copy of it was kept.
type Tagged = (u32, u32);

fn compare_keys(a: &Tagged, b: &Tagged) -> Ordering {
    a.0.cmp(&b.0)
}

/// Two sorted sequences, of lengths that are similar or very different.
fn make_sorted_inputs(keys: &[u32], words: &[u64]) -> [Vec<Tagged>; 2] {
    let middle = keys.len() / [2, 1, 3, 50][words.first().map_or(0, |word| word % 4) as usize];
    let (first, second) = keys.split_at(middle);
    [(first, 0), (second, 1 << 30)].map(|(keys, tag)| sort_copy(keys).into_iter().zip(tag..).collect())
}

/// The sequential reference.
fn compute_set_operation(
    operation: SetOperation,
    mut first: &[Tagged],
    mut second: &[Tagged],
) -> Vec<Tagged> {
    let mut kept = Vec::new();
    while !first.is_empty() || !second.is_empty() {
        let key = |items: &[Tagged]| items.first().map_or(u64::MAX, |item| item.0.into());
        let order = key(first).cmp(&key(second));
        let a = if order.is_le() { first.split_off_first() } else { None };
        let b = if order.is_ge() { second.split_off_first() } else { None };
        kept.extend(match operation {
            Union => a.or(b),
            Intersection => b.and(a),
            Difference => a.filter(|_| b.is_none()),
            SymmetricDifference => a.xor(b),
        });
    }
    kept
}

property!(set_operations_count_copies, |Vector, keys, words| {
    let [first, second] = make_sorted_inputs(keys, words);
    let (a, b) = (Vector::from(&first[..]), Vector::from(&second[..]));
    for operation in [Union, Intersection, Difference, SymmetricDifference] {
        assert_items!(
            a.set_operation_by(operation, &b, compare_keys),
            compute_set_operation(operation, &first, &second)
        );
    }
    let remove_tags = |items: &[Tagged]| Vector::from_iter(items.iter().map(|item| item.0));
    let expected = compute_set_operation(SymmetricDifference, &second, &first).into_iter().map(|item| item.0);
    assert_items!(remove_tags(&second).set_symmetric_difference(&remove_tags(&first)), expected);
});

property!(merges_put_the_first_sequence_first_in_a_tie, |Vector, keys, words| {
    let [first, second] = make_sorted_inputs(keys, words);
    let (mut merged_keys, mut tags) = (Vector::filled(keys.len(), 0), Vector::filled(keys.len(), 0));
    Vector::from(&first[..]).merge_into(
        &Vector::from(&second[..]),
        (&mut merged_keys, &mut tags),
        compare_keys,
    );
    let mut expected = [first, second].concat();
    expected.sort_by(compare_keys);
    assert_items!((&merged_keys, &tags), expected);
});

property!(unsorted_inputs_give_only_their_own_items, |Vector, keys, _| {
    let all = Vector::from_iter(keys.iter().copied().zip(1..));
    let (a, b) = (all.slice(..keys.len() / 3), all.slice(keys.len() / 3..));
    for actual in [
        a.merge_by(b, compare_keys),
        a.set_operation_by(Union, b, compare_keys),
        a.set_operation_by(Intersection, b, compare_keys),
    ] {
        assert!(actual.to_vec().into_iter().all(|(key, tag)| keys[tag as usize - 1] == key));
    }
});

property!(ranks, |Vector, keys, _| {
    let (mut numbers, mut order) = (Vector::from(keys), Vec::from_iter(0..keys.len()));
    order.sort_by_key(|&index| keys[index]);
    assert_items!(numbers.argsort(), order.clone());
    let mut indices = Vector::from_iter(0..keys.len());
    numbers.sort_pairs_descending(indices.rev_mut());
    order.sort_by_key(|&index| Reverse(keys[index]));
    assert_items!(
        (&numbers, indices.rev()),
        order.iter().map(|&index| (keys[index], keys.len() - 1 - index))
    );
});

#[test]
fn top_k_keeps_the_first_of_ties() {
    let len = if Device::current().is_gpu() { 3_000_000 } else { 33_000 };
    let random = gpu_algos_tests::generate_random_words(1, len);
    for (key_range, k) in [(1 << 30, 0), (1 << 30, 700), (1, 5), (3000, 20), (1 << 30, len + 1)] {
        let mut expected = Vec::from_iter(random.iter().map(|word| (word % key_range) as u32).zip(0..));
        let actual = DeviceVec::from(&expected).top_k_by(k, compare_keys);
        expected.sort_by_key(|item| Reverse(item.0));
        assert_items!(actual, expected.into_iter().take(k));
    }
    assert_eq!(HostVec::from_iter(0..40_000).top_k(2), [39_999, 39_998]);
}
