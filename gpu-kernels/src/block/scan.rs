use super::{warp_cells, wrap_operator};
use crate::cell::at;
use crate::thread::{Thread, WARP_SIZE};
use crate::warp;

/// Returns the inclusive prefix: the reduction of the values of this thread and all lower ranks.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(2, 100).launch(|t| assert_eq!(block::inclusive_scan(t, 1, |a, b| a + b), t.thread_idx_x() + 1));
/// ```
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy + Send + 'static>(
    thread: Thread,
    value: T,
    operator: impl Fn(T, T) -> T + Sync,
) -> T {
    struct InclusiveScan;
    if !thread.converge_block::<(InclusiveScan, T)>() {
        return value;
    }
    let operator = wrap_operator(thread, operator);
    let inclusive = warp::inclusive_scan(thread, value, &operator);
    // SAFETY: every thread of the block is in this function with the same `T`.
    match unsafe { scan_warp_aggregates(thread, inclusive, &operator) } {
        Some(prefix) => operator(prefix, inclusive),
        None => inclusive,
    }
}

/// Returns the exclusive prefix: the reduction of `init` and the values of all lower ranks.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(2, 100).launch(|t| assert_eq!(block::exclusive_scan(t, 2, 7, |a, b| a + b), 7 + 2 * t.thread_idx_x()));
/// ```
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Copy + Send + 'static>(
    thread: Thread,
    value: T,
    init: T,
    operator: impl Fn(T, T) -> T + Sync,
) -> T {
    struct ExclusiveScan;
    if !thread.converge_block::<(ExclusiveScan, T)>() {
        return value;
    }
    let operator = wrap_operator(thread, operator);
    // No result includes the last thread's value, and adding it might overflow.
    let operand_count = thread.block_size() - 1 - thread.warp_id() * WARP_SIZE;
    let value = if thread.thread_rank() == 0 && operand_count > 0 { operator(init, value) } else { value };
    let inclusive = warp::inclusive_scan_first(thread, operand_count, value, &operator);
    let left = thread.warp_shuffle_up(inclusive, 1);
    // SAFETY: every thread of the block is in this function with the same `T`.
    match (unsafe { scan_warp_aggregates(thread, inclusive, &operator) }, thread.lane_id()) {
        (None, 0) => init,
        (None, _) => left,
        (Some(prefix), 0) => prefix,
        (Some(prefix), _) => operator(prefix, left),
    }
}

/// Returns this warp's exclusive prefix, given the `inclusive` scan within each warp.
/// # Safety
/// Every thread of the block calls this with the same `T`.
#[inline(always)]
#[track_caller]
unsafe fn scan_warp_aggregates<T: Copy + Send + 'static>(
    thread: Thread,
    inclusive: T,
    operator: impl Fn(T, T) -> T,
) -> Option<T> {
    let (aggregates, lane, warp) = (warp_cells::<T>(thread), thread.lane_id(), thread.warp_id());
    let earlier_warps = (thread.block_size() - 1) / WARP_SIZE;
    // SAFETY: barriers separate the three phases, and in each a cell has at most one writer. Every warp but
    // the last is full, and so writes its cell.
    unsafe {
        if lane == WARP_SIZE - 1 {
            at(aggregates, warp).write(inclusive);
        }
        thread.sync_threads();
        if warp == 0 {
            let value = if lane < earlier_warps { aggregates[lane].read() } else { inclusive };
            aggregates[lane].write(warp::inclusive_scan_first(thread, earlier_warps, value, operator));
        }
        thread.sync_threads();
        let prefix = if warp == 0 { None } else { Some(at(aggregates, warp - 1).read()) };
        thread.sync_threads();
        prefix
    }
}
