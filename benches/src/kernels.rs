//! Benchmarks user kernels against the same kernels in CUDA C++, and measures launch overhead.

use crate::data::{generate_random, generate_words, to_unit_float};
use crate::peer;
use crate::timing::{measure_medians, measure_medians_after, print_header, print_row, synchronized};
use gpu_algos::block;
use gpu_algos::prelude::*;

pub fn run() {
    print_header("hand-written", &["CUDA C++"]);
    [4099, 16_384].into_iter().for_each(run_transpose);
    [24, 28].into_iter().for_each(run_block_sums);

    const LAUNCH_COUNT: usize = 200;
    let mut candidate = || (0..LAUNCH_COUNT).for_each(|_| Grid::new(1, 32).launch(|_| ()));
    let mut driver = peer::bind_function("driver_launches", &[LAUNCH_COUNT]);
    let mut wait = peer::bind_function("wait_for_device", &[]);
    let times = measure_medians_after(&mut wait, [&mut candidate, &mut driver]);
    print_row(&format!("{LAUNCH_COUNT} launches, the host's time"), &times);
}

fn run_transpose(side: usize) {
    let matrix = generate_random(1, side * side, to_unit_float);
    let (mut actual, expected) = (DeviceVec::zeroed(side * side), DeviceVec::zeroed(side * side));
    let (input, output) = (matrix.view(), actual.cells());
    let kernel = |thread: Thread| {
        let (input, output) = (input.as_slice(), output.as_slice());
        let (tile, _) = shared_array![thread, f32; 32 * 33].as_chunks::<33>();
        let (left, top) = (thread.block_idx_x() * 32, thread.block_idx_y() * 32);
        let (x, y) = (thread.thread_idx_x() % 32, thread.thread_idx_y() % 8);
        let (source, target) = ((top + y) * side + left + x, (left + y) * side + top + x);
        // Elements past the last column are loaded, but never stored.
        let values: [f32; 4] =
            std::array::from_fn(|step| input.get(source + 8 * step * side).map_or(0.0, |value| *value));
        (0..4).for_each(|step| tile[y + 8 * step][x].set(values[step]));
        thread.sync_threads();
        for step in 0..4 {
            if let Some(cell) = output.get(target + 8 * step * side).filter(|_| top + x < side) {
                cell.set(tile[x][y + 8 * step].get());
            }
        }
    };
    let mut cuda =
        peer::bind_function("cuda_transpose", &[side, matrix.raw_address(), expected.raw_address()]);
    let grid = Grid::new([side.div_ceil(32); 2], [32, 8]);
    let times = measure_medians([&mut synchronized(|| grid.launch(kernel)), &mut cuda]);
    assert!(actual == expected, "the transposes differ");
    print_row(&format!("tiled transpose, {side} x {side}"), &times);
}

fn run_block_sums(log_len: u32) {
    let (numbers, block_count) = (generate_words(1 << log_len), 1 << (log_len - 12));
    let (mut actual, expected) = (DeviceVec::zeroed(block_count), DeviceVec::zeroed(block_count));
    let (input, output) = (numbers.view(), actual.cells());
    let kernel = |thread: Thread| {
        let items = block::load_striped::<16, _>(thread, &input[thread.block_idx_x() * 4096..], 0);
        let sum =
            block::reduce_first(thread, 256, items.into_iter().fold(0, u32::wrapping_add), u32::wrapping_add);
        if thread.thread_idx_x() == 0 {
            output[thread.block_idx_x()].set(sum);
        }
    };
    let arguments = [numbers.len(), numbers.raw_address(), expected.raw_address()];
    let mut cuda = peer::bind_function("cuda_block_sums", &arguments);
    let times =
        measure_medians([&mut synchronized(|| Grid::new(block_count, 256).launch(kernel)), &mut cuda]);
    assert!(actual == expected, "the sums differ");
    print_row(&format!("block reduction, 2^{log_len}"), &times);
}
