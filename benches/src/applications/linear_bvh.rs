//! A bounding volume hierarchy over boxes in the unit cube, by Morton codes and Karras's construction (2012).
//! The result is the box of each node: the internal nodes, and then the leaves in Morton order.

use super::Runner;
use crate::data::generate_on_host;
use gpu_algos::prelude::*;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::atomic::Ordering::AcqRel;

/// The lower and the upper corner.
type Bounds = [[f32; 3]; 2];

fn solve(boxes: &DeviceVec<Bounds>) -> DeviceVec<Bounds> {
    let first_leaf = boxes.len() - 1;
    let mut codes = boxes.transform(compute_morton_code);
    let mut order: DeviceVec<u32> = counting(0..boxes.len() as u32).collect();
    codes.sort_pairs(&mut order);

    let mut parents = DeviceVec::<u32>::zeroed(first_leaf + boxes.len());
    let (codes, parent_cells) = (codes.view(), parents.cells());
    let children = counting(0..first_leaf as u32).transform(|node| {
        let children = find_children(&codes, node as i32);
        children.iter().for_each(|&child| parent_cells[child as usize].set(node));
        children
    });

    // The second thread to arrive at a node computes its box.
    let mut nodes = DeviceVec::<Bounds>::zeroed(parents.len());
    let mut visit_counts = DeviceVec::<u32>::zeroed(first_leaf);
    let (parents, children, bounds, visits) =
        (parents.view(), children.view(), nodes.cells(), visit_counts.cells());
    boxes.gather(&order).enumerate().for_each(|(leaf, leaf_bounds)| {
        let mut node = first_leaf + leaf;
        bounds[node].set(leaf_bounds);
        while node != 0 {
            node = parents[node] as usize;
            if visits[node].fetch_add(1, AcqRel) == 0 {
                break;
            }
            bounds[node].set(merge_bounds(children[node].map(|child| bounds[child as usize].get())));
        }
    });
    nodes
}

fn compute_morton_code([low, high]: Bounds) -> u32 {
    let spread_bits = |axis: usize| {
        let bits = ((low[axis] + high[axis]) * 512.0) as u32 & 1023;
        let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
        steps.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread_bits(0) | spread_bits(1) << 1 | spread_bits(2) << 2
}

fn merge_bounds([a, b]: [Bounds; 2]) -> Bounds {
    [from_fn(|axis| a[0][axis].min(b[0][axis])), from_fn(|axis| a[1][axis].max(b[1][axis]))]
}

fn find_children(codes: &[u32], node: i32) -> [u32; 2] {
    // The length of the common prefix with leaf `node`, or -1 out of bounds. Indices break ties between codes.
    let measure_prefix = |other: i32| {
        let Some(code) = codes.get(other as usize) else { return -1 };
        (u64::from(codes[node as usize] ^ code) << 32 | (node ^ other) as u64).leading_zeros() as i32
    };
    let direction = if measure_prefix(node + 1) > measure_prefix(node - 1) { 1 } else { -1 };
    let (outer_prefix, mut limit) = (measure_prefix(node - direction), 2);
    while measure_prefix(node + limit * direction) > outer_prefix {
        limit *= 2;
    }
    let find_farthest_leaf = |prefix: i32| {
        let (mut leaf, mut step) = (node, limit / 2);
        while step > 0 {
            if measure_prefix(leaf + step * direction) > prefix {
                leaf += step * direction;
            }
            step /= 2;
        }
        leaf
    };
    let end = find_farthest_leaf(outer_prefix);
    let split = find_farthest_leaf(measure_prefix(end)) + direction.min(0);
    [(split, node.min(end)), (split + 1, node.max(end))]
        .map(|(child, boundary)| child as u32 + if child == boundary { codes.len() as u32 - 1 } else { 0 })
}

fn solve_on_cpu(boxes: &[Bounds]) -> Vec<Bounds> {
    /// Splits the leaves `first..=last` at the highest bit in which their keys differ.
    fn build_subtree(keys: &[u64], nodes: &mut [Bounds], node: usize, [first, last]: [usize; 2]) -> Bounds {
        if first == last {
            return nodes[keys.len() - 1 + first];
        }
        let bit = (keys[first] ^ keys[last]).ilog2();
        let split = first + keys[first..last].partition_point(|key| key >> bit & 1 == 0);
        let subtrees = [(split - 1, [first, split - 1]), (split, [split, last])];
        nodes[node] = merge_bounds(subtrees.map(|(child, range)| build_subtree(keys, nodes, child, range)));
        nodes[node]
    }
    let mut leaves = boxes.to_vec();
    leaves.par_sort_by_cached_key(|&bounds| compute_morton_code(bounds));
    let keys: Vec<u64> = leaves
        .iter()
        .zip(0..)
        .map(|(&leaf, index)| u64::from(compute_morton_code(leaf)) << 32 | index)
        .collect();
    let mut nodes = [vec![Bounds::default(); boxes.len() - 1], leaves].concat();
    build_subtree(&keys, &mut nodes, 0, [0, boxes.len() - 1]);
    nodes
}

pub fn run(runner: Runner) {
    let box_count = runner.select_size(1 << 14, 1 << 22);
    let host_boxes = generate_on_host(1, box_count, |word| {
        let low = [0, 21, 42].map(|shift| 0.99 * (word >> shift & 0x1f_ffff) as f32 / (1 << 21) as f32);
        [low, low.map(|coordinate| coordinate + 0.005)]
    });
    let boxes = DeviceVec::from(&host_boxes);
    runner.compare(
        &format!("{box_count} boxes"),
        &[box_count, boxes.raw_address()],
        ([solve_on_cpu(&host_boxes).into_flattened().into_flattened()], 0.0),
        || [solve(&boxes).cast()],
    );
}
