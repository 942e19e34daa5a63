//! The keyed and the segmented algorithms, with an operator that is not commutative.

use crate::{assert_items, make_runs, property};
use gpu_algos::prelude::*;
use gpu_algos_tests::{Affine, catch_panic_message};

const INIT: Affine = Affine { scale: 3, shift: 5 };

/// The values of each run or segment.
struct Groups(Vec<Vec<Affine>>);

impl Groups {
    fn new(words: &[u64], lengths: impl Iterator<Item = usize>) -> Self {
        let mut values = words.iter().map(|&word| Affine::from(word));
        Self(lengths.map(|len| values.by_ref().take(len).collect()).collect())
    }

    fn compute_inclusive(&self) -> impl Iterator<Item = Affine> {
        self.scan(Affine { scale: 1, shift: 0 }, 1)
    }

    fn compute_exclusive(&self) -> impl Iterator<Item = Affine> {
        self.scan(INIT, 0)
    }

    fn scan(&self, init: Affine, skip: usize) -> impl Iterator<Item = Affine> {
        self.0.iter().flat_map(move |group| {
            let mut sums = vec![init];
            group.iter().for_each(|&value| sums.push(sums[sums.len() - 1].then(value)));
            sums.into_iter().skip(skip).take(group.len())
        })
    }
}

property!(runs_of_keys, |Vector, keys, words| {
    let keys = make_runs(keys);
    let runs = Vec::from_iter(keys.chunk_by(|a, b| a / 2 == b / 2));
    let groups = Groups::new(words, runs.iter().map(|run| run.len()));
    let (labels, values) = (Vector::from(&keys[..]), Vector::from(&groups.0.concat()[..]));
    let grouped = labels.runs_by(|a, b| a / 2 == b / 2);

    assert_eq!(grouped.count(), runs.len());
    assert_items!(grouped.firsts(), runs.iter().map(|run| run[0]));
    assert_items!(grouped.lengths().1, runs.iter().map(|run| run.len()));
    let (lasts, totals) = grouped.reduce(&values, Affine::then);
    assert_items!(lasts, runs.iter().map(|run| run[run.len() - 1]));
    assert_items!(totals, groups.0.iter().filter_map(|group| group.iter().copied().reduce(Affine::then)));

    let mut sums = grouped.inclusive_scan(&values, Affine::then);
    assert_items!(sums, groups.compute_inclusive());
    grouped.exclusive_scan_into(&values, &mut sums, INIT, Affine::then);
    assert_items!(sums, groups.compute_exclusive());
    sums.copy_from(&values);
    grouped.inclusive_scan_in_place(&mut sums, Affine::then);
    assert_items!(sums, groups.compute_inclusive());
});

property!(segments_that_may_be_empty, |Vector, keys, words| {
    let boundaries =
        keys.iter().take(keys.len() / [1, 9, 3000][keys.len() % 3]).map(|key| key % (keys.len() as u32 + 1));
    let offsets = crate::sort_copy(&Vec::from_iter(boundaries.chain([0, keys.len() as u32])));
    let groups = Groups::new(words, offsets.windows(2).map(|pair| (pair[1] - pair[0]) as usize));
    let (offsets, mut values) = (Vector::from(&offsets[..]), Vector::from(&groups.0.concat()[..]));

    let totals = groups.0.iter().map(|group| group.iter().copied().fold(INIT, Affine::then));
    let mut results = values.segmented_reduce(&offsets, INIT, Affine::then);
    assert_items!(results, totals.clone());
    values.segmented_reduce_into(&offsets, results.rev_mut(), INIT, Affine::then);
    assert_items!(results, totals.rev());
    assert_items!(values.segmented_inclusive_scan(&offsets, Affine::then), groups.compute_inclusive());
    assert_items!(values.segmented_exclusive_scan(&offsets, INIT, Affine::then), groups.compute_exclusive());
    let compare_digits = |a: &Affine, b: &Affine| (a.shift % 10).cmp(&(b.shift % 10));
    values.segmented_sort_by(&offsets, compare_digits);
    assert_items!(
        values,
        groups.0.into_iter().flat_map(|mut group| (group.sort_by(compare_digits), group).1)
    );
});

#[test]
fn invalid_offsets_are_reported() {
    let values = DeviceVec::filled(4, INIT);
    for (offsets, cause) in [
        (&[][..], "there are no offsets"),
        (&[1u32, 4], "the first offset is 1, not 0"),
        (&[0, 3], "the last offset is 3, not the length 4"),
        (&[0, 3, 2, 4], "the offset 3 is followed by 2"),
        (&[0, 5], "the offset 5 is out of bounds for length 4"),
    ] {
        let offsets = DeviceVec::from(offsets);
        for message in [
            catch_panic_message(|| values.segmented_inclusive_scan(&offsets, Affine::then)),
            catch_panic_message(|| values.segmented_reduce(&offsets, INIT, Affine::then)),
        ] {
            assert!(message.starts_with(cause), "{message}");
        }
    }
}

#[test]
fn keyed_floats_give_the_same_bits_every_time() {
    let run = || {
        counting(0..25_000)
            .map(|i| i / 9000)
            .runs()
            .inclusive_scan(repeat_n(0.1f64, 25_000), |a, b| a + b)
            .cast::<u64>()
            .to_vec()
    };
    let first = run();
    assert!((f64::from_bits(first[17_999]) - 900.0).abs() < 1e-9);
    assert!((0..if Device::current().is_gpu() { 100 } else { 2 }).all(|_| run() == first));
}
