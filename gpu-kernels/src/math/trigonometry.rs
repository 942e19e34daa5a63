//! `f32` sine, cosine, tangent and arcsine.

use super::{
    MANTISSA_BITS, ROUNDING_BIAS, hardware, odd_correction, odd_polynomial, polynomial, power_of_two,
};
use std::f32::consts::{FRAC_2_PI, FRAC_PI_2};

/// Three floats that sum to π/2. All are positive, so that subtracting zero multiples of them preserves -0.
const HALF_PI_PARTS: [f32; 3] = [FRAC_PI_2.next_down(), 7.5497894e-8, 5.390303e-15];

#[inline(always)]
pub(crate) fn sin(x: f32) -> f32 {
    Angle::reduce(x).sin()
}

#[inline(always)]
pub(crate) fn cos(x: f32) -> f32 {
    Angle::reduce(x).cos()
}

#[inline(always)]
pub(crate) fn sin_cos(x: f32) -> (f32, f32) {
    let angle = Angle::reduce(x);
    (angle.sin(), angle.cos())
}

#[inline(always)]
pub(crate) fn tan(x: f32) -> f32 {
    /// Fitted on [0, 0.79], to 2^-25.6.
    const TAN: [f32; 6] = [0.3333314, 0.13339223, 0.05337591, 0.02455751, 0.0029137547, 0.009508512];

    let angle = Angle::reduce(x);
    let tangent = odd_polynomial(angle.residual, TAN);
    if angle.quadrant & 1 == 0 { tangent } else { hardware::recip(-tangent) }
}

#[inline(always)]
pub(crate) fn asin(x: f32) -> f32 {
    /// Fitted on [0, 0.6], to 2^-27.4.
    const ASIN: [f32; 6] = [0.16666573, 0.075048216, 0.043821987, 0.03668308, -0.0011037481, 0.056004617];

    if x.abs() <= 0.6 {
        return odd_polynomial(x, ASIN);
    }
    // asin(x) = π/2 - 2 asin(s), where s = √((1 - x) / 2).
    let s = x.abs().mul_add(-0.5, 0.5).sqrt();
    let tail = (-2.0 * s).mul_add(odd_correction(s, ASIN), HALF_PI_PARTS[1]);
    (s.mul_add(-2.0, HALF_PI_PARTS[0]) + tail).copysign(x)
}

/// `quadrant * π/2 + residual`, with `|residual|` at most 0.79.
#[derive(Clone, Copy)]
struct Angle {
    /// Only the two lowest bits are significant.
    quadrant: u32,
    residual: f32,
}

impl Angle {
    /// Cody-Waite range reduction, for arguments where three parts of π/2 are precise enough.
    #[inline(always)]
    fn reduce(x: f32) -> Self {
        let rounded = x.mul_add(FRAC_2_PI, ROUNDING_BIAS);
        let turns = rounded - ROUNDING_BIAS;
        let [high, middle, low] = HALF_PI_PARTS;
        let residual = turns.mul_add(-low, turns.mul_add(-middle, turns.mul_add(-high, x)));
        if x.abs() > 110_000.0 {
            std::hint::cold_path();
            return Self::reduce_large(x);
        }
        Self { quadrant: rounded.to_bits(), residual }
    }

    /// Payne-Hanek range reduction, for `|x|` of 2 or more.
    ///
    /// It multiplies the mantissa by the 96 bits of 2/π that are significant at this exponent: higher bits
    /// add multiples of 2π, and lower ones are below the rounding error.
    #[inline(always)]
    fn reduce_large(x: f32) -> Self {
        /// 2/π after 24 zeros, so that the bits for an exponent of 1 come first.
        const TWO_OVER_PI: &[u32; 7] =
            &[0x0000_00a2, 0xf983_6e4e, 0x4415_29fc, 0x2757_d1f5, 0x34dd_c0db, 0x6295_993c, 0x4390_41fe];
        /// π/2 in units of 2^-62.
        const FIXED_HALF_PI: i128 = 0x6487_ed51_10b4_611a;

        let first_bit = (x.to_bits() >> MANTISSA_BITS) as usize % 128;
        let mantissa = (x.to_bits() % (1 << MANTISSA_BITS)) | (1 << MANTISSA_BITS);
        let times_word = |word: usize| {
            let index = first_bit / 32 + word;
            let pair = (u64::from(TWO_OVER_PI[index]) << 32) | u64::from(TWO_OVER_PI[index + 1]);
            ((pair << (first_bit % 32)) >> 32) * u64::from(mantissa)
        };

        // Both wrap: `turns` at a whole turn, and `fraction` at an eighth of one either way.
        let turns = (times_word(0) << 32).wrapping_add(times_word(1)).wrapping_add(times_word(2) >> 32);
        let fraction = (turns << 2) as i64;
        let quadrant = (turns.wrapping_add(1 << 61) >> 62) as u32;
        let radians = ((i128::from(fraction) * FIXED_HALF_PI) >> 64) as i64;
        Self {
            quadrant: if x < 0.0 { quadrant.wrapping_neg() } else { quadrant },
            // `x * 0.0` turns an infinity into NaN.
            residual: (radians as f32).mul_add(power_of_two(-62).copysign(x), x * 0.0),
        }
    }

    #[inline(always)]
    fn sin(self) -> f32 {
        /// Fitted on [0, 0.79], to 2^-27.8.
        const SIN: [f32; 3] = [-0.16666654, 0.008332106, -0.00019507846];
        /// In powers of the square. Fitted on [0, 0.79], to 2^-32.9.
        const COS: [f32; 5] = [1.0, -0.5, 0.041666646, -0.0013887304, 2.4431201e-5];

        // Both polynomials together take fewer instructions than choosing each coefficient.
        let (sine, cosine) =
            (odd_polynomial(self.residual, SIN), polynomial(self.residual * self.residual, COS));
        let value = if self.quadrant & 1 == 0 { sine } else { cosine };
        if self.quadrant & 2 == 0 { value } else { -value }
    }

    #[inline(always)]
    fn cos(self) -> f32 {
        Self { quadrant: self.quadrant.wrapping_add(1), ..self }.sin()
    }
}
