//! Compute distances with one kernel, and no temporary vector.

use gpu_algos::prelude::*;

/// Returns each point's distance from the origin.
fn distances(xs: &[f32], ys: &[f32]) -> Vec<f32> {
    let (mut xs, mut ys) = (DeviceVec::from(xs), DeviceVec::from(ys));
    let (x, y) = (xs.cells(), ys.cells());
    let grid = Grid::covering(x.len(), 64);
    grid.launch(|thread| x.set_own(thread, x.own(thread).map_or(0.0, |x| x * x)));
    grid.launch(|thread| y.set_own(thread, y.own(thread).map_or(0.0, |y| y * y)));
    grid.launch(|thread| {
        if let (Some(x_squared), Some(y_squared)) = (x.own(thread), y.own(thread)) {
            x.set_own(thread, (x_squared + y_squared).sqrt());
        }
    });
    xs.to_vec()
}

#[test]
#[ignore = "an exercise"]
fn check() {
    crate::checks::distances(distances);
}
