//! Block-level collectives, built from [`warp`](crate::warp) collectives and shared memory. Every thread of
//! the block must call them. They allocate their own shared memory and include their barriers. The launch
//! panics if the threads call different collectives, or pass different types.
//!
//! Values are `'static`, since they reach other threads, and operators are `Sync`, so that they cannot run
//! barriers of their own:
//!
//! ```compile_fail,E0597
//! # use gpu_algos::{block, prelude::*};
//! Grid::new(1, 64).launch(|thread| {
//!     let local = thread.index();
//!     assert!(*block::reduce(thread, &local, |a, _| a) == 0);
//! });
//! ```
//!
//! ```compile_fail,E0277
//! # use gpu_algos::{block, prelude::*};
//! Grid::new(1, 64).launch(|thread| _ = block::reduce(thread, 1, |a, b| a + b + thread.sync_threads_count(true)));
//! ```
//!
//! A *tile* is `N` items per thread. In the *blocked* arrangement, thread 0 has the first `N`, which suits
//! sequential work. In the *striped* arrangement, adjacent threads have adjacent items, which coalesces
//! memory accesses. [`tuning`](crate::tuning) has the tile sizes of the library's algorithms.

mod exchange;
pub(crate) mod merge;
pub(crate) mod rank;
mod reduce;
mod scan;
mod sort;
mod tile;

pub use exchange::{blocked_to_striped, striped_to_blocked};
pub use rank::rank;
pub use reduce::{reduce, reduce_first};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::sort;
pub use tile::{load_blocked, load_striped, store_blocked, store_striped};

use crate::cell::DeviceCell;
use crate::thread::{Thread, WARP_SIZE};

/// One cell per warp of the largest block. Every use ends with a barrier, so they can be reused.
#[inline(always)]
#[track_caller]
fn warp_cells<'block, T>(thread: Thread<'block>) -> &'block [DeviceCell<T>; WARP_SIZE] {
    struct WarpCells;
    // SAFETY: any bytes are valid cells.
    unsafe { thread.shared::<WarpCells, _>() }
}

/// `operator`, called through [`Thread::call_operator`].
#[inline(always)]
fn wrap_operator<T>(thread: Thread, operator: impl Fn(T, T) -> T) -> impl Fn(T, T) -> T {
    move |left, right| thread.call_operator(|| operator(left, right))
}

#[inline(always)]
#[track_caller]
fn assert_block_size<const THREADS: usize>(thread: Thread) {
    let threads = thread.block_size();
    assert!(threads == THREADS, "a tile for {THREADS} threads is used in a block of {threads}");
}
