//! The GPU's floating-point instructions that std does not expose, each with a fallback for the host.
//!
//! The error bounds are those of NVIDIA's PTX ISA. With `.ftz`, a subnormal argument or result becomes
//! zero, which saves the three instructions that would scale it.

macro_rules! instructions {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($argument:ident),*) = $ptx:literal, on_host $fallback:expr;
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub(crate) fn $name($($argument: f32),*) -> f32 {
            device_ops! { pure fn instruction($($argument: u32),*) -> u32 = ptx $ptx; }
            if on_device!() {
                // SAFETY: this branch runs on a GPU.
                f32::from_bits(unsafe { instruction($($argument.to_bits()),*) })
            } else {
                $fallback
            }
        }
    )*};
}

instructions! {
    /// Within 2^-20.5 on [-π, π].
    fn sin(x) = "sin.approx.ftz.f32 $0, $1;", on_host x.sin();
    /// Within 2^-20.5 on [-π, π].
    fn cos(x) = "cos.approx.ftz.f32 $0, $1;", on_host x.cos();
    /// Within 2 ULP of the correctly rounded result.
    fn exp2(x) = "ex2.approx.ftz.f32 $0, $1;", on_host x.exp2();
    /// As [`exp2`], with subnormal results.
    fn exp2_full_range(x) = "ex2.approx.f32 $0, $1;", on_host x.exp2();
    /// Within 2^-22: absolute on (0.5, 2), relative elsewhere.
    fn log2(x) = "lg2.approx.ftz.f32 $0, $1;", on_host x.log2();
    /// Relative error 2^-11.
    fn tanh(x) = "tanh.approx.f32 $0, $1;", on_host x.tanh();
    /// Within 1 ULP.
    fn recip(x) = "rcp.approx.ftz.f32 $0, $1;", on_host x.recip();
    /// Relative error 2^-22.9.
    fn rsqrt(x) = "rsqrt.approx.ftz.f32 $0, $1;", on_host x.sqrt().recip();
    /// Relative error 2^-23.
    fn sqrt(x) = "sqrt.approx.ftz.f32 $0, $1;", on_host x.sqrt();
    /// Within 2 ULP for `|y|` in [2^-126, 2^126].
    fn div(x, y) = "div.approx.ftz.f32 $0, $1, $2;", on_host x / y;
    /// `x * y + z`, rounded down and clamped to [0, 1].
    fn mul_add_down_saturating(x, y, z) = "fma.rm.sat.f32 $0, $1, $2, $3;",
        on_host round_down(f64::from(x).mul_add(y.into(), z.into())).clamp(0.0, 1.0);
}

#[inline]
fn round_down(x: f64) -> f32 {
    let nearest = x as f32;
    if f64::from(nearest) > x { nearest.next_down() } else { nearest }
}
