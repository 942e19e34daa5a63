use super::Engine;

/// The sequence `x = (A * x + C) % M`. An `M` of 0 stands for 2^64.
///
/// ```
/// use gpu_algos::random::{Engine, LinearCongruential};
///
/// assert_eq!(LinearCongruential::<5, 3, 1000>::new(7).next_value(), 38);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearCongruential<const A: u64, const C: u64, const M: u64>(u64);

impl<const A: u64, const C: u64, const M: u64> LinearCongruential<A, C, M> {
    /// Returns `(a * x + c) % M`. All operands are below `M`.
    #[inline]
    fn mul_add_mod(a: u64, x: u64, c: u64) -> u64 {
        match M {
            0 => a.wrapping_mul(x).wrapping_add(c),
            1..=0xffff_ffff => a.wrapping_mul(x).wrapping_add(c) % M,
            _ => ((u128::from(a) * u128::from(x) + u128::from(c)) % u128::from(M)) as u64,
        }
    }
}

impl<const A: u64, const C: u64, const M: u64> Default for LinearCongruential<A, C, M> {
    fn default() -> Self {
        Self::new(1)
    }
}

impl<const A: u64, const C: u64, const M: u64> Engine for LinearCongruential<A, C, M> {
    const MIN: u64 = (C == 0) as u64;
    const MAX: u64 = M.wrapping_sub(1);

    fn new(seed: u64) -> Self {
        const { assert!(M == 0 || (A < M && C < M), "`A` and `C` must be below the modulus `M`") };
        Self(seed.checked_rem(M).unwrap_or(seed).max(Self::MIN))
    }

    #[inline]
    fn next_value(&mut self) -> u64 {
        self.0 = Self::mul_add_mod(A, self.0, C);
        self.0
    }

    fn discard(&mut self, mut count: u64) {
        // Exponentiation by squaring of the affine map `x -> a * x + c`.
        let (mut a, mut c) = (A, C);
        while count != 0 {
            if count & 1 == 1 {
                self.0 = Self::mul_add_mod(a, self.0, c);
            }
            (a, c, count) =
                (Self::mul_add_mod(a, a, 0), if C == 0 { 0 } else { Self::mul_add_mod(a, c, c) }, count >> 1);
        }
    }
}
