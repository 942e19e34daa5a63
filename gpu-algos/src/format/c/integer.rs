//! `%d`, `%i`, `%u`, `%o`, `%x`, `%X` and `%p`.

use super::Field;
use super::field::insert_repeated;
use std::ffi::c_int;
use std::fmt::NumBuffer;

/// Any integer, with its type's signedness and width.
#[derive(Clone, Copy, Debug)]
pub struct WideInteger {
    /// Sign-extended, if the type is signed.
    pattern: u128,
    signed: bool,
    /// The type's width after C's promotion to `int`.
    bits: u32,
}

macro_rules! widen {
    ($($type:ty),+ => signed: $signed:literal) => {$(
        impl From<$type> for WideInteger {
            #[inline]
            fn from(value: $type) -> Self {
                let bits = c_int::BITS.max(u8::BITS * size_of::<$type>() as u32);
                Self { pattern: value as u128, signed: $signed, bits }
            }
        }
    )+};
}

widen!(i8, i16, i32, i64, i128, isize => signed: true);
widen!(u8, u16, u32, u64, u128, usize, bool => signed: false);

impl WideInteger {
    /// Whether it is negative, and its absolute value.
    #[inline]
    pub(super) fn sign_and_magnitude(self) -> (bool, u128) {
        let negative = self.signed && self.pattern.cast_signed() < 0;
        (negative, if negative { self.pattern.wrapping_neg() } else { self.pattern })
    }

    /// Converts it to an integer of width `bits`, with the semantics of `as`.
    #[inline]
    fn cast(self, bits: u32, signed: bool) -> Self {
        let shift = u128::BITS - bits;
        let shifted = self.pattern << shift;
        let pattern =
            if signed { (shifted.cast_signed() >> shift).cast_unsigned() } else { shifted >> shift };
        Self { pattern, signed, bits }
    }
}

/// Appends an integer.
// Inlined so that the branches on a constant `field` fold away.
#[inline(always)]
pub fn write_integer(out: &mut Vec<u8>, field: Field, value: &(impl Copy + Into<WideInteger>)) {
    let value: WideInteger = (*value).into();
    let signed = matches!(field.conversion, b'd' | b'i');
    let value = match field.narrow_to {
        None if signed => value,
        bits => value.cast(bits.unwrap_or(value.bits), signed),
    };
    let (negative, magnitude) = value.sign_and_magnitude();

    let start = out.len();
    if signed {
        field.write_sign(out, negative);
    } else if field.alternate && matches!(field.conversion, b'x' | b'X') && magnitude != 0 {
        out.extend_from_slice(b"0x");
    }
    write_magnitude(out, field, start, magnitude);
}

/// Appends an address.
pub fn write_pointer(out: &mut Vec<u8>, field: Field, &address: &usize) {
    let start = out.len();
    if address == 0 {
        out.extend_from_slice(b"(nil)");
        field.finish(out, start, None);
    } else {
        field.write_sign(out, false);
        out.extend_from_slice(b"0x");
        write_magnitude(out, field, start, address as u128);
    }
}

/// Appends `magnitude` to a field whose sign and prefix are `out[start..]`, and pads the field.
#[inline(always)]
fn write_magnitude(out: &mut Vec<u8>, field: Field, start: usize, magnitude: u128) {
    let digits_start = out.len();
    match field.conversion {
        _ if magnitude == 0 && field.precision == Some(0) => {}
        b'o' => write_power_of_two_digits::<3>(out, magnitude),
        b'x' | b'X' | b'p' => write_hexadecimal(out, magnitude),
        _ => write_decimal(out, magnitude),
    }
    pad_digits(out, digits_start, field.precision.unwrap_or(0));
    if field.alternate && field.conversion == b'o' && out.get(digits_start) != Some(&b'0') {
        out.insert(digits_start, b'0');
    }
    field.finish(out, start, field.precision.is_none().then_some(digits_start));
}

/// Left-pads the digits in `out[start..]` with zeros to a length of `count`.
#[inline]
pub(super) fn pad_digits(out: &mut Vec<u8>, start: usize, count: usize) {
    insert_repeated(out, start, b'0', count.saturating_sub(out.len() - start));
}

#[inline]
pub(super) fn write_decimal(out: &mut Vec<u8>, value: u128) {
    match u64::try_from(value) {
        Ok(small) => out.extend_from_slice(small.format_into(&mut NumBuffer::new()).as_bytes()),
        Err(_) => out.extend_from_slice(value.format_into(&mut NumBuffer::new()).as_bytes()),
    }
}

pub(super) fn write_hexadecimal(out: &mut Vec<u8>, value: u128) {
    write_power_of_two_digits::<4>(out, value);
}

fn write_power_of_two_digits<const DIGIT_BITS: u32>(out: &mut Vec<u8>, value: u128) {
    let top_index = value.checked_ilog2().unwrap_or(0) / DIGIT_BITS;
    let digit = |index| (value >> (index * DIGIT_BITS)) as usize % (1 << DIGIT_BITS);
    out.extend((0..top_index + 1).rev().map(|index| b"0123456789abcdef"[digit(index)]));
}
