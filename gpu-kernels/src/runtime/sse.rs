//! The few SSE intrinsics that are not plain vector operations to LLVM, and that crates such as `glam`
//! use on every x86-64 build.

#![allow(improper_ctypes_definitions, reason = "only LLVM calls these")]

use std::arch::x86_64::{__m128, __m128i};
use std::mem::transmute;

#[inline(always)]
fn lanes(vector: __m128) -> [f32; 4] {
    // SAFETY: both are four floats.
    unsafe { transmute(vector) }
}

/// Applies `operation` to the first `count` lanes. The others are those of `a`.
#[inline(always)]
fn combine(a: __m128, b: __m128, count: usize, operation: impl Fn(f32, f32) -> f32) -> __m128 {
    let (a, b) = (lanes(a), lanes(b));
    let result: [f32; 4] =
        std::array::from_fn(|lane| if lane < count { operation(a[lane], b[lane]) } else { a[lane] });
    // SAFETY: both are four floats.
    unsafe { transmute(result) }
}

/// Converts with the rounding function `round`. Out-of-range values become `i32::MIN`.
#[inline(always)]
fn to_integers(vector: __m128, round: impl Fn(f32) -> f32) -> __m128i {
    let result = lanes(vector).map(|x| if x.abs() < 2_147_483_648.0 { round(x) as i32 } else { i32::MIN });
    // SAFETY: both are 16 bytes of integers.
    unsafe { transmute(result) }
}

macro_rules! define_extrema {
    ($($name:ident: $lane_count:literal, $operator:tt;)*) => {$(
        /// Unlike Rust's `min` and `max`, it returns the second operand if either is NaN.
        #[inline(never)]
        pub extern "C" fn $name(a: __m128, b: __m128) -> __m128 {
            combine(a, b, $lane_count, |a, b| if a $operator b { a } else { b })
        }
    )*};
}

define_extrema! { x86_sse_min_ps: 4, <; x86_sse_max_ps: 4, >; x86_sse_min_ss: 1, <; x86_sse_max_ss: 1, >; }

#[inline(never)]
pub extern "C" fn x86_sse_cmp_ps(a: __m128, b: __m128, predicate: u8) -> __m128 {
    combine(a, b, 4, |a, b| {
        let is_true = [a == b, a < b, a <= b, a.is_nan() || b.is_nan()][usize::from(predicate & 3)];
        f32::from_bits(if is_true == (predicate & 4 == 0) { u32::MAX } else { 0 })
    })
}

#[inline(never)]
pub extern "C" fn x86_sse2_cvttps2dq(vector: __m128) -> __m128i {
    to_integers(vector, f32::trunc)
}

#[inline(never)]
pub extern "C" fn x86_sse2_cvtps2dq(vector: __m128) -> __m128i {
    to_integers(vector, f32::round_ties_even)
}

/// `std::hint::spin_loop`
#[inline(never)]
pub extern "C" fn x86_sse2_pause() {}

#[cfg(test)]
mod tests {
    use super::*;
    use std::arch::x86_64::*;

    #[test]
    fn replacements_match_sse_instructions() {
        let edges = [0.0, -0.0, 2.5, -3.5, 3e9, -2_147_483_648.0, f32::INFINITY, f32::NAN];
        let bits = |vector| lanes(vector).map(f32::to_bits);
        for (x, y) in edges.into_iter().flat_map(|x| edges.map(|y| (x, y))) {
            // SAFETY: every x86-64 CPU has SSE2.
            unsafe {
                let (a, b) = std::hint::black_box((_mm_setr_ps(x, y, x, 1.0), _mm_setr_ps(y, x, x, y)));
                let compared = [
                    _mm_cmpeq_ps(a, b),
                    _mm_cmplt_ps(a, b),
                    _mm_cmple_ps(a, b),
                    _mm_cmpunord_ps(a, b),
                    _mm_cmpneq_ps(a, b),
                    _mm_cmpnlt_ps(a, b),
                    _mm_cmpnle_ps(a, b),
                    _mm_cmpord_ps(a, b),
                ];
                let others = [
                    (x86_sse_min_ps(a, b), _mm_min_ps(a, b)),
                    (x86_sse_max_ps(a, b), _mm_max_ps(a, b)),
                    (x86_sse_min_ss(a, b), _mm_min_ss(a, b)),
                    (x86_sse_max_ss(a, b), _mm_max_ss(a, b)),
                    (_mm_castsi128_ps(x86_sse2_cvttps2dq(a)), _mm_castsi128_ps(_mm_cvttps_epi32(a))),
                    (_mm_castsi128_ps(x86_sse2_cvtps2dq(a)), _mm_castsi128_ps(_mm_cvtps_epi32(a))),
                ];
                for (actual, expected) in
                    (0..).map(|predicate| x86_sse_cmp_ps(a, b, predicate)).zip(compared).chain(others)
                {
                    assert_eq!(bits(actual), bits(expected), "{x} {y}");
                }
            }
        }
    }
}
