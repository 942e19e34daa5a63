//! Lloyd's algorithm on 4-D points. The first points are the initial centroids.

use super::Runner;
use crate::data::{generate_word, to_unit_float};
use gpu_algos::prelude::*;
use rayon::prelude::*;
use std::array::from_fn;

const CLUSTER_COUNT: usize = 16;
const ITERATION_COUNT: usize = 10;

type Point = [f32; 4];

fn solve(points: &DeviceVec<Point>) -> DeviceVec<Point> {
    let mut centroids: DeviceVec<Point> = points.slice(..CLUSTER_COUNT).collect();
    for _ in 0..ITERATION_COUNT {
        let current = centroids.view();
        let mut labels = points.transform(|point| find_nearest(&current, point) as u32);
        let mut order: DeviceVec<u32> = counting(0..points.len() as u32).collect();
        labels.sort_pairs(&mut order);
        let members = points.gather(&order).map(|point| (point, 1u32));
        let (clusters, totals) =
            labels.runs().reduce(members, |a, b| (from_fn(|axis| a.0[axis] + b.0[axis]), a.1 + b.1));
        centroids.scatter(&clusters, totals.map(|(sums, count)| sums.map(|sum| sum / count as f32)));
    }
    centroids
}

fn find_nearest(centroids: &[Point], point: Point) -> usize {
    let mut nearest = (0, f32::INFINITY);
    for (cluster, centroid) in centroids[..CLUSTER_COUNT].iter().enumerate() {
        let [x, y, z, w] = from_fn(|axis| point[axis] - centroid[axis]);
        let distance = x * x + y * y + z * z + w * w;
        if distance < nearest.1 {
            nearest = (cluster, distance);
        }
    }
    nearest.0
}

fn solve_on_cpu(points: &[Point]) -> Vec<Point> {
    let mut centroids = points[..CLUSTER_COUNT].to_vec();
    for _ in 0..ITERATION_COUNT {
        let labels: Vec<usize> = points.par_iter().map(|&point| find_nearest(&centroids, point)).collect();
        let mut totals = [([0.0; 4], 0.0); CLUSTER_COUNT];
        for (point, label) in points.iter().zip(labels) {
            let (sums, count) = totals[label];
            totals[label] = (from_fn(|axis| sums[axis] + f64::from(point[axis])), count + 1.0);
        }
        centroids = totals.map(|(sums, count)| sums.map(|sum| (sum / count) as f32)).to_vec();
    }
    centroids
}

pub fn run(runner: Runner) {
    let point_count = runner.select_size(1 << 14, 1 << 22);
    // Separate clusters at the corners of a hypercube, so that rounding cannot change the final assignment.
    let generate_point = |index: u64| {
        let corner = if index < CLUSTER_COUNT as u64 { index } else { generate_word(9, index) };
        from_fn(|axis| (corner >> axis & 1) as f32 + 0.4 * to_unit_float(generate_word(axis as u64, index)))
    };
    let host_points: Vec<Point> = (0..point_count as u64).into_par_iter().map(generate_point).collect();
    let points = DeviceVec::from(&host_points);
    runner.compare(
        &format!("{point_count} points, {CLUSTER_COUNT} clusters, {ITERATION_COUNT} iterations"),
        &[point_count, ITERATION_COUNT, points.raw_address()],
        ([solve_on_cpu(&host_points).into_flattened()], 1e-4),
        || [solve(&points).cast()],
    );
}
