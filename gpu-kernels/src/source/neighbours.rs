//! Each item of a source paired with an adjacent one.

use super::{Evaluator, Misalignment, Source};
use std::ops::Range;

/// Pairs each item with the previous one, or with `AHEAD` the next one, if that exists.
#[derive(Clone, Copy)]
pub struct Neighbours<S, const AHEAD: bool> {
    source: S,
    /// Skipped items stay in `source`, since one of them is still a neighbour.
    skipped: usize,
    /// The index of the item of `source` that has no neighbour.
    boundary_index: usize,
}

impl<S, const AHEAD: bool> Neighbours<S, AHEAD> {
    /// The neighbours among the `len` items of `source`.
    pub fn new(source: S, len: usize) -> Self {
        Self { source, skipped: 0, boundary_index: if AHEAD { len.wrapping_sub(1) } else { 0 } }
    }

    /// Returns the index of the neighbour of the inner item `index`, or `index` if it has none.
    #[inline(always)]
    fn find_neighbour(&self, index: usize) -> usize {
        let step = usize::from(index != self.boundary_index);
        if AHEAD { index + step } else { index - step }
    }
}

// SAFETY: `S` is `Copy`, so it may yield an item twice, and neighbours are in bounds.
// Each method forwards its caller's guarantees to `S`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<S: Source<Item: Copy> + Copy, const AHEAD: bool> Source for Neighbours<S, AHEAD> {
    type Item = (S::Item, Option<S::Item>);
    type Staged<const N: usize> = (S::Staged<N>, S::Staged<1>);
    const MAX_ELEMENT_BYTES: usize = S::MAX_ELEMENT_BYTES;
    const BYTES: usize = S::BYTES;
    const HAS_CLOSURES: bool = S::HAS_CLOSURES;

    unsafe fn prepare(&mut self, range: Range<usize>, evaluator: &mut impl Evaluator) {
        if !range.is_empty() {
            let (first, last) = (self.skipped + range.start, self.skipped + range.end - 1);
            let inner = if AHEAD {
                first..self.find_neighbour(last) + 1
            } else {
                self.find_neighbour(first)..last + 1
            };
            unsafe { self.source.prepare(inner, evaluator) }
        }
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Self::Item {
        let index = self.skipped + index;
        unsafe {
            (
                self.source.item(index),
                (index != self.boundary_index).then(|| self.source.item(self.find_neighbour(index))),
            )
        }
    }

    fn skip(self, count: usize) -> Self {
        Self { skipped: self.skipped + count, ..self }
    }

    fn misalignment(&self, vector_width: usize) -> Option<Misalignment> {
        self.source.skip(self.skipped).misalignment(vector_width)
    }

    #[inline(always)]
    fn is_aligned<const N: usize>(&self, first: usize) -> bool {
        self.source.is_aligned::<N>(self.skipped + first)
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        self.source.prefetch(self.skipped + index);
    }

    #[inline(always)]
    unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> Self::Staged<N> {
        let first = self.skipped + first;
        let outside = self.find_neighbour(if AHEAD { first + N - 1 } else { first });
        unsafe { (self.source.stage(first, is_aligned), self.source.stage(outside, false)) }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        (vector, outside): &mut Self::Staged<N>,
        offset: usize,
        index: usize,
    ) -> Self::Item {
        let (source, index) = (&self.source, self.skipped + index);
        let advance = |index: usize| if AHEAD { index + 1 } else { index - 1 };
        unsafe {
            let item = source.staged_item(vector, offset, index);
            let neighbour = if offset != if AHEAD { N - 1 } else { 0 } {
                Some(source.staged_item(vector, advance(offset), advance(index)))
            } else if index != self.boundary_index {
                Some(source.staged_item(outside, 0, advance(index)))
            } else {
                None
            };
            (item, neighbour)
        }
    }
}
