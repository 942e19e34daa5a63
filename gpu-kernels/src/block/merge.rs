//! Block-level merge-path merge in shared memory, the step that all comparison sorts repeat.

use crate::cell::{DeviceCell, at};
use crate::grid::sort::merge_split;
use crate::thread::Thread;
use crate::words::{in_registers, select};
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A tile in shared memory, with a row of `N` cells per thread. Cells between runs are uninitialized.
pub(crate) struct MergeTile<'block, T, const THREADS: usize, const N: usize> {
    pub thread: Thread<'block>,
    pub cells: &'block [DeviceCell<MaybeUninit<T>>],
    /// Each thread's merge-path split in its left run, for the consistency check.
    starts: &'block [DeviceCell<u16>; THREADS],
}

impl<'block, T: Copy, const THREADS: usize, const N: usize> MergeTile<'block, T, THREADS, N> {
    /// # Safety
    /// The block has `THREADS` threads.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(thread: Thread<'block>) -> Self {
        /// The extra row pads the tile: the last thread of a merge reads up to `N` cells past its runs.
        #[repr(C)]
        struct Cells<T, const THREADS: usize, const N: usize>(
            [[DeviceCell<T>; N]; THREADS],
            [DeviceCell<T>; N],
        );

        const { assert!(THREADS * N <= u16::MAX as usize, "THREADS * N exceeds 65,535 items per tile") };
        // SAFETY: any bytes are valid cells, and `Cells` consists only of cells.
        unsafe {
            let first = std::ptr::from_ref(thread.shared::<(), Cells<T, THREADS, N>>()).cast();
            let starts = thread.shared::<Cells<(), 0, 0>, _>();
            Self { thread, cells: std::slice::from_raw_parts(first, (THREADS + 1) * N), starts }
        }
    }

    /// # Safety
    /// `index` is below `(THREADS + 1) * N`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn cell(&self, index: u32) -> &'block DeviceCell<MaybeUninit<T>> {
        // SAFETY: the caller guarantees that `index` is in bounds.
        unsafe { at(self.cells, index as usize) }
    }

    /// The index of this thread's first cell.
    #[inline(always)]
    pub fn row_start(&self) -> u32 {
        self.thread.thread_rank() as u32 * N as u32
    }

    /// # Safety
    /// No other thread writes this thread's row concurrently.
    #[inline(always)]
    pub unsafe fn read_row(&self) -> [MaybeUninit<T>; N] {
        // SAFETY: the row is in bounds, and the caller guarantees that no write races.
        std::array::from_fn(|offset| unsafe { at(self.cells, self.row_start() as usize + offset).read() })
    }

    /// # Safety
    /// No other thread accesses this thread's row concurrently.
    #[inline(always)]
    pub unsafe fn write_row(&self, items: &[MaybeUninit<T>; N]) {
        let row = self.row_start() as usize;
        for (offset, item) in items.iter().enumerate() {
            // SAFETY: the row is in bounds, and the caller guarantees that no access races.
            unsafe { at(self.cells, row + offset).write(in_registers(*item)) }
        }
    }

    /// Returns the item at `index`, or an unspecified value if `index >= end`. A GPU omits the comparison.
    /// # Safety
    /// `index` is within the tile or its padding row, and no write races.
    #[inline(always)]
    unsafe fn read_item(&self, index: u32, end: u32) -> MaybeUninit<T> {
        // SAFETY: the caller guarantees that `index` is in bounds and that no write races.
        if on_device!() || index < end { unsafe { self.cell(index).read() } } else { MaybeUninit::uninit() }
    }

    /// Merge-path search: returns how many of the first `count` merged items come from the left run.
    /// # Safety
    /// Both runs are initialized, and no write races.
    #[inline(always)]
    unsafe fn find_split(
        &self,
        [left, right]: &[Range<u32>; 2],
        count: u32,
        is_less: impl Fn(&T, &T) -> bool,
    ) -> u32 {
        // SAFETY: the search keeps both indices in their runs.
        let item = |index| unsafe { self.cell(index).read().assume_init() };
        let lens = [left.end - left.start, right.end - right.start];
        merge_split(lens, count, |j, i| is_less(&item(right.start + j), &item(left.start + i)))
    }

    /// Merges two runs into one at the left run's start, which is a row boundary. Each thread produces its
    /// own row. Returns `false` in some thread if items were lost or duplicated because `is_less` is not a
    /// total order.
    /// # Safety
    /// All threads call this with the same `in_warp`; if it is set, each pair of runs is within one warp's
    /// rows. `runs` are initialized, and equal in all threads whose rows they cover.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn merge(
        &self,
        runs: [Range<u32>; 2],
        in_warp: bool,
        is_less: impl Fn(&T, &T) -> bool,
    ) -> bool {
        let (thread, [left, right]) = (self.thread, &runs);
        let sync = || if in_warp { thread.sync_warp() } else { thread.sync_threads() };
        let (diagonal, len) =
            (self.row_start() - left.start, left.end - left.start + right.end - right.start);
        let (mut merged, mut next_left) = ([MaybeUninit::uninit(); N], 0);
        // SAFETY: only items within the runs are compared. The tile is read between the two barriers and
        // written after them; `starts` is written between them and read after them.
        unsafe {
            sync();
            if diagonal < len {
                let from_left = self.find_split(&runs, diagonal, &is_less);
                next_left = left.start + from_left;
                at(self.starts, thread.thread_rank()).write(next_left as u16);

                let mut next_right = right.start + diagonal - from_left;
                let (mut a, mut b) =
                    (self.read_item(next_left, left.end), self.read_item(next_right, right.end));
                for item in &mut merged {
                    let (has_left, has_right) = (next_left < left.end, next_right < right.end);
                    let is_lower = has_left & has_right && is_less(b.assume_init_ref(), a.assume_init_ref());
                    let is_right = select_unpredictable(has_left, is_lower, true);
                    next_left += u32::from(!is_right);
                    next_right += u32::from(is_right);
                    let index = select(is_right, next_right, next_left);
                    let next = self.read_item(index, select(is_right, right.end, left.end));
                    *item = select(is_right, b, a);
                    (a, b) = (select(is_right, a, next), select(is_right, next, b));
                }
            }
            sync();
            // With the same condition on both sides, the host's jump threading would duplicate the barrier
            // into divergent branches.
            if crate::arch::opaque_value(diagonal) < len {
                self.write_row(&merged);
            }
            diagonal + N as u32 >= len || at(self.starts, thread.thread_rank() + 1).read() == next_left as u16
        }
    }
}
