//! Runs each input closure once per item, for algorithms that read an item several times.
//!
//! | Effects of the closures | Evaluation |
//! |---|---|
//! | None | Fused into the algorithm's kernel. |
//! | They may panic | Fused. If the algorithm panics, the input is replayed alone to find its first panic. |
//! | They print or write, or are unknown | Stored in a buffer by a preceding element-wise pass. |

use super::for_each::{evaluate, query_effects, store};
use crate::Element;
use crate::device::Buffer;
use crate::error::OrPanic;
use crate::panic::replay::Replay;
use crate::sequence::{Lazy, MemorySpace};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Cached, Evaluator, Source, Write};

/// Owns the buffers and replays of a prepared input.
pub struct Prepared<P> {
    space: P,
    buffers: Vec<Buffer>,
    replays: Vec<Replay>,
}

/// Evaluates the [`Cached`] parts of `input` that have effects. A second call does nothing.
///
/// # Safety
///
/// `input` and its copies are read only while the result lives. Unless `P` is `Host`, the result is dropped on
/// the calling thread before the borrows of `input` end.
#[track_caller]
pub unsafe fn prepare<S: Source, P: MemorySpace>(input: &mut Lazy<S, P>) -> Prepared<P> {
    let mut prepared = Prepared { space: input.space, buffers: Vec::new(), replays: Vec::new() };
    // SAFETY: the range is the whole input, and the caller guarantees the lifetimes.
    unsafe { input.source.prepare(0..input.len, &mut prepared) };
    prepared
}

/// Like [`prepare`], but stores the items of any `input` with closures, so that every read returns the
/// same value.
///
/// # Safety
///
/// As for [`prepare`].
#[track_caller]
pub unsafe fn store_items<S: Source<Item: Element> + Copy, P: MemorySpace>(
    input: Lazy<S, P>,
) -> (Lazy<Cached<S, true>, P>, Prepared<P>) {
    let mut stored = input.wrap_source(Cached::new);
    // SAFETY: the caller gives the guarantees of `prepare`.
    let prepared = unsafe { prepare(&mut stored) };
    (stored, prepared)
}

impl<P: MemorySpace> Evaluator for Prepared<P> {
    unsafe fn evaluate<S: Source<Item: Copy + Send + Sync> + Copy>(
        &mut self,
        source: S,
        len: usize,
        is_required: bool,
    ) -> Option<Address<S::Item>> {
        let input = Lazy { source, len, space: self.space };
        // SAFETY: only the type of this sink is used.
        let effects = query_effects(input, unsafe { Write::new(Address::new(0)) });
        if is_required || effects.prints || effects.writes {
            let buffer = self.buffers.push_mut(Buffer::new::<S::Item>(self.space.device(), len).or_panic());
            // SAFETY: the buffer is new, and has the length and the space of `input`.
            unsafe { store(input, Write::new(buffer.address())) };
            return Some(buffer.address());
        }
        if effects.panics {
            // SAFETY: the caller of `prepare` drops `self` on this thread before the borrows of `source` end.
            self.replays.push(unsafe { Replay::register(Box::new(move || drop(evaluate(input)))) });
        }
        None
    }
}
