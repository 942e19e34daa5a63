//! The C math library: the functions that std's float methods call, and those that LLVM emits for them.
//!
//! On the GPU these must not call std's transcendental functions, which would recurse into this module.

use crate::math::{exact, exponential, logarithm, power, roots, trigonometry};
use std::ffi::c_int;

/// Each line gives the `f32` function, and then the `f64` one.
macro_rules! c_functions {
    ($($single:ident, $double:ident $arguments:tt = $single_body:expr, $double_body:expr;)*) => {$(
        c_functions!(@define $single f32 $arguments $single_body);
        c_functions!(@define $double f64 $arguments $double_body);
    )*};
    (@define $name:ident $float:ident ($($argument:ident),* $(; $integer:ident)?) $body:expr) => {
        #[inline(never)]
        pub extern "C" fn $name($($argument: $float),* $(, $integer: c_int)?) -> $float {
            $body
        }
    };
}

c_functions! {
    sinf, sin(x) = trigonometry::sin(x), libm::sin(x);
    cosf, cos(x) = trigonometry::cos(x), libm::cos(x);
    tanf, tan(x) = trigonometry::tan(x), libm::tan(x);
    asinf, asin(x) = trigonometry::asin(x), libm::asin(x);
    acosf, acos(x) = libm::acosf(x), libm::acos(x);
    atanf, atan(x) = libm::atanf(x), libm::atan(x);
    atan2f, atan2(y, x) = libm::atan2f(y, x), libm::atan2(y, x);

    sinhf, sinh(x) = libm::sinhf(x), libm::sinh(x);
    coshf, cosh(x) = libm::coshf(x), libm::cosh(x);
    tanhf, tanh(x) = exponential::tanh(x), libm::tanh(x);
    asinhf, asinh(x) = libm::asinhf(x), libm::asinh(x);
    // libm's versions do not check the domain, and return numbers for some negative arguments.
    acoshf, acosh(x) =
        if x < 1.0 { f32::NAN } else { libm::acoshf(x) },
        if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    atanhf, atanh(x) = libm::atanhf(x), libm::atanh(x);

    expf, exp(x) = exponential::exp(x), libm::exp(x);
    exp2f, exp2(x) = exponential::exp2(x), libm::exp2(x);
    // LLVM rewrites `pow(10, x)` to this call, and libm's `exp10` is less accurate than its `pow`.
    exp10f, exp10(x) = exponential::exp10(x), libm::pow(10.0, x);
    expm1f, expm1(x) = libm::expm1f(x), libm::expm1(x);
    logf, log(x) = logarithm::ln(x), libm::log(x);
    log2f, log2(x) = logarithm::log2(x), libm::log2(x);
    log10f, log10(x) = logarithm::log10(x), libm::log10(x);
    log1pf, log1p(x) = libm::log1pf(x), libm::log1p(x);

    powf, pow(x, y) = power::pow(x, y), power::pow_f64(x, y);
    cbrtf, cbrt(x) = roots::cbrt(x), libm::cbrt(x);
    hypotf, hypot(x, y) = roots::hypot(x, y), libm::hypot(x, y);

    erff, erf(x) = libm::erff(x), libm::erf(x);
    erfcf, erfc(x) = libm::erfcf(x), libm::erfc(x);
    tgammaf, tgamma(x) = libm::tgammaf(x), libm::tgamma(x);

    fmodf, fmod(x, y) = exact::remainder(x, y), exact::remainder(x, y);
    powif, powi(x; n) = exact::powi(x, n), exact::powi(x, n);
    ldexpf, ldexp(x; n) = libm::ldexpf(x, n), libm::ldexp(x, n);
    fdimf, fdim(x, y) = libm::fdimf(x, y), libm::fdim(x, y);
}

#[inline(never)]
pub extern "C" fn sincosf(x: f32, sine: &mut f32, cosine: &mut f32) {
    (*sine, *cosine) = trigonometry::sin_cos(x);
}

#[inline(never)]
pub extern "C" fn sincos(x: f64, sine: &mut f64, cosine: &mut f64) {
    (*sine, *cosine) = libm::sincos(x);
}
