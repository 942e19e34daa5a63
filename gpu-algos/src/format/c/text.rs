//! `%c` and `%s`.

use super::Field;
use gpu_kernels::abi::print::Argument;
use std::ffi::CStr;

/// The recorded argument of `%c`.
#[derive(Clone, Copy, Debug)]
pub enum CharacterValue {
    /// A byte, which need not be UTF-8.
    Byte(u8),
    /// A character, in UTF-8.
    Char(char),
}

impl From<u8> for CharacterValue {
    fn from(byte: u8) -> Self {
        Self::Byte(byte)
    }
}

impl From<char> for CharacterValue {
    fn from(character: char) -> Self {
        Self::Char(character)
    }
}

/// The recorded argument of `%s`.
pub trait TextValue: Argument {
    /// The bytes to print.
    fn printed_bytes(&self) -> &[u8];
}

impl TextValue for str {
    #[inline]
    fn printed_bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl TextValue for [u8] {
    #[inline]
    fn printed_bytes(&self) -> &[u8] {
        CStr::from_bytes_until_nul(self).map_or(self, CStr::to_bytes)
    }
}

/// Appends a character.
#[inline]
pub fn write_character(out: &mut Vec<u8>, field: Field, value: &(impl Copy + Into<CharacterValue>)) {
    let start = out.len();
    match (*value).into() {
        CharacterValue::Byte(byte) => out.push(byte),
        CharacterValue::Char(char) => out.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes()),
    }
    field.finish(out, start, None);
}

/// Appends a string.
#[inline]
pub fn write_text(out: &mut Vec<u8>, field: Field, value: &(impl TextValue + ?Sized)) {
    let (start, bytes) = (out.len(), value.printed_bytes());
    out.extend_from_slice(field.precision.and_then(|max_len| bytes.get(..max_len)).unwrap_or(bytes));
    field.finish(out, start, None);
}
