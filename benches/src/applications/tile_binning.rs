//! Lists the splats that overlap each screen tile in order of depth, as in Gaussian splatting.

use super::Runner;
use crate::data::generate_on_host;
use gpu_algos::prelude::*;
use rayon::prelude::*;
use std::ops::Range;

const TILES_PER_SIDE: u32 = 64;
const TILE_COUNT: u32 = TILES_PER_SIDE * TILES_PER_SIDE;

/// The center and the radius are in tiles. The depth is positive.
#[derive(Clone, Copy)]
#[repr(C)]
struct Splat {
    x: f32,
    y: f32,
    radius: f32,
    depth: f32,
}

impl Splat {
    /// Returns the rows and the columns of the tiles that the splat overlaps.
    fn find_tiles(self) -> [Range<u32>; 2] {
        [self.y, self.x].map(|center| {
            (center - self.radius) as u32..TILES_PER_SIDE.min((center + self.radius) as u32 + 1)
        })
    }

    fn for_each_tile(self, mut body: impl FnMut(u32)) {
        let [rows, columns] = self.find_tiles();
        rows.for_each(|row| columns.clone().for_each(|column| body(row * TILES_PER_SIDE + column)));
    }
}

/// Returns the splat indices of all tiles, and the offset of each tile in them.
fn solve(splats: &DeviceVec<Splat>) -> [DeviceVec<u32>; 2] {
    let tile_counts = splats.map(|splat| splat.find_tiles().iter().map(|range| range.len() as u32).product());
    let ends: DeviceVec<u32> = tile_counts.inclusive_scan(|a, b| a + b);
    let entry_count = ends.get(splats.len() - 1).expect("`splats` is empty") as usize;
    let (mut keys, mut indices) = (DeviceVec::<u64>::zeroed(entry_count), DeviceVec::zeroed(entry_count));
    let (ends, key_cells, index_cells) = (ends.view(), keys.cells(), indices.cells());
    splats.enumerate().for_each(|(index, splat)| {
        let mut entry = if index == 0 { 0 } else { ends[index - 1] as usize };
        splat.for_each_tile(|tile| {
            key_cells[entry].set(u64::from(tile) << 32 | u64::from(splat.depth.to_bits()));
            index_cells[entry].set(index as u32);
            entry += 1;
        });
    });
    keys.sort_pairs(&mut indices);
    let first_keys = counting(0..TILE_COUNT + 1).map(|tile| u64::from(tile) << 32);
    [indices, keys.lower_bounds(first_keys).transform(|start| start as u32)]
}

fn solve_on_cpu(splats: &[Splat]) -> [Vec<u32>; 2] {
    let mut tiles = vec![Vec::new(); TILE_COUNT as usize];
    for (splat, index) in splats.iter().zip(0..) {
        splat.for_each_tile(|tile| tiles[tile as usize].push((splat.depth, index)));
    }
    tiles.par_iter_mut().for_each(|tile| tile.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let (mut indices, mut starts) = (Vec::new(), vec![0]);
    for tile in tiles {
        indices.extend(tile.iter().map(|&(_, index)| index));
        starts.push(indices.len() as u32);
    }
    [indices, starts]
}

pub fn run(runner: Runner) {
    let splat_count = runner.select_size(1 << 14, 1 << 21);
    let host_splats = generate_on_host(1, splat_count, |word| {
        let [x, y, size, depth] = [0, 16, 32, 48].map(|shift| f32::from((word >> shift) as u16) / 65536.0);
        let side = TILES_PER_SIDE as f32;
        Splat { x: x * side, y: y * side, radius: 0.1 + 2.0 * size * size, depth: 0.2 + 99.9 * depth }
    });
    let splats = DeviceVec::from(&host_splats);
    runner.compare(
        &format!("{splat_count} splats"),
        &[splat_count, splats.raw_address()],
        (solve_on_cpu(&host_splats), 0.0),
        || solve(&splats),
    );
}
