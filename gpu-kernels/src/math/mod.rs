//! Floating-point functions for the GPU.
//!
//! std's methods reach these through the C names in `runtime::math`; only [`fast`] is called
//! directly. The `f32` functions avoid `f64`, which most GPUs run at a small fraction of the speed.
//!
//! Each polynomial is a minimax fit of the function's relative error over the range that its comment
//! gives: Lawson's algorithm on 600 Chebyshev nodes, rounding one coefficient at a time to `f32`,
//! lowest first, and refitting the rest.

pub(crate) mod exact;
pub(crate) mod exponential;
pub mod fast;
pub(crate) mod logarithm;
pub(crate) mod power;
pub(crate) mod roots;
pub(crate) mod trigonometry;

use crate::arch::float as hardware;

/// Adding this to a number below 2^22 rounds it to an integer, which the sum's low bits then hold.
const ROUNDING_BIAS: f32 = (3 << 22) as f32;

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

const LOG2_E: DoubleFloat = DoubleFloat { high: std::f32::consts::LOG2_E, low: 1.925963e-8 };

/// A double-float: the unevaluated sum of two floats, with about twice the precision of one.
///
/// Constants keep `low` positive, so that an infinity times each part has the same sign.
#[derive(Clone, Copy)]
struct DoubleFloat {
    high: f32,
    low: f32,
}

/// `2^exponent`, for the exponent of a normal number.
#[inline(always)]
const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << MANTISSA_BITS)
}

/// Horner's rule. The constant term comes first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut degree = N - 1;
    let mut sum = coefficients[degree];
    while degree > 0 {
        degree -= 1;
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

/// What to add to `x` for the odd function `x + x^3 * polynomial(x^2)`, as a multiple of `x`.
#[inline(always)]
fn odd_correction<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let square = x * x;
    // Adding zero turns -0 into +0, so that a zero `x` keeps its sign in the end.
    polynomial(square, coefficients).mul_add(square, 0.0)
}

/// `x + x^3 * polynomial(x^2)`.
#[inline(always)]
fn odd_polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    x.mul_add(odd_correction(x, coefficients), x)
}
