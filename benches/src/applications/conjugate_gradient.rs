//! A fixed number of conjugate gradient iterations on a sparse matrix in CSR format.

use super::Runner;
use crate::data::{generate_on_host, to_unit_float};
use gpu_algos::prelude::*;
use rayon::prelude::*;

const ITERATION_COUNT: usize = 50;

fn solve(
    (offsets, columns, coefficients): (&DeviceVec<u32>, &DeviceVec<u32>, &DeviceVec<f64>),
    right_side: &DeviceVec<f64>,
) -> DeviceVec<f64> {
    let (offsets, columns, coefficients) = (offsets.view(), columns.view(), coefficients.view());
    let [mut solution, mut product] = [(); 2].map(|()| DeviceVec::<f64>::zeroed(right_side.len()));
    let (mut residual, mut direction) = (right_side.clone(), right_side.clone());
    let mut norm = residual.dot(&residual);
    for _ in 0..ITERATION_COUNT {
        let vector = direction.view();
        product.fill_with(|row| multiply_row((&offsets, &columns, &coefficients), row, &vector));
        let alpha = norm / direction.dot(&product);
        let updated = solution.iter_mut().zip(residual.iter_mut());
        updated.zip((&direction, &product)).for_each(|((x, r), (p, q))| {
            *x += alpha * p;
            *r -= alpha * q;
        });
        let next_norm = residual.dot(&residual);
        let beta = next_norm / norm;
        direction.iter_mut().zip(&residual).for_each(|(p, r)| *p = r + beta * *p);
        norm = next_norm;
    }
    solution
}

/// The row offsets, the column indices and the coefficients.
type Matrix<'a> = (&'a [u32], &'a [u32], &'a [f64]);

fn multiply_row((offsets, columns, coefficients): Matrix, row: usize, vector: &[f64]) -> f64 {
    let entries = offsets[row] as usize..offsets[row + 1] as usize;
    entries.map(|entry| coefficients[entry] * vector[columns[entry] as usize]).sum()
}

fn solve_on_cpu(matrix: Matrix, right_side: &[f64]) -> Vec<f64> {
    let compute_dot = |a: &[f64], b: &[f64]| a.par_iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let [mut solution, mut product] = [(); 2].map(|()| vec![0.0; right_side.len()]);
    let (mut residual, mut direction) = (right_side.to_vec(), right_side.to_vec());
    for _ in 0..ITERATION_COUNT {
        product.par_iter_mut().enumerate().for_each(|(row, q)| *q = multiply_row(matrix, row, &direction));
        let norm = compute_dot(&residual, &residual);
        let alpha = norm / compute_dot(&direction, &product);
        solution.par_iter_mut().zip(&direction).for_each(|(x, p)| *x += alpha * p);
        residual.par_iter_mut().zip(&product).for_each(|(r, q)| *r -= alpha * q);
        let beta = compute_dot(&residual, &residual) / norm;
        direction.par_iter_mut().zip(&residual).for_each(|(p, r)| *p = r + beta * *p);
    }
    solution
}

pub fn run(runner: Runner) {
    let side: usize = runner.select_size(128, 2048);
    let row_count = side * side;
    // A symmetric, diagonally dominant matrix with five diagonals.
    let (mut offsets, mut columns, mut coefficients) = (vec![0], Vec::new(), Vec::new());
    for row in 0..row_count {
        for column in [row.wrapping_sub(side), row.wrapping_sub(1), row, row + 1, row + side] {
            if column < row_count {
                columns.push(column as u32);
                coefficients.push(if column == row { 4.1 } else { -1.0 });
            }
        }
        offsets.push(columns.len() as u32);
    }
    let right_side = generate_on_host(1, row_count, |word| f64::from(to_unit_float(word)));
    let expected = solve_on_cpu((&offsets, &columns, &coefficients), &right_side);
    let [offsets, columns] = [offsets, columns].map(DeviceVec::from);
    let [coefficients, right_side] = [coefficients, right_side].map(DeviceVec::from);
    let addresses =
        [offsets.raw_address(), columns.raw_address(), coefficients.raw_address(), right_side.raw_address()];
    runner.compare(
        &format!("{row_count} rows, {ITERATION_COUNT} iterations"),
        &[&[row_count, ITERATION_COUNT], &addresses[..]].concat(),
        ([expected], 1e-9),
        || [solve((&offsets, &columns, &coefficients), &right_side)],
    );
}
