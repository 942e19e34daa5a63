//! Every stable method of `f32` and `f64`, and `FastMath`, on the device compared with the host.
//!
//! `--nocapture` prints the maximum error of each method.

#[path = "../../gpu-kernels/tests/accuracy/mod.rs"]
mod accuracy;

use accuracy::{assert_exact, assert_within, pairs, singles, ulp, with_integers};
use gpu_algos::prelude::*;
use std::f64::consts::PI;

const SAMPLE_COUNT: usize = 100_000;

macro_rules! evaluate_on_device {
    ($inputs:expr, |$input:pat_param| $body:expr) => {
        DeviceVec::from(&$inputs[..]).transform(|$input| $body).to_vec()
    };
}

/// Asserts that each `$body` is bit-identical on the device and on the host.
macro_rules! assert_bit_exact {
    ($inputs:expr, |$input:pat_param| $($body:expr),+ $(,)?) => {
        let inputs = $inputs;
        $(assert_exact(stringify!($body), &inputs, &evaluate_on_device!(inputs, |$input| $body), |$input| $body);)+
    };
}

/// Asserts that each `$method` is within `$bound` ULP of the host's result in the type `$reference`.
macro_rules! assert_ulp_bounds {
    ($float:ident against $reference:ident, $($method:ident $bound:literal),+) => {
        let inputs = singles::<$float>(SAMPLE_COUNT);
        $(
            let name = concat!(stringify!($float), "::", stringify!($method));
            let results = evaluate_on_device!(inputs, |x| x.$method());
            assert_within(name, $bound, &inputs, &results, |x| (x as $reference).$method() as f64);
        )+
    };
    (pairs of $float:ident against $reference:ident, $($method:ident $bound:literal),+) => {
        let inputs = pairs::<$float>(SAMPLE_COUNT);
        $(
            let name = concat!(stringify!($float), "::", stringify!($method));
            let results = evaluate_on_device!(inputs, |(x, y)| x.$method(y));
            let reference = |(x, y)| (x as $reference).$method(y as $reference) as f64;
            assert_within(name, $bound, &inputs, &results, reference);
        )+
    };
}

macro_rules! define_float_tests {
    ($module:ident, $float:ident) => {
        mod $module {
            use super::*;

            #[test]
            fn unary_methods_are_exact() {
                assert_bit_exact!(singles::<$float>(SAMPLE_COUNT), |x|
                    x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.fract(),
                    x.abs(), x.signum(), x.sqrt(), x.recip(), x.to_degrees(), x.to_radians(),
                    x.next_up(), x.next_down(), x.clamp(-0.5, 2.0), x.powi(3), x.powi(-2),
                    $float::from_bits(x.to_bits() >> 1),
                    $float::from_le_bytes(x.to_be_bytes()),
                    $float::from_be_bytes(x.to_le_bytes()),
                    $float::from_ne_bytes(x.to_ne_bytes()),
                );
            }

            #[test]
            #[allow(deprecated)]
            fn binary_methods_are_exact() {
                assert_bit_exact!(pairs::<$float>(SAMPLE_COUNT), |(x, y)|
                    x / y, x % y, x.div_euclid(y), x.rem_euclid(y), x.copysign(y), x.midpoint(y),
                    x.abs_sub(y), x.mul_add(y, -(x * y)), x.mul_add(x, y),
                    $float::from(x.total_cmp(&y) as i8),
                    // `min` and `max` of -0 and +0 may return either. Adding +0 normalizes the sign.
                    x.min(y) + 0.0, x.max(y) + 0.0,
                );
                assert_bit_exact!(with_integers::<$float>(SAMPLE_COUNT), |(x, n)| x.powi(n));
            }

            #[test]
            fn classification_matches_the_host() {
                fn classify_float(x: $float) -> (u8, [bool; 7]) {
                    let (positive, negative) = (x.is_sign_positive(), x.is_sign_negative());
                    let (normal, subnormal) = (x.is_normal(), x.is_subnormal());
                    let (nan, finite, infinite) = (x.is_nan(), x.is_finite(), x.is_infinite());
                    (x.classify() as u8, [nan, finite, infinite, normal, subnormal, positive, negative])
                }
                let inputs = singles::<$float>(SAMPLE_COUNT);
                for (&x, result) in inputs.iter().zip(evaluate_on_device!(inputs, |x| classify_float(x))) {
                    assert_eq!(result, classify_float(x), "{x:?}");
                }
            }

            #[test]
            fn sin_cos_matches_sin_and_cos() {
                let inputs = singles::<$float>(SAMPLE_COUNT);
                let sines = evaluate_on_device!(inputs, |x| x.sin());
                let cosines = evaluate_on_device!(inputs, |x| x.cos());
                let results = evaluate_on_device!(inputs, |x| x.sin_cos());
                for (index, (sine, cosine)) in results.into_iter().enumerate() {
                    assert!(accuracy::identical(sine, sines[index]), "{:?}", inputs[index]);
                    assert!(accuracy::identical(cosine, cosines[index]), "{:?}", inputs[index]);
                }
            }

            /// std derives these from other functions, with formulas that are inaccurate for some arguments.
            /// The device evaluates the same formulas, so the reference is the host's result.
            #[test]
            fn derived_functions_match_the_host() {
                assert_ulp_bounds!($float against $float, asinh 4, acosh 3, atanh 2);
                assert_ulp_bounds!(pairs of $float against $float, log 5);
            }
        }
    };
}

define_float_tests!(single_precision, f32);
define_float_tests!(double_precision, f64);

#[test]
fn f32_transcendentals_are_within_their_bounds() {
    assert_ulp_bounds!(f32 against f64, sin 2, cos 2, tan 4, asin 2, acos 1, atan 1, sinh 3, cosh 2, tanh 2);
    assert_ulp_bounds!(f32 against f64, exp 2, exp2 2, exp_m1 1, ln 1, log2 1, log10 2, ln_1p 1, cbrt 1);
    assert_ulp_bounds!(pairs of f32 against f64, powf 2, atan2 2, hypot 1);
}

#[test]
fn f64_transcendentals_are_within_their_bounds() {
    assert_ulp_bounds!(f64 against f64, sin 1, cos 1, tan 1, asin 1, acos 1, atan 1, sinh 2, cosh 2, tanh 2);
    assert_ulp_bounds!(f64 against f64, exp 1, exp2 1, exp_m1 1, ln 1, log2 1, log10 1, ln_1p 1, cbrt 1);
    assert_ulp_bounds!(pairs of f64 against f64, powf 2, atan2 2, hypot 1);
}

/// Returns whether `value` is far from overflow and from the subnormals, which `FastMath` may flush to zero.
fn is_in_fast_math_range(value: f64) -> bool {
    (2f64.powi(-125)..2f64.powi(125)).contains(&value.abs())
}

/// Asserts that `results` are within `bound` of `reference`. `bound` maps the operands and the reference
/// result to an absolute tolerance, which is infinite where the accuracy is unspecified.
fn assert_error_bound(
    name: &str,
    inputs: &[(f32, f32)],
    results: Vec<f32>,
    reference: fn(f64, f64) -> f64,
    bound: impl Fn(f64, f64, f64) -> f64,
) {
    let mut max_error_ratio = 0f64;
    for (&(x, y), result) in inputs.iter().zip(results) {
        let (x, y) = (f64::from(x), f64::from(y));
        let expected = reference(x, y);
        let tolerance = bound(x, y, expected);
        if [x, y, expected].into_iter().all(is_in_fast_math_range) && tolerance.is_finite() {
            let error_ratio = (f64::from(result) - expected).abs() / tolerance;
            assert!(
                error_ratio <= 1.0,
                "{name}({x:?}, {y:?}) is {result:?}, not within {tolerance:e} of {expected:?}"
            );
            max_error_ratio = max_error_ratio.max(error_ratio);
        }
    }
    println!("{name}: maximum error is {max_error_ratio:.2} of its bound");
}

#[test]
fn fast_methods_are_within_their_bounds() {
    let inputs = pairs::<f32>(SAMPLE_COUNT);
    macro_rules! check_method {
        ($method:ident($($y:ident)?), $reference:expr, $bound:expr) => {
            let results = evaluate_on_device!(inputs, |pair| {
                $(let $y = pair.1;)?
                pair.0.$method($($y)?)
            });
            assert_error_bound(stringify!($method), &inputs, results, $reference, $bound);
        };
    }

    // Rounding the reference result to `f32` adds half an ULP.
    let ulp_tolerance = |ulp_count: f64, result: f64| (ulp_count + 0.5) * ulp::<f32>(result);
    let relative_bound = |exponent: f64| move |_: f64, _: f64, result: f64| exponent.exp2() * result.abs();
    let logarithm_bound = |exponent: f64| {
        move |x: f64, _: f64, result: f64| {
            exponent.exp2() * if (0.5..=2.0).contains(&x) { 1.0 } else { result.abs() }
        }
    };
    let periodic_bound = |x: f64, _: f64, _: f64| match x.abs() / PI {
        ..=2.0 => f64::exp2(-20.0),
        ..=100.0 => f64::exp2(-14.0),
        _ => f64::INFINITY,
    };
    let power_bound = |x: f64, y: f64, result: f64| {
        let error = f64::exp2(-22.0) * (1.25 + y.abs() * x.log2().abs().max(1.0));
        if x > 0.0 && error < 0.1 { error * result } else { f64::INFINITY }
    };

    check_method!(fast_sin(), |x, _| x.sin(), periodic_bound);
    check_method!(fast_cos(), |x, _| x.cos(), periodic_bound);
    check_method!(fast_exp(), |x, _| x.exp(), |x, _, result| ulp_tolerance(2.0 + 1.173 * x.abs(), result));
    check_method!(fast_exp2(), |x, _| x.exp2(), |_, _, result| ulp_tolerance(2.0, result));
    check_method!(fast_ln(), |x, _| x.ln(), logarithm_bound(-21.4));
    check_method!(fast_log2(), |x, _| x.log2(), logarithm_bound(-22.0));
    check_method!(fast_powf(y), f64::powf, power_bound);
    check_method!(fast_tanh(), |x, _| x.tanh(), relative_bound(-11.0));
    check_method!(fast_recip(), |x, _| x.recip(), |_, _, result| ulp_tolerance(1.0, result));
    check_method!(fast_rsqrt(), |x, _| x.sqrt().recip(), relative_bound(-22.9));
    check_method!(fast_sqrt(), |x, _| x.sqrt(), relative_bound(-23.0));
    check_method!(fast_div(y), |x, y| x / y, |_, _, result| ulp_tolerance(2.0, result));
}
