//! Ranks the items of a selection within their warp.

use super::Slot;
use super::tile::Tile;
use crate::arch::opaque_value;
use crate::thread::WARP_SIZE;
use crate::warp;

/// A thread's items, with the counts that determine their ranks in the warp.
pub(super) struct WarpRanks<'block, T, const ROWS: usize, const N: usize> {
    tile: Tile<'block, ROWS, N>,
    items: [[Slot<T>; N]; ROWS],
    /// One bit per item, set if it is accepted.
    selection_flags: u32,
    /// Accepted items in lower lanes and in all lanes. Each packs one field per row, so one scan covers all
    /// rows.
    lane_prefixes: u64,
    row_counts: u64,
    /// The number of accepted items in the warp.
    pub accepted: u32,
}

impl<'block, T: Copy, const ROWS: usize, const N: usize> WarpRanks<'block, T, ROWS, N> {
    const FIELD_BITS: usize = if WARP_SIZE * N < 256 { 8 } else { 16 };

    /// All lanes of the warp call this.
    #[inline(always)]
    pub fn new(tile: Tile<'block, ROWS, N>, items: [[Slot<T>; N]; ROWS], selection_flags: u32) -> Self {
        const { assert!(ROWS * N <= 32 && ROWS * Self::FIELD_BITS <= 64, "ROWS * N is too large to pack") };
        let (selection_flags, mut lane_counts) = (opaque_value(selection_flags), 0);
        for row in 0..ROWS {
            let count = (selection_flags & ((1 << N) - 1) << (row * N)).count_ones();
            lane_counts |= u64::from(count) << (row * Self::FIELD_BITS);
        }
        let inclusive = warp::inclusive_scan(tile.thread, lane_counts, u64::wrapping_add);
        let row_counts = tile.thread.warp_shuffle_idx(inclusive, WARP_SIZE - 1);
        let accepted = (0..ROWS).fold(0, |sum, row| sum + Self::extract_field(row_counts, row));
        Self { tile, items, selection_flags, lane_prefixes: inclusive - lane_counts, row_counts, accepted }
    }

    #[inline(always)]
    fn extract_field(fields: u64, row: usize) -> u32 {
        (fields >> (row * Self::FIELD_BITS)) as u32 & ((1 << Self::FIELD_BITS) - 1)
    }

    /// Calls `visit` with each accepted item and its rank. With `BOTH`, the rejected items rank after them.
    #[inline(always)]
    pub fn for_each_ranked<const BOTH: bool>(&self, visit: impl Fn(u32, Slot<T>)) {
        let mut row_prefix = 0;
        for row in 0..ROWS {
            let mut rank = row_prefix + Self::extract_field(self.lane_prefixes, row);
            row_prefix += Self::extract_field(self.row_counts, row);
            unrolled!(column in N => {
                let is_accepted = self.selection_flags >> (row * N + column) & 1 == 1;
                if BOTH && (ROWS * N > 1 || self.tile.has(row, column)) {
                    // Out-of-bounds slots rank after all valid items.
                    let rejected_rank = self.accepted + self.tile.offset(row, column) - self.tile.row_offset(0) - rank;
                    visit(if is_accepted { rank } else { rejected_rank }, self.items[row][column]);
                    rank = opaque_value(rank + u32::from(is_accepted));
                } else if is_accepted {
                    visit(rank, self.items[row][column]);
                    rank += 1;
                }
            });
        }
    }
}
