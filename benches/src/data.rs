//! Generates the benchmarks' inputs.

use gpu_algos::prelude::*;
use rayon::prelude::*;

/// The base-2 logarithms of the main table's lengths.
pub const LOG_LENS: [u32; 5] = [10, 16, 20, 24, 28];

/// Returns `len` elements, each converted by `from_word` from a seeded random word.
pub fn generate_random<T: Element>(
    seed: u64,
    len: usize,
    from_word: impl Fn(u64) -> T + Sync,
) -> DeviceVec<T> {
    counting(0..len as u64).transform(|index| from_word(generate_word(seed, index)))
}

/// Like [`generate_random`], on the host.
pub fn generate_on_host<T: Send>(seed: u64, len: usize, from_word: impl Fn(u64) -> T + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(|index| from_word(generate_word(seed, index as u64))).collect()
}

/// Returns word number `index` of a random sequence: SplitMix64, which needs no state beyond the index.
#[inline]
pub fn generate_word(seed: u64, index: u64) -> u64 {
    let word = (index + (seed << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// Converts `word` to a length in `3..=2^20` from a Pareto distribution of shape 1.2. The mean is about 16.
pub fn sample_power_law(word: u64) -> usize {
    ((3.0 * (word as f64 / u64::MAX as f64).powf(-1.0 / 1.2)) as usize).min(1 << 20)
}

/// Returns the offsets and the neighbors of a graph in CSR format, with power-law degrees and random neighbors.
pub fn generate_graph(vertex_count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut offsets = vec![0];
    for degree in generate_on_host(1, vertex_count, sample_power_law) {
        offsets.push(offsets[offsets.len() - 1] + degree as u32);
    }
    let edge_count = offsets[vertex_count] as usize;
    (offsets, generate_on_host(2, edge_count, |word| (word % vertex_count as u64) as u32))
}

/// Returns `len` random `u32`s with seed 1.
pub fn generate_words(len: usize) -> DeviceVec<u32> {
    generate_random(1, len, |word| word as u32)
}

/// Converts `word` to a float in `0.0..1.0`.
pub fn to_unit_float(word: u64) -> f32 {
    (word >> 40) as f32 / (1 << 24) as f32
}
