//! The kernel behind every element-wise algorithm.

use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::source::{Source, vector_width, with_vector_width};
use crate::thread::Thread;
use crate::tuning::{FOR_EACH_THREADS, MAX_STAGED_BYTES};
use crate::unwind::catch_element_panic;

/// Evaluates every item of a source. Each thread has one vector of
/// consecutive items, so that thread order is element order.
pub struct ForEach<S> {
    source: S,
    len: usize,
    vector_width: usize,
    /// The first thread has this many items fewer, which aligns all other vectors.
    alignment_offset: usize,
}

impl<S: Source<Item = ()>> ForEach<S> {
    /// The kernel for `len` items, on a device that runs `resident_threads` at once.
    pub fn new(source: S, len: usize, resident_threads: usize) -> Self {
        // Until the device is saturated, an expensive closure gains more from threads than from vectorization.
        let vector_width = if len > resident_threads / 2 { vector_width(S::MAX_ELEMENT_BYTES) } else { 1 };
        let alignment_offset = source.misalignment(vector_width).map_or(0, |misalignment| misalignment.items);
        Self { source, len, vector_width, alignment_offset }
    }

    /// The launch configuration.
    #[track_caller]
    pub fn launch_config(&self) -> LaunchConfig {
        LaunchConfig::linear::<Self>(
            self.len
                .saturating_add(self.alignment_offset)
                .div_ceil(self.vector_width * Self::MAX_THREADS as usize),
        )
    }

    #[inline(always)]
    unsafe fn evaluate_items<const N: usize>(&self, first: usize, end: usize) {
        let source = &self.source;
        // SAFETY: the items are in bounds and belong to this thread alone. No item outlives `staged`.
        unsafe {
            if const { S::MAX_ELEMENT_BYTES <= MAX_STAGED_BYTES } && (N == 1 || end - first == N) {
                let (mut staged, mut failed) = (source.stage_any::<N>(first), 0);
                for offset in 0..N {
                    let index = first + offset;
                    if !catch_element_panic(index, || source.staged_item(&mut staged, offset, index)) {
                        failed |= 1 << offset;
                    }
                }
                source.write_back(&staged, first, failed);
            } else {
                for index in first..end {
                    crate::arch::disable_unrolling();
                    catch_element_panic(index, || source.item(index));
                }
            }
        }
    }
}

impl<S: Source<Item = ()>> Kernel for ForEach<S> {
    const MAX_THREADS: u32 = FOR_EACH_THREADS;
    const COOPERATES: bool = false;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: this runs in a launch of `launch_config()`, whose threads partition the items.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            let start = (thread.block_idx_x() * Self::MAX_THREADS as usize + thread.thread_idx_x())
                * self.vector_width;
            let first = start.saturating_sub(self.alignment_offset);
            if first < self.len {
                let end = (start + self.vector_width - self.alignment_offset).min(self.len);
                with_vector_width!(vector_width(S::MAX_ELEMENT_BYTES), self.evaluate_items(first, end));
            }
        }
    }
}
