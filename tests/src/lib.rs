//! Utilities shared by the integration tests.

use rand::{RngExt, SeedableRng};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

/// Lengths at the boundaries of a warp, a block and a vectorized access, and above the thresholds at which
/// a GPU selects another code path.
pub const BOUNDARY_LENGTHS: [usize; 12] = [0, 1, 2, 31, 33, 255, 256, 257, 1025, 4099, 150_001, 600_013];

/// Returns `len` on a GPU, where some code paths need that many elements, and `len / 20` on other devices.
pub fn scale_len_for_device(len: u32) -> u32 {
    if gpu_algos::Device::current().is_gpu() { len } else { len / 20 }
}

/// Returns `len` pseudorandom words, which depend only on `seed`.
pub fn generate_random_words(seed: u64, len: usize) -> Vec<u64> {
    let mut generator = rand_pcg::Pcg64::seed_from_u64(seed);
    (0..len).map(|_| generator.random()).collect()
}

/// Calls `body` and returns its panic message. `body` must panic with a `String` payload.
#[track_caller]
pub fn catch_panic_message<R>(body: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(body)) else {
        panic!("`body` returned, expected a panic")
    };
    *payload.downcast::<String>().expect("the panic payload must be a `String`")
}

/// Like `assert_eq!`, but reports only the first mismatch.
#[track_caller]
pub fn assert_slices_eq<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T]) {
    if let Some(index) = actual.iter().zip(expected).position(|(actual, expected)| actual != expected) {
        panic!(
            "mismatch at index {index} of {}: actual {:?}, expected {:?}",
            expected.len(),
            actual[index],
            expected[index]
        );
    }
    assert_eq!(actual.len(), expected.len(), "`actual` and `expected` differ in length");
}

/// Like [`assert_slices_eq`], line by line.
#[track_caller]
pub fn assert_lines_eq(actual: &str, expected: &str) {
    let split_lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    assert_slices_eq(&split_lines(actual), &split_lines(expected));
}

/// Builds the command that runs the case `name` of the `scenario` program, to test process-level behaviour.
pub fn build_scenario_command(name: &str) -> Command {
    // Read at run time, so that the test binaries can be copied to another machine.
    let program = std::env::var_os("CARGO_BIN_EXE_scenario")
        .expect("Cargo or a bundle's `run` script must set CARGO_BIN_EXE_scenario");
    let mut command = Command::new(program);
    command.arg(name).env("RUST_BACKTRACE", "0");
    if std::env::var_os("GPU_ALGOS_DEVICE").is_none() {
        // An explicit device suppresses the CPU fallback notice on stderr.
        command.env("GPU_ALGOS_DEVICE", gpu_algos::Device::current().to_string());
    }
    command
}

/// The affine map `x * scale + shift`. Composition is associative but not commutative, so it detects an
/// algorithm that reorders operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

impl Affine {
    /// Returns the composition that applies `self` first and `next` second.
    pub fn then(self, next: Self) -> Self {
        let shift = self.shift.wrapping_mul(next.scale).wrapping_add(next.shift);
        Self { scale: self.scale.wrapping_mul(next.scale), shift }
    }
}

impl From<u64> for Affine {
    /// `scale` is odd, so the map is invertible modulo 2^32 and every operand affects a composition.
    fn from(word: u64) -> Self {
        Self { scale: word as u32 | 1, shift: (word >> 32) as u32 }
    }
}
