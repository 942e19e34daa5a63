//! The GPU's math library, run on the host with fallbacks for the hardware's approximations.

mod accuracy;

use accuracy::{Real, assert_exact, assert_within, pairs, singles, with_integers};
use gpu_kernels::runtime::math;

const COUNT: usize = 50_000;

/// The host's C library, for what std lacks or builds from other functions.
mod host {
    unsafe extern "C" {
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
        pub safe fn ldexp(x: f64, n: i32) -> f64;
        pub safe fn fdim(x: f64, y: f64) -> f64;
        pub safe fn fdimf(x: f32, y: f32) -> f32;
    }
}

fn unary<F: Real>(name: &str, bound: u32, function: extern "C" fn(F) -> F, reference: fn(f64) -> f64) {
    let inputs = singles::<F>(COUNT);
    let results: Vec<F> = inputs.iter().map(|&x| function(x)).collect();
    assert_within(name, bound, &inputs, &results, |x| reference(x.into()));
}

fn binary<F: Real>(
    name: &str,
    bound: u32,
    function: extern "C" fn(F, F) -> F,
    reference: fn(f64, f64) -> f64,
) {
    let inputs = pairs::<F>(COUNT);
    let results: Vec<F> = inputs.iter().map(|&(x, y)| function(x, y)).collect();
    assert_within(name, bound, &inputs, &results, |(x, y)| reference(x.into(), y.into()));
}

fn exact<F: Real, T: Copy + std::fmt::Debug>(
    name: &str,
    inputs: Vec<(F, T)>,
    function: extern "C" fn(F, T) -> F,
    reference: fn(F, T) -> F,
) {
    let results: Vec<F> = inputs.iter().map(|&(x, y)| function(x, y)).collect();
    assert_exact(name, &inputs, &results, |(x, y)| reference(x, y));
}

/// Each line gives the `f32` function and the `f64` one, each with its bound in ULP, and their reference.
macro_rules! within_bounds {
    ($(
        $check:ident: $single:ident $single_bound:literal, $double:ident $double_bound:literal = $reference:expr;
    )*) => {$(
        #[test]
        fn $double() {
            $check(stringify!($single), $single_bound, math::$single, $reference);
            $check(stringify!($double), $double_bound, math::$double, $reference);
        }
    )*};
}

within_bounds! {
    unary: sinf 2, sin 1 = f64::sin;
    unary: cosf 2, cos 1 = f64::cos;
    unary: tanf 4, tan 1 = f64::tan;
    unary: asinf 2, asin 1 = f64::asin;
    unary: acosf 1, acos 1 = f64::acos;
    unary: atanf 1, atan 1 = f64::atan;
    binary: atan2f 2, atan2 2 = f64::atan2;
    unary: sinhf 3, sinh 2 = f64::sinh;
    unary: coshf 2, cosh 2 = f64::cosh;
    unary: tanhf 2, tanh 2 = f64::tanh;
    unary: asinhf 2, asinh 2 = |x| host::asinh(x);
    unary: acoshf 2, acosh 2 = |x| host::acosh(x);
    unary: atanhf 2, atanh 2 = |x| host::atanh(x);
    unary: expf 2, exp 1 = f64::exp;
    unary: exp2f 2, exp2 1 = f64::exp2;
    unary: exp10f 2, exp10 1 = |x| 10f64.powf(x);
    unary: expm1f 1, expm1 1 = f64::exp_m1;
    unary: logf 1, log 1 = f64::ln;
    unary: log2f 1, log2 1 = f64::log2;
    unary: log10f 2, log10 1 = f64::log10;
    unary: log1pf 1, log1p 1 = f64::ln_1p;
    binary: powf 2, pow 2 = f64::powf;
    unary: cbrtf 1, cbrt 1 = f64::cbrt;
    binary: hypotf 1, hypot 1 = f64::hypot;
    unary: erff 1, erf 1 = |x| host::erf(x);
    unary: erfcf 4, erfc 4 = |x| host::erfc(x);
    unary: tgammaf 1, tgamma 10 = |x| host::tgamma(x);
}

#[test]
fn fmod_is_exact() {
    exact("fmodf", pairs(COUNT), math::fmodf, |x, y| x % y);
    exact("fmod", pairs(COUNT), math::fmod, |x, y| x % y);
}

#[test]
fn powi_rounds_as_the_host_does() {
    exact("powif", with_integers(COUNT), math::powif, f32::powi);
    exact("powi", with_integers(COUNT), math::powi, f64::powi);
}

#[test]
fn ldexp_is_exact() {
    exact("ldexpf", with_integers(COUNT), math::ldexpf, |x, n| host::ldexp(x.into(), n) as f32);
    exact("ldexp", with_integers(COUNT), math::ldexp, |x, n| host::ldexp(x, n));
}

#[test]
fn fdim_is_exact() {
    exact("fdimf", pairs(COUNT), math::fdimf, |x, y| host::fdimf(x, y));
    exact("fdim", pairs(COUNT), math::fdim, |x, y| host::fdim(x, y));
}

#[test]
fn sincos_agrees_with_sin_and_cos() {
    fn check<F: Real>(
        both: extern "C" fn(F, &mut F, &mut F),
        sin: extern "C" fn(F) -> F,
        cos: extern "C" fn(F) -> F,
    ) {
        let inputs = singles::<F>(COUNT);
        let (mut sines, mut cosines) = (inputs.clone(), inputs.clone());
        for (index, &x) in inputs.iter().enumerate() {
            both(x, &mut sines[index], &mut cosines[index]);
        }
        assert_exact("sine", &inputs, &sines, |x| sin(x));
        assert_exact("cosine", &inputs, &cosines, |x| cos(x));
    }
    check(math::sincosf, math::sinf, math::cosf);
    check(math::sincos, math::sin, math::cos);
}

/// Programs truncate or compare these results, so the last bit matters.
#[test]
fn small_integer_results_are_exact() {
    for n in 1..=255u8 {
        let x = f32::from(n);
        assert_eq!(math::cbrtf(x * x * x), x);
        assert_eq!(math::hypotf(3.0 * x, 4.0 * x), 5.0 * x);
    }
    for n in 0..=10 {
        assert_eq!(math::log10f(10u64.pow(n) as f32), n as f32);
    }
    for n in -149..=127 {
        let power = 2f64.powi(n) as f32;
        assert_eq!(math::log2f(power), n as f32);
        assert_eq!(math::powf(2.0, n as f32), power);
    }
    assert_eq!([math::expf(0.0), math::cosf(0.0), math::powf(3.0, 2.0)], [1.0, 1.0, 9.0]);
}
