//! Benchmarks `f32` functions in a compute-bound loop against nvcc's default ones.

use crate::data::{generate_random, to_unit_float};
use crate::peer;
use crate::timing::{measure_medians, print_header, print_row, synchronized};
use gpu_algos::approx::assert_relative_eq;
use gpu_algos::prelude::*;

pub fn run() {
    print_header("2^22 x 1,000 calls", &["nvcc"]);
    compare_function("sin", f32::sin);
    compare_function("cos", f32::cos);
    compare_function("exp", f32::exp);
    compare_function("ln", f32::ln);
    compare_function("powf", |x| x.powf(x));
    compare_function("tanh", f32::tanh);
}

fn compare_function(name: &str, function: impl Fn(f32) -> f32 + Sync) {
    let input = generate_random(1, 1 << 22, |word| 0.1 + 3.0 * to_unit_float(word));
    let (mut actual, expected) = (input.clone(), input.clone());
    let sum = |x: f32| (0..1000).fold((0.0, x), |(sum, x), _| (sum + function(x), x + 0.001)).0;
    let arguments = [input.len(), input.raw_address(), expected.raw_address()];
    let mut nvcc = peer::bind_function(&format!("nvcc_{name}"), &arguments);
    print_row(name, &measure_medians([&mut synchronized(|| actual.copy_from(input.map(sum))), &mut nvcc]));
    assert_relative_eq!(actual, expected, epsilon = 1e-2, max_relative = 1e-5);
}
