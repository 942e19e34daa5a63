//! Thrust's random number engines. They generate its sequences, skip ahead, and run in device code.
//!
//! Each is also a [`rand_core::Rng`], so the distributions of `rand` and `rand_distr` draw from it. Those
//! crates' own generators run on the device too.
//!
//! # Examples
//!
//! ```
//! use gpu_algos::prelude::*;
//! use gpu_algos::random::{Engine, MinstdRand};
//!
//! // Each element uses a disjoint range of one sequence.
//! let inside = counting(0..10_000u64).count_if(|i| {
//!     let mut engine = MinstdRand::default().skipped(2 * i);
//!     engine.next_unit().hypot(engine.next_unit()) < 1.0
//! });
//! assert!((inside as f64 / 2500.0 - std::f64::consts::PI).abs() < 0.1);
//! ```

mod adaptors;
mod congruential;
mod feedback_shift;
mod subtract_with_carry;

pub use adaptors::{DiscardBlock, XorCombine};
pub use congruential::LinearCongruential;
pub use feedback_shift::LinearFeedbackShift;
pub use subtract_with_carry::SubtractWithCarry;

use rand_core::{Infallible, SeedableRng, TryRng, utils};

/// Park and Miller's first "minimal standard" generator.
#[doc(alias = "minstd_rand0")]
pub type MinstdRand0 = LinearCongruential<16_807, 0, 2_147_483_647>;
/// Park and Miller's second "minimal standard" generator, which is Thrust's default.
#[doc(alias = "minstd_rand", alias = "default_random_engine")]
pub type MinstdRand = LinearCongruential<48_271, 0, 2_147_483_647>;
/// The base engine of [`Ranlux24`].
pub type Ranlux24Base = SubtractWithCarry<24, 10, 24>;
/// The base engine of [`Ranlux48`].
pub type Ranlux48Base = SubtractWithCarry<48, 5, 12>;
/// Lüscher's RANLUX, with 24 bits.
pub type Ranlux24 = DiscardBlock<Ranlux24Base, 223, 23>;
/// Lüscher's RANLUX, with 48 bits.
pub type Ranlux48 = DiscardBlock<Ranlux48Base, 389, 11>;
/// L'Ecuyer's combination of three Tausworthe generators.
pub type Taus88 = XorCombine<
    LinearFeedbackShift<31, 13, 12>,
    XorCombine<LinearFeedbackShift<29, 2, 4>, LinearFeedbackShift<28, 3, 17>>,
>;

/// A sequence of pseudo-random values.
///
/// As an `Rng`, an engine whose values do not fill a `u32` concatenates the high 16 bits of two values.
///
/// ```
/// use gpu_algos::random::{Engine, MinstdRand};
///
/// assert_eq!(MinstdRand::default().skipped(9999).next_value(), 399_268_537);
/// assert_eq!(MinstdRand::new(2).next_value(), 2 * 48_271);
/// ```
pub trait Engine: Copy + Default {
    /// The minimum value.
    const MIN: u64;
    /// The maximum value.
    const MAX: u64;

    /// Creates an engine. For a `seed` below 2^32, it generates Thrust's sequence.
    fn new(seed: u64) -> Self;

    /// Returns the next value.
    fn next_value(&mut self) -> u64;

    /// Skips `count` values. All but the subtract-with-carry engines take logarithmic time.
    fn discard(&mut self, count: u64) {
        (0..count).for_each(|_| _ = self.next_value());
    }

    /// Returns this engine advanced by `count` values.
    #[must_use]
    fn skipped(mut self, count: u64) -> Self {
        self.discard(count);
        self
    }

    /// Returns the next value scaled to `0.0..1.0`, as by Thrust's `uniform_real_distribution<double>`.
    fn next_unit(&mut self) -> f64 {
        (self.next_value() - Self::MIN) as f64 / (1.0 + (Self::MAX - Self::MIN) as f64)
    }
}

#[inline]
fn next_word<E: Engine>(engine: &mut E) -> u32 {
    let bits = const { (E::MAX - E::MIN).bit_width() };
    let mut take_high_bits =
        |bit_count: u32| ((engine.next_value() - E::MIN) >> bits.saturating_sub(bit_count)) as u32;
    if bits >= u32::BITS { take_high_bits(32) } else { take_high_bits(16) << 16 | take_high_bits(16) }
}

macro_rules! implement_rng {
    ($([$($generics:tt)*] $engine:ty;)*) => {$(
        impl<$($generics)*> TryRng for $engine {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                Ok(next_word(self))
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                utils::next_u64_via_u32(self)
            }

            fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
                utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
            }
        }

        /// `seed_from_u64` scrambles its seed, so that neighbouring seeds give unrelated sequences.
        impl<$($generics)*> SeedableRng for $engine {
            type Seed = [u8; 8];

            fn from_seed(seed: [u8; 8]) -> Self {
                Self::new(u64::from_le_bytes(seed))
            }
        }
    )*};
}

implement_rng! {
    [const A: u64, const C: u64, const M: u64] LinearCongruential<A, C, M>;
    [const K: u32, const Q: u32, const S: u32] LinearFeedbackShift<K, Q, S>;
    [const W: u32, const S: usize, const R: usize] SubtractWithCarry<W, S, R>;
    [E: Engine, const P: u64, const R: u64] DiscardBlock<E, P, R>;
    [A: Engine, B: Engine, const S1: u32, const S2: u32] XorCombine<A, B, S1, S2>;
}
