//! The geometry of a merge sort pass: its groups of runs, and their partition into tiles.

use super::cells;
use crate::abi::address::Address;
use crate::cell::{DeviceCell, at};

/// Contiguous sorted runs. All but the last have the same length.
#[derive(Clone, Copy)]
pub struct SortedRuns<T> {
    first: Address<T>,
    count: usize,
    len: usize,
    last_len: usize,
}

impl<T: Copy> SortedRuns<T> {
    /// Divides a nonempty array of `total` elements into runs of `len`.
    pub fn of_array(first: Address<T>, total: usize, len: usize) -> Self {
        let count = total.div_ceil(len);
        Self { first, count, len, last_len: total - (count - 1) * len }
    }

    /// Returns the run at `index`, or an empty slice if `index` is out of bounds.
    /// # Safety
    /// The array is valid for `'a`.
    #[inline(always)]
    pub(super) unsafe fn get<'a>(&self, index: usize) -> &'a [DeviceCell<T>] {
        let last = self.count - 1;
        let len = if index < last { self.len } else { self.last_len * usize::from(index == last) };
        // SAFETY: the caller guarantees that the array is valid, and the run is within it.
        unsafe { cells(self.first.skip(index.min(last) * self.len), len) }
    }
}

/// Merges each *group* of `ways` adjacent runs into one. A group's output is partitioned into tiles. A tile's
/// *split* in a run is the number of that run's elements that precede the tile.
#[derive(Clone, Copy)]
pub struct Pass<T> {
    runs: SortedRuns<T>,
    pub(super) ways: usize,
    pub(super) total: usize,
    pub(super) tiles: usize,
    group_len: usize,
    tile_len: usize,
    tiles_per_group: u32,
    /// The inconsistency flag, followed by the splits.
    scratch: Address<usize>,
}

/// One run, and the output range of the tile that merges a slice of it.
pub(super) struct RunSlice<'a, T> {
    pub run: &'a [DeviceCell<T>],
    /// The offset of the group in the output.
    pub group_start: usize,
    pub group_len: usize,
    /// The start and end of the tile within its group.
    pub ranks: [usize; 2],
}

impl<T: Copy> Pass<T> {
    /// A pass for blocks of `threads` with `items` each. `ways` is a power of two from 2 to 32.
    pub fn new(runs: SortedRuns<T>, ways: usize, threads: usize, items: usize) -> Self {
        let total = (runs.count - 1) * runs.len + runs.last_len;
        let group_len = if runs.count <= ways { total } else { ways * runs.len };
        // Each run's slice starts a new row. A multiple of the warp size keeps the stores aligned.
        let tile_len = (threads - ways) * items / 32 * 32;
        let tiles_per_group = group_len.div_ceil(tile_len);
        let tiles = total / group_len * tiles_per_group + (total % group_len).div_ceil(tile_len);
        let tiles_per_group = tiles_per_group as u32;
        Self { runs, ways, total, tiles, group_len, tile_len, tiles_per_group, scratch: Address::new(0) }
    }

    /// The size of the scratch memory in words. If it is 0, the pass needs no partitioning kernels.
    pub fn words(&self) -> usize {
        if self.has_splits() { 1 + self.tiles * self.ways } else { 0 }
    }

    /// Attaches the `scratch` memory.
    pub fn at(self, scratch: Address<usize>) -> Self {
        Self { scratch, ..self }
    }

    #[inline(always)]
    pub(super) fn has_splits(&self) -> bool {
        self.tiles_per_group > 1
    }

    /// # Safety
    /// The runs are valid for `'a`, and `tile` is below `self.tiles`.
    #[inline(always)]
    pub(super) unsafe fn run_slice<'a>(&self, tile: usize, way: usize) -> RunSlice<'a, T> {
        // SAFETY: the caller guarantees that the runs are valid, and `tiles_per_group` is nonzero.
        unsafe {
            let group = (tile as u32).checked_div(self.tiles_per_group).unwrap_unchecked() as usize;
            let group_start = group * self.group_len;
            let group_len = self.group_len.min(self.total - group_start);
            let rank = (tile - group * self.tiles_per_group as usize) * self.tile_len;
            let end = group_len.min(rank + self.tile_len);
            let run = self.runs.get(if way < self.ways { group * self.ways + way } else { usize::MAX });
            RunSlice { run, group_start, group_len, ranks: [rank, end] }
        }
    }

    /// The splits at both ends of the tile if the runs were concatenated. These are always consistent.
    #[inline(always)]
    pub(super) fn concatenation_splits(&self, slice: &RunSlice<T>, way: usize) -> [usize; 2] {
        slice.ranks.map(|rank| rank.saturating_sub(way * self.runs.len).min(slice.run.len()))
    }

    /// Loads the computed splits at both ends of the tile.
    /// # Safety
    /// The splits have been computed, `tile` is below `self.tiles`, and `way` is below `self.ways`.
    #[inline(always)]
    pub(super) unsafe fn load_splits(&self, slice: &RunSlice<T>, tile: usize, way: usize) -> [usize; 2] {
        // SAFETY: `tile + 1` is read only if `tile` is not the last of its group.
        unsafe {
            [
                self.split(tile, way).get(),
                if slice.ranks[1] == slice.group_len {
                    slice.run.len()
                } else {
                    self.split(tile + 1, way).get()
                },
            ]
        }
    }

    /// # Safety
    /// The scratch memory is attached, `tile` is below `self.tiles`, and `way` is below `self.ways`.
    #[inline(always)]
    pub(super) unsafe fn split(&self, tile: usize, way: usize) -> &DeviceCell<usize> {
        // SAFETY: the caller guarantees the scratch memory, and that the indices are in bounds.
        unsafe { at(cells(self.scratch, 1 + self.tiles * self.ways), 1 + tile * self.ways + way) }
    }

    /// Nonzero if some tile's split is less than its predecessor's.
    /// # Safety
    /// The scratch memory is attached.
    #[inline(always)]
    pub(super) unsafe fn inconsistent_flag(&self) -> &DeviceCell<usize> {
        // SAFETY: the caller guarantees the scratch memory, whose first word is the flag.
        unsafe { at(cells(self.scratch, 1), 0) }
    }
}
