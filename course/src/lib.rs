//! Helpers for the lessons, and their exercises. Start with `README.md`.

pub mod checks;
#[cfg(test)]
mod exercises;

/// Returns `len` numbers below `limit`, the same on every run.
pub fn random_numbers(len: usize, limit: u32) -> Vec<u32> {
    let mut generator = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| generator.u32(..limit)).collect()
}
