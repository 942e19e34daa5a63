//! The source of a search for the first item that a predicate accepts.

use super::{Misalignment, Source};
use crate::{catch_element_panic, end_output};

/// The item of [`Matches`] where the predicate rejects or panics.
pub const NO_MATCH: usize = usize::MAX;

/// In a kernel: the index of each item of `source` that is `true`, and [`NO_MATCH`] for the others.
///
/// A match ends the kernel's output. A panic is recorded but does not fail the tile, so the reduction has a
/// result even if an item after the first match panics.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Matches<S> {
    pub source: S,
}

#[inline(always)]
fn test_item(index: usize, predicate: impl FnOnce() -> bool) -> usize {
    let mut is_match = false;
    catch_element_panic(index, || is_match = predicate());
    if is_match {
        end_output();
    }
    if is_match { index } else { NO_MATCH }
}

// SAFETY: accesses what `S` accesses. Each method forwards its caller's guarantees to `S`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<S: Source<Item = bool> + Copy> Source for Matches<S> {
    type Item = usize;
    type Staged<const N: usize> = S::Staged<N>;
    const HAS_CLOSURES: bool = S::HAS_CLOSURES;
    forward_layout!(S);

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> usize {
        test_item(index, move || unsafe { self.source.item(index) })
    }

    fn skip(self, count: usize) -> Self {
        Self { source: self.source.skip(count) }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut S::Staged<N>,
        offset: usize,
        index: usize,
    ) -> usize {
        test_item(index, move || unsafe { self.source.staged_item(staged, offset, index) })
    }
}
