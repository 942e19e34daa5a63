//! The distance of each vertex from vertex 0, in a graph whose out-degrees follow a power law.

use super::Runner;
use crate::data::generate_graph;
use gpu_algos::prelude::*;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

const UNVISITED: u32 = u32::MAX;

/// Expands the frontier with one element for each of its edges, which balances the load.
fn solve(offsets: &DeviceVec<u32>, neighbors: &DeviceVec<u32>) -> DeviceVec<u32> {
    let mut levels = DeviceVec::filled(offsets.len() - 1, UNVISITED);
    levels.set(0, 0);
    let (offsets, neighbors, level_cells) = (offsets.view(), neighbors.view(), levels.cells());
    let (mut frontier, mut level) = (DeviceVec::from([0u32]), 0);
    while !frontier.is_empty() {
        level += 1;
        let degrees = frontier.map(|vertex| offsets[vertex as usize + 1] - offsets[vertex as usize]);
        let ends = degrees.inclusive_scan(|a, b| a + b);
        let edge_count = ends.get(ends.len() - 1).expect("`frontier` is not empty");
        let (vertices, edge_ends) = (frontier.view(), ends.view());
        frontier = ends.upper_bounds(counting(0..edge_count)).enumerate().filter_map(|(edge, index)| {
            let end = offsets[vertices[index] as usize + 1] as usize;
            let neighbor = neighbors[end - (edge_ends[index] as usize - edge)];
            let cell = &level_cells[neighbor as usize];
            (cell.load(Relaxed) == UNVISITED && cell.fetch_min(level, Relaxed) == UNVISITED)
                .then_some(neighbor)
        });
    }
    levels
}

fn solve_on_cpu(offsets: &[u32], neighbors: &[u32]) -> Vec<u32> {
    let (mut levels, mut queue) = (vec![UNVISITED; offsets.len() - 1], VecDeque::from([0]));
    levels[0] = 0;
    while let Some(vertex) = queue.pop_front() {
        for &neighbor in &neighbors[offsets[vertex] as usize..offsets[vertex + 1] as usize] {
            if levels[neighbor as usize] == UNVISITED {
                levels[neighbor as usize] = levels[vertex] + 1;
                queue.push_back(neighbor as usize);
            }
        }
    }
    levels
}

pub fn run(runner: Runner) {
    let vertex_count = runner.select_size(1 << 14, 1 << 21);
    let (offsets, neighbors) = generate_graph(vertex_count);
    let expected = solve_on_cpu(&offsets, &neighbors);
    let [offsets, neighbors] = [offsets, neighbors].map(DeviceVec::from);
    runner.compare(
        &format!("{} edges", neighbors.len()),
        &[vertex_count, offsets.raw_address(), neighbors.raw_address()],
        ([expected], 0.0),
        || [solve(&offsets, &neighbors)],
    );
}
