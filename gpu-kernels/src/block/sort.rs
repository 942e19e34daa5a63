use super::merge::MergeTile;
use crate::arch::disable_unrolling;
use crate::thread::{Thread, WARP_SIZE};
use crate::words::select;
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Sorts a blocked tile with a stable merge sort. The block has `THREADS` threads.
///
/// An odd `N` is fastest, because it avoids bank conflicts. If `compare` is not a total order, the result is
/// an unspecified permutation of the items.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(1, 2).launch(|thread| {
///     let items = [[5, 1, 4], [2, 6, 3]][thread.thread_idx_x()];
///     let sorted = block::sort::<2, 3, _>(thread, items, |a, b| b.cmp(a));
///     assert!(sorted == [[6, 5, 4], [3, 2, 1]][thread.thread_idx_x()]);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn sort<const THREADS: usize, const N: usize, T: Copy + Send + 'static>(
    thread: Thread,
    items: [T; N],
    compare: impl Fn(&T, &T) -> Ordering + Sync,
) -> [T; N] {
    struct Sort<T, const N: usize>(T);
    super::assert_block_size::<THREADS>(thread);
    if !thread.converge_block::<Sort<T, N>>() {
        return items;
    }
    let is_less = |a: &T, b: &T| thread.call_operator(|| compare(a, b).is_lt());
    // SAFETY: the tile is full, and each thread reads only its own row.
    unsafe {
        let tile = MergeTile::<T, THREADS, N>::new(thread);
        if !tile.sort(items.map(MaybeUninit::new), (THREADS * N) as u32, is_less) {
            return items;
        }
        tile.read_row().map(|item| item.assume_init())
    }
}

impl<T: Copy, const THREADS: usize, const N: usize> MergeTile<'_, T, THREADS, N> {
    /// Sorts the first `len` items of a blocked tile into the cells, and ends with a barrier. Returns `false`
    /// if items were lost because `is_less` is not a total order.
    /// # Safety
    /// All threads of the block call this with the same `len`, and the first `len` items are initialized.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn sort(
        &self,
        mut items: [MaybeUninit<T>; N],
        len: u32,
        is_less: impl Fn(&T, &T) -> bool,
    ) -> bool {
        let (rank, mut is_consistent) = (self.thread.thread_rank() as u32, true);
        // SAFETY: the first `len` items are initialized, and each run starts at a row boundary.
        unsafe {
            match len.saturating_sub(self.row_start()) as usize {
                0 => {}
                count if count < N => sort_row(&mut items, count, &is_less),
                _ => sort_row(&mut items, N, &is_less),
            }
            self.write_row(&items);

            // Each round merges runs of `rows` rows in pairs.
            let mut rows = 1;
            while rows * (N as u32) < len {
                disable_unrolling();
                let first = rank & !(2 * rows - 1);
                let boundary = |runs: u32| ((first + runs * rows) * N as u32).min(len);
                let in_warp = 2 * rows <= WARP_SIZE as u32;
                is_consistent &=
                    self.merge([boundary(0)..boundary(1), boundary(1)..boundary(2)], in_warp, &is_less);
                rows *= 2;
            }
        }
        self.thread.sync_threads_and(is_consistent)
    }
}

/// Odd-even transposition sort. Adjacent swaps are stable, and constant indices keep `items` in registers.
/// # Safety
/// The first `count` items are initialized.
#[inline(always)]
unsafe fn sort_row<T: Copy, const N: usize>(
    items: &mut [MaybeUninit<T>; N],
    count: usize,
    is_less: impl Fn(&T, &T) -> bool,
) {
    for _ in 0..count.div_ceil(2) {
        disable_unrolling();
        for parity in 0..2 {
            for pair in 0..N.saturating_sub(parity) / 2 {
                let left = 2 * pair + parity;
                // SAFETY: the pair is in bounds, and is compared only if both items are below `count`.
                unsafe {
                    let pair = &mut *items.as_mut_ptr().add(left).cast::<[MaybeUninit<T>; 2]>();
                    let [a, b] = *pair;
                    let should_swap = left + 1 < count && is_less(b.assume_init_ref(), a.assume_init_ref());
                    *pair = [select(should_swap, b, a), select(should_swap, a, b)];
                }
            }
        }
    }
}
