//! Launches the merge sort.

use super::{allocate_scratch, indirect};
use crate::device::{LaunchOptions, cpu::QUEUE_BYTES};
use crate::panic::host::Panics;
use crate::print::{Granularity, run_with_ordered_output};
use crate::{Device, Element, MemorySpace, SliceMut, profile};
use gpu_kernels::abi::address::Address;
use gpu_kernels::grid::sort::{CheckSplits, MergeRuns, Pass, SortTiles, SortedRuns, Split};
use gpu_kernels::tuning::{MAX_MERGE_LEVELS, MAX_SORTED_BYTES, max_len_of_small_tiles};
use gpu_kernels::with_tile;
use std::cmp::Ordering;
use std::slice::from_raw_parts_mut;

/// Sorts `elements`, which consist of groups of at most `group_len` that are already in order among themselves.
#[track_caller]
pub fn sort_groups<T: Element, P: MemorySpace>(
    elements: SliceMut<T, P>,
    group_len: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    let (device, SliceMut { address, len, .. }) = (elements.space.device(), elements);
    if const { size_of::<T>() == 0 } || len < 2 {
        return;
    }
    // SAFETY: the elements are mutably borrowed on `device`, and a sort only permutes its input.
    unsafe {
        if const { !P::IS_HOST } && device.runs_kernels() {
            if const { size_of::<T>() <= MAX_SORTED_BYTES } {
                sort_small_elements(device, address, len, group_len, compare);
            } else {
                let compare = indirect::make_comparator(compare);
                indirect::permute_elements(device, address, len, |addresses| {
                    sort_small_elements(device, addresses, len, group_len, &compare)
                });
            }
        } else {
            sort_on_cpu(address, len, compare);
        }
    }
}

/// # Safety
///
/// The `len` elements are in host memory, and are mutably borrowed.
#[track_caller]
unsafe fn sort_on_cpu<T: Element>(
    elements: Address<T>,
    len: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    let scratch = allocate_scratch::<T>(Device::cpu(), len);
    // SAFETY: the caller guarantees the elements, and `scratch` is new and as long.
    let (elements, scratch) = unsafe {
        (from_raw_parts_mut(elements.pointer(), len), from_raw_parts_mut(scratch.address().pointer(), len))
    };
    run_with_ordered_jobs(&mut |executor| {
        host_vector::algorithms::sort_by(elements, scratch, compare, executor)
    });
}

/// Calls `body` with an executor whose jobs print in order, and then raises the first panic of any job.
#[track_caller]
fn run_with_ordered_jobs(body: &mut dyn FnMut(host_vector::algorithms::JobExecutor)) {
    let panics = Panics::new();
    body(&|job_count, job| {
        run_with_ordered_output(job_count, Granularity::Coarse, QUEUE_BYTES, &|indices| {
            for index in indices {
                panics.attempt_job(index, job);
            }
        });
    });
    panics.finish(None);
}

#[track_caller]
unsafe fn sort_small_elements<T: Element, F: Fn(&T, &T) -> Ordering + Sync>(
    device: Device,
    elements: Address<T>,
    len: usize,
    group_len: usize,
    compare: &F,
) {
    // SAFETY: the caller guarantees that `len` elements are mutably borrowed on `device`.
    unsafe {
        if len <= max_len_of_small_tiles(device.resident_threads()) {
            with_tile!(
                small_merge,
                size_of::<T>(),
                sort_in_tiles::<T, F>(device, elements, len, group_len, compare)
            );
        } else {
            with_tile!(
                large_merge,
                size_of::<T>(),
                sort_in_tiles::<T, F>(device, elements, len, group_len, compare)
            );
        }
    }
}

#[track_caller]
unsafe fn sort_in_tiles<
    T: Element,
    F: Fn(&T, &T) -> Ordering + Sync,
    const THREADS: usize,
    const N: usize,
>(
    device: Device,
    elements: Address<T>,
    len: usize,
    group_len: usize,
    compare: &F,
) {
    let mut run_len = THREADS * N;
    if len > run_len && group_len <= run_len / 2 {
        // A group that crosses a tile boundary lies within one tile of a second pass, offset by half a tile.
        for start in [0, run_len / 2] {
            let (rest, len) = (elements.skip(start), len - start);
            profile::record_bytes(2 * len * size_of::<T>());
            let tiles = SortTiles::<T, F, THREADS, N> { input: rest, output: rest, len, compare };
            // SAFETY: `rest` is a suffix of the elements.
            unsafe { device.launch(&tiles, LaunchOptions::followed_if(start == 0, tiles.launch_config())) };
        }
        return;
    }
    let mut levels = len.div_ceil(run_len).next_power_of_two().ilog2();
    let passes = levels.div_ceil(MAX_MERGE_LEVELS);
    profile::record_bytes(2 * (1 + passes as usize) * len * size_of::<T>());
    let scratch = allocate_scratch::<T>(device, if passes == 0 { 0 } else { len });
    // The sorted tiles go to the array from which the last pass ends in `elements`.
    let mut arrays = [elements, scratch.address()];
    arrays.rotate_left(passes as usize % 2);
    // SAFETY: both arrays have `len` elements, and each pass reads the output of the previous one.
    unsafe {
        let tiles = SortTiles::<T, F, THREADS, N> { input: elements, output: arrays[0], len, compare };
        device.launch(&tiles, LaunchOptions::followed_if(passes != 0, tiles.launch_config()));
        for remaining_passes in (1..=passes).rev() {
            let ways = 1 << (levels / remaining_passes);
            merge_runs::<T, F, THREADS, N>(
                device,
                SortedRuns::of_array(arrays[0], len, run_len),
                ways,
                arrays[1],
                compare,
            );
            (run_len, levels) = (run_len * ways, levels - ways.ilog2());
            arrays.reverse();
        }
    }
}

/// Merges each group of `ways` adjacent runs into `output`.
///
/// Every kernel completes and writes a permutation, even if `compare` panics or is not a total order. So both
/// arrays of a sort hold all its elements when a launch panics.
#[track_caller]
unsafe fn merge_runs<T: Element, F: Fn(&T, &T) -> Ordering + Sync, const THREADS: usize, const N: usize>(
    device: Device,
    runs: SortedRuns<T>,
    ways: usize,
    output: Address<T>,
    compare: &F,
) {
    let pass = Pass::new(runs, ways, THREADS, N);
    let splits = allocate_scratch::<usize>(device, pass.words());
    let pass = pass.at(splits.address());
    // SAFETY: the caller guarantees that `runs` and `output` are disjoint arrays of equal length on `device`.
    unsafe {
        if pass.words() != 0 {
            device.launch(&Split { pass, compare }, pass.split_launch_config());
            device.launch(&CheckSplits(pass), pass.split_launch_config());
        }
        let merge = MergeRuns::<T, F, THREADS, N> { pass, output, compare };
        device.launch(&merge, merge.launch_config());
    }
}
