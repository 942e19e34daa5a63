//! `f32` logarithms.

use super::{
    DoubleFloat, LOG2_E, MANTISSA_BITS, ROUNDING_BIAS, hardware, odd_correction, polynomial, power_of_two,
};

/// `(ln(1 + f) - f) / f^2`, fitted on [-0.293, 0.4143], to 2^-30.3.
#[rustfmt::skip]
const LN_1P: [f32; 10] = [
    -0.5, 0.33333313, -0.2500001, 0.20002073, -0.16667992,
    0.14220311, -0.12406112, 0.11883869, -0.116712056, 0.06749925,
];

/// Splits `x` into `2^exponent * (1 + f)`, with `1 + f` between √½ and √2, and returns `(exponent, f)`.
///
/// Where the logarithm is infinite or NaN, `exponent` has that value and `f` does not cancel it, so callers
/// need no special cases.
#[inline(always)]
fn split(x: f32) -> (f32, f32) {
    let (normal, offset) =
        if x < f32::MIN_POSITIVE { (x * power_of_two(24), ROUNDING_BIAS + 24.0) } else { (x, ROUNDING_BIAS) };
    let rounded = hardware::log2(normal) + ROUNDING_BIAS;
    let mantissa = f32::from_bits(normal.to_bits().wrapping_sub(rounded.to_bits() << MANTISSA_BITS));
    (rounded - offset, mantissa - 1.0)
}

#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    let (exponent, f) = split(x);
    exponent.mul_add(std::f32::consts::LN_2, (f * polynomial(f, LN_1P)).mul_add(f, f))
}

#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    let (exponent, f) = split(x);
    exponent + scaled_ln_1p(f, LOG2_E)
}

#[inline(always)]
pub(crate) fn log10(x: f32) -> f32 {
    const LOG10_E: DoubleFloat =
        DoubleFloat { high: std::f32::consts::LOG10_E.next_down(), low: 1.9699272e-8 };
    const LOG10_2: DoubleFloat =
        DoubleFloat { high: std::f32::consts::LOG10_2.next_down(), low: 1.5481334e-8 };

    let (exponent, f) = split(x);
    exponent.mul_add(LOG10_2.high, exponent.mul_add(LOG10_2.low, scaled_ln_1p(f, LOG10_E)))
}

/// `factor * ln(1 + f)`.
#[inline(always)]
fn scaled_ln_1p(f: f32, factor: DoubleFloat) -> f32 {
    let correction = (f * polynomial(f, LN_1P)).mul_add(factor.high, factor.low);
    f.mul_add(factor.high, f * correction)
}

/// `log2(x)` to about 30 bits, for a positive finite `x`.
#[inline(always)]
pub(super) fn extended_log2(x: f32) -> DoubleFloat {
    // log2(1 + f) = SLOPE * atanh(s), where s = f / (2 + f).
    const SLOPE: DoubleFloat = DoubleFloat { high: 2.0 * LOG2_E.high, low: 2.0 * LOG2_E.low };
    /// `SLOPE * (atanh(s) - s) / s^3`, fitted on [0, 0.1717], to 2^-36.4.
    const ATANH: [f32; 4] = [0.9617967, 0.5770789, 0.41192138, 0.3366287];

    let (exponent, f) = split(x);
    let reciprocal = hardware::recip(2.0 + f);
    let s = f * reciprocal;
    let s_error = s.mul_add(-f, s.mul_add(-2.0, f)) * reciprocal;
    let correction = odd_correction(s, ATANH);

    // Each sum is followed by its rounding error.
    let linear = s.mul_add(SLOPE.high, exponent);
    let linear_error = s.mul_add(SLOPE.high, exponent - linear);
    let high = s.mul_add(correction, linear);
    let high_error = s.mul_add(correction, linear - high);

    let derivative = correction.mul_add(3.0, SLOPE.high);
    DoubleFloat { high, low: s_error.mul_add(derivative, s.mul_add(SLOPE.low, linear_error + high_error)) }
}
