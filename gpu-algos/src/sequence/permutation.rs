//! A random permutation that is computed per index, without a table.

use rand_core::Rng;

const ROUND_COUNT: usize = 10;
/// With fewer bits, a Feistel network's permutations are far from uniform.
const MIN_BITS: u32 = 8;

/// A Feistel network over the next power of two, with cycle walking to stay below `len`.
#[derive(Clone, Copy)]
pub struct Permutation {
    len: u64,
    low_bits: u32,
    high_bits: u32,
    keys: [u32; ROUND_COUNT],
}

impl Permutation {
    pub fn new(len: usize, generator: &mut impl Rng) -> Self {
        let bits = len.saturating_sub(1).bit_width().max(MIN_BITS);
        let keys = std::array::from_fn(|_| generator.next_u32());
        Self { len: len as u64, low_bits: bits / 2, high_bits: bits - bits / 2, keys }
    }

    /// Returns the image of `index`, which must be below `len`.
    #[inline(always)]
    pub fn map_index(&self, index: usize) -> usize {
        let mut index = index as u64;
        loop {
            let mut high = (index >> self.low_bits) as u32;
            let mut low = index as u32 & u32::MAX >> (u32::BITS - self.low_bits);
            for round in 0..ROUND_COUNT / 2 {
                high = add_hash(high, self.high_bits, low ^ self.keys[2 * round]);
                low = add_hash(low, self.low_bits, high ^ self.keys[2 * round + 1]);
            }
            index = u64::from(high) << self.low_bits | u64::from(low);
            if index < self.len {
                return index as usize;
            }
        }
    }
}

/// Adds a hash of `word` to `half`, modulo `2^bits`. With XOR, every round would be an even permutation.
#[inline(always)]
fn add_hash(half: u32, bits: u32, word: u32) -> u32 {
    let word = word.wrapping_mul(0x9e37_79b1);
    let (hash, unused_bits) = ((word ^ word >> 15).wrapping_mul(0x85eb_ca6b), u32::BITS - bits);
    half.wrapping_add(hash >> unused_bits) & u32::MAX >> unused_bits
}
