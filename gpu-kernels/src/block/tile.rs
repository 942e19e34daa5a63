use super::{blocked_to_striped, striped_to_blocked};
use crate::cell::DeviceCell;
use crate::thread::Thread;
use bytemuck::AnyBitPattern;

/// Loads a striped tile from the start of `input`. Items beyond `input.len()` are `padding`.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// let numbers = DeviceVec::from([1, 2, 3]);
/// let input = numbers.view();
/// Grid::new(1, 2).launch(|t| assert!(block::load_striped(t, &input, 0) == [[1, 3], [2, 0]][t.thread_idx_x()]));
/// ```
#[inline(always)]
pub fn load_striped<const N: usize, T: Copy>(thread: Thread, input: &[T], padding: T) -> [T; N] {
    // In each round a warp reads adjacent elements, so the loads are coalesced.
    let index = |round: usize| round * thread.block_size() + thread.thread_rank();
    if input.len() >= N * thread.block_size() {
        // SAFETY: `input` holds a full tile, so every index is in bounds.
        let items = std::array::from_fn(|round| unsafe { *input.get_unchecked(index(round)) });
        crate::arch::prevent_access_merging();
        return items;
    }
    std::array::from_fn(|round| input.get(index(round)).map_or(padding, |item| *item))
}

/// Loads a blocked tile from the start of `input`. The block has `THREADS` threads.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// let numbers = DeviceVec::from([1, 2, 3]);
/// let input = numbers.view();
/// Grid::new(1, 2).launch(|t| assert!(block::load_blocked::<2, 2, _>(t, &input, 0) == [[1, 2], [3, 0]][t.thread_idx_x()]));
/// ```
#[inline(always)]
#[track_caller]
pub fn load_blocked<const THREADS: usize, const N: usize, T: Copy + Send + 'static>(
    thread: Thread,
    input: &[T],
    padding: T,
) -> [T; N] {
    striped_to_blocked::<THREADS, N, T>(thread, load_striped(thread, input, padding))
}

/// Stores a striped tile at the start of `output`, skipping items beyond `output.len()`.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// let mut numbers = DeviceVec::zeroed(3);
/// let output = numbers.cells();
/// Grid::new(1, 2).launch(|thread| block::store_striped(thread, &output, [thread.thread_idx_x(), 9]));
/// assert_eq!(numbers, [0, 1, 9]);
/// ```
#[inline(always)]
#[track_caller]
pub fn store_striped<const N: usize, T: AnyBitPattern>(
    thread: Thread,
    output: &[DeviceCell<T>],
    items: [T; N],
) {
    for (round, item) in items.iter().enumerate() {
        if let Some(cell) = output.get(round * thread.block_size() + thread.thread_rank()) {
            cell.set(*item);
        }
    }
}

/// Stores a blocked tile like [`store_striped`]. The block has `THREADS` threads.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// let mut numbers = DeviceVec::zeroed(3);
/// let output = numbers.cells();
/// Grid::new(1, 2).launch(|thread| block::store_blocked::<2, 2, _>(thread, &output, [thread.thread_idx_x(), 9]));
/// assert_eq!(numbers, [0, 9, 1]);
/// ```
#[inline(always)]
#[track_caller]
pub fn store_blocked<const THREADS: usize, const N: usize, T: AnyBitPattern + Send>(
    thread: Thread,
    output: &[DeviceCell<T>],
    items: [T; N],
) {
    store_striped(thread, output, blocked_to_striped::<THREADS, N, T>(thread, items));
}
