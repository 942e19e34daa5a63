//! A specifier's flags, width and precision, and the resulting padding.

use super::WideInteger;

/// The largest width or precision. It is also the limit of Rust's own formats.
const MAX_COUNT: usize = u16::MAX as usize;

/// How one value is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub(super) conversion: u8,
    pub(super) alternate: bool,
    pub(super) precision: Option<usize>,
    pub(super) narrow_to: Option<u32>,
    width: usize,
    left_aligned: bool,
    zero_padded: bool,
    positive_sign: Option<u8>,
}

impl Field {
    /// Creates the field of a specifier with `flags` and `conversion`.
    pub const fn new(mut flags: &[u8], conversion: u8) -> Self {
        let mut field = Self {
            conversion,
            alternate: false,
            precision: None,
            narrow_to: None,
            width: 0,
            left_aligned: false,
            zero_padded: false,
            positive_sign: None,
        };
        while let [flag, rest @ ..] = flags {
            match flag {
                b'#' => field.alternate = true,
                b'-' => field.left_aligned = true,
                b'0' => field.zero_padded = true,
                b'+' => field.positive_sign = Some(b'+'),
                b' ' if field.positive_sign.is_none() => field.positive_sign = Some(b' '),
                _ => {}
            }
            flags = rest;
        }
        field
    }

    /// Sets the width. A negative `width` aligns to the left.
    #[inline]
    pub fn with_width(self, width: impl Into<WideInteger>) -> Self {
        let (negative, width) = width.into().sign_and_magnitude();
        Self { width: check_count("width", width), left_aligned: self.left_aligned || negative, ..self }
    }

    /// Sets the precision. A negative `precision` is ignored.
    #[inline]
    pub fn with_precision(self, precision: impl Into<WideInteger>) -> Self {
        let precision = match precision.into().sign_and_magnitude() {
            (true, _) => None,
            // The precision of `%s` only truncates, so it needs no limit.
            (_, max_len) if self.conversion == b's' => usize::try_from(max_len).ok(),
            (_, digits) => Some(check_count("precision", digits)),
        };
        Self { precision, ..self }
    }

    /// Keeps only the low `bits` of an integer, as `hh` and `h` do.
    #[inline]
    pub fn narrowed_to(self, bits: u32) -> Self {
        Self { narrow_to: Some(bits), ..self }
    }

    #[inline]
    pub(super) fn write_sign(self, out: &mut Vec<u8>, negative: bool) {
        if let Some(sign) = if negative { Some(b'-') } else { self.positive_sign } {
            out.push(sign);
        }
    }

    /// Applies the conversion's case and the field's width to `out[start..]`.
    /// The `0` flag pads at `zero_pad_index`, and is ignored if that is `None`.
    #[inline]
    pub(super) fn finish(self, out: &mut Vec<u8>, start: usize, zero_pad_index: Option<usize>) {
        if self.conversion.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        let padding_len = self.width.saturating_sub(out.len() - start);
        match zero_pad_index {
            _ if self.left_aligned => insert_repeated(out, out.len(), b' ', padding_len),
            Some(position) if self.zero_padded => insert_repeated(out, position, b'0', padding_len),
            _ => insert_repeated(out, start, b' ', padding_len),
        }
    }
}

#[inline]
fn check_count(role: &str, count: u128) -> usize {
    assert!(
        count <= MAX_COUNT as u128,
        "`*` gave `dprintf!` a {role} of {count}, and the limit is {MAX_COUNT}"
    );
    count as usize
}

/// Inserts `count` copies of `byte` at `position`.
#[inline]
pub(super) fn insert_repeated(out: &mut Vec<u8>, position: usize, byte: u8, count: usize) {
    if count > 0 {
        out.resize(out.len() + count, byte);
        let moved = position..out.len() - count;
        out.copy_within(moved, position + count);
        out[position..position + count].fill(byte);
    }
}
