//! A source passed through a function.

use super::{Evaluator, Misalignment, Source};
use std::ops::Range;

/// `Map<(S, F)>` yields the items of the source `S`, passed through the function `F`.
// With two type parameters, one `Map` nested in another could look like an expanding recursive type to rustc.
// It then omits the fields from the debug information, where the device compiler finds a closure's captures.
#[derive(Clone, Copy)]
pub struct Map<Parts>(pub Parts);

// SAFETY: accesses what `S` accesses. Each method forwards its caller's guarantees to `S`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<S: Source, U, F: Fn(S::Item) -> U + Sync> Source for Map<(S, F)> {
    type Item = U;
    type Staged<const N: usize> = S::Staged<N>;
    const HAS_CLOSURES: bool = true;
    forward_layout!(S in 0.0);

    unsafe fn prepare(&mut self, range: Range<usize>, evaluator: &mut impl Evaluator) {
        unsafe { self.0.0.prepare(range, evaluator) }
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> U {
        (self.0.1)(unsafe { self.0.0.item(index) })
    }

    fn skip(self, count: usize) -> Self {
        let (source, function) = self.0;
        Self((source.skip(count), function))
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut S::Staged<N>,
        offset: usize,
        index: usize,
    ) -> U {
        (self.0.1)(unsafe { self.0.0.staged_item(staged, offset, index) })
    }

    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &S::Staged<N>, first: usize, failed: u32) {
        unsafe { self.0.0.write_back(staged, first, failed) }
    }
}
