//! Splits a grid into ranges of consecutive blocks, each of which is one launch.

use gpu_kernels::abi::kernel::coordinates;

/// Blocks that are consecutive with x fastest, and form a box: part of a row, whole rows, or whole planes.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockRange {
    /// The linear index of the first block, and its coordinates.
    pub first: u64,
    pub offset: [u32; 3],
    pub size: [u32; 3],
}

impl BlockRange {
    pub fn block_count(&self) -> u64 {
        self.size.iter().map(|&side| u64::from(side)).product()
    }

    /// The linear index of the block after the last.
    pub fn end(&self) -> u64 {
        self.first + self.block_count()
    }

    /// Returns the largest range of `grid` that starts at block `first` and has at most `max_blocks`, which is
    /// at least 1. Returns `None` if `first` is the end of the grid.
    pub fn starting_at(grid: [u32; 3], first: u64, max_blocks: u64) -> Option<Self> {
        let whole = Self { first: 0, offset: [0; 3], size: grid };
        if first == 0 && whole.end() <= max_blocks {
            return Some(whole);
        }
        let offset = (first < whole.end()).then(|| coordinates(first, grid))?;
        let (mut size, mut budget) = ([1; 3], max_blocks);
        for axis in 0..3 {
            size[axis] = budget.min((grid[axis] - offset[axis]).into()) as u32;
            if size[axis] != grid[axis] {
                break;
            }
            budget /= u64::from(grid[axis]);
        }
        Some(Self { first, offset, size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_cover_the_grid_in_order() {
        for (grid, max_blocks) in [[7, 1, 1], [1, 5, 1], [3, 4, 5]]
            .into_iter()
            .flat_map(|grid| (1..70).map(move |limit| (grid, limit)))
        {
            let mut next = 0;
            while let Some(range) = BlockRange::starting_at(grid, next, max_blocks + next % 3) {
                assert!((1..=max_blocks + next % 3).contains(&range.block_count()));
                for block in 0..range.block_count() {
                    let local = coordinates(block, range.size);
                    assert_eq!(
                        [0, 1, 2].map(|axis| range.offset[axis] + local[axis]),
                        coordinates(next + block, grid)
                    );
                }
                next = range.end();
            }
            assert_eq!(next, grid.iter().product::<u32>().into());
        }
    }
}
