//! `f32` exponentials, on the hardware's `2^x`.

use super::{DoubleFloat, LOG2_E, MANTISSA_BITS, hardware, odd_polynomial, power_of_two};

#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    exp2_of_product(x, LOG2_E)
}

#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    hardware::exp2_full_range(x)
}

#[inline(always)]
pub(crate) fn exp10(x: f32) -> f32 {
    exp2_of_product(x, DoubleFloat { high: std::f32::consts::LOG2_10, low: 7.059537e-8 })
}

/// `2^(x * factor)` as `2^integer * 2^fraction`, so that only the fraction of the product is rounded.
///
/// `integer` is clamped to the exponents of normal numbers. Beyond them the fraction grows instead, which
/// propagates overflow, underflow and NaN to the result without a branch.
#[inline(always)]
fn exp2_of_product(x: f32, factor: DoubleFloat) -> f32 {
    // Floats in [0.5, 1] are `STEP` apart. `counter` is `127 - integer` steps below 1, so one instruction
    // multiplies, takes the floor and applies the upper limit.
    const STEP: f32 = power_of_two(-24);
    const ORIGIN: f32 = 1.0 - 127.0 * STEP;
    let counter = hardware::mul_add_down_saturating(x, factor.high * STEP, ORIGIN).max(ORIGIN - 126.0 * STEP);
    let integer = counter.mul_add(1.0 / STEP, -ORIGIN / STEP);
    let scale = (counter.to_bits() << MANTISSA_BITS).wrapping_add(power_of_two(127).to_bits());

    let fraction = x.mul_add(factor.low, x.mul_add(factor.high, -integer));
    hardware::exp2(fraction) * f32::from_bits(scale)
}

#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    /// Fitted on [0, 0.9], to 2^-25.9.
    const TANH: [f32; 6] = [-0.33333212, 0.1333036, -0.05372149, 0.020904148, -0.006860093, 0.0013039792];

    let near_zero = odd_polynomial(x, TANH);
    // 1 - 2 / (e^2x + 1), which would magnify the hardware's error nearer to zero.
    let exponential = hardware::exp2(x.abs() * (2.0 * LOG2_E.high));
    let near_one = hardware::recip(exponential + 1.0).mul_add(-2.0, 1.0).copysign(x);
    if x.abs() < 0.9 { near_zero } else { near_one }
}
