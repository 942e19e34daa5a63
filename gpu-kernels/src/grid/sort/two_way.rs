//! The merge and the set operations of two sorted sources.

use super::path::{MergePath, SetOperationMask};
use crate::abi::address::Address;
use crate::abi::kernel::Kernel;
use crate::arch::opaque_value;
use crate::block::merge::MergeTile;
use crate::cell::{DeviceCell, at};
use crate::grid::look_back::CountTileState;
use crate::grid::select::{BoundedSink, count_warp_prefix};
use crate::source::{Sink, Source};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{TILE_THREADS, look_back_delay_ns, merge_min_blocks};
use crate::unwind::{catch_element_panic, catch_panic, may_fail};
use crate::warp;
use crate::words::{Words, in_registers};
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Each block processes one tile of the [`MergePath`], and each thread `N` steps of it. With `PAIRS`, the
/// output count goes to the result descriptor; without, all items are output.
///
/// If the inputs are not sorted, the output still holds only their items.
#[allow(missing_docs)]
pub struct MergeKernel<A, B, K, F, const PAIRS: bool, const N: usize> {
    pub first: A,
    pub second: B,
    pub lens: [usize; 2],
    /// The merge-path splits between the tiles.
    pub splits: Address<[usize; 2]>,
    pub output: BoundedSink<K>,
    pub compare: F,
    pub mask: SetOperationMask,
    pub state: CountTileState,
}

/// The items per tile. With `pairs`, a split may move back by one item, so one cell is reserved.
pub const fn merge_tile_len(pairs: bool, n: usize) -> usize {
    TILE_THREADS as usize * n - pairs as usize
}

impl<A, B, K, F, const PAIRS: bool, const N: usize> MergeKernel<A, B, K, F, PAIRS, N> {
    /// Returns the start and the length of this tile in each source. They are in bounds and fit the tile even
    /// if the splits are inconsistent.
    /// # Safety
    /// The splits have been computed, and the grid has one block per tile.
    #[inline(always)]
    unsafe fn tile_ranges(&self, thread: Thread) -> ([usize; 2], [u32; 2]) {
        let (tile, capacity) = (thread.block_idx_x(), TILE_THREADS as usize * N);
        // SAFETY: there is a split between each two adjacent tiles.
        let load_split = |index| unsafe { self.splits.pointer().add(index).read() };
        let start = if tile == 0 { [0, 0] } else { load_split(tile - 1) };
        let end = if self.state.is_last(thread) { self.lens } else { load_split(tile) };
        let mut first = end[0].saturating_sub(start[0]).min(capacity);
        let mut second = end[1].saturating_sub(start[1]).min(capacity - first);
        if !PAIRS {
            let len = (end[0] + end[1] - start[0] - start[1]).min(capacity);
            second = (len - first.min(len)).min(self.lens[1] - start[1]);
            first = len - second;
        }
        (start, [first as u32, second as u32])
    }
}

impl<T, A, B, K, F, const PAIRS: bool, const N: usize> Kernel for MergeKernel<A, B, K, F, PAIRS, N>
where
    T: Copy + Send + Sync,
    A: Source<Item = T> + Copy,
    B: Source<Item = T> + Copy,
    K: Sink<T>,
    F: Fn(&T, &T) -> Ordering + Sync,
{
    const MAX_THREADS: u32 = TILE_THREADS;
    const MIN_BLOCKS: u32 = merge_min_blocks(PAIRS, N, size_of::<T>());

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the tile's ranges are in bounds, and the path reads only within them. Barriers separate
        // loading the cells, merging them, and reusing them for each warp's output.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            let (cells, rank) = (
                MergeTile::<T, { TILE_THREADS as usize }, N>::new(thread).cells,
                thread.thread_rank() as u32,
            );
            let (start, lens) = self.tile_ranges(thread);
            let total = lens[0] + lens[1];

            // Prefetch the second source while the first is loaded.
            if rank * (N as u32) < lens[1] {
                self.second.prefetch(start[1] + (rank * N as u32) as usize);
            }
            let tail = cells.get_unchecked(lens[0] as usize..);
            let succeeded =
                load_tile::<_, N>(thread, self.first, start[0], cells.get_unchecked(..lens[0] as usize))
                    & load_tile::<_, N>(
                        thread,
                        self.second,
                        start[1],
                        tail.get_unchecked(..lens[1] as usize),
                    );
            if !may_fail() {
                thread.sync_threads();
            } else if !thread.sync_threads_and(succeeded) {
                return self.state.mark_failed(thread);
            }

            let item = |index: u32| at(cells, index as usize).read().assume_init();
            let compare = |a: &T, b: &T| {
                // A panic counts as a tie, so that the thread continues.
                let mut order = Ordering::Equal;
                catch_panic(|| order = (self.compare)(a, b));
                order
            };
            let second = |index: u32| at(tail, index as usize).read().assume_init();
            let path = MergePath::<_, _, _, _, PAIRS> { lens, first: item, second, compare };
            let (begin, mut ends) = (path.find_split(total.min(rank * N as u32)), lens);
            if PAIRS {
                let thread_splits = thread.shared::<Self, [DeviceCell<[u16; 2]>; TILE_THREADS as usize]>();
                at(thread_splits, rank as usize).write(begin.map(|index| index as u16));
                thread.sync_threads();
                ends = thread_splits.get(rank as usize + 1).map_or(lens, |next| next.read().map(u32::from));
            }
            // A GPU omits the bounds check, and may read the cell after a sequence.
            let load_head = |side: usize, index: u32| {
                if on_device!() || index < lens[side] {
                    at([cells, tail][side], index as usize).read()
                } else {
                    MaybeUninit::uninit()
                }
            };
            let (mut cursor, mut steps) =
                (path.make_cursor(begin, ends.map(opaque_value), load_head), [0u32; 2]);
            let items: [_; N] = std::array::from_fn(|_| {
                let (item, taken) = path.step(&mut cursor);
                if !PAIRS {
                    return item;
                }
                steps = [0, 1].map(|side| opaque_value(2 * steps[side] + u32::from(taken[side])));
                // Without the optimization barrier, LLVM sinks the selection of `item` into its conditional
                // store below, which keeps `N` predicates and both candidates live.
                Words::of(item).map(opaque_value).value()
            });
            let kept = opaque_value(self.mask.steps(steps));

            let (lane, warp_start) = (thread.lane_id() as u32, (thread.warp_id() * WARP_SIZE * N) as u32);
            let (mut offset, count) = if PAIRS {
                let inclusive = warp::inclusive_scan(thread, kept.count_ones(), u32::wrapping_add);
                (inclusive - kept.count_ones(), thread.warp_shuffle_idx(inclusive, WARP_SIZE - 1))
            } else {
                (lane * N as u32, total.saturating_sub(warp_start).min((WARP_SIZE * N) as u32))
            };
            thread.sync_threads();
            unrolled!(step in N => {
                // A sign test, because ptxas merges bit tests into one R2P that takes all seven predicate
                // registers. Next to a barrier that may diverge, it then fails with C7600.
                if !PAIRS || opaque_value(kept << (32 - N + step)).cast_signed() < 0 {
                    at(cells, (warp_start + offset) as usize).write(in_registers(items[step]));
                    offset += 1;
                }
            });
            let prefix = if PAIRS {
                let Some(prefix) =
                    count_warp_prefix(thread, &self.state, look_back_delay_ns(self.state.tiles()), count)
                else {
                    return;
                };
                prefix
            } else {
                thread.sync_warp();
                start[0] + start[1] + warp_start as usize
            };
            let staged = cells.get_unchecked(warp_start as usize..);
            self.output.put_by_warp(thread, prefix, count, |offset| at(staged, offset).read().assume_init());
        }
    }
}

/// Loads the items of `source` from `start` on into `cells`. Returns `false` if a closure panicked.
/// # Safety
/// `source` has these items, and `cells` has at most `N` per thread, which nothing else accesses.
#[inline(always)]
unsafe fn load_tile<S: Source<Item: Copy> + Copy, const N: usize>(
    thread: Thread,
    source: S,
    start: usize,
    cells: &[DeviceCell<MaybeUninit<S::Item>>],
) -> bool {
    let (source, len, mut succeeded) = (source.skip(start), cells.len() as u32, true);
    let striped_index = |round: usize| thread.thread_rank() + round * TILE_THREADS as usize;
    // SAFETY: the caller guarantees that the items are in bounds, and each cell has one writer.
    unsafe {
        // All loads are in flight before the first is used.
        let loaded: [_; N] = std::array::from_fn(|round| {
            let (index, mut item) = (striped_index(round), MaybeUninit::uninit());
            if (index as u32) < len {
                succeeded &= catch_element_panic(start + index, || _ = item.write(source.item(index)));
            }
            item
        });
        for (round, item) in loaded.iter().enumerate() {
            if (striped_index(round) as u32) < len {
                at(cells, striped_index(round)).write(in_registers(*item));
            }
        }
    }
    succeeded
}
