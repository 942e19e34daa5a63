//! Functions of `f32` and `f64` whose results must match the host's bit for bit.

use num_traits::Float;

/// Multiplies in the order of the host's `__powisf2` and `__powidf2`, so it rounds as they do.
#[inline(always)]
pub(crate) fn powi<F: Float>(mut base: F, exponent: i32) -> F {
    let mut bits = exponent.unsigned_abs();
    let mut product = F::one();
    while bits != 0 {
        if bits & 1 != 0 {
            product = product * base;
        }
        base = base * base;
        bits >>= 1;
    }
    if exponent < 0 { product.recip() } else { product }
}

/// `x % y`, by long division with digits as wide as a mantissa. Ordinary operands need one digit.
#[inline(always)]
pub(crate) fn remainder<F: Float>(x: F, y: F) -> F {
    let (mut residual, divisor) = (x.abs(), y.abs());
    if !(residual < F::infinity() && divisor > F::zero()) {
        return F::nan();
    }
    if residual < divisor {
        return x;
    }

    let radix = F::epsilon().recip();
    let mut multiple = divisor;
    while residual >= multiple * radix {
        multiple = multiple * radix;
    }
    loop {
        // The division may round up to one digit too many. The difference is exact either way.
        residual = (residual / multiple).trunc().mul_add(-multiple, residual);
        if residual < F::zero() {
            residual = residual + multiple;
        }
        if multiple == divisor {
            return residual.copysign(x);
        }
        multiple = multiple * F::epsilon();
    }
}
