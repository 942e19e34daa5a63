use crate::cell::{DeviceCell, at};
use crate::thread::Thread;

/// A tile in shared memory, padded after each thread's items to avoid bank conflicts.
pub(super) struct SharedTile<'block, T, const N: usize>(&'block [DeviceCell<T>]);

impl<'block, T: Copy, const N: usize> SharedTile<'block, T, N> {
    /// Returns the block's tile for these parameters. Every use ends with a barrier, so it can be reused.
    #[inline(always)]
    #[track_caller]
    pub fn new<const THREADS: usize>(thread: Thread<'block>) -> Self {
        #[repr(C)]
        struct Row<T, const N: usize>([DeviceCell<T>; N], DeviceCell<T>);

        super::assert_block_size::<THREADS>(thread);
        // SAFETY: any bytes are valid cells, and `Row` consists only of cells.
        unsafe {
            let rows = thread.shared::<(), [Row<T, N>; THREADS]>();
            Self(std::slice::from_raw_parts(rows.as_ptr().cast(), (N + 1) * THREADS))
        }
    }

    /// # Safety
    /// `index` is below `THREADS * N`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn cell(&self, index: usize) -> &'block DeviceCell<T> {
        let padding = if N.is_multiple_of(2) { index as u32 / N as u32 } else { 0 };
        // SAFETY: the allocation has one padding cell per `N` items.
        unsafe { at(self.0, (index as u32 + padding) as usize) }
    }

    /// Scatters this thread's items to `write_index(offset)`, then gathers from `read_index(offset)`.
    /// # Safety
    /// All threads of the block call this. Over the block, both functions are permutations of the tile.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn exchange(
        &self,
        thread: Thread,
        mut items: [T; N],
        write_index: impl Fn(usize) -> usize,
        read_index: impl Fn(usize) -> usize,
    ) -> [T; N] {
        // SAFETY: each cell is written by one thread before the first barrier, and read before the second.
        unsafe {
            for (offset, item) in items.iter().enumerate() {
                self.cell(write_index(offset)).write(*item);
            }
            thread.sync_threads();
            for (offset, item) in items.iter_mut().enumerate() {
                *item = self.cell(read_index(offset)).read();
            }
            thread.sync_threads();
        }
        items
    }
}

/// Converts a tile from the striped to the blocked arrangement. The block has `THREADS` threads.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(1, 4).launch(|thread| {
///     let t = thread.thread_idx_x();
///     assert!(block::striped_to_blocked::<4, 2, _>(thread, [t, t + 4]) == [2 * t, 2 * t + 1]);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn striped_to_blocked<const THREADS: usize, const N: usize, T: Copy + Send + 'static>(
    thread: Thread,
    items: [T; N],
) -> [T; N] {
    let (tile, rank) = (SharedTile::new::<THREADS>(thread), thread.thread_rank());
    struct StripedToBlocked<T, const N: usize>(T);
    if !thread.converge_block::<StripedToBlocked<T, N>>() {
        return items;
    }
    // SAFETY: the block has converged, and both arrangements are permutations of the tile.
    unsafe { tile.exchange(thread, items, |offset| offset * THREADS + rank, |offset| rank * N + offset) }
}

/// Converts a tile from the blocked to the striped arrangement. The block has `THREADS` threads.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// Grid::new(1, 4).launch(|thread| {
///     let t = thread.thread_idx_x();
///     assert!(block::blocked_to_striped::<4, 2, _>(thread, [2 * t, 2 * t + 1]) == [t, t + 4]);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn blocked_to_striped<const THREADS: usize, const N: usize, T: Copy + Send + 'static>(
    thread: Thread,
    items: [T; N],
) -> [T; N] {
    let (tile, rank) = (SharedTile::new::<THREADS>(thread), thread.thread_rank());
    struct BlockedToStriped<T, const N: usize>(T);
    if !thread.converge_block::<BlockedToStriped<T, N>>() {
        return items;
    }
    // SAFETY: the block has converged, and both arrangements are permutations of the tile.
    unsafe { tile.exchange(thread, items, |offset| rank * N + offset, |offset| offset * THREADS + rank) }
}
