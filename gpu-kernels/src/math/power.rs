//! Powers.

use super::logarithm::extended_log2;
use super::{ROUNDING_BIAS, polynomial, power_of_two};

#[inline(always)]
pub(crate) fn pow(x: f32, y: f32) -> f32 {
    let magnitude = positive_pow(x.abs(), y);
    // The product is finite only if both factors are. If it overflows, the slow path is still correct.
    if x > 0.0 && (x * y).abs() < f32::INFINITY { magnitude } else { special_pow(x, y, magnitude) }
}

/// `2^(y * log2(x))`, for a positive finite `x` and a finite `y`.
#[inline(always)]
fn positive_pow(x: f32, y: f32) -> f32 {
    /// Fitted on [-0.5, 0.5], to 2^-28.3. The hardware's `2^x` would miss exact results such as `3^2`.
    const EXP2: [f32; 7] =
        [1.0, std::f32::consts::LN_2, 0.24022648, 0.0555036, 0.009618506, 0.0013390812, 0.00015326493];

    let log = extended_log2(x);
    let rounded = clamp_magnitude(y * log.high, 160.0) + ROUNDING_BIAS;
    let fraction = y.mul_add(log.low, y.mul_add(log.high, ROUNDING_BIAS - rounded));
    let mantissa = polynomial(clamp_magnitude(fraction, 1.0), EXP2);

    // Two factors reach both overflow and the subnormals, and only the second rounds.
    let integer = rounded.to_bits().wrapping_sub(ROUNDING_BIAS.to_bits()) as i32;
    mantissa * power_of_two(integer >> 1) * power_of_two(integer - (integer >> 1))
}

/// Takes two instructions, where `clamp` takes four to preserve a NaN.
#[inline(always)]
fn clamp_magnitude(x: f32, bound: f32) -> f32 {
    x.max(-bound).min(bound)
}

/// C's rules for negative, zero, infinite and NaN operands. `magnitude` is `positive_pow(|x|, y)`.
#[inline(always)]
fn special_pow(x: f32, y: f32, magnitude: f32) -> f32 {
    let is_integer = |value: f32| value.trunc() == value;
    let base = x.abs();
    let unsigned = if x == 1.0 || y == 0.0 || (x == -1.0 && y.is_infinite()) {
        1.0
    } else if x.is_nan() || y.is_nan() {
        f32::NAN
    } else if base == 0.0 || base.is_infinite() || y.is_infinite() {
        if (base > 1.0) == (y > 0.0) { f32::INFINITY } else { 0.0 }
    } else if x < 0.0 && !is_integer(y) {
        f32::NAN
    } else {
        magnitude
    };
    if is_integer(y) && !is_integer(0.5 * y) { unsigned.copysign(x) } else { unsigned }
}

/// libm's `pow`, except for a huge power of a number near 1, where that is off by hundreds of ULP.
#[inline(always)]
pub(crate) fn pow_f64(x: f64, y: f64) -> f64 {
    let estimate = libm::pow(x, y);
    let f = x.abs() - 1.0;
    let huge = f64::from(power_of_two(31))..f64::from(power_of_two(64));
    if !huge.contains(&y.abs()) || f.abs() > f64::from(power_of_two(-20)) || estimate.is_nan() {
        return estimate;
    }

    // y * ln(1 + f) by its series, as `high + low`.
    let linear = y * f;
    let tail = (linear * f).mul_add(f.mul_add(f.mul_add(-0.25, 1.0 / 3.0), -0.5), y.mul_add(f, -linear));
    let high = linear + tail;
    let low = (linear - high) + tail;
    let power = libm::exp(high);
    if power.is_finite() { power.mul_add(low, power) } else { power }.copysign(estimate)
}
