//! Block-level barriers and the device-level fence.

use super::convergence::report_divergence;
use super::{Scope, Thread};
use crate::abi::thread_state;
use crate::arch;
use crate::emulation::emulator;
use std::panic::Location;
use std::sync::atomic::Ordering;

impl Thread<'_> {
    /// Waits until every thread of the block arrives. Their earlier writes are then visible to all of them.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let text = gpu_algos::capture(|| {
    ///     Grid::new(1, 2).launch(|thread| {
    ///         dprint!("a");
    ///         thread.sync_threads();
    ///         dprint!("b");
    ///     })
    /// });
    /// assert_eq!(text, "aabb");
    /// ```
    #[doc(alias = "__syncthreads")]
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads(self) {
        struct Barrier;
        if !on_device!() {
            self.prepare_emulator().barrier(true, Location::caller());
            return;
        }
        // SAFETY: this code runs on a GPU.
        unsafe {
            advance_interval();
            if self.library_block.is_some() {
                return arch::barrier();
            }
            self.converge_warp::<Barrier>(Scope::Block);
            if arch::barrier_count(1) as usize != self.block_size() {
                report_divergence(Scope::Block);
            }
        }
    }

    /// A barrier that returns how many threads of the block passed `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 50).launch(|thread| assert_eq!(thread.sync_threads_count(thread.thread_idx_x() < 7), 7));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_count(self, vote: bool) -> usize {
        struct CountingBarrier;
        // Without this check, a vote of 0 would be indistinguishable from the start of a block collective.
        if !self.converge_block::<CountingBarrier>() {
            return vote.into();
        }
        if !on_device!() {
            return emulator().barrier(vote, Location::caller()) as usize;
        }
        // SAFETY: this branch runs on a GPU, and every thread of the block is in this function.
        unsafe {
            if self.library_block.is_some() {
                self.sync_threads()
            } else {
                advance_interval()
            }
            arch::barrier_count(vote.into()) as usize
        }
    }

    /// A barrier that returns whether every thread of the block passed `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 50).launch(|thread| assert!(!thread.sync_threads_and(thread.thread_idx_x() < 7)));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_and(self, vote: bool) -> bool {
        self.sync_threads_count(!vote) == 0
    }

    /// A barrier that returns whether any thread of the block passed `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 50).launch(|thread| assert!(thread.sync_threads_or(thread.thread_idx_x() == 7)));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_or(self, vote: bool) -> bool {
        self.sync_threads_count(vote) != 0
    }

    /// Orders this thread's earlier reads and writes before its later ones, as all blocks observe them. It
    /// does not wait for other threads.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// use std::sync::atomic::Ordering::Relaxed;
    ///
    /// // The block that finishes last adds up what all have written.
    /// let (mut parts, mut finished) = (DeviceVec::<u32>::zeroed(3), DeviceVec::<u32>::zeroed(1));
    /// let (parts, finished) = (parts.cells(), finished.cells());
    /// Grid::new(3, 1).launch(|thread| {
    ///     parts[thread.block_idx_x()].set(5);
    ///     thread.device_fence();
    ///     if finished[0].fetch_add(1, Relaxed) == 2 {
    ///         thread.device_fence();
    ///         assert_eq!(parts.into_iter().map(|part| part.get()).sum::<u32>(), 15);
    ///     }
    /// });
    /// ```
    #[doc(alias = "__threadfence")]
    #[inline(always)]
    pub fn device_fence(self) {
        // SAFETY: this branch runs on a GPU.
        if on_device!() { unsafe { arch::fence_device() } } else { emulator().fence(Ordering::AcqRel) }
    }
}

/// Starts the thread's next output interval.
/// # Safety
/// The caller runs on a GPU.
#[inline(always)]
unsafe fn advance_interval() {
    // SAFETY: the caller guarantees a GPU, where every thread has a state.
    unsafe {
        let interval = &raw mut (*thread_state::current()).interval;
        *interval = (*interval).saturating_add(1);
    }
}
