//! Single-pass prefix scan with decoupled look-back.

use super::look_back::{Failed, TileState, WINDOW_COUNT};
use super::staged_rows::StagedRows;
use super::tile::{Tile, Tiled, WARPS, layout, with_layout};
use super::{Slot, wrap_operator};
use crate::abi::kernel::Kernel;
use crate::arch::{disable_unrolling, sleep};
use crate::cell::{DeviceCell, at};
use crate::source::{Sink, Source, put_run};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{TILE_THREADS, look_back_delay_ns, scan_min_blocks};
use crate::unwind::may_fail;

/// Writes the scan of the `len` items of `source` to `output`, which may alias `source`.
#[allow(missing_docs)]
pub struct Scan<S: Source, K, F, const EXCLUSIVE: bool> {
    pub source: S,
    pub len: usize,
    /// From [`Tiled::rows_and_tiles`].
    pub rows: u32,
    pub output: K,
    /// The first output of an exclusive scan.
    pub init: Slot<S::Item>,
    pub operator: F,
    /// The prefetch distance, in tiles.
    pub prefetch_tiles: usize,
    pub state: TileState<S::Item>,
}

impl<S: Source, K: Source, F, const EXCLUSIVE: bool> Tiled for Scan<S, K, F, EXCLUSIVE> {
    const LAYOUT: (usize, usize) = layout::<S>(size_of::<S::Item>(), K::MAX_ELEMENT_BYTES);
}

impl<T: Copy + Send + Sync, S: Source<Item = T>, K: Sink<T>, F: Fn(T, T) -> T + Sync, const EXCLUSIVE: bool>
    Kernel for Scan<S, K, F, EXCLUSIVE>
{
    const MAX_THREADS: u32 = TILE_THREADS;
    const MIN_BLOCKS: u32 = scan_min_blocks(size_of::<T>(), Self::LAYOUT.1, EXCLUSIVE);

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the grid has one block per tile, and the threads of a block exit together.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            with_layout!(self.scan_tile(thread));
        }
    }
}

impl<T: Copy + Send + Sync, S: Source<Item = T>, K: Sink<T>, F: Fn(T, T) -> T + Sync, const EXCLUSIVE: bool>
    Scan<S, K, F, EXCLUSIVE>
{
    /// # Safety
    /// All threads of the block call this, and the grid has one block per tile.
    #[inline(always)]
    unsafe fn scan_tile<const ROWS: usize, const N: usize>(&self, thread: Thread) {
        let tile = Tile::<ROWS, N>::new(thread, self.len, self.rows);
        // SAFETY: the tile is in bounds of the source and the output.
        unsafe {
            tile.prefetch(&self.source, self.len, self.prefetch_tiles);
            let mut items = [[Slot::uninit(); N]; ROWS];
            if !tile.load(&self.source, |row, column, item| items[row][column] = Slot::new(item)) {
                return self.state.mark_failed(thread);
            }
            let items = StagedRows::new(thread, items);
            // An exclusive scan excludes the last item of the input, whose addition might overflow.
            let input = Tile { len: tile.len - u32::from(EXCLUSIVE && self.state.is_last(thread)), ..tile };
            if input.is_whole() {
                self.scan_items(tile.whole(), tile.whole(), items);
            } else {
                self.scan_items(tile, input, items);
            }
        }
    }

    /// Scans the items of `input`, and writes an output for each item of `tile`.
    /// # Safety
    /// All threads of the block call this. `items` is initialized within `tile`, which contains `input`.
    #[inline(always)]
    unsafe fn scan_items<const ROWS: usize, const N: usize>(
        &self,
        tile: Tile<ROWS, N>,
        input: Tile<ROWS, N>,
        mut items: StagedRows<T, ROWS, N>,
    ) {
        let (thread, lane) = (tile.thread, tile.thread.lane_id());
        // SAFETY: the operator receives only slots within `input`, and outputs are within `tile`.
        unsafe {
            let operator = wrap_operator(&self.operator);
            if EXCLUSIVE && tile.start == 0 && thread.thread_rank() == 0 && input.has(0, 0) {
                let mut vector = items.get(0);
                vector[0] = operator(self.init, vector[0]);
                items.set(0, vector);
            }
            let aggregate = scan_warp(input, &mut items, operator);
            let Ok(prefix) = compute_warp_prefix(
                input,
                &self.state,
                look_back_delay_ns(self.state.tiles()),
                aggregate,
                operator,
            ) else {
                return;
            };

            let mut carry = prefix.unwrap_or(self.init);
            unrolled!(row in ROWS => {
                if !tile.uses(row) {
                    return;
                }
                let mut vector = items.get(row);
                unrolled!(column in N => {
                    if let Some(prefix) = prefix.filter(|_| input.has(row, column)) {
                        vector[column] = operator(prefix, vector[column]);
                    }
                });
                if EXCLUSIVE {
                    // Shift right by one item: to the next lane, or from the last lane to the next row.
                    let shifted = thread.warp().shuffle_idx(vector[N - 1], (lane + WARP_SIZE - 1) % WARP_SIZE);
                    let first = if lane == 0 { std::mem::replace(&mut carry, shifted) } else { shifted };
                    vector = std::array::from_fn(|column| if column == 0 { first } else { vector[column - 1] });
                }
                let first = tile.start + tile.offset(row, 0) as usize;
                if tile.has(row, N - 1) {
                    put_run(&self.output, first, &vector);
                } else {
                    unrolled!(column in N => {
                        if tile.has(row, column) {
                            put_run(&self.output, first + column, &[vector[column]]);
                        }
                    });
                }
            });
        }
    }
}

/// Computes the inclusive scan of a warp's rows in place. Returns the warp aggregate if all rows are full.
#[inline(always)]
fn scan_warp<T: Copy + Send, const ROWS: usize, const N: usize>(
    tile: Tile<ROWS, N>,
    items: &mut StagedRows<T, ROWS, N>,
    operator: impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy,
) -> Slot<T> {
    // SAFETY: this is a library kernel, whose items and partial results borrow nothing from a thread.
    let (warp, lane, mut carry) = (unsafe { tile.thread.warp() }, tile.thread.lane_id(), None);
    unrolled!(row in ROWS => {
        if !tile.uses(row) {
            break;
        }
        let mut vector = items.get(row);
        for column in 1..N {
            if tile.has(row, column) {
                vector[column] = operator(vector[column - 1], vector[column]);
            }
        }
        let full_vector_count = tile.len.saturating_sub(tile.row_offset(row)) as usize / N;
        let left =
            warp.shuffle_up(warp.inclusive_scan_first(full_vector_count, vector[N - 1], operator), 1);
        let prefix = match (carry, lane) {
            _ if !tile.has(row, 0) => None,
            (carry, 0) => carry,
            (None, _) => Some(left),
            (Some(carry), _) => Some(operator(carry, left)),
        };
        for (column, item) in vector.iter_mut().enumerate() {
            if let Some(prefix) = prefix.filter(|_| tile.has(row, column)) {
                *item = operator(prefix, *item);
            }
        }
        items.set(row, vector);
        carry = Some(warp.shuffle_idx(vector[N - 1], WARP_SIZE - 1));
    });
    carry.unwrap_or(Slot::uninit())
}

/// Returns the exclusive prefix of this warp over the whole input, given each full warp's `aggregate`. It
/// fails in all threads of the block or in none. A warp sleeps for `delay_ns` before its look-back.
/// # Safety
/// All threads of the block call this once. In a full warp, lane 0's `aggregate` is initialized.
#[inline(always)]
pub(super) unsafe fn compute_warp_prefix<
    T: Copy + Send,
    const ROWS: usize,
    const N: usize,
    const COUNTS: bool,
>(
    tile: Tile<ROWS, N>,
    state: &TileState<T, COUNTS>,
    delay_ns: u32,
    aggregate: Slot<T>,
    operator: impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy,
) -> Result<Option<Slot<T>>, Failed> {
    let thread = tile.thread;
    let (lane, warp, whole_warps) = (thread.lane_id(), thread.warp_id(), tile.whole_warps());
    const { assert!(WARPS > WINDOW_COUNT as usize, "WARPS must exceed WINDOW_COUNT: one warp per window") };
    // SAFETY: barriers separate the three phases, and in each a cell has at most one writer.
    unsafe {
        let [aggregates, prefixes, look_back] =
            thread.shared::<TileState<T>, [[DeviceCell<Slot<T>>; WARPS]; 3]>();
        if lane == 0 {
            at(aggregates, warp).write(aggregate);
        }
        thread.sync_threads();
        // Warp 0 publishes the tile aggregate, while each other warp polls one look-back window.
        let (mut windows, mut failed) = (state.nonempty_windows(thread), false);
        if warp == 0 {
            let aggregate = at(aggregates, lane % WARPS).read();
            let scanned = thread.warp().inclusive_scan_first(whole_warps, aggregate, operator);
            if lane < WARPS {
                prefixes[lane].write(scanned);
            }
            failed = state.publish(thread, thread.warp().shuffle_idx(scanned, WARPS - 1), operator).is_err();
        } else if windows >> (warp - 1) & 1 == 1 {
            if on_device!() && delay_ns != 0 {
                sleep(delay_ns);
            }
            match state.reduce_window(thread, warp as u32 - 1, operator) {
                Ok(aggregate) if lane == 0 => at(look_back, warp - 1).write(aggregate),
                outcome => failed = outcome.is_err(),
            }
        }
        if may_fail() {
            if thread.sync_threads_or(failed) {
                return Err(Failed);
            }
        } else {
            thread.sync_threads();
        }
        let mut prefix = (warp != 0 && warp <= whole_warps).then(|| at(prefixes, warp - 1).read());
        while windows != 0 {
            disable_unrolling();
            let left = at(look_back, windows.trailing_zeros() as usize).read();
            prefix = Some(prefix.filter(|_| lane == 0).map_or(left, |right| operator(left, right)));
            windows &= windows - 1;
        }
        Ok(prefix.map(|prefix| thread.warp().shuffle_idx(prefix, 0)))
    }
}
