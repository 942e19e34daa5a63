//! Device-wide reduction in one launch. The last block combines the aggregates of all blocks.

use super::look_back::TileState;
use super::tile::{Tile, Tiled, WARPS, layout, with_layout};
use super::{Slot, wrap_operator};
use crate::abi::address::Address;
use crate::abi::kernel::Kernel;
use crate::arch::disable_unrolling;
use crate::cell::{DeviceCell, at};
use crate::source::{Source, vector_width};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{TILE_THREADS, checked_reduce_min_blocks};
use crate::words::select;

/// Reduces `init` and the items of `source` in `range`.
#[allow(missing_docs)]
pub struct Reduce<S: Source, F> {
    pub source: S,
    pub range: [usize; 2],
    pub tiles_per_block: u32,
    pub init: Option<S::Item>,
    pub operator: F,
    pub state: TileState<S::Item>,
    /// The destination of the result. With `None`, it goes to the tile state's result descriptor.
    pub output: Option<Address<S::Item>>,
}

impl<S: Source, F> Tiled for Reduce<S, F> {
    /// A thread holds one partial result per vector, not the vector's items.
    const LAYOUT: (usize, usize) = match size_of::<S::Item>() {
        bytes @ ..=32 => layout::<S>(
            bytes / vector_width(if S::MAX_ELEMENT_BYTES < 4 { 4 } else { S::MAX_ELEMENT_BYTES }),
            0,
        ),
        _ => (1, 1),
    };
}

impl<T: Copy + Send + Sync, S: Source<Item = T>, F: Fn(T, T) -> T + Sync> Kernel for Reduce<S, F> {
    const MAX_THREADS: u32 = TILE_THREADS;
    const MIN_BLOCKS_WITH_CHECKS: u32 = checked_reduce_min_blocks(size_of::<T>());

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: every block has at least one tile, and its threads exit together or after the last barrier.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            with_layout!(self.reduce_tiles(thread));
        }
    }
}

impl<T: Copy + Send + Sync, S: Source<Item = T>, F: Fn(T, T) -> T + Sync> Reduce<S, F> {
    /// Returns the tile aggregate in thread 0, or `None` if a closure of the source panics.
    /// # Safety
    /// All threads of the block call this with the same `tile`, which is in bounds of the source.
    #[inline(always)]
    unsafe fn reduce_tile<const ROWS: usize, const N: usize>(
        &self,
        tile: Tile<ROWS, N>,
        index: u32,
    ) -> Option<Slot<T>> {
        let (thread, lane) = (tile.thread, tile.thread.lane_id());
        // SAFETY: the operator receives only valid items. A barrier separates the writes and reads of the
        // warp aggregates, which are double-buffered across tiles.
        unsafe {
            let operator = wrap_operator(&self.operator);
            let (mut rows, mut has_partial) = ([Slot::uninit(); ROWS], [false; ROWS]);
            let accumulate = |row: usize, column: usize, item| {
                // The first item of a vector is missing only after a panic.
                let has_left = column != 0 && (has_partial[row] || !crate::unwind::may_fail());
                rows[row] = if has_left { operator(rows[row], Slot::new(item)) } else { Slot::new(item) };
                has_partial[row] = true;
            };
            if !tile.load(&self.source, accumulate) {
                return None;
            }
            let aggregate = reduce_rows(tile, rows, operator);

            let aggregates =
                at(thread.shared::<Self, [[DeviceCell<Slot<T>>; WARPS]; 2]>(), index as usize % 2);
            if lane == 0 {
                at(aggregates, thread.warp_id()).write(aggregate);
            }
            thread.sync_threads();
            if thread.warp_id() != 0 {
                return Some(aggregate);
            }
            let warp_count = tile.len.div_ceil(tile.warp_items()) as usize;
            Some(thread.warp().reduce_first(warp_count, at(aggregates, lane % WARPS).read(), operator))
        }
    }

    /// # Safety
    /// All threads of the block call this, and the block has at least one tile.
    #[inline(always)]
    unsafe fn reduce_tiles<const ROWS: usize, const N: usize>(&self, thread: Thread) {
        let (mut aggregate, mut has_failed, lane) = (Slot::uninit(), false, thread.lane_id());
        // SAFETY: the operator receives only thread 0's aggregates, which are initialized.
        unsafe {
            let operator = wrap_operator(&self.operator);
            for index in 0..self.tiles_per_block {
                disable_unrolling();
                let tile = Tile::<ROWS, N>::nth(thread, self.range, self.tiles_per_block, index);
                if tile.len == 0 {
                    break;
                }
                let Some(next) = self.reduce_tile(tile, index) else {
                    // The closures of the later tiles still run, as they do on the CPU.
                    has_failed = true;
                    continue;
                };
                let has_left = index != 0 && !has_failed && thread.thread_rank() == 0;
                aggregate = if has_left { operator(aggregate, next) } else { next };
            }
            if has_failed {
                return self.state.mark_failed(thread);
            }
            if thread.warp_id() != 0 {
                return;
            }

            if self.state.publish(thread, aggregate, operator).is_err() || !self.state.is_last(thread) {
                return;
            }
            let mut windows = self.state.nonempty_windows(thread);
            while windows != 0 {
                disable_unrolling();
                let Ok(prefix) = self.state.reduce_window(thread, windows.trailing_zeros(), operator) else {
                    return;
                };
                aggregate = if lane == 0 { operator(prefix, aggregate) } else { aggregate };
                windows &= windows - 1;
            }
            if lane == 0 {
                let aggregate = self.init.map_or(aggregate, |init| operator(Slot::new(init), aggregate));
                match self.output {
                    Some(output) => output.pointer().write(aggregate.assume_init()),
                    None => self.state.store_result(aggregate.assume_init()),
                }
            }
        }
    }
}

/// Returns the warp aggregate in lane 0. `rows` holds the lane's partial result for each row.
///
/// While a lane holds several rows, each step exchanges half of them with a partner lane (a transposing
/// butterfly). Eight rows take 12 shuffles instead of 40, and the operand order is preserved.
#[inline(always)]
fn reduce_rows<T: Copy + Send, const ROWS: usize, const N: usize>(
    tile: Tile<ROWS, N>,
    mut rows: [T; ROWS],
    operator: impl Fn(T, T) -> T,
) -> T {
    // SAFETY: this is a library kernel, whose items and partial results borrow nothing from a thread.
    let (warp, lane) = (unsafe { tile.thread.warp() }, tile.first as usize / N % WARP_SIZE);
    let is_valid = |row: usize, lane: usize| tile.row_offset(row) + ((lane * N) as u32) < tile.len;
    let (transpose_steps, own_row) = (ROWS.ilog2(), lane % ROWS);
    for step in 0..transpose_steps {
        let (distance, is_right) = (1 << step, lane >> step & 1 == 1);
        for pair in 0..ROWS / 2 {
            if pair < ROWS >> (step + 1) {
                let (even, odd) = (rows[2 * pair], rows[2 * pair + 1]);
                let received = warp.shuffle_xor(select(is_right, even, odd), distance);
                let (left, right) = (select(is_right, received, even), select(is_right, odd, received));
                let (row, right_lane) =
                    (pair * 2 * distance + lane % (2 * distance), (lane >> step | 1) << step);
                rows[pair] = if is_valid(row, right_lane) { operator(left, right) } else { left };
            }
        }
    }
    let mut aggregate = rows[0];
    for step in transpose_steps..WARP_SIZE.ilog2() {
        let right = warp.shuffle_down(aggregate, 1 << step);
        if lane % (2 << step) < ROWS && is_valid(own_row, lane - own_row + (1 << step)) {
            aggregate = operator(aggregate, right);
        }
    }
    for step in 0..transpose_steps {
        let right = warp.shuffle_down(aggregate, 1 << step);
        if lane < ROWS && lane % (2 << step) == 0 && is_valid(lane + (1 << step), 0) {
            aggregate = operator(aggregate, right);
        }
    }
    aggregate
}
