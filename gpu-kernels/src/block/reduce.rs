use super::{warp_cells, wrap_operator};
use crate::cell::at;
use crate::thread::{Thread, WARP_SIZE};
use crate::warp;

/// Reduces the threads' values in thread order, and returns the result in every thread.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(2, 100).launch(|thread| assert_eq!(block::reduce(thread, thread.thread_idx_x(), |a, b| a + b), 4950));
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy + Send + 'static>(thread: Thread, value: T, operator: impl Fn(T, T) -> T + Sync) -> T {
    struct Reduce;
    if !thread.converge_block::<(Reduce, T)>() {
        return value;
    }
    // SAFETY: every thread of the block is in this function with the same `T`.
    let aggregate = unsafe { reduce_converged(thread, thread.block_size(), value, operator) };
    let result = &warp_cells::<T>(thread)[0];
    // SAFETY: one thread writes, and barriers separate that write from all other accesses.
    unsafe {
        if thread.thread_rank() == 0 {
            result.write(aggregate);
        }
        thread.sync_threads();
        let aggregate = result.read();
        thread.sync_threads();
        aggregate
    }
}

/// Reduces the values of the first `count` threads. The result is valid only in thread 0.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(1, 256).launch(|thread| {
///     let highest = block::reduce_first(thread, 100, thread.thread_idx_x(), usize::max);
///     assert!(thread.thread_idx_x() != 0 || highest == 99);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce_first<T: Copy + Send + 'static>(
    thread: Thread,
    count: usize,
    value: T,
    operator: impl Fn(T, T) -> T + Sync,
) -> T {
    struct ReduceFirst;
    if !thread.converge_block::<(ReduceFirst, T)>() {
        return value;
    }
    // SAFETY: every thread of the block is in this function with the same `T`.
    unsafe { reduce_converged(thread, count, value, operator) }
}

/// # Safety
/// Every thread of the block calls this with the same `T`.
#[inline(always)]
#[track_caller]
unsafe fn reduce_converged<T: Copy + Send + 'static>(
    thread: Thread,
    count: usize,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let operator = wrap_operator(thread, operator);
    let (lane, warp, count) = (thread.lane_id(), thread.warp_id(), count.min(thread.block_size()));
    let (warp_aggregates, warp_count) = (warp_cells::<T>(thread), count.div_ceil(WARP_SIZE));

    // Each warp reduces its own values, and then warp 0 reduces the warp aggregates.
    let mut aggregate = warp::reduce_first(thread, count.saturating_sub(warp * WARP_SIZE), value, &operator);
    // SAFETY: each warp writes its own cell before the first barrier, and they are read before the second.
    unsafe {
        if lane == 0 {
            at(warp_aggregates, warp).write(aggregate);
        }
        thread.sync_threads();
        if warp == 0 {
            let lane_value = if lane < warp_count { warp_aggregates[lane].read() } else { aggregate };
            aggregate = warp::reduce_first(thread, warp_count, lane_value, &operator);
        }
        thread.sync_threads();
    }
    aggregate
}
