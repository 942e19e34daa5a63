//! Runs the closures of a user's output in element order, after a cooperative kernel.
//!
//! Such a kernel writes its results in any order, interleaved with the input's closures. If the output may
//! print or panic, the kernel writes to a buffer instead, and an element-wise pass then fills the output.

use super::for_each::{query_effects, store};
use crate::Element;
use crate::sequence::{Lazy, MemorySpace, UninitVec};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Buffered, Read, Sink};

pub struct BufferedOutput<T: Element, K, P: MemorySpace> {
    slots: Lazy<K, P>,
    buffer: Option<UninitVec<T, P>>,
}

impl<T: Element, K: Sink<T>, P: MemorySpace> BufferedOutput<T, K, P> {
    /// Wraps `slots` for an algorithm that runs in `slots.space` and writes at most `max_count` values.
    #[track_caller]
    pub fn new(slots: Lazy<K, P>, max_count: usize) -> Self {
        let mut buffer = None;
        if const { K::HAS_CLOSURES } {
            // SAFETY: only the type of this source is used.
            let values = slots.wrap_source(|_| unsafe { Read::<T>::new(Address::new(0)) });
            let effects = query_effects(values, slots.source);
            if effects.prints || effects.panics {
                buffer = Some(UninitVec::new(slots.space, slots.len.min(max_count)));
            }
        }
        Self { slots, buffer }
    }

    /// The slots that the algorithm writes.
    pub fn get_slots(&self) -> Lazy<Buffered<K, T>, P> {
        let (buffer, len) =
            self.buffer.as_ref().map_or((None, self.slots.len), |buffer| (Some(buffer.address), buffer.len));
        // SAFETY: the buffer has `len` elements, and exists only if `K` has closures.
        Lazy { source: unsafe { Buffered::new(self.slots.source, buffer) }, len, space: self.slots.space }
    }

    /// Passes the first `count` values to the output, as far as they fit.
    ///
    /// # Safety
    ///
    /// The algorithm has written them.
    #[track_caller]
    pub unsafe fn flush(&self, count: usize) {
        if const { K::HAS_CLOSURES }
            && let Some(buffer) = &self.buffer
        {
            // SAFETY: the values are initialized, and the buffer is no longer than the output.
            unsafe { store(buffer.as_slice(count.min(buffer.len)), self.slots.source) }
        }
    }
}

/// Returns `count`. Panics if it exceeds `capacity`.
#[track_caller]
pub fn check_capacity(count: usize, capacity: usize) -> usize {
    assert!(count <= capacity, "{count} selected items do not fit a target of length {capacity}");
    count
}
