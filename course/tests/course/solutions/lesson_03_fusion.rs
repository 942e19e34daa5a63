//! Compute distances with one kernel, and no temporary vector.

use gpu_algos::prelude::*;

/// Returns each point's distance from the origin.
fn distances(xs: &[f32], ys: &[f32]) -> Vec<f32> {
    // With the library: `xs.zip(&ys).map(|(x, y)| (x * x + y * y).sqrt()).to_vec()`.
    let (mut xs, mut ys) = (DeviceVec::from(xs), DeviceVec::from(ys));
    let (x, y) = (xs.cells(), ys.cells());
    Grid::covering(x.len(), 64).launch(|thread| {
        if let (Some(own_x), Some(own_y)) = (x.own(thread), y.own(thread)) {
            x.set_own(thread, (own_x * own_x + own_y * own_y).sqrt());
        }
    });
    xs.to_vec()
}

#[test]
fn check() {
    course::checks::distances(distances);
}
