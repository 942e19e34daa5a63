//! Operators and casts. std's methods are in `maths.rs`.

use gpu_algos::prelude::*;

macro_rules! define_float_tests {
    ($($float:ident)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $float() {
            let (min_subnormal, nan, infinity) = ($float::from_bits(1), $float::NAN, $float::INFINITY);
            let edge_cases = [0.0, -0.0, 1.0, -1.5, 0.49999997, 255.5, 2147483648.0, -9.3e18, 1.8e38, 3.4e38, min_subnormal, $float::MIN_POSITIVE, $float::MAX, infinity, -infinity, nan];
            let random_bit_patterns = gpu_algos_tests::generate_random_words(8, 400).into_iter().map(|word| $float::from_bits(word as _));
            let finite_samples = crate::generate_words(400).into_iter().map(|word| word as i64 as $float / 1000.0 - 50.0);
            assert_matches_host!(crate::generate_pairs(&edge_cases, random_bit_patterns.chain(finite_samples)), |(a, b)|
                (a + b, a - b, -a),
                a * b,
                (a / b, a / 3.0, 1.0 / b),
                a % b,
                (a * b + a, a * a - b * b, a.mul_add(b, a)),
                (a < b, a <= b, a == b, a != b, a.partial_cmp(&b), a.total_cmp(&b)),
                (a as u8, a as i8, a as u16, a as i16),
                (a as u32, a as i32, a as u64, a as i64),
                (a as u128, b as i128),
                (a as f32, a as f64, (a as f64 * b as f64) as f32),
                [a, b, a, 1.0].iter().sum::<$float>(),
                (0..20).fold(a, |x, i| x * 0.5 + b * i as $float),
                (a.classify(), a.is_finite(), a.abs().to_bits(), (-a).to_bits(), a.copysign(b).to_bits()),
            );

            // These operations are exact on small integers, regardless of reassociation.
            let integers = (-20..20).map(|n| n as $float).filter(|&n| n != 0.0);
            assert_matches_host!(crate::generate_pairs(&[1.0, 7.0], integers), |(a, b)|
                (a.algebraic_mul(b).algebraic_add(0.5), a.algebraic_sub(0.5), a.algebraic_div(4.0), a.algebraic_rem(b).abs()),
            );

            let maxima = DeviceVec::from([1.0, nan, 1.0, nan]).zip(&DeviceVec::from([2.0, 2.0, nan, nan])).transform(|(a, b)| a.max(b));
            assert_eq!(format!("{maxima:?}"), "[2.0, 2.0, 1.0, NaN]");
        }
    )*};
}

define_float_tests!(f32 f64);

#[test]
fn multiply_and_add_are_not_contracted_to_fma() {
    let (a, c) = (1.0 + 2f32.powi(-12), -(1.0 + 2f32.powi(-11)));
    assert_eq!(
        DeviceVec::from([(a, c)]).transform(|(a, c)| (a * a + c, a.mul_add(a, c))),
        [(0.0, 2f32.powi(-24))]
    );
}
