//! `%f`, `%e`, `%g`, `%a` and their uppercase forms.

use super::Field;
use super::decimal::{self, FRACTION_BITS};
use super::field::insert_repeated;
use super::integer::{pad_digits, write_decimal, write_hexadecimal};

const DEFAULT_PRECISION: usize = 6;
/// `%g` uses scientific notation below this decimal exponent.
const MIN_FIXED_EXPONENT: i32 = -4;

/// Appends a float.
#[inline]
pub fn write_float(out: &mut Vec<u8>, field: Field, value: &(impl Copy + Into<f64>)) {
    write_double(out, &field, (*value).into());
}

fn write_double(out: &mut Vec<u8>, field: &Field, value: f64) {
    let start = out.len();
    field.write_sign(out, value.is_sign_negative());
    if !value.is_finite() {
        out.extend_from_slice(if value.is_nan() { b"nan" } else { b"inf" });
        return field.finish(out, start, None);
    }

    let conversion = field.conversion.to_ascii_lowercase();
    if conversion == b'a' {
        out.extend_from_slice(b"0x");
    }
    let digits_start = out.len();
    let (value, precision) = (value.abs(), field.precision.unwrap_or(DEFAULT_PRECISION));
    match conversion {
        b'f' => {
            decimal::write_fixed(out, value, precision);
            insert_point(out, out.len() - precision, field);
        }
        b'e' => {
            let exponent = decimal::write_significant(out, value, precision + 1);
            insert_point(out, digits_start + 1, field);
            write_exponent(out, b'e', exponent);
        }
        b'g' => write_general(out, field, value, precision.max(1)),
        _ => write_binary_scientific(out, field, value),
    }
    field.finish(out, start, Some(digits_start));
}

/// `%g`: `count` significant digits, in fixed or scientific notation by the exponent of `value`.
fn write_general(out: &mut Vec<u8>, field: &Field, value: f64, count: usize) {
    let start = out.len();
    let exponent = decimal::write_significant(out, value, count);
    let is_fixed = (MIN_FIXED_EXPONENT..count as i32).contains(&exponent);
    let mut point = start + 1;
    if is_fixed && exponent < 0 {
        insert_repeated(out, start, b'0', exponent.unsigned_abs() as usize);
    } else if is_fixed {
        point += exponent as usize;
    }

    // Contrary to the C standard, glibc's `%#g` trims zeros if a rounding carry caused scientific notation.
    let has_carried = || {
        exponent == count as i32 && decimal::checked_pow10(count).is_some_and(|limit| (value as u128) < limit)
    };
    if !field.alternate || has_carried() {
        trim_zeros(out, point);
    }
    insert_point(out, point, field);
    if !is_fixed {
        write_exponent(out, b'e', exponent);
    }
}

/// `%a`, after its `0x`. As in glibc, a subnormal starts with 0, and rounding may carry up to a 2.
fn write_binary_scientific(out: &mut Vec<u8>, field: &Field, value: f64) {
    const EXACT_DIGITS: usize = FRACTION_BITS as usize / 4;
    let (mantissa, exponent) = decimal::decode_float(value);
    let precision = field.precision.unwrap_or(EXACT_DIGITS);
    let digit_count = precision.min(EXACT_DIGITS);

    let start = out.len();
    let dropped_bits = 4 * (EXACT_DIGITS - digit_count) as u32;
    write_hexadecimal(out, decimal::shift_right_rounded(mantissa.into(), dropped_bits));
    pad_digits(out, start, 1 + digit_count);
    insert_repeated(out, out.len(), b'0', precision - digit_count);
    if field.precision.is_none() {
        trim_zeros(out, start + 1);
    }
    insert_point(out, start + 1, field);
    write_exponent(out, b'p', if mantissa == 0 { 0 } else { exponent + FRACTION_BITS as i32 });
}

/// Removes the trailing zeros of the fraction, which begins at index `point`.
fn trim_zeros(out: &mut Vec<u8>, point: usize) {
    let zeros = out[point..].iter().rev().take_while(|&&digit| digit == b'0').count();
    out.truncate(out.len() - zeros);
}

fn insert_point(out: &mut Vec<u8>, point: usize, field: &Field) {
    if point < out.len() || field.alternate {
        out.insert(point, b'.');
    }
}

/// A decimal exponent has at least two digits, and a binary one at least one.
fn write_exponent(out: &mut Vec<u8>, marker: u8, exponent: i32) {
    out.extend_from_slice(&[marker, if exponent < 0 { b'-' } else { b'+' }]);
    let magnitude = exponent.unsigned_abs();
    if marker == b'e' && magnitude < 10 {
        out.push(b'0');
    }
    write_decimal(out, magnitude.into());
}
