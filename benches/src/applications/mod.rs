//! Whole programs, each written with the safe API and again in CUDA C++, and both checked against CPU loops.

mod breadth_first_search;
mod conjugate_gradient;
mod group_by;
mod heat_equation;
mod k_means;
mod linear_bvh;
mod neighbor_search;
mod page_rank;
mod suffix_array;
mod tile_binning;

use crate::rows::{FASTEST_PEER, catch_failure, compare_variants};
use crate::timing::{print_header, print_summary, take_rows};
use gpu_algos::prelude::*;

const APPLICATIONS: [(&str, fn(Runner)); 10] = [
    ("heat_equation", heat_equation::run),
    ("conjugate_gradient", conjugate_gradient::run),
    ("k_means", k_means::run),
    ("page_rank", page_rank::run),
    ("breadth_first_search", breadth_first_search::run),
    ("neighbor_search", neighbor_search::run),
    ("linear_bvh", linear_bvh::run),
    ("tile_binning", tile_binning::run),
    ("suffix_array", suffix_array::run),
    ("group_by", group_by::run),
];

/// Checks and times each application and its peer, on the small and the large problem.
pub fn run() {
    print_header("applications", &[FASTEST_PEER]);
    for (name, run_application) in APPLICATIONS {
        for is_large in [false, true] {
            let label = format!("{name}, {}", if is_large { "large" } else { "small" });
            catch_failure(&label, || run_application(Runner { name, is_large, is_timed: true }));
        }
    }
    print_summary(&take_rows(), FASTEST_PEER, 1);
}

/// Checks each Rust application on the small problem, without the peer.
pub fn check() {
    println!("| application | result |\n|---|---|");
    for (name, run_application) in APPLICATIONS {
        catch_failure(name, || run_application(Runner { name, is_large: false, is_timed: false }));
    }
}

/// Selects an application's problem size, and checks and times its solution.
#[derive(Clone, Copy)]
struct Runner {
    name: &'static str,
    is_large: bool,
    is_timed: bool,
}

impl Runner {
    fn select_size<T>(self, small: T, large: T) -> T {
        if self.is_large { large } else { small }
    }

    /// Checks the outputs of `solve` and of the peer against `expected`, and times both. The peer receives
    /// `arguments`, followed by the address of a vector for each output.
    fn compare<T: Element + From<u8> + Into<f64>, const N: usize>(
        self,
        problem: &str,
        arguments: &[usize],
        (expected, tolerance): ([Vec<T>; N], f64),
        solve: impl Fn() -> [DeviceVec<T>; N],
    ) {
        let check_outputs = |outputs: &[DeviceVec<T>; N]| {
            for (output, expected) in outputs.iter().zip(&expected) {
                assert_close(&output.to_vec(), expected, tolerance);
            }
        };
        let label = format!("{}, {problem}", self.name);
        check_outputs(&solve());
        if !self.is_timed {
            return println!("| {label} | passed |");
        }
        let mut outputs = expected.each_ref().map(|output| DeviceVec::filled(output.len(), T::from(u8::MAX)));
        let arguments = [arguments, &outputs.each_ref().map(DeviceVec::raw_address)].concat();
        let check_peer = |run_peer: &mut dyn FnMut()| {
            for output in &mut outputs {
                output.fill(T::from(u8::MAX));
            }
            run_peer();
            check_outputs(&outputs);
        };
        compare_variants(&label, (self.name, &arguments), check_peer, || (), || drop(solve()));
    }
}

/// Asserts that each error is at most `tolerance` times the sum of the expected and the mean magnitude.
fn assert_close<T: Copy + Into<f64>>(actual: &[T], expected: &[T], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "the output lengths differ");
    let mean = expected.iter().map(|&value| value.into().abs()).sum::<f64>() / expected.len() as f64;
    for (index, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        let (actual, expected): (f64, f64) = (actual.into(), expected.into());
        let is_close = (actual - expected).abs() <= tolerance * (expected.abs() + mean);
        assert!(is_close, "output element {index} is {actual}, expected {expected}");
    }
}
