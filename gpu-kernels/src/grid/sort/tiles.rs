//! The block sort that produces the initial runs of the merge sort.

use super::{cells, is_less, read_or_uninit};
use crate::abi::address::Address;
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::arch::disable_unrolling;
use crate::block::merge::MergeTile;
use crate::block::rank::warp_striped;
use crate::cell::{DeviceCell, at};
use crate::thread::Thread;
use crate::words::in_registers;
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Sorts each tile of `THREADS * N` elements independently. `input` may alias `output`.
#[allow(missing_docs)]
pub struct SortTiles<'a, T, F, const THREADS: usize, const N: usize> {
    pub input: Address<T>,
    pub output: Address<T>,
    pub len: usize,
    pub compare: &'a F,
}

impl<T: Copy, F: Fn(&T, &T) -> Ordering + Sync, const THREADS: usize, const N: usize>
    SortTiles<'_, T, F, THREADS, N>
{
    /// The launch configuration.
    #[track_caller]
    pub fn launch_config(&self) -> LaunchConfig {
        LaunchConfig::linear::<Self>(self.len.div_ceil(THREADS * N))
    }
}

impl<T: Copy, F: Fn(&T, &T) -> Ordering + Sync, const THREADS: usize, const N: usize> Kernel
    for SortTiles<'_, T, F, THREADS, N>
{
    const MAX_THREADS: u32 = THREADS as u32;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: only this block accesses its tile of both arrays, and the sort's barriers separate reads
        // from writes.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            let start = thread.block_idx_x() * THREADS * N;
            let in_tile = start..start + (self.len - start).min(THREADS * N);
            let input = cells(self.input, self.len).get_unchecked(in_tile.clone());
            let output = cells(self.output, self.len).get_unchecked(in_tile);

            let tile = MergeTile::<T, THREADS, N>::new(thread);
            tile.fill(|round| read_or_uninit(input, warp_striped::<N>(thread, round)));
            thread.sync_warp();
            if tile.sort(tile.read_row(), input.len() as u32, |a, b| is_less(self.compare, a, b)) {
                tile.store(output);
            } else {
                copy(thread, input, output);
            }
        }
    }
}

impl<T: Copy, const THREADS: usize, const N: usize> MergeTile<'_, T, THREADS, N> {
    /// Fills this warp's rows from a warp-striped tile. All loads are in flight before the first is used.
    /// # Safety
    /// No other thread accesses these rows concurrently.
    #[inline(always)]
    pub(super) unsafe fn fill(&self, load: impl FnMut(usize) -> MaybeUninit<T>) {
        let items: [_; N] = std::array::from_fn(load);
        for (round, item) in items.iter().enumerate() {
            // SAFETY: the cell is in bounds, and only this thread accesses it.
            unsafe { self.cell(warp_striped::<N>(self.thread, round) as u32).write(in_registers(*item)) }
        }
    }

    /// Copies the first `output.len()` cells to `output`.
    /// # Safety
    /// Those cells are initialized, and no other block accesses `output`.
    #[inline(always)]
    pub(super) unsafe fn store(&self, output: &[DeviceCell<T>]) {
        for round in 0..N {
            let index = round * THREADS + self.thread.thread_rank();
            if (index as u32) < output.len() as u32 {
                // SAFETY: the caller guarantees that the cell is initialized, and each element has one
                // writer.
                unsafe { at(output, index).write(self.cell(index as u32).read().assume_init()) }
            }
        }
    }
}

/// The fallback for a comparator that is not a total order: copies the items unsorted.
/// # Safety
/// `output` is at least as long as `input`, and no other block accesses it.
#[inline(always)]
pub(super) unsafe fn copy<T: Copy>(thread: Thread, input: &[DeviceCell<T>], output: &[DeviceCell<T>]) {
    let mut index = thread.thread_rank();
    while index < input.len() {
        disable_unrolling();
        // SAFETY: `index` is in bounds of both slices, and only this thread accesses it.
        unsafe { at(output, index).write(at(input, index).read()) };
        index += thread.block_size();
    }
}
