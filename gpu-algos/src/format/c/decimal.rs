//! The exact decimal digits of a float, with ties rounded to even.
//!
//! Ordinary values fit in 128-bit arithmetic. Others fall back to std, which is several times slower.

use super::field::insert_repeated;
use super::integer::{pad_digits, write_decimal};
use std::io::Write;

/// The number of fraction bits of an `f64`.
pub const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// No `f64` has more significant digits than this.
const MAX_SIGNIFICANT_DIGITS: usize = 767;

/// Every power of five that fits in a `u128`.
const POWERS_OF_FIVE: [u128; 56] = {
    let mut powers = [1; 56];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 5 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Splits a finite `value`, without its sign, into `mantissa * 2^exponent`.
pub fn decode_float(value: f64) -> (u64, i32) {
    let (mantissa, exponent, _) = num_traits::Float::integer_decode(value);
    // `integer_decode` doubles the mantissa of a subnormal.
    if value.is_normal() { (mantissa, exponent.into()) } else { (mantissa / 2, i32::from(exponent) + 1) }
}

/// Appends the digits of `value`, without a point: at least one before it, and `decimals` after it.
pub fn write_fixed(out: &mut Vec<u8>, value: f64, decimals: usize) {
    let start = out.len();
    if let Some(digits) = scale_by_pow10(value, decimals as i32) {
        write_decimal(out, digits);
        pad_digits(out, start, decimals + 1);
    } else {
        write_without_point(out, format_args!("{value:.decimals$}"));
    }
}

/// Appends the first `count` significant digits of `value`, and returns its decimal exponent.
pub fn write_significant(out: &mut Vec<u8>, value: f64, count: usize) -> i32 {
    let start = out.len();
    let exponent = if let Some((digits, exponent)) = round_to_significant(value, count) {
        write_decimal(out, digits);
        exponent
    } else {
        write_without_point(out, format_args!("{value:.*e}", count.min(MAX_SIGNIFICANT_DIGITS) - 1));
        let marker = out.iter().rposition(|&byte| byte == b'e').expect("`{:e}` writes an `e`");
        let exponent =
            String::from_utf8_lossy(&out[marker + 1..]).parse().expect("`{:e}` writes an exponent");
        out.truncate(marker);
        exponent
    };
    insert_repeated(out, out.len(), b'0', start + count - out.len());
    exponent
}

pub fn checked_pow10(exponent: usize) -> Option<u128> {
    checked_shift_left(*POWERS_OF_FIVE.get(exponent)?, exponent as u32)
}

/// `value / 2^shift`, rounded. `shift` is below 128.
pub fn shift_right_rounded(value: u128, shift: u32) -> u128 {
    round_half_even(value >> shift, value & ((1 << shift) - 1), 1 << shift)
}

fn write_without_point(out: &mut Vec<u8>, number: std::fmt::Arguments) {
    let start = out.len();
    out.write_fmt(number).expect("writing to a `Vec` cannot fail");
    if let Some(point) = out[start..].iter().position(|&byte| byte == b'.') {
        out.remove(start + point);
    }
}

fn round_to_significant(value: f64, count: usize) -> Option<(u128, i32)> {
    let (mantissa, exponent) = decode_float(value);
    let Some(top_bit) = mantissa.checked_ilog2() else { return Some((0, 0)) };
    // 78913 / 2^18 approximates log10(2), so `estimate` is the decimal exponent or one less.
    let estimate = ((exponent + top_bit as i32) * 78913) >> 18;
    let decimals = count as i32 - 1 - estimate;
    let digits = scale_by_pow10(value, decimals)?;
    if digits < checked_pow10(count)? {
        Some((digits, estimate))
    } else {
        Some((scale_by_pow10(value, decimals - 1)?, estimate + 1))
    }
}

/// `value * 10^power`, rounded, or `None` if the computation overflows 128 bits.
fn scale_by_pow10(value: f64, power: i32) -> Option<u128> {
    let (mantissa, exponent) = decode_float(value);
    if mantissa == 0 {
        return Some(0);
    }
    // Removing trailing zero bits, of which a widened `f32` has many, avoids overflow in the product.
    let zeros = mantissa.trailing_zeros();
    let binary_exponent = exponent + zeros as i32 + power;
    let (left_shift, right_shift) =
        (binary_exponent.max(0).unsigned_abs(), binary_exponent.min(0).unsigned_abs());
    let numerator = checked_shift_left((mantissa >> zeros).into(), left_shift)?;
    let power_of_five = *POWERS_OF_FIVE.get(power.unsigned_abs() as usize)?;
    if power < 0 {
        let denominator = checked_shift_left(power_of_five, right_shift)?;
        return Some(round_half_even(numerator / denominator, numerator % denominator, denominator));
    }
    let product = numerator.checked_mul(power_of_five)?;
    match right_shift {
        ..u128::BITS => Some(shift_right_rounded(product, right_shift)),
        u128::BITS => None,
        _ => Some(0),
    }
}

fn checked_shift_left(value: u128, shift: u32) -> Option<u128> {
    (shift <= value.leading_zeros()).then(|| value << shift)
}

fn round_half_even(quotient: u128, remainder: u128, divisor: u128) -> u128 {
    // Adding the low bit rounds a tie up only if `quotient` is odd.
    quotient + u128::from(remainder + quotient % 2 > divisor - remainder)
}
