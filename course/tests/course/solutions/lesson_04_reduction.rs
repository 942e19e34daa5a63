//! Find the largest number with shuffles, and no shared memory.

use gpu_algos::WARP_SIZE;
use gpu_algos::prelude::*;

/// Every lane of a warp calls this. Lane 0 gets the largest of their values.
fn largest_in_warp(thread: Thread, mut value: i32) -> i32 {
    for half in [16, 8, 4, 2, 1] {
        value = value.max(thread.warp_shuffle_down(value, half));
    }
    value
}

/// Returns `i32::MIN` if `numbers` is empty.
fn largest(numbers: &[i32]) -> i32 {
    let mut numbers = DeviceVec::from(numbers);
    while numbers.len() > 1 {
        let mut winners = DeviceVec::zeroed(numbers.len().div_ceil(WARP_SIZE));
        let (input, output) = (numbers.cells(), winners.cells());
        Grid::covering(input.len(), WARP_SIZE).launch(|thread| {
            let winner = largest_in_warp(thread, input.own(thread).unwrap_or(i32::MIN));
            if thread.lane_id() == 0 {
                output[thread.block_idx_x()].set(winner);
            }
        });
        numbers = winners;
    }
    numbers.get(0).unwrap_or(i32::MIN)
}

#[test]
fn check() {
    course::checks::largest(largest);
}
