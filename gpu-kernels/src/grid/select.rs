//! Stable selection and partition.

use super::Slot;
use super::look_back::CountTileState;
use super::scan::compute_warp_prefix;
use super::tile::{Tile, Tiled, WARPS, layout, with_layout};
use super::warp_ranks::WarpRanks;
use crate::abi::kernel::Kernel;
use crate::arch::disable_unrolling;
use crate::cell::{DeviceCell, at};
use crate::source::{Sink, Source, WriteSlot};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{TILE_THREADS, select_delay_ns, select_min_blocks};
use crate::unwind::catch_element_panic;
use std::marker::PhantomData;

/// A sink with a capacity. Values past it are dropped.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct BoundedSink<K> {
    pub sink: K,
    pub capacity: usize,
}

impl<K> BoundedSink<K> {
    /// Writes `value` at `index`, if that is below the capacity.
    ///
    /// # Safety
    ///
    /// The sink has `capacity` slots, and no other call uses `index`.
    #[inline(always)]
    pub unsafe fn put<T>(&self, index: usize, value: T)
    where
        K: Sink<T>,
    {
        if index < self.capacity {
            // SAFETY: `index` is below the capacity, and the caller guarantees that it is unique.
            unsafe { self.sink.item(index).put(value) }
        }
    }

    /// Writes `count` values from index `start` with the calling warp, as far as they fit.
    #[inline(always)]
    pub(crate) unsafe fn put_by_warp<T>(
        &self,
        thread: Thread,
        start: usize,
        count: u32,
        value: impl Fn(usize) -> T,
    ) where
        K: Sink<T>,
    {
        /// The number of stores in flight.
        const BATCH: usize = 4;
        let count = self.capacity.saturating_sub(start).min(count as usize) as u32;
        // A warp's stores are fastest from a multiple of its width, so the first lanes skip one round.
        let alignment_offset = start as u32 % WARP_SIZE as u32;
        let mut first = (thread.lane_id() as u32).wrapping_sub(alignment_offset);
        while (first as i32) < count as i32 {
            disable_unrolling();
            unrolled!(round in BATCH => {
                let offset = first.wrapping_add((round * WARP_SIZE) as u32);
                if offset < count {
                    let (offset, index) = (offset as usize, start + offset as usize);
                    // SAFETY: `index` is below the capacity, and the caller assigns it to no other warp.
                    catch_element_panic(index, || unsafe { self.sink.item(index).put(value(offset)) });
                }
            });
            first = first.wrapping_add((BATCH * WARP_SIZE) as u32);
        }
    }
}

/// `selector` writes a value for each of the `len` items of `source`, and returns whether it is accepted.
/// Accepted values go to `accepted`, which may alias the items, and their number is the launch's result.
/// With `BOTH`, the others go to `rejected`.
///
/// If `selector` panics it has written the value, which counts as accepted so that none is lost. Without
/// `BOTH` it need not write a value that it rejects.
#[allow(missing_docs)]
pub struct Select<T, S, A, R, F, const BOTH: bool> {
    pub source: S,
    pub len: usize,
    pub accepted: BoundedSink<A>,
    pub rejected: BoundedSink<R>,
    pub selector: F,
    /// The prefetch distance, in tiles.
    pub prefetch_tiles: usize,
    pub state: CountTileState,
    pub value: PhantomData<T>,
}

impl<T, S: Source, A, R, F, const BOTH: bool> Tiled for Select<T, S, A, R, F, BOTH> {
    const LAYOUT: (usize, usize) = layout::<S>(size_of::<T>(), 0);
}

impl<T, S: Source, A: Sink<T>, R: Sink<T>, F, const BOTH: bool> Kernel for Select<T, S, A, R, F, BOTH>
where
    T: Copy + Send + Sync,
    F: Fn(S::Item, &mut Slot<T>) -> bool + Sync,
{
    const MAX_THREADS: u32 = TILE_THREADS;
    const MIN_BLOCKS: u32 = select_min_blocks(size_of::<T>());

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: there is a block for each tile, and threads leave only together.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            with_layout!(self.select_tile(thread));
        }
    }
}

impl<T, S: Source, A: Sink<T>, R: Sink<T>, F, const BOTH: bool> Select<T, S, A, R, F, BOTH>
where
    T: Copy + Send + Sync,
    F: Fn(S::Item, &mut Slot<T>) -> bool + Sync,
{
    #[inline(always)]
    unsafe fn select_tile<const ROWS: usize, const N: usize>(&self, thread: Thread) {
        let tile = Tile::<ROWS, N>::new(thread, self.len, ROWS as u32);
        let (mut items, mut selection_flags) = ([[Slot::uninit(); N]; ROWS], 0u32);
        let select_item = |row: usize, k: usize, item| {
            let (index, mut value, mut is_accepted) =
                (tile.start + tile.offset(row, k) as usize, Slot::uninit(), true);
            catch_element_panic(index, || is_accepted = (self.selector)(item, &mut value));
            items[row][k] = value;
            selection_flags |= u32::from(is_accepted) << (row * N + k);
        };
        // SAFETY: each item has a unique rank. A tile writes only after all earlier ones have published their
        // counts, which follows their loads, so the output may alias the input.
        unsafe {
            tile.prefetch(&self.source, self.len, self.prefetch_tiles);
            if !tile.load(&self.source, select_item) {
                return self.state.mark_failed(thread);
            }

            let ranks = WarpRanks::new(tile, items, selection_flags);
            let (accepted, warp_start) = (ranks.accepted, tile.row_offset(0));

            // Staging in shared memory coalesces a warp's writes. Those of large items already are coalesced.
            let staging: &[DeviceCell<Slot<T>>] = if const { ROWS * N > 1 } {
                let all_warps =
                    thread.shared::<Self, [[[[DeviceCell<Slot<T>>; N]; ROWS]; WARP_SIZE]; WARPS]>();
                let cells = at(all_warps, thread.warp_id()).as_flattened().as_flattened();
                ranks.for_each_ranked::<BOTH>(|offset, item| at(cells, offset as usize).write(item));
                cells
            } else {
                thread.device_fence();
                &[]
            };

            let delay_ns = select_delay_ns(self.state.tiles(), BOTH || accepted > tile.warp_items() / 4);
            let Some(prefix) = count_warp_prefix(thread, &self.state, delay_ns, accepted) else { return };

            let rejected_start = tile.start + warp_start as usize - prefix;
            if const { ROWS * N > 1 } {
                let staged = |first: u32| {
                    let cells = staging.get_unchecked(first as usize..);
                    move |offset| at(cells, offset).read().assume_init()
                };
                self.accepted.put_by_warp(thread, prefix, accepted, staged(0));
                if BOTH {
                    let warp_len = tile.len.saturating_sub(warp_start).min(tile.warp_items());
                    self.rejected.put_by_warp(thread, rejected_start, warp_len - accepted, staged(accepted));
                }
            } else {
                ranks.for_each_ranked::<BOTH>(|offset, item| match offset.checked_sub(accepted) {
                    Some(rank) if BOTH => {
                        let index = rejected_start + rank as usize;
                        catch_element_panic(index, || self.rejected.put(index, item.assume_init()));
                    }
                    _ => {
                        let index = prefix + offset as usize;
                        catch_element_panic(index, || self.accepted.put(index, item.assume_init()));
                    }
                });
            }
        }
    }
}

/// The sum of the `count`s of all earlier warps of the launch, or `None` if it has failed. The sum over
/// all warps becomes the launch's result. The whole block calls this, and passes a barrier.
#[inline(always)]
pub(crate) unsafe fn count_warp_prefix(
    thread: Thread,
    state: &CountTileState,
    delay_ns: u32,
    count: u32,
) -> Option<usize> {
    // SAFETY: every warp has a count, and one thread of the launch publishes the result.
    unsafe {
        let add = |a: Slot<usize>, b: Slot<usize>| Slot::new(a.assume_init() + b.assume_init());
        let all_warps = Tile::<1, 1>::new(thread, 0, 1).whole();
        let prefix = compute_warp_prefix(all_warps, state, delay_ns, Slot::new(count as usize), add).ok()?;
        let prefix = prefix.map_or(0, |prefix| prefix.assume_init());
        if state.is_last(thread) && thread.thread_rank() + 1 == thread.block_size() {
            state.store_result(prefix + count as usize);
        }
        Some(prefix)
    }
}
