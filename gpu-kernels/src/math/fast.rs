//! The GPU's own approximations: one to three instructions each, at some cost in accuracy.

use super::hardware;
use std::f32::consts::{LN_2, LOG2_E};

macro_rules! define_fast_math {
    ($($(#[$doc:meta])* fn $name:ident($x:ident $(, $argument:ident)?) = $body:expr, example $check:literal;)*) => {
        /// Faster and less accurate forms of `f32`'s methods.
        ///
        /// The bounds are for the GPU, which may flush a subnormal argument or result to zero. On the CPU each method
        /// is std's. A bound in ULP is the distance from the correctly rounded result.
        ///
        /// ```
        /// use gpu_kernels::math::fast::FastMath;
        ///
        /// let sigmoid = |x: f32| (1.0 + (-x).fast_exp()).fast_recip();
        /// assert!((sigmoid(0.0) - 0.5).abs() < 1e-6);
        /// ```
        pub trait FastMath {
            $(
                $(#[$doc])*
                ///
                /// ```
                /// # use gpu_kernels::math::fast::FastMath;
                #[doc = concat!("assert!(", $check, ");")]
                /// ```
                fn $name(self $(, $argument: Self)?) -> Self;
            )*
        }

        impl FastMath for f32 {$(
            #[inline(always)]
            fn $name(self $(, $argument: Self)?) -> Self {
                let $x = self;
                $body
            }
        )*}
    };
}

define_fast_math! {
    /// The sine, within 2^-20 on [-2π, 2π] and 2^-14 on [-100π, 100π]. Beyond that there is no bound.
    fn fast_sin(x) = hardware::sin(x),
        example "(0.5f32.fast_sin() - 0.479_425_5).abs() < 1e-6";

    /// The cosine, with the bounds of [`fast_sin`](Self::fast_sin).
    fn fast_cos(x) = hardware::cos(x),
        example "(0.5f32.fast_cos() - 0.877_582_6).abs() < 1e-6";

    /// `e^self`, within `2 + 1.173 * |self|` ULP.
    fn fast_exp(x) = if on_device!() { hardware::exp2(x * LOG2_E) } else { x.exp() },
        example "(2f32.fast_exp() - 7.389_056).abs() < 1e-5";

    /// `2^self`, within 2 ULP.
    fn fast_exp2(x) = hardware::exp2(x),
        example "(3f32.fast_exp2() - 8.0).abs() < 1e-5";

    /// The natural logarithm, within 2^-21.4: an absolute error on [0.5, 2], and a relative one elsewhere.
    fn fast_ln(x) = if on_device!() { hardware::log2(x) * LN_2 } else { x.ln() },
        example "(10f32.fast_ln() - 2.302_585).abs() < 1e-5";

    /// The base 2 logarithm, within 2^-22: an absolute error on [0.5, 2], and a relative one elsewhere.
    fn fast_log2(x) = hardware::log2(x),
        example "(8f32.fast_log2() - 3.0).abs() < 1e-5";

    /// `self^exponent` for a positive finite `self`. A negative one gives NaN on the GPU.
    ///
    /// The relative error is within `2^-22 * (1.25 + |exponent| * max(1, |log2(self)|))`, while that
    /// is under 0.1.
    fn fast_powf(x, exponent) = if on_device!() { hardware::exp2(exponent * hardware::log2(x)) } else { x.powf(exponent) },
        example "(9f32.fast_powf(0.5) - 3.0).abs() < 1e-5";

    /// The hyperbolic tangent, with a relative error within 2^-11.
    fn fast_tanh(x) = hardware::tanh(x),
        example "(1f32.fast_tanh() - 0.761_594).abs() < 1e-3";

    /// `1 / self`, within 1 ULP.
    fn fast_recip(x) = hardware::recip(x),
        example "(4f32.fast_recip() - 0.25).abs() < 1e-6";

    /// `1 / sqrt(self)`, with a relative error within 2^-22.9.
    fn fast_rsqrt(x) = hardware::rsqrt(x),
        example "(4f32.fast_rsqrt() - 0.5).abs() < 1e-6";

    /// The square root, with a relative error within 2^-23.
    fn fast_sqrt(x) = hardware::sqrt(x),
        example "(9f32.fast_sqrt() - 3.0).abs() < 1e-6";

    /// `self / divisor`, within 2 ULP while `|divisor|` is in [2^-126, 2^126].
    fn fast_div(x, divisor) = hardware::div(x, divisor),
        example "(3f32.fast_div(4.0) - 0.75).abs() < 1e-6";
}
