//! Rotate a vector of any length without a race.

use gpu_algos::prelude::*;

/// `[1, 2, 3]` gives `[2, 3, 1]`.
fn rotate_left(numbers: &[u32]) -> Vec<u32> {
    // No barrier spans blocks, so the input and the output must be separate vectors.
    let (numbers, mut rotated) = (DeviceVec::from(numbers), DeviceVec::zeroed(numbers.len()));
    let (input, output) = (numbers.view(), rotated.cells());
    Grid::covering(input.len(), 64).launch(|thread| {
        output.set_own(thread, input[(thread.index_1d() + 1) % input.len()]);
    });
    rotated.to_vec()
}

#[test]
fn check() {
    course::checks::rotate_left(rotate_left);
}
