//! Differential tests: closures return the same values on the device and on the host, for seeded inputs
//! and edge cases.

#![allow(unused_variables, reason = "not every expression uses every part of its input")]

/// Asserts that each `$body` has the same value on the device and on the host. Each compiles to one kernel.
macro_rules! assert_matches_host {
    ($inputs:expr, |$input:pat_param| $($body:expr),+ $(,)?) => {{
        let inputs = $inputs;
        let device_inputs = gpu_algos::DeviceVec::from(&inputs[..]);
        $(crate::compare_results(stringify!($body), &inputs, &device_inputs, |$input| $body);)+
    }};
}

mod crates;
mod floats;
mod integers;
mod language;

use gpu_algos::prelude::*;
use std::fmt::Debug;

/// Compares the `Debug` output of the results, in which -0.0 differs from 0.0 and all NaNs are equal.
fn compare_results<T: Element + Debug, U: Element + Debug>(
    expression: &str,
    inputs: &[T],
    device_inputs: &DeviceVec<T>,
    closure: impl Fn(T) -> U + Sync,
) {
    let expected: Vec<U> = inputs.iter().map(|&input| closure(input)).collect();
    let actual = device_inputs.transform(closure).to_vec();
    assert_eq!(actual.len(), inputs.len());
    for ((input, actual), expected) in inputs.iter().zip(actual).zip(expected) {
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "`{expression}` for input {input:?}");
    }
}

/// Returns `len` pseudorandom words of all magnitudes.
fn generate_words(len: usize) -> Vec<u64> {
    gpu_algos_tests::generate_random_words(7, len).into_iter().map(|word| word >> (word % 64)).collect()
}

/// Returns the Cartesian square of `edge_cases`, followed by the adjacent pairs of `samples`.
fn generate_pairs<T: Copy>(edge_cases: &[T], samples: impl Iterator<Item = T>) -> Vec<(T, T)> {
    let samples: Vec<T> = samples.collect();
    let edge_pairs = edge_cases.iter().flat_map(|&a| edge_cases.iter().map(move |&b| (a, b)));
    edge_pairs.chain(samples.windows(2).map(|pair| (pair[0], pair[1]))).collect()
}
