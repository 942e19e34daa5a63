//! The handle of a kernel thread: its indices, barriers, warp operations and shared memory.

mod barrier;
mod convergence;
mod indices;
mod lanes;
mod shared;

#[doc(hidden)]
pub use convergence::Scope;
pub(crate) use lanes::Warp;
pub use shared::MAX_SHARED_ALIGN;

use crate::abi::kernel::Kernel;
use crate::abi::thread_state;
use crate::emulation::{ThreadPosition, emulator};
use std::cell::Cell;
use std::marker::PhantomData;

/// The number of threads in a warp.
pub const WARP_SIZE: usize = 32;

/// The argument of a user kernel's closure. Its methods have the names of `cuda_std`'s functions.
///
/// Every thread of a block must reach each barrier, and every thread of a warp each shuffle and vote, with
/// values of one type. Otherwise the launch panics.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// // Reverses each block's tile of the numbers.
/// let mut numbers = DeviceVec::from([1, 2, 3, 4, 5, 6]);
/// let cells = numbers.cells();
/// Grid::new(2, 3).launch(|thread| {
///     let tile = shared_array![thread, i32; 3];
///     tile[thread.thread_idx_x()].set(cells[thread.index_1d()].get());
///     thread.sync_threads();
///     cells[thread.index_1d()].set(tile[2 - thread.thread_idx_x()].get());
/// });
/// assert_eq!(numbers, [3, 2, 1, 6, 5, 4]);
/// ```
///
/// A `Thread` cannot outlive the closure, or be sent to another thread:
///
/// ```compile_fail,E0521
/// # use gpu_algos::prelude::*;
/// thread_local!(static ESCAPED: std::cell::Cell<Option<Thread<'static>>> = None.into());
/// Grid::new(1, 1).launch(|thread| ESCAPED.set(Some(thread)));
/// ```
///
/// ```compile_fail,E0277
/// # use gpu_algos::prelude::*;
/// Grid::new(1, 1).launch(|outer| Grid::new(1, 1).launch(move |_| outer.sync_threads()));
/// ```
#[derive(Clone, Copy)]
pub struct Thread<'block> {
    /// The block size, in a library kernel. Its blocks are one-dimensional, consist of full warps and never
    /// diverge at a collective, so the register reads and checks of a user kernel fold away.
    library_block: Option<u32>,
    dynamic_shared_bytes: usize,
    /// In a user kernel, whether a block collective has called its operator and that has not returned.
    is_in_operator: Option<&'block Cell<bool>>,
    /// The indices of an emulated thread. A GPU thread reads them from special registers.
    emulated: ThreadPosition,
    block: PhantomData<&'block *mut ()>,
}

impl Thread<'_> {
    /// # Safety
    /// The caller is `K::run`, in which each barrier and shuffle is reached by all of its threads or by none.
    #[inline(always)]
    pub(crate) unsafe fn of_library_kernel<K: Kernel>() -> Self {
        Self::new(Some(K::MAX_THREADS), 0)
    }

    #[inline(always)]
    fn new(library_block: Option<u32>, dynamic_shared_bytes: usize) -> Self {
        let emulated = if on_device!() { ThreadPosition::default() } else { emulator().position() };
        Self { library_block, dynamic_shared_bytes, is_in_operator: None, emulated, block: PhantomData }
    }

    /// Sets the interval by which this thread's later output and panics are ordered within its block.
    #[inline(always)]
    pub(crate) fn set_interval(self, interval: u32) {
        if on_device!() {
            // SAFETY: this branch runs on a GPU, where every thread has a state.
            unsafe { (*thread_state::current()).interval = interval }
        } else {
            emulator().set_interval(interval);
        }
    }
}

/// The kernel that calls a user's closure once per thread.
#[doc(hidden)]
pub struct UserKernel<F> {
    pub closure: F,
    /// The `shared_bytes` of the launch configuration.
    pub dynamic_shared_bytes: usize,
}

impl<F: Fn(Thread) + Sync> Kernel for UserKernel<F> {
    const MAX_THREADS: u32 = 1024;
    const IS_USER_KERNEL: bool = true;
    const SIGNALS_COMPLETION: bool = false;

    #[inline(always)]
    unsafe fn run(&self) {
        let is_in_operator = Some(&Cell::new(false));
        (self.closure)(Thread { is_in_operator, ..Thread::new(None, self.dynamic_shared_bytes) });
    }
}
