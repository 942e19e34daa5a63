use gpu_algos::prelude::*;

macro_rules! define_integer_tests {
    ($($int:ident)*) => {$(
        #[test]
        #[allow(clippy::unnecessary_cast)]
        fn $int() {
            let edge_cases = [0, 1, 2, 7, $int::BITS as $int, $int::MAX / 2, $int::MAX - 1, $int::MAX, $int::MIN, $int::MIN + 1, !0];
            let make_integer = |word: u64| (u128::from(word).wrapping_pow(word as u32 % 3 + 1) as $int) ^ (0 as $int).wrapping_sub((word % 5 == 0).into());
            assert_matches_host!(crate::generate_pairs(&edge_cases, crate::generate_words(400).into_iter().map(make_integer)), |(a, b)|
                (a.overflowing_add(b), a.overflowing_sub(b), a.checked_neg()),
                (a.saturating_add(b), a.saturating_sub(b), a.abs_diff(b), a.midpoint(b)),
                (a.overflowing_mul(b), a.saturating_mul(b)),
                (a.checked_div(b), a.checked_rem(b)),
                (a.checked_div_euclid(b), a.checked_rem_euclid(b), a / 7, a % 10),
                (a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.checked_shl(b as u32), a.unbounded_shr(b as u32)),
                (a.rotate_left(b as u32), a.rotate_right(3), a.swap_bytes(), a.reverse_bits(), a.to_be_bytes()),
                (a.count_ones(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones()),
                (a.highest_one(), a.lowest_one(), a.isolate_highest_one(), a.isolate_lowest_one()),
                (a.checked_pow(b as u32 % 8), a.wrapping_pow(b as u32), a.checked_ilog2(), a.checked_ilog10(), a.checked_ilog(b)),
                (a.cmp(&b), a.min(b), a.max(b), a & b, a | !b, a ^ b, a.max(0).isqrt()),
                (a as u8, a as i16, a as u64, a as i128, u32::try_from(a).ok(), i8::try_from(b).ok()),
                (a as f32, b as f64),
            );
        }
    )*};
}

define_integer_tests!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize);

#[test]
fn u128_arithmetic_matches_known_values() {
    let results = DeviceVec::from([((1u128 << 64) + 3, 1u128 << 100)]).transform(|(a, b)| (a * 5, b / 3));
    assert_eq!(results, [(92_233_720_368_547_758_095, 422_550_200_076_076_467_165_567_735_125)]);
}
