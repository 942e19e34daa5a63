//! PageRank on a graph whose in-degrees follow a power law. The edges are grouped by destination.

use super::Runner;
use crate::data::generate_graph;
use gpu_algos::prelude::*;
use rayon::prelude::*;

const ITERATION_COUNT: usize = 20;

fn solve(offsets: &DeviceVec<u32>, sources: &DeviceVec<u32>, out_degrees: &DeviceVec<u32>) -> DeviceVec<f32> {
    let mut sums = DeviceVec::filled(out_degrees.len(), 1.0);
    for _ in 0..ITERATION_COUNT {
        let contributions = (&sums, out_degrees).transform(|(sum, degree)| damp_sum(sum) / degree as f32);
        contributions.gather(sources).segmented_reduce_into(offsets, &mut sums, 0.0, |a, b| a + b);
    }
    sums.transform(damp_sum)
}

/// Returns the rank of a vertex whose incoming contributions add up to `sum`.
fn damp_sum(sum: f32) -> f32 {
    0.15 + 0.85 * sum
}

fn solve_on_cpu(offsets: &[u32], sources: &[u32], out_degrees: &[u32]) -> Vec<f32> {
    let mut ranks = vec![1.0; out_degrees.len()];
    for _ in 0..ITERATION_COUNT {
        let contributions: Vec<f32> =
            ranks.par_iter().zip(out_degrees).map(|(rank, &degree)| rank / degree as f32).collect();
        ranks.par_iter_mut().zip(offsets.par_windows(2)).for_each(|(rank, range)| {
            let incoming = sources[range[0] as usize..range[1] as usize].iter();
            let sum: f64 = incoming.map(|&source| f64::from(contributions[source as usize])).sum();
            *rank = damp_sum(sum as f32);
        });
    }
    ranks
}

pub fn run(runner: Runner) {
    let vertex_count = runner.select_size(1 << 14, 1 << 21);
    let (offsets, sources) = generate_graph(vertex_count);
    // Only the peer's `ReduceByKey` reads `destinations`.
    let (mut destinations, mut out_degrees) = (Vec::new(), vec![0; vertex_count]);
    (0..vertex_count).for_each(|vertex| destinations.resize(offsets[vertex + 1] as usize, vertex as u32));
    sources.iter().for_each(|&source| out_degrees[source as usize] += 1);
    let (edge_count, expected) = (sources.len(), solve_on_cpu(&offsets, &sources, &out_degrees));
    let arrays = [offsets, sources, destinations, out_degrees].map(DeviceVec::from);
    let [offsets, sources, _, out_degrees] = &arrays;
    runner.compare(
        &format!("{edge_count} edges, {ITERATION_COUNT} iterations"),
        &[&[vertex_count, edge_count, ITERATION_COUNT], &arrays.each_ref().map(DeviceVec::raw_address)[..]]
            .concat(),
        ([expected], 1e-3),
        || [solve(offsets, sources, out_degrees)],
    );
}
