//! A source whose closures run once per item, even if a kernel reads each item several times.

use super::{Misalignment, Source};
use crate::abi::address::Address;
use std::ops::Range;

/// Runs the passes that [`Source::prepare`] requests, and owns their results.
pub trait Evaluator {
    /// Evaluates the first `len` items of `source` into a buffer, and returns its address. Unless
    /// `is_required`, returns `None` if the closures of `source` can be repeated without a visible effect.
    ///
    /// # Safety
    ///
    /// `source` has `len` items in this evaluator's memory space, and its borrows outlive the evaluator.
    #[track_caller]
    unsafe fn evaluate<S: Source<Item: Copy + Send + Sync> + Copy>(
        &mut self,
        source: S,
        len: usize,
        is_required: bool,
    ) -> Option<Address<S::Item>>;
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unprepared,
    Fused,
    Stored,
}

/// The items of a source, which [`Source::prepare`] stores in a buffer if its closures have effects.
///
/// The choice is made at run time, so both cases share one kernel. With `ALWAYS`, the items of a source
/// with closures are stored regardless of effects, and must not be read before `prepare`.
#[derive(Clone, Copy)]
pub struct Cached<S: Source, const ALWAYS: bool = false> {
    source: S,
    /// The address that item 0 has in the buffer, in wrapping arithmetic.
    buffer: Address<S::Item>,
    state: State,
}

impl<S: Source, const ALWAYS: bool> Cached<S, ALWAYS> {
    /// Wraps `source`, without evaluating it.
    pub fn new(source: S) -> Self {
        Self { source, buffer: Address::new(0), state: State::Unprepared }
    }

    #[inline(always)]
    fn is_stored(&self) -> bool {
        S::HAS_CLOSURES && (ALWAYS || self.state == State::Stored)
    }

    #[inline(always)]
    fn get_address(&self, index: usize) -> Address<S::Item> {
        Address::new(self.buffer.get().wrapping_add(index.wrapping_mul(size_of::<S::Item>())))
    }
}

// SAFETY: the buffer holds every item of the prepared range, and the caller reads no other. Each method
// forwards its caller's guarantees to `S`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<S: Source<Item: Copy + Send + Sync> + Copy, const ALWAYS: bool> Source for Cached<S, ALWAYS> {
    type Item = S::Item;
    type Staged<const N: usize> = S::Staged<N>;
    const HAS_CLOSURES: bool = S::HAS_CLOSURES && !ALWAYS;
    const CONTIGUOUS: bool = S::CONTIGUOUS;
    forward_layout!(S);

    fn address(&self) -> usize {
        self.source.address()
    }

    unsafe fn prepare(&mut self, range: Range<usize>, evaluator: &mut impl Evaluator) {
        if const { S::HAS_CLOSURES } && self.state == State::Unprepared && !range.is_empty() {
            let buffer = unsafe { evaluator.evaluate(self.source.skip(range.start), range.len(), ALWAYS) };
            self.state = if buffer.is_some() { State::Stored } else { State::Fused };
            self.buffer = buffer.unwrap_or(self.buffer);
            self.buffer = self.get_address(range.start.wrapping_neg());
        }
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> S::Item {
        unsafe { if self.is_stored() { *self.get_address(index).pointer() } else { self.source.item(index) } }
    }

    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        Self { source: self.source.skip(count), buffer: self.get_address(count), ..self }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut S::Staged<N>,
        offset: usize,
        index: usize,
    ) -> S::Item {
        unsafe {
            if self.is_stored() { self.item(index) } else { self.source.staged_item(staged, offset, index) }
        }
    }
}
