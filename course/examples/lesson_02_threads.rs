//! Distributes a loop over threads, warps and blocks. The page is `course/lessons/02_threads.md`.

use gpu_algos::prelude::*;

fn with_a_loop(len: usize) -> Vec<usize> {
    let mut squares = vec![0; len];
    for (i, square) in squares.iter_mut().enumerate() {
        *square = i * i;
    }
    squares
}

fn with_a_kernel(len: usize) -> Vec<usize> {
    let mut squares = DeviceVec::zeroed(len);
    let output = squares.cells();
    Grid::covering(len, 64).launch(|thread| {
        let i = thread.index_1d();
        if i < len {
            output[i].set(i * i);
        }

        let busy = thread.warp_vote_ballot(i < len).count_ones();
        if thread.lane_id() == 0 {
            let (block, warp) = (thread.block_idx_x(), thread.warp_id());
            dprintln!("block {block}, warp {warp}: {busy} busy lanes from index {i}");
        }
    });
    squares.to_vec()
}

fn with_the_library(len: usize) -> Vec<usize> {
    counting(0..len).transform(|i| i * i).to_vec()
}

fn main() {
    let expected = with_a_loop(100);
    assert_eq!(with_a_kernel(100), expected);
    assert_eq!(with_the_library(100), expected);
    println!("the last square is {}", expected[99]);
}
