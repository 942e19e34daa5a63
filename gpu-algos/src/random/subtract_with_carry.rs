use super::{Engine, LinearCongruential};

/// A lagged Fibonacci generator of `W` bits: `x[n] = x[n - S] - x[n - R] - borrow`.
///
/// ```
/// use gpu_algos::random::{Engine, Ranlux24Base};
///
/// assert_eq!(Ranlux24Base::default().skipped(9999).next_value(), 7_937_952);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubtractWithCarry<const W: u32, const S: usize, const R: usize> {
    /// The last `R` values, in a ring buffer.
    history: [u64; R],
    oldest_index: usize,
    borrow: bool,
}

const DEFAULT_SEED: u64 = 19_780_503;

impl<const W: u32, const S: usize, const R: usize> Default for SubtractWithCarry<W, S, R> {
    fn default() -> Self {
        Self::new(DEFAULT_SEED)
    }
}

impl<const W: u32, const S: usize, const R: usize> Engine for SubtractWithCarry<W, S, R> {
    const MIN: u64 = 0;
    const MAX: u64 = (1 << W) - 1;

    /// Like Thrust, and unlike the C++ standard library, it draws one seed value per word even if `W > 32`.
    fn new(seed: u64) -> Self {
        const { assert!(0 < S && S < R && W < 64, "the parameters must satisfy `0 < S < R` and `W < 64`") };
        let mut seeder =
            LinearCongruential::<40_014, 0, 2_147_483_563>::new(if seed == 0 { DEFAULT_SEED } else { seed });
        let history = std::array::from_fn(|_| seeder.next_value() & Self::MAX);
        Self { history, oldest_index: 0, borrow: history[R - 1] == 0 }
    }

    #[inline]
    fn next_value(&mut self) -> u64 {
        // Written so that the optimizer removes the bounds and overflow checks of a dev build.
        let long_index = self.oldest_index % R;
        let short_index = if long_index < S { long_index + (R - S) } else { long_index - S };
        let (difference, borrow) = self.history[short_index]
            .overflowing_sub(self.history[long_index].wrapping_add(self.borrow.into()));
        (self.history[long_index], self.oldest_index, self.borrow) =
            (difference & Self::MAX, (long_index + 1) % R, borrow);
        self.history[long_index]
    }
}
