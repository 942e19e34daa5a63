//! The greatest items, by sorting only those above a sampled threshold.

use super::select::select_to_sink;
use super::{evaluate, prepare};
use crate::sequence::{Lazy, MemorySpace, Permutation, SliceMut, UninitVec, count_indices};
use crate::{Element, profile};
use gpu_kernels::source::Source;
use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::ops::Range;

/// One tile of the merge sort.
const SAMPLE_COUNT: usize = 2048;

/// Returns the `k` greatest items in descending order. `sort_descending` is stable and agrees with `compare`.
#[track_caller]
pub fn find_top_k<T: Element, P: MemorySpace>(
    input: Lazy<impl Source<Item = T> + Copy, P>,
    k: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
    sort_descending: impl Fn(SliceMut<T, P>),
) -> P::Vec<T> {
    let (k, _span) = (k.min(input.len), profile::enter_span("top_k", input.space.device(), 0));
    let mut input = input.cache();
    // SAFETY: `_prepared` outlives every read of `input`. `count` candidates are initialized, and `count >= k`.
    unsafe {
        let _prepared = prepare(&mut input);
        let (mut candidates, count) = match select_candidates(input, k, compare, &sort_descending) {
            Some(selection) => selection,
            None => (evaluate(input), input.len),
        };
        sort_descending(candidates.as_slice_mut(count));
        candidates.assume_init(k)
    }
}

/// Returns a buffer and the number of its initialized items, which include the top `k` with ties in input
/// order. Returns `None` if the input is short or the sample is not representative.
#[track_caller]
fn select_candidates<T: Element, P: MemorySpace>(
    input: Lazy<impl Source<Item = T> + Copy, P>,
    k: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
    sort_descending: &impl Fn(SliceMut<T, P>),
) -> Option<(UninitVec<T, P>, usize)> {
    let Lazy { source, len, space } = input;
    if len / 16 < SAMPLE_COUNT.max(k) {
        return None;
    }
    // Four standard deviations past the expected rank of the k-th item in the sample.
    let expected_rank = k as f64 * SAMPLE_COUNT as f64 / len as f64;
    let rank = (expected_rank + 4.0 * expected_rank.sqrt()) as usize + 4;
    let permutation = Permutation::new(len, &mut crate::random::Taus88::default());
    // SAFETY: the permutation's indices are below `len`, and the selector writes every value first.
    unsafe {
        let mut sample = evaluate(
            count_indices(space, SAMPLE_COUNT).map(move |index| source.item(permutation.map_index(index))),
        );
        sort_descending(sample.as_slice_mut(SAMPLE_COUNT));
        let sample = sample.as_slice(SAMPLE_COUNT).source;

        let candidates = UninitVec::new(space, len.min(4 * (rank + 4) * (len / SAMPLE_COUNT)));
        let select_into = |range: Range<usize>, order: Ordering| {
            let selector = move |item, value: &mut MaybeUninit<T>| {
                value.write(item);
                compare(&item, &sample.item(rank)) == order
            };
            select_to_sink(input, candidates.as_slots().slice(range).into_bounded_sink(), selector, &mut None)
        };
        let count = match select_into(0..candidates.len, Ordering::Greater) {
            count if count > candidates.len => return None,
            count if count >= k => count,
            count => (count + select_into(count..k, Ordering::Equal) >= k).then_some(k)?,
        };
        Some((candidates, count))
    }
}
