//! Items at a constant stride in another source, forward or backward.

use super::{Evaluator, Misalignment, Source};
use std::ops::Range;

/// Item `i` is item `first + i * step` of `source`, in wrapping arithmetic. The step is not zero.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Strided<S> {
    pub source: S,
    pub first: usize,
    pub step: usize,
}

impl<S> Strided<S> {
    #[inline(always)]
    fn map_index(&self, index: usize) -> usize {
        self.first.wrapping_add(index.wrapping_mul(self.step))
    }
}

// SAFETY: the constructor keeps the inner indices in bounds, and they are distinct because `step` is not zero.
// Each method forwards its caller's guarantees to `S`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<S: Source> Source for Strided<S> {
    type Item = S::Item;
    type Staged<const N: usize> = [S::Staged<1>; N];
    const MAX_ELEMENT_BYTES: usize = S::MAX_ELEMENT_BYTES;
    const BYTES: usize = S::BYTES;
    const HAS_CLOSURES: bool = S::HAS_CLOSURES;

    unsafe fn prepare(&mut self, range: Range<usize>, evaluator: &mut impl Evaluator) {
        if !range.is_empty() {
            let (first, last) = (self.map_index(range.start), self.map_index(range.end - 1));
            unsafe { self.source.prepare(first.min(last)..first.max(last) + 1, evaluator) }
        }
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> S::Item {
        unsafe { self.source.item(self.map_index(index)) }
    }

    fn skip(self, count: usize) -> Self {
        Self { first: self.map_index(count), ..self }
    }

    fn misalignment(&self, _: usize) -> Option<Misalignment> {
        None
    }

    #[inline(always)]
    fn is_aligned<const N: usize>(&self, _: usize) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn stage<const N: usize>(&self, first: usize, _: bool) -> Self::Staged<N> {
        std::array::from_fn(|offset| unsafe { self.source.stage(self.map_index(first + offset), false) })
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut Self::Staged<N>,
        offset: usize,
        index: usize,
    ) -> S::Item {
        unsafe { self.source.staged_item(staged.get_unchecked_mut(offset), 0, self.map_index(index)) }
    }

    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &Self::Staged<N>, first: usize, failed: u32) {
        for (offset, staged) in staged.iter().enumerate() {
            unsafe { self.source.write_back(staged, self.map_index(first + offset), failed >> offset & 1) }
        }
    }
}
