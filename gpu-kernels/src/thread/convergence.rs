//! Checks that the threads of a user kernel are in the same collective operation.
//!
//! Without these checks, divergent threads would hang a GPU or receive values of another type.
//! Library kernels never diverge at a collective, and skip them.

use super::{Thread, WARP_SIZE};
use crate::abi::kernel::type_bits;
use crate::arch;
use crate::cell::DeviceCell;
use crate::emulation::{Emulator, emulator};
use crate::unwind;
use std::panic::Location;

device_ops! {
    /// Waits for those of `lanes` that have not exited. Returns their mask if all pass the same `tag`, else 0.
    effect fn match_all(lanes: u32, tag: u32) -> u32 = ptx "match.all.sync.b32 $0, $2, $1;";
}

macro_rules! divergence_message {
    (Warp) => {
        "a shuffle, vote or warp barrier was not reached by every thread of its warp"
    };
    (Block) => {
        "a barrier was not reached by every thread of its block"
    };
}

/// The threads that take part in a collective.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The lanes of one warp.
    Warp,
    /// All threads of one block.
    Block,
}

impl Scope {
    /// The message for a collective that some thread does not reach.
    pub fn divergence_message(self) -> &'static str {
        match self {
            Self::Warp => divergence_message!(Warp),
            Self::Block => divergence_message!(Block),
        }
    }
}

/// Identifies a collective. `Operation` names its kind and the types that it exchanges.
#[inline(always)]
pub(super) fn compute_tag<Operation>() -> u32 {
    type_bits::<Operation>() as u32
}

impl Thread<'_> {
    /// Waits until every lane is in `Operation` and returns the warp's lane mask, or panics for `scope`.
    ///
    /// Every collective starts with this one instruction, so lanes in different collectives still
    /// synchronize with each other and detect the mismatch.
    /// # Safety
    /// The caller runs on a GPU.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn converge_warp<Operation>(self, scope: Scope) -> u32 {
        let lanes = u32::MAX >> (WARP_SIZE - self.warp_size());
        if self.library_block.is_some() {
            return lanes;
        }
        // SAFETY: the caller guarantees a GPU.
        if self.has_operator_panicked() || unsafe { match_all(lanes, compute_tag::<Operation>()) } != lanes {
            report_divergence(scope);
        }
        lanes
    }

    /// The emulator, for the start of a collective. It performs the checks of [`Self::converge_warp`].
    #[inline]
    pub(super) fn prepare_emulator(self) -> &'static dyn Emulator {
        if self.has_operator_panicked() {
            emulator().mark_unwinding();
        }
        emulator()
    }

    /// Waits until every thread of the block is in `Operation`, or panics. Afterwards the threads may
    /// read each other's shared cells with the types that `Operation` names.
    ///
    /// Returns `false` only on the host, in a thread that is unwinding. Barriers do not wait there, so
    /// the caller must return without reading shared memory.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub(crate) fn converge_block<Operation>(self) -> bool {
        struct BlockTag;
        if self.library_block.is_some() {
            return true;
        }
        let tag = compute_tag::<Operation>();
        // SAFETY: any bytes are a valid cell. The emulator allocates it too, to reach the same size limit.
        let block_tag = unsafe { self.shared::<BlockTag, DeviceCell<u32>>() };
        if !on_device!() {
            return self.prepare_emulator().converge_block(tag, Location::caller());
        }
        // SAFETY: this branch runs on a GPU.
        unsafe {
            self.converge_warp::<BlockTag>(Scope::Block);
            if self.thread_rank() == 0 {
                block_tag.set(tag);
            }
            // The first barrier detects threads in `sync_threads`, which votes 1. The second detects threads
            // that have exited or have another tag.
            if arch::barrier_count(0) != 0
                || arch::barrier_count((block_tag.get() == tag).into()) as usize != self.block_size()
            {
                report_divergence(Scope::Block);
            }
        }
        true
    }

    /// Calls the user's operator within a block collective.
    ///
    /// If `operator` panics, this thread takes part in no further collective. Otherwise a barrier in one of
    /// its destructors could release threads that then read shared cells which it has not written.
    #[inline(always)]
    pub(crate) fn call_operator<R>(self, operator: impl FnOnce() -> R) -> R {
        let Some(is_in_operator) = self.is_in_operator else { return operator() };
        is_in_operator.set(true);
        let result = operator();
        is_in_operator.set(false);
        result
    }

    /// An operator is `Sync` and cannot capture a `Thread`, so a collective sees the flag only after a panic.
    #[inline(always)]
    fn has_operator_panicked(self) -> bool {
        match self.is_in_operator {
            Some(is_in_operator) => is_in_operator.get(),
            None => false,
        }
    }
}

/// Panics with the message of `scope`, unless the cause is an earlier panic, which is reported instead.
#[inline(always)]
#[track_caller]
pub(super) fn report_divergence(scope: Scope) -> ! {
    if unwind::launch_has_failed() {
        unwind::abort_thread();
    }
    // A format argument would take a stack slot at every collective of the kernel.
    match scope {
        Scope::Warp => panic!(divergence_message!(Warp)),
        Scope::Block => panic!(divergence_message!(Block)),
    }
}
