//! Counts how many items fall into each bin.

use super::tile::{Tile, Tiled, layout, with_layout};
use crate::abi::address::Address;
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::arch::disable_unrolling;
use crate::cell::{DeviceCell, at};
use crate::source::Source;
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{BINNING_MIN_BLOCKS, SHARED_BINS, TILE_THREADS};
use std::sync::atomic::Ordering::Relaxed;

/// Increments the count of each bin that `source` yields. Every bin is below `bin_count`.
pub struct Histogram<S> {
    source: S,
    len: usize,
    counts: Address<usize>,
    bin_count: usize,
    tiles_per_block: u32,
}

impl<S: Source> Tiled for Histogram<S> {
    /// Few items per thread, so that many blocks are resident and hide the latency of atomic updates.
    const LAYOUT: (usize, usize) = layout::<S>(8, 0);
}

impl<S: Source<Item = Option<usize>>> Histogram<S> {
    /// The kernel for `len` items and its configuration, on a device that runs `resident_threads` at once.
    #[track_caller]
    pub fn new(
        source: S,
        len: usize,
        counts: Address<usize>,
        bin_count: usize,
        resident_threads: usize,
    ) -> (Self, LaunchConfig) {
        // Each block pays for clearing and adding its counters, but few blocks would leave a long tail.
        let (tiles, blocks) = (Self::tiles(len), 2 * resident_threads / TILE_THREADS as usize);
        let tiles_per_block = (tiles / blocks).clamp(2, 32);
        let kernel = Self { source, len, counts, bin_count, tiles_per_block: tiles_per_block as u32 };
        (kernel, LaunchConfig::linear::<Self>(tiles.div_ceil(tiles_per_block)))
    }

    #[inline(always)]
    unsafe fn count_tiles<const ROWS: usize, const N: usize>(&self, thread: Thread) {
        // SAFETY: bins are in bounds, all updates are atomic, and barriers separate the three steps.
        unsafe {
            let counts =
                std::slice::from_raw_parts(self.counts.pointer().cast::<DeviceCell<usize>>(), self.bin_count);
            if self.bin_count > SHARED_BINS {
                // Updates of one count in device memory are serialized, so equal bins are added at once.
                let mut pending_run = (0, 0u32);
                let flush_run = |(bin, len): (usize, u32)| {
                    if len != 0 {
                        at(counts, bin).fetch_add(len as usize, Relaxed);
                    }
                };
                self.for_each_bin::<ROWS, N>(thread, |bin| {
                    if bin == pending_run.0 {
                        pending_run.1 += 1;
                    } else {
                        flush_run(std::mem::replace(&mut pending_run, (bin, 1)));
                    }
                });
                return flush_run(pending_run);
            }

            let counters = thread.shared::<Self, [DeviceCell<u32>; SHARED_BINS]>();
            // Lanes use different copies of a counter, and so different banks.
            let (bin_count, rank) = (self.bin_count as u32, thread.thread_rank() as u32);
            let shift =
                (SHARED_BINS as u32 / bin_count.max(1)).min(WARP_SIZE as u32).checked_ilog2().unwrap_or(0);
            let counter =
                |bin: u32, copy: u32| at(counters, (bin << shift | copy & ((1 << shift) - 1)) as usize);
            for_each_strided(rank, bin_count << shift, |index| at(counters, index as usize).set(0));
            thread.sync_threads();
            self.for_each_bin::<ROWS, N>(thread, |bin| _ = counter(bin as u32, rank).fetch_add(1, Relaxed));
            thread.sync_threads();

            for_each_strided(rank, bin_count, |bin| {
                let sum =
                    (0..1 << shift).fold(0u32, |sum, copy| sum.wrapping_add(counter(bin, rank + copy).get()));
                if sum != 0 {
                    at(counts, bin as usize).fetch_add(sum as usize, Relaxed);
                }
            });
        }
    }

    /// Visits the bins of this thread's items, in all the block's tiles.
    #[inline(always)]
    unsafe fn for_each_bin<const ROWS: usize, const N: usize>(
        &self,
        thread: Thread,
        mut visit: impl FnMut(usize),
    ) {
        for nth in 0..self.tiles_per_block {
            disable_unrolling();
            let tile = Tile::<ROWS, N>::nth(thread, [0, self.len], self.tiles_per_block, nth);
            if tile.len == 0 {
                break;
            }
            // SAFETY: the source has the tile's items.
            unsafe { tile.visit(&self.source, |_, _, bin| bin.map_or((), &mut visit)) };
        }
    }
}

/// Visits the indices of `0..len` that are congruent to `rank` modulo the block size.
#[inline(always)]
fn for_each_strided(rank: u32, len: u32, visit: impl Fn(u32)) {
    let mut index = rank;
    while index < len {
        disable_unrolling();
        visit(index);
        index += TILE_THREADS;
    }
}

impl<S: Source<Item = Option<usize>>> Kernel for Histogram<S> {
    const MAX_THREADS: u32 = TILE_THREADS;
    const MIN_BLOCKS: u32 = BINNING_MIN_BLOCKS;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the configuration is that of `new`, and no thread leaves early.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            with_layout!(self.count_tiles(thread));
        }
    }
}
