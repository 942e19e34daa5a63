//! Multiway merge: merges up to 32 runs in one pass over global memory.

use super::tiles::copy;
use super::{Pass, cells, is_less, read_or_uninit};
use crate::abi::address::Address;
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::arch::disable_unrolling;
use crate::block::merge::MergeTile;
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::estimate_occupancy;
use crate::warp;
use std::cmp::Ordering;

/// Executes a pass whose splits have been computed and checked. A block loads its tile's slice of each run
/// into rows of shared memory, and merges the slices pairwise until one remains.
#[allow(missing_docs)]
pub struct MergeRuns<'a, T, F, const THREADS: usize, const N: usize> {
    pub pass: Pass<T>,
    pub output: Address<T>,
    pub compare: &'a F,
}

impl<T: Copy, F: Fn(&T, &T) -> Ordering + Sync, const THREADS: usize, const N: usize>
    MergeRuns<'_, T, F, THREADS, N>
{
    /// The launch configuration.
    #[track_caller]
    pub fn launch_config(&self) -> LaunchConfig {
        LaunchConfig::linear::<Self>(self.pass.tiles)
    }
}

/// A row count and an item count, packed into one word so that one shuffle moves both.
#[derive(Clone, Copy)]
struct Extent(u32);

impl Extent {
    #[inline(always)]
    fn new(rows: u32, items: u32) -> Self {
        Self(rows << 16 | items)
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.0 >> 16
    }

    #[inline(always)]
    fn items(self) -> u32 {
        self.0 & 0xffff
    }
}

impl<T: Copy, F: Fn(&T, &T) -> Ordering + Sync, const THREADS: usize, const N: usize> Kernel
    for MergeRuns<'_, T, F, THREADS, N>
{
    const MAX_THREADS: u32 = THREADS as u32;
    const MIN_BLOCKS: u32 = estimate_occupancy(THREADS, (N + 2) * size_of::<T>().div_ceil(4));

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the slices partition the runs. Those of one tile sum to its length, for which `Pass::new`
        // reserves enough rows.
        unsafe {
            let (thread, pass) = (Thread::of_library_kernel::<Self>(), &self.pass);
            let (lane, rank, n) = (thread.lane_id(), thread.thread_rank() as u32, N as u32);

            // In every warp, lane `i` computes the slice of run `i` and its offset in the tile.
            let slice = pass.run_slice(thread.block_idx_x(), lane);
            let mut splits = pass.concatenation_splits(&slice, lane);
            if pass.has_splits() && lane < pass.ways {
                let searched = pass.load_splits(&slice, thread.block_idx_x(), lane);
                splits = if pass.inconsistent_flag().get() == 0 { searched } else { splits };
            }
            let first = Address::of(slice.run.as_ptr().add(splits[0]).cast::<T>());
            let len = (splits[1] - splits[0]) as u32;
            let extent = Extent::new(len.div_ceil(n), len);
            let end = warp::inclusive_scan(thread, extent, |a, b| Extent(a.0 + b.0));
            let start = Extent(end.0 - extent.0);

            // Binary search for the run that contains this thread's row.
            let mut way = 0;
            for &stride in &[16, 8, 4, 2, 1] {
                if thread.warp_shuffle_idx(start, way + stride).rows() <= rank && stride < pass.ways {
                    way += stride;
                }
            }
            let (run_first, run_len, run_start) = thread.warp().shuffle_idx((first, len, start), way);
            let before_row = run_len.min((rank - run_start.rows()) * n);
            let (row_first, row_len) = (run_first.skip(before_row as usize), run_len - before_row);

            let tile = MergeTile::<T, THREADS, N>::new(thread);
            tile.fill(|round| {
                let index = (round * WARP_SIZE + lane) as u32;
                let row = (index / n) as usize % WARP_SIZE;
                let (first, len) =
                    (thread.warp().shuffle_idx(row_first, row), thread.warp_shuffle_idx(row_len, row));
                read_or_uninit(cells(first, len as usize), (index % n) as usize)
            });

            let (mut width, mut is_consistent) = (1, true);
            while width < pass.ways {
                disable_unrolling();
                let left = way & !(2 * width - 1);
                let start = thread.warp_shuffle_idx(start, left);
                let middle = thread.warp_shuffle_idx(end, left + width - 1);
                let end = thread.warp_shuffle_idx(end, left + 2 * width - 1);
                let run =
                    |from: Extent, to: Extent| from.rows() * n..from.rows() * n + to.items() - from.items();
                is_consistent &= tile
                    .merge([run(start, middle), run(middle, end)], false, |a, b| is_less(self.compare, a, b));
                width *= 2;
            }

            let [from, to] = slice.ranks.map(|rank| slice.group_start + rank);
            let output = cells(self.output, pass.total).get_unchecked(from..to);
            if thread.sync_threads_and(is_consistent) {
                return tile.store(output);
            }
            for way in 0..pass.ways {
                disable_unrolling();
                let (first, len, start) = thread.warp().shuffle_idx((first, len, start), way);
                copy(thread, cells(first, len as usize), output.get_unchecked(start.items() as usize..));
            }
        }
    }
}
