//! The kinds of argument that [`dprintf!`](crate::dprintf) takes, as bounds for generic code.
//!
//! Implement one to let a type of your own print under its conversions.
//!
//! # Examples
//!
//! ```
//! use gpu_algos::{capture, dprintf, printf};
//!
//! fn report(label: impl printf::Text, value: impl printf::Float) {
//!     dprintf!("%s: %.1f\n", label, value);
//! }
//!
//! struct Metres(f32);
//!
//! impl printf::Float for Metres {
//!     type Value = f32;
//!
//!     fn printf_value(&self) -> f32 {
//!         self.0
//!     }
//! }
//!
//! assert_eq!(capture(|| report("depth", Metres(2.0))), "depth: 2.0\n");
//! ```

use super::c::{CharacterValue, TextValue, WideInteger};
use std::ffi::{CStr, CString};
use std::ptr::NonNull;

/// An argument for `%d`, `%i`, `%u`, `%o`, `%x`, `%X` or `*`: any integer, `bool`, or a reference to one.
pub trait Integer {
    /// A primitive integer, or `bool`.
    type Value: Copy + Into<WideInteger>;

    /// The number to print.
    fn printf_value(&self) -> Self::Value;
}

/// An argument for `%f`, `%e`, `%g`, `%a` or their uppercase forms: `f32`, `f64`, or a reference to one.
pub trait Float {
    /// `f32` or `f64`. The host widens it, because widening on a GPU may change a NaN's bits.
    type Value: Copy + Into<f64>;

    /// The number to print.
    fn printf_value(&self) -> Self::Value;
}

/// An argument for `%c`: a `char`, an integer, or a reference to one.
pub trait Character {
    /// `char`, which prints as UTF-8, or `u8`, which prints as one byte.
    type Value: Copy + Into<CharacterValue>;

    /// The character to print.
    fn printf_value(&self) -> Self::Value;
}

/// An argument for `%s`: a string, bytes, or a reference to either.
pub trait Text {
    /// `str`, which prints in full, or `[u8]`, which ends at its first NUL, as a buffer does in C.
    type Value: TextValue + ?Sized;

    /// The text to print.
    fn printf_value(&self) -> &Self::Value;
}

/// An argument for `%p`: a raw pointer, a reference, or a `usize`.
pub trait Pointer {
    /// The address to print.
    fn printf_value(&self) -> usize;
}

/// Implements the trait `$kind` for each `$type`, with `$value` as the body of `printf_value`.
macro_rules! implement_scalar {
    ($kind:ident for $($type:ty),+ => $value_type:ty, |$this:ident| $value:expr) => {$(
        impl $kind for $type {
            type Value = $value_type;

            #[inline(always)]
            fn printf_value(&self) -> Self::Value {
                let $this = self;
                $value
            }
        }
    )+};
}

implement_scalar!(Integer for i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, bool => Self, |n| *n);
implement_scalar!(Float for f32, f64 => Self, |number| *number);
implement_scalar!(Character for char, u8 => Self, |character| *character);
implement_scalar!(Character for i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize => u8, |code| *code as u8);

macro_rules! implement_text {
    ($([$($generics:tt)*] $type:ty => $value_type:ty, |$this:ident| $value:expr;)+) => {$(
        impl<$($generics)*> Text for $type {
            type Value = $value_type;

            #[inline(always)]
            fn printf_value(&self) -> &Self::Value {
                let $this = self;
                $value
            }
        }
    )+};
}

implement_text! {
    [] str => str, |text| text;
    [] String => str, |text| text;
    [] CStr => [u8], |text| text.to_bytes_with_nul();
    [] CString => [u8], |text| text.as_bytes();
    [] [u8] => [u8], |bytes| bytes;
    [] Vec<u8> => [u8], |bytes| bytes;
    [const N: usize] [u8; N] => [u8], |bytes| bytes;
    [T: Text + ?Sized] &T => T::Value, |text| T::printf_value(text);
    [T: Text + ?Sized] &mut T => T::Value, |text| T::printf_value(text);
}

macro_rules! implement_for_references {
    ($($kind:ident),+) => {$(
        implement_for_references!($kind for &T);
        implement_for_references!($kind for &mut T);
    )+};
    ($kind:ident for $reference:ty) => {
        impl<T: $kind + ?Sized> $kind for $reference {
            type Value = T::Value;

            #[inline(always)]
            fn printf_value(&self) -> T::Value {
                T::printf_value(self)
            }
        }
    };
}

implement_for_references!(Integer, Float, Character);

macro_rules! implement_pointer {
    ($($type:ty),+ => |$this:ident| $pointer:expr) => {$(
        impl<T: ?Sized> Pointer for $type {
            #[inline(always)]
            fn printf_value(&self) -> usize {
                let $this = self;
                <*const T>::addr($pointer)
            }
        }
    )+};
}

implement_pointer!(*const T, *mut T => |pointer| *pointer);
implement_pointer!(&T, &mut T => |reference| &**reference);
implement_pointer!(NonNull<T> => |pointer| pointer.as_ptr());

impl Pointer for usize {
    #[inline(always)]
    fn printf_value(&self) -> usize {
        *self
    }
}
