use super::Engine;

/// A Tausworthe generator on 32 bits, with the trinomial `x^K + x^Q + 1` and `S` bits for each step.
///
/// ```
/// use gpu_algos::random::{Engine, LinearFeedbackShift};
///
/// let mut engine = LinearFeedbackShift::<31, 13, 12>::default();
/// let later = engine.skipped(1);
/// engine.next_value();
/// assert_eq!(engine, later);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearFeedbackShift<const K: u32, const Q: u32, const S: u32>(u32);

const DEFAULT_SEED: u32 = 341;

/// A 32 x 32 matrix over GF(2), stored by columns.
type Matrix = [u32; 32];

const fn multiply_vector(matrix: &Matrix, word: u32) -> u32 {
    let (mut product, mut bit) = (0, 0);
    while bit < 32 {
        product ^= matrix[bit] & (word >> bit & 1).wrapping_neg();
        bit += 1;
    }
    product
}

impl<const K: u32, const Q: u32, const S: u32> LinearFeedbackShift<K, Q, S> {
    const fn advance_state(word: u32) -> u32 {
        (word & u32::MAX << (32 - K)) << S ^ (word << Q ^ word) >> (K - S)
    }

    /// The transition matrices of 1, 2, 4, ... steps.
    const JUMP_MATRICES: &[Matrix; 64] = &{
        let (mut jumps, mut index) = ([[0; 32]; 64], 0);
        while index < 64 * 32 {
            let (power, bit) = (index / 32, index % 32);
            jumps[power][bit] = if power == 0 {
                Self::advance_state(1 << bit)
            } else {
                multiply_vector(&jumps[power - 1], jumps[power - 1][bit])
            };
            index += 1;
        }
        jumps
    };
}

impl<const K: u32, const Q: u32, const S: u32> Default for LinearFeedbackShift<K, Q, S> {
    fn default() -> Self {
        Self(DEFAULT_SEED)
    }
}

impl<const K: u32, const Q: u32, const S: u32> Engine for LinearFeedbackShift<K, Q, S> {
    const MIN: u64 = 0;
    const MAX: u64 = u32::MAX as u64;

    /// The state is the top `K` bits of `seed as u32`. The degenerate seeds 0 and 1 are replaced.
    fn new(seed: u64) -> Self {
        let seed = seed as u32;
        Self(if seed < 2 { DEFAULT_SEED << seed } else { seed })
    }

    #[inline]
    fn next_value(&mut self) -> u64 {
        self.0 = Self::advance_state(self.0);
        self.0.into()
    }

    fn discard(&mut self, mut count: u64) {
        // One matrix multiplication costs about as much as `MIN_JUMP_LEN` steps.
        const MIN_JUMP_LEN: u64 = 16;
        (0..count % MIN_JUMP_LEN).for_each(|_| self.0 = Self::advance_state(self.0));
        count -= count % MIN_JUMP_LEN;
        while count != 0 {
            self.0 = multiply_vector(&Self::JUMP_MATRICES[count.trailing_zeros() as usize % 64], self.0);
            count &= count - 1;
        }
    }
}
