//! Pointers recorded as numbers, for `{:p}`.

use std::fmt;
use std::ptr::{self, NonNull};

/// The parts of a pointer that std prints.
#[derive(Clone, Copy)]
pub struct Address {
    address: usize,
    /// The length, if the pointee is a slice or a `str`.
    len: Option<usize>,
}

impl fmt::Pointer for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let thin = ptr::without_provenance::<u8>(self.address);
        match self.len {
            Some(len) => fmt::Pointer::fmt(&ptr::slice_from_raw_parts(thin, len), f),
            None => fmt::Pointer::fmt(&thin, f),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Pointer::fmt(self, f)
    }
}

/// An argument for `{:p}`.
#[diagnostic::on_unimplemented(
    message = "`{{:p}}` takes a reference or a pointer to a sized value, a slice or a `str`, not `{Self}`"
)]
pub trait Pointer {
    /// Returns the address and metadata.
    fn address(&self) -> Address;
}

impl<T> Pointer for *const T {
    #[inline(always)]
    fn address(&self) -> Address {
        Address { address: self.addr(), len: None }
    }
}

impl<T> Pointer for *const [T] {
    #[inline(always)]
    fn address(&self) -> Address {
        Address { address: self.addr(), len: Some(self.len()) }
    }
}

impl Pointer for *const str {
    #[inline(always)]
    fn address(&self) -> Address {
        (*self as *const [u8]).address()
    }
}

macro_rules! as_const_pointer {
    ($($type:ty => |$this:ident| $pointer:expr;)+) => {$(
        impl<T: ?Sized> Pointer for $type where *const T: Pointer {
            #[inline(always)]
            fn address(&self) -> Address {
                let $this = self;
                <*const T>::address(&$pointer)
            }
        }
    )+};
}

as_const_pointer! {
    *mut T => |pointer| pointer.cast_const();
    &T => |reference| ptr::from_ref::<T>(reference);
    &mut T => |reference| ptr::from_ref::<T>(reference);
    NonNull<T> => |pointer| pointer.as_ptr().cast_const();
}

/// An argument that formats its first field with `{:p}`, and its second with any other trait.
pub struct WithAddress<'a, A, T: ?Sized>(pub A, pub &'a T);

impl<A: fmt::Pointer, T: ?Sized> fmt::Pointer for WithAddress<'_, A, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! forward_format_traits {
    ($($format:ident),+) => {$(
        impl<A, T: fmt::$format + ?Sized> fmt::$format for WithAddress<'_, A, T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.1.fmt(f)
            }
        }
    )+};
}

forward_format_traits!(Display, Debug, Binary, Octal, LowerHex, UpperHex, LowerExp, UpperExp);

/// Lets the value serve as a width or a precision.
impl<A, T: ?Sized> std::ops::Deref for WithAddress<'_, A, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.1
    }
}
