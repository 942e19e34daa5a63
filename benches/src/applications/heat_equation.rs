//! Explicit time steps of the heat equation on a square grid with fixed boundary values.

use super::Runner;
use crate::data::{generate_on_host, to_unit_float};
use gpu_algos::prelude::*;
use rayon::prelude::*;

const STEP_COUNT: usize = 100;

fn solve(initial: &DeviceVec<f32>, side: usize) -> DeviceVec<f32> {
    let (mut current, mut next) = (initial.clone(), DeviceVec::zeroed(initial.len()));
    for _ in 0..STEP_COUNT {
        let field = current.view();
        next.fill_with(|index| advance_cell(&field, side, index / side, index % side));
        std::mem::swap(&mut current, &mut next);
    }
    current
}

fn advance_cell(field: &[f32], side: usize, row: usize, column: usize) -> f32 {
    let index = row * side + column;
    if row == 0 || column == 0 || row == side - 1 || column == side - 1 {
        return field[index];
    }
    let neighbors = field[index - 1] + field[index + 1] + field[index - side] + field[index + side];
    field[index] + 0.2 * (neighbors - 4.0 * field[index])
}

fn solve_on_cpu(mut current: Vec<f32>, side: usize) -> Vec<f32> {
    let mut next = current.clone();
    for _ in 0..STEP_COUNT {
        next.par_chunks_mut(side).enumerate().for_each(|(row, cells)| {
            for (column, cell) in cells.iter_mut().enumerate() {
                *cell = advance_cell(&current, side, row, column);
            }
        });
        std::mem::swap(&mut current, &mut next);
    }
    current
}

pub fn run(runner: Runner) {
    let side = runner.select_size(256, 4096);
    let host_field = generate_on_host(1, side * side, to_unit_float);
    let field = DeviceVec::from(&host_field);
    runner.compare(
        &format!("{side} x {side} cells, {STEP_COUNT} steps"),
        &[side, STEP_COUNT, field.raw_address()],
        ([solve_on_cpu(host_field, side)], 1e-5),
        || [solve(&field, side)],
    );
}
