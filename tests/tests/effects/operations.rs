//! Each adaptor and algorithm, as a macro that applies it and a function that models it with std.

use gpu_algos::random::{Engine, MinstdRand};
use gpu_algos::{Sequence, counting};

/// Applies an input adaptor to the vector `$base`, whose elements first pass through the closure `$read`.
macro_rules! make_input {
    (@map $base:expr, $read:ident) => { $base.enumerate().map(move |(index, value)| $read(index, value)) };
    (slice, $base:ident, $len:ident, $read:ident) => { make_input!(@map $base, $read).slice(1..=$len) };
    (counting, $base:ident, $len:ident, $read:ident) => {{
        let table = $base.view();
        counting(0..$len).map(move |index| $read(index, table[index]))
    }};
    (zip, $base:ident, $len:ident, $read:ident) => {
        $base.slice(..$len).zip(counting(0..$len)).map(move |(value, index)| $read(index, value))
    };
    (rev, $base:ident, $len:ident, $read:ident) => { make_input!(@map $base, $read).slice(..$len).rev() };
    (step_by, $base:ident, $len:ident, $read:ident) => { make_input!(@map $base, $read).slice(..2 * $len).step_by(2) };
    (gather, $base:ident, $len:ident, $read:ident) => {
        make_input!(@map $base, $read).gather(counting(0..2 * $len).step_by(2).rev())
    };
    (shuffled, $base:ident, $len:ident, $read:ident) => {
        make_input!(@map $base, $read).slice(..$len).shuffled(&mut operations::make_generator())
    };
    (pairs, $base:ident, $len:ident, $read:ident) => {
        make_input!(@map $base, $read).slice(..=$len).pairs().map(|(a, b)| a.max(b))
    };
    (adjacent_difference, $base:ident, $len:ident, $read:ident) => {
        make_input!(@map $base, $read).slice(..$len).adjacent_difference(u32::max)
    };
    (iter_mut, $base:ident, $len:ident, $read:ident) => {
        $base.iter_mut().slice(..$len).enumerate().map(move |(index, value)| $read(index, std::mem::replace(value, !*value)))
    };
    (none, $base:ident, $len:ident, $read:ident) => { () };
}

pub fn make_generator() -> MinstdRand {
    MinstdRand::new(7)
}

/// The indices of the base vector that `input` evaluates, in order. The last `len` hold its items.
pub fn list_input_indices(input: &str, len: usize) -> Vec<usize> {
    match input {
        "slice" => Vec::from_iter(1..=len),
        "rev" => Vec::from_iter((0..len).rev()),
        "step_by" => Vec::from_iter((0..len).map(|index| 2 * index)),
        "gather" => Vec::from_iter((0..len).rev().map(|index| 2 * index)),
        "shuffled" => counting(0..len).shuffled(&mut make_generator()).collect(),
        "pairs" if len != 0 => Vec::from_iter(0..=len),
        "none" => Vec::new(),
        _ => Vec::from_iter(0..len),
    }
}

/// Applies an output adaptor to the vector `$target`.
macro_rules! make_output {
    (slice_mut, $target:ident, $other:ident, $len:ident) => {
        $target.slice_mut(1..=$len)
    };
    (rev_mut, $target:ident, $other:ident, $len:ident) => {
        $target.slice_mut(..$len).rev_mut()
    };
    (step_by_mut, $target:ident, $other:ident, $len:ident) => {
        $target.slice_mut(..2 * $len).step_by_mut(2)
    };
    (tuple, $target:ident, $other:ident, $len:ident) => {
        ($target.slice_mut(..$len), $other.slice_mut(..$len))
            .map_mut(|(value, _)| value, |value| (value, value))
    };
    (permuted_mut, $target:ident, $other:ident, $len:ident) => {
        $target.permuted_mut(counting(0..$len).rev())
    };
    (output_with, $target:ident, $other:ident, $len:ident) => {{
        let cells = $target.cells();
        gpu_algos::output_with($len, move |index, value| cells[index].store(value, Relaxed))
    }};
    (none, $target:ident, $other:ident, $len:ident) => {
        discard::<u32>($len)
    };
}

/// The indices of the target vector that `output` writes, in order.
pub fn list_output_indices(output: &str, len: usize) -> Vec<usize> {
    match output {
        "slice_mut" => Vec::from_iter(1..=len),
        "rev_mut" | "permuted_mut" => Vec::from_iter((0..len).rev()),
        "step_by_mut" => Vec::from_iter((0..len).map(|index| 2 * index)),
        _ => Vec::from_iter(0..len),
    }
}

/// The length of every segment but the last.
pub const SEGMENT_LEN: usize = 1500;

/// Runs an algorithm on `$len` ascending items. Returns its result, or nothing if it has an output.
#[rustfmt::skip]
macro_rules! run_algorithm {
    (@write $call:expr) => {{ $call; Vec::new() }};
    (@offsets $len:ident) => {
        &DeviceVec::from_iter((0..$len).step_by(operations::SEGMENT_LEN).chain([$len]))
    };
    (transform, $input:expr, $output:expr, $len:ident) => { $input.transform(|n| n ^ 1).to_vec() };
    (reduce, $input:expr, $output:expr, $len:ident) => { vec![$input.reduce(0, u32::wrapping_add)] };
    (histogram, $input:expr, $output:expr, $len:ident) => {
        Vec::from_iter($input.histogram(3, |n| n as usize % 3).to_vec().into_iter().map(|count| count as u32))
    };
    (argsort, $input:expr, $output:expr, $len:ident) => {
        Vec::from_iter($input.argsort_by(u32::cmp).to_vec().into_iter().map(|index| index as u32))
    };
    (position, $input:expr, $output:expr, $len:ident) => {
        Vec::from_iter($input.position(move |n| n as usize > $len / 2).map(|index| index as u32))
    };
    (is_sorted, $input:expr, $output:expr, $len:ident) => { vec![u32::from($input.is_sorted())] };
    (top_k, $input:expr, $output:expr, $len:ident) => { $input.top_k_by(5, u32::cmp).to_vec() };
    (count_runs, $input:expr, $output:expr, $len:ident) => { vec![$input.runs().count() as u32] };
    (copy_from, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.copy_from($input)) };
    (inclusive_scan, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.inclusive_scan_into($output, u32::wrapping_add))
    };
    (exclusive_scan, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.exclusive_scan_into($output, 0, u32::wrapping_add))
    };
    (copy_if, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $input.copy_if_into($output, |n| n % 2 == 0)) };
    (partition, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.partition_into(discard($len), $output, |n| n % 2 == 1))
    };
    (merge, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.merge_into(counting(0..100), $output, u32::cmp))
    };
    (set_union, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write counting(0..100).set_operation_into(gpu_algos::SetOperation::Union, $input, $output, u32::cmp))
    };
    (firsts, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $input.runs().firsts_into($output)) };
    (reduce_by_key, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.runs().reduce_into(repeat_n(1, $len), $output.map_output(|(key, len): (u32, u32)| key ^ len), u32::wrapping_add))
    };
    (scan_by_key, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.runs().inclusive_scan_into(repeat_n(1, $len), $output, u32::wrapping_add))
    };
    (segmented_reduce, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $input.segmented_reduce_into(run_algorithm!(@offsets $len), $output, 0, u32::wrapping_add))
    };
    (scan_in_place, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.inclusive_scan_in_place(u32::wrapping_add)) };
    (retain, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.retain(|n| n % 2 == 0)) };
    (dedup, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.dedup()) };
    (partition_in_place, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.partition_in_place(|n| n % 2 == 0)) };
    (sort, $input:expr, $output:expr, $len:ident) => { run_algorithm!(@write $output.sort_by(|a, b| b.cmp(a))) };
    (segmented_sort, $input:expr, $output:expr, $len:ident) => {
        run_algorithm!(@write $output.segmented_sort_by(run_algorithm!(@offsets $len), |a, b| b.cmp(a)))
    };
}

/// The values that `algorithm` returns or writes for the ascending `items`.
pub fn compute_expected(algorithm: &str, items: &[u32]) -> Vec<u32> {
    let (values, runs) = (items.iter().copied(), items.chunk_by(u32::eq));
    let add_all = |values: &[u32]| values.iter().copied().fold(0, u32::wrapping_add);
    let sums = values.clone().scan(0u32, |sum, n| Some((*sum, *(*sum = sum.wrapping_add(n), sum).1)));
    let (even, odd): (Vec<_>, Vec<_>) = values.clone().partition(|n| n % 2 == 0);
    let sort = |mut values: Vec<u32>| (values.sort(), values).1;
    match algorithm {
        "transform" => values.map(|n| n ^ 1).collect(),
        "reduce" => vec![add_all(items)],
        "histogram" => (0..3).map(|bin| values.clone().filter(|n| n % 3 == bin).count() as u32).collect(),
        "argsort" => (0..items.len() as u32).collect(),
        "position" => {
            Vec::from_iter(items.iter().position(|&n| n as usize > items.len() / 2).map(|index| index as u32))
        }
        "is_sorted" => vec![1],
        "top_k" => values.rev().take(5).collect(),
        "count_runs" => vec![runs.count() as u32],
        "copy_from" => items.to_vec(),
        "inclusive_scan" | "scan_in_place" => sums.map(|(_, sum)| sum).collect(),
        "exclusive_scan" => sums.map(|(sum, _)| sum).collect(),
        "copy_if" | "partition" | "retain" => even,
        "merge" => sort(values.chain(0..100).collect()),
        "set_union" => sort(values.chain((0..100).filter(|n| !items.contains(n))).collect()),
        "firsts" | "dedup" => runs.map(|run| run[0]).collect(),
        "reduce_by_key" => runs.map(|run| run[0] ^ run.len() as u32).collect(),
        "scan_by_key" => runs.flat_map(|run| 1..=run.len() as u32).collect(),
        "segmented_reduce" => items.chunks(SEGMENT_LEN).map(add_all).collect(),
        "partition_in_place" => [even, odd].concat(),
        "sort" => values.rev().collect(),
        "segmented_sort" => {
            items.chunks(SEGMENT_LEN).flat_map(|segment| segment.iter().rev().copied()).collect()
        }
        _ => panic!("no reference for the algorithm {algorithm}"),
    }
}
