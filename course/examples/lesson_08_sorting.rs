//! Sorts with a network of comparisons. The page is `course/lessons/08_sorting.md`.

use gpu_algos::prelude::*;

const LEN: usize = 32;

fn with_a_loop(numbers: &[u32]) -> Vec<u32> {
    let mut sorted = numbers.to_vec();
    for next in 1..sorted.len() {
        let mut i = next;
        while i > 0 && sorted[i - 1] > sorted[i] {
            sorted.swap(i - 1, i);
            i -= 1;
        }
    }
    sorted
}

/// Compare-exchange with lane `partner`: the lower lane gets the smaller number.
fn compare_with(thread: Thread, partner: usize, own: u32) -> u32 {
    let other = thread.warp_shuffle_idx(own, partner);
    if thread.lane_id() < partner { own.min(other) } else { own.max(other) }
}

fn with_a_kernel(numbers: &[u32; LEN]) -> Vec<u32> {
    let mut sorted = DeviceVec::from(*numbers);
    let cells = sorted.cells();
    Grid::new(1, LEN).launch(|thread| {
        let me = thread.lane_id();
        let mut own = cells[me].get();
        for run in [2, 4, 8, 16, 32] {
            own = compare_with(thread, me ^ (run - 1), own);
            let mut distance = run / 4;
            while distance > 0 {
                own = compare_with(thread, me ^ distance, own);
                distance /= 2;
            }
            // Only the last write is needed. The others let a trace show the runs.
            cells[me].set(own);
        }
    });
    sorted.to_vec()
}

fn with_the_library(numbers: &[u32]) -> Vec<u32> {
    let mut sorted = DeviceVec::from(numbers);
    sorted.sort();
    sorted.to_vec()
}

fn main() {
    let numbers: [u32; LEN] = course::random_numbers(LEN, 100).try_into().unwrap();
    let expected = with_a_loop(&numbers);
    assert_eq!(with_a_kernel(&numbers), expected);
    assert_eq!(with_the_library(&numbers), expected);
    println!("before  {numbers:2?}");
    println!("after   {expected:2?}");
}
