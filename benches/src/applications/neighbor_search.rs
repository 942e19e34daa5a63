//! Counts the particles within distance 1 of each particle, itself included, on a grid of unit cells.

use super::Runner;
use crate::data::generate_on_host;
use gpu_algos::prelude::*;
use rayon::prelude::*;
use std::ops::Range;

/// Three coordinates in `0..side`, and a mass.
type Particle = [f32; 4];

fn solve(particles: &DeviceVec<Particle>, side: u32) -> DeviceVec<u32> {
    let mut cells = particles.transform(|particle| find_cell(particle, side));
    let mut order: DeviceVec<u32> = counting(0..particles.len() as u32).collect();
    cells.sort_pairs(&mut order);
    let sorted: DeviceVec<Particle> = particles.gather(&order).collect();
    let cell_starts = cells.lower_bounds(counting(0..side.pow(3) + 1)).transform(|start| start as u32);
    let (candidates, starts) = (sorted.view(), cell_starts.view());
    let count_neighbors = |particle: Particle| {
        let (columns, mut neighbor_count) = (find_adjacent_cells(particle[0], side), 0);
        for layer in find_adjacent_cells(particle[2], side) {
            for row in find_adjacent_cells(particle[1], side) {
                let find_start = |column| starts[((layer * side + row) * side + column) as usize] as usize;
                for &other in &candidates[find_start(columns.start)..find_start(columns.end)] {
                    neighbor_count += u32::from(is_neighbor(particle, other));
                }
            }
        }
        neighbor_count
    };
    let mut neighbor_counts = DeviceVec::zeroed(particles.len());
    neighbor_counts.scatter(&order, sorted.map(count_neighbors));
    neighbor_counts
}

fn find_cell([x, y, z, _]: Particle, side: u32) -> u32 {
    (z as u32 * side + y as u32) * side + x as u32
}

fn find_adjacent_cells(coordinate: f32, side: u32) -> Range<u32> {
    (coordinate as u32).saturating_sub(1)..side.min(coordinate as u32 + 2)
}

fn is_neighbor(a: Particle, b: Particle) -> bool {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z < 1.0
}

fn solve_on_cpu(particles: &[Particle], side: u32) -> Vec<u32> {
    let mut cells = vec![Vec::new(); side.pow(3) as usize];
    particles.iter().for_each(|&particle| cells[find_cell(particle, side) as usize].push(particle));
    let count_neighbors = |&particle: &Particle| {
        let mut neighbor_count = 0;
        for z in find_adjacent_cells(particle[2], side) {
            for y in find_adjacent_cells(particle[1], side) {
                for x in find_adjacent_cells(particle[0], side) {
                    let others = cells[((z * side + y) * side + x) as usize].iter();
                    neighbor_count += others.filter(|&&other| is_neighbor(particle, other)).count() as u32;
                }
            }
        }
        neighbor_count
    };
    particles.par_iter().map(count_neighbors).collect()
}

pub fn run(runner: Runner) {
    let side: u32 = runner.select_size(16, 96);
    let particle_count = 4 * side.pow(3) as usize;
    // The coordinates are multiples of 1/256, so the distances are exact with and without fused multiply-adds.
    let host_particles = generate_on_host(1, particle_count, |word| {
        let [x, y, z] = [0, 21, 42].map(|shift| (((word >> shift) as u32 & 0x1f_ffff) % (256 * side)) as f32);
        [x / 256.0, y / 256.0, z / 256.0, 1.0]
    });
    let particles = DeviceVec::from(&host_particles);
    runner.compare(
        &format!("{particle_count} particles"),
        &[particle_count, side as usize, particles.raw_address()],
        ([solve_on_cpu(&host_particles, side)], 0.0),
        || [solve(&particles, side)],
    );
}
