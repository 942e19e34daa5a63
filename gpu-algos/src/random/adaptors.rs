//! Engine adaptors.

use super::Engine;

/// The first `R` of each `P` values of another engine.
///
/// ```
/// use gpu_algos::random::{Engine, Ranlux24};
///
/// assert_eq!(Ranlux24::default().skipped(9999).next_value(), 9_901_578);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiscardBlock<E, const P: u64, const R: u64> {
    base: E,
    /// The number of values returned from the current block.
    used_count: u64,
}

impl<E: Engine, const P: u64, const R: u64> Engine for DiscardBlock<E, P, R> {
    const MIN: u64 = E::MIN;
    const MAX: u64 = E::MAX;

    fn new(seed: u64) -> Self {
        Self { base: E::new(seed), used_count: 0 }
    }

    #[inline]
    fn next_value(&mut self) -> u64 {
        const { assert!(0 < R && R <= P, "`R` must be in `1..=P`") };
        if self.used_count == R {
            self.base.discard(P - R);
            self.used_count = 0;
        }
        self.used_count = self.used_count.wrapping_add(1);
        self.base.next_value()
    }

    fn discard(&mut self, count: u64) {
        let Some(before_last) = count.checked_sub(1) else { return };
        let position = self.used_count.wrapping_add(before_last % R);
        let block_count = before_last / R + position / R;
        self.base.discard(count);
        self.base.discard(block_count.strict_mul(P - R));
        self.used_count = position % R + 1;
    }
}

/// The exclusive or of two engines' values, which are first shifted left by `S1` and `S2`.
///
/// ```
/// use gpu_algos::random::{Engine, Taus88};
///
/// assert_eq!(Taus88::default().skipped(9999).next_value(), 3_535_848_941);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct XorCombine<A, B, const S1: u32 = 0, const S2: u32 = 0>(A, B);

impl<A: Engine, B: Engine, const S1: u32, const S2: u32> Engine for XorCombine<A, B, S1, S2> {
    const MIN: u64 = 0;
    const MAX: u64 = u64::MAX >> ((A::MAX - A::MIN) << S1 | (B::MAX - B::MIN) << S2).leading_zeros();

    fn new(seed: u64) -> Self {
        Self(A::new(seed), B::new(seed))
    }

    #[inline]
    fn next_value(&mut self) -> u64 {
        (self.0.next_value() - A::MIN) << S1 ^ (self.1.next_value() - B::MIN) << S2
    }

    fn discard(&mut self, count: u64) {
        self.0.discard(count);
        self.1.discard(count);
    }
}
