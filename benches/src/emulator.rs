//! Measures the emulator's run time, with all checks enabled.

use crate::timing::measure_once;
use gpu_algos::block;
use gpu_algos::prelude::*;
use std::ops::Add;

const BLOCK_SIZE: usize = 256;

pub fn run() {
    println!("\n| emulator, 10^6 elements | s |\n|---|--:|");
    measure_scan("`block::inclusive_scan`", |thread, value| block::inclusive_scan(thread, value, u32::add));
    measure_scan("a textbook scan with 16 barriers", |thread, mut value| {
        let (tile, rank) = (shared_array![thread, u32; BLOCK_SIZE], thread.thread_idx_x());
        for distance in (0..BLOCK_SIZE.ilog2()).map(|step| 1 << step) {
            tile[rank].set(value);
            thread.sync_threads();
            value += if rank >= distance { tile[rank - distance].get() } else { 0 };
            thread.sync_threads();
        }
        value
    });
}

fn measure_scan(name: &str, scan: impl Fn(Thread, u32) -> u32 + Sync) {
    Device::emulator().scope(|| {
        let mut numbers = DeviceVec::filled(1_000_000, 1);
        let cells = numbers.cells();
        let kernel = |thread: Thread| cells.set_own(thread, scan(thread, cells.own(thread).unwrap_or(0)));
        let seconds = measure_once(|| Grid::covering(cells.len(), BLOCK_SIZE).launch(kernel)) / 1e6;
        println!("| {name} | {seconds:.2} |");
        let expected = (0..1_000_000).map(|i| i % BLOCK_SIZE as u32 + 1);
        assert!(numbers.to_vec().into_iter().eq(expected), "the result of {name} is wrong");
    });
}
