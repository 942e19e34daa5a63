//! A block's tile of an array, held in registers.
//!
//! Each warp has `ROWS` consecutive rows. A row is 32 vectors of `N` items, one for each lane, so
//! that it is loaded in one vectorized access and needs no exchange to be in order. A short scan leaves some
//! rows unused, which spreads its work over more warps.

use crate::arch::opaque_value;
use crate::source::Source;
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{TILE_THREADS, rows_in_use, tile_rows_and_width};
use crate::unwind::{catch_element_panic, may_fail};
use std::mem::MaybeUninit;

pub(super) const WARPS: usize = TILE_THREADS as usize / WARP_SIZE;

/// A kernel with a block for each tile.
pub trait Tiled {
    /// The row count and the vector width.
    const LAYOUT: (usize, usize);

    /// The number of tiles for `len` items, with all rows in use.
    fn tiles(len: usize) -> usize {
        count_tiles(len, Self::LAYOUT)
    }

    /// The number of rows to use for `len` items on a device that runs `resident_threads` at once, and the
    /// resulting number of tiles.
    fn rows_and_tiles(len: usize, resident_threads: usize) -> (u32, usize) {
        let (max_rows, vector_width) = Self::LAYOUT;
        let rows = rows_in_use(max_rows, len.div_ceil(vector_width), resident_threads);
        (rows as u32, count_tiles(len, (rows, vector_width)))
    }
}

fn count_tiles(len: usize, (rows, vector_width): (usize, usize)) -> usize {
    len.div_ceil(TILE_THREADS as usize * rows * vector_width)
}

/// The layout for loading `S` and keeping `item_bytes` of each item, given an output's `max_element_bytes`.
pub(super) const fn layout<S: Source>(item_bytes: usize, max_element_bytes: usize) -> (usize, usize) {
    tile_rows_and_width(
        if S::MAX_ELEMENT_BYTES > max_element_bytes { S::MAX_ELEMENT_BYTES } else { max_element_bytes },
        if S::BYTES > item_bytes { S::BYTES } else { item_bytes },
    )
}

/// Calls `$receiver.$method::<ROWS, N>(...)` with the layout of `Self`.
macro_rules! with_layout {
    ($receiver:ident.$method:ident$arguments:tt) => {
        with_layout!(@ $receiver.$method$arguments,
            (2, 16) (1, 16) (4, 8) (2, 8) (1, 8) (8, 4) (4, 4) (2, 4) (1, 4) (8, 2) (4, 2) (2, 2) (8, 1) (4, 1) (1, 1))
    };
    (@ $receiver:ident.$method:ident$arguments:tt, $(($rows:literal, $width:literal))*) => {
        $(if const { matches!(Self::LAYOUT, ($rows, $width)) } {
            $receiver.$method::<$rows, $width>$arguments
        } else)* {
            unreachable!("the tuning has a layout that is not listed here")
        }
    };
}

pub(super) use with_layout;

/// The indices of one thread's items.
#[derive(Clone, Copy)]
pub(super) struct Tile<'block, const ROWS: usize, const N: usize> {
    pub thread: Thread<'block>,
    /// The index of the block's first item.
    pub start: usize,
    /// The number of items in the tile.
    pub len: u32,
    /// The number of rows that each warp uses: a power of two.
    pub rows: u32,
    /// The barrier intervals that the block's earlier tiles have used.
    pub intervals: u32,
    /// The offset of this thread's first item in the tile.
    pub first: u32,
}

impl<'block, const ROWS: usize, const N: usize> Tile<'block, ROWS, N> {
    pub const ROW_ITEMS: u32 = (WARP_SIZE * N) as u32;
    pub const ITEMS: u32 = Self::ROW_ITEMS * (ROWS * WARPS) as u32;

    /// One barrier interval per row. `LATER_INTERVALS` more precede the block's next tile.
    const INTERVALS: u32 = (WARPS * ROWS) as u32;
    const LATER_INTERVALS: u32 = 4;

    /// This block's tile of `len` items, in which each warp uses `rows` rows.
    #[inline(always)]
    pub fn new(thread: Thread<'block>, len: usize, rows: u32) -> Self {
        Self::locate(thread, [0, len], thread.block_idx_x(), rows.clamp(1, ROWS as u32))
    }

    #[inline(always)]
    fn locate(thread: Thread<'block>, [first, end]: [usize; 2], index: usize, rows: u32) -> Self {
        let items = (rows * Self::ROW_ITEMS) as usize * WARPS;
        let start = first + index * items;
        let len = end.saturating_sub(start).min(items) as u32;
        let first = thread.warp_id() as u32 * rows * Self::ROW_ITEMS + (thread.lane_id() * N) as u32;
        Self { thread, start, len, rows, intervals: 0, first }
    }

    /// Tile `nth` of this block's `count` consecutive ones. It is empty if it lies past the end.
    #[inline(always)]
    pub fn nth(thread: Thread<'block>, range: [usize; 2], count: u32, nth: u32) -> Self {
        let tile =
            Self::locate(thread, range, thread.block_idx_x() * count as usize + nth as usize, ROWS as u32);
        // Otherwise every item's offset would be computed before the caller's loop, and kept.
        let first = opaque_value(tile.first) % Self::ITEMS;
        Self { intervals: nth * (Self::INTERVALS + Self::LATER_INTERVALS), first, ..tile }
    }

    /// The item capacity of each warp.
    #[inline(always)]
    pub fn warp_items(self) -> u32 {
        self.rows * Self::ROW_ITEMS
    }

    /// The number of warps that are filled to that capacity.
    #[inline(always)]
    pub fn whole_warps(self) -> usize {
        (self.len / Self::ROW_ITEMS).unbounded_shr(self.rows.trailing_zeros()) as usize
    }

    #[inline(always)]
    pub fn uses(self, row: usize) -> bool {
        row == 0 || (row as u32) < self.rows
    }

    /// The offset of this warp's `row` in the tile.
    #[inline(always)]
    pub fn row_offset(self, row: usize) -> u32 {
        self.thread.warp_id() as u32 * self.warp_items() + row as u32 * Self::ROW_ITEMS
    }

    /// The offset of this thread's item `k` of `row` in the tile.
    #[inline(always)]
    pub fn offset(self, row: usize, k: usize) -> u32 {
        self.first + row as u32 * Self::ROW_ITEMS + k as u32
    }

    #[inline(always)]
    pub fn has(self, row: usize, k: usize) -> bool {
        self.uses(row) & (self.offset(row, k) < self.len)
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.len == Self::ITEMS
    }

    /// This tile, assumed to be full. The optimizer then removes every check of its length.
    #[inline(always)]
    pub fn whole(self) -> Self {
        Self { len: Self::ITEMS, rows: ROWS as u32, ..self }
    }

    /// Prefetches the tile `prefetch_distance` tiles ahead, within `len` items. Memory then stays busy
    /// while blocks wait for each other.
    #[inline(always)]
    pub fn prefetch<S: Source>(self, source: &S, len: usize, prefetch_distance: usize) {
        let index =
            self.start + prefetch_distance * Self::ITEMS as usize + self.thread.thread_rank() * ROWS * N;
        if prefetch_distance != 0 && index < len {
            source.prefetch(index);
        }
    }

    /// Like [`visit`](Self::visit), but returns in every thread whether the whole block succeeded.
    #[inline(always)]
    pub unsafe fn load<S: Source>(self, source: &S, consume: impl FnMut(usize, usize, S::Item)) -> bool {
        // SAFETY: the caller guarantees that `source` has the items of this non-empty tile.
        let succeeded = unsafe { self.visit(source, consume) };
        !may_fail() || self.thread.sync_threads_and(succeeded)
    }

    /// Calls `consume` with the row, the offset in the vector and the value of each of this thread's items, and
    /// stores what closures wrote through `&mut` items. Returns `false` if a closure of `source` panicked.
    ///
    /// # Safety
    ///
    /// `source` has the tile's items, and the tile is not empty. `consume` retains no reference from an item.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "both branches index several arrays alike")]
    pub unsafe fn visit<S: Source>(self, source: &S, mut consume: impl FnMut(usize, usize, S::Item)) -> bool {
        let mut succeeded = true;
        let index = |row, k| self.start + self.offset(row, k) as usize;
        macro_rules! consume_item {
            ($row:ident, $k:ident, $staged:expr, $offset:expr) => {{
                // The interval puts the output and the panics of closures in element order.
                self.thread.set_interval(self.intervals + self.row_offset($row) / Self::ROW_ITEMS);
                // The closure borrows copies. Otherwise the optimizer would keep bounds checks on the
                // borrowed values, and the kernel would count as one that may panic.
                let (mut item, index, offset, staged) =
                    (MaybeUninit::uninit(), index($row, $k), $offset, &mut $staged);
                if catch_element_panic(index, || _ = item.write(source.staged_item(staged, offset, index))) {
                    consume($row, $k, item.assume_init());
                } else {
                    succeeded = false;
                }
            }};
        }
        // SAFETY: only items of the tile are staged, and each is read and written back once. All loads are issued
        // before the first closure runs, so that they are in flight together.
        unsafe {
            if self.is_whole() && source.is_aligned::<N>(index(0, 0)) {
                let mut staged: [_; ROWS] = std::array::from_fn(|row| source.stage::<N>(index(row, 0), true));
                for row in 0..ROWS {
                    for k in 0..N {
                        consume_item!(row, k, staged[row], k);
                    }
                    source.write_back(&staged[row], index(row, 0), 0);
                }
            } else {
                // Indices past the end load the last item again. Those copies are never used or written back.
                let stage = |row, k| {
                    source.stage::<1>(self.start + self.offset(row, k).min(self.len - 1) as usize, false)
                };
                let mut staged: [[_; N]; ROWS] =
                    std::array::from_fn(|row| std::array::from_fn(|k| stage(row, k)));
                for row in 0..ROWS {
                    unrolled!(k in N => {
                        if self.has(row, k) {
                            consume_item!(row, k, staged[row][k], 0);
                            source.write_back(&staged[row][k], index(row, k), 0);
                        }
                    });
                }
            }
        }
        self.thread.set_interval(self.intervals + Self::INTERVALS);
        succeeded
    }
}
