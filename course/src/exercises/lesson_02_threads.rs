//! Fill a vector of any length with a grid of any size.

use gpu_algos::prelude::*;

/// Element `i` is `3 * i`.
fn multiples_of_three(grid: Grid, len: usize) -> Vec<usize> {
    let mut multiples = DeviceVec::zeroed(len);
    let output = multiples.cells();
    grid.launch(|thread| {
        todo!("set this thread's elements with a grid-stride loop");
    });
    multiples.to_vec()
}

#[test]
#[ignore = "an exercise"]
fn check() {
    crate::checks::multiples_of_three(multiples_of_three);
}
