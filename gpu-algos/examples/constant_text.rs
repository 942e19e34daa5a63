//! Copies a constant text to device memory, one character per thread.

use gpu_algos::prelude::*;

const GREETING: &[u8] = b"Hello, World!";

fn main() {
    let mut text = DeviceVec::<u8>::zeroed(GREETING.len());

    let cells = text.cells();
    Grid::new(1, GREETING.len()).launch(|thread| cells.set_own(thread, GREETING[thread.thread_idx_x()]));

    assert_eq!(text, GREETING);
    println!("{}", String::from_utf8_lossy(&text.to_vec()));
}
