//! Dereferences a print's argument on the device, since the host cannot dereference a device address.
//!
//! This uses autoderef specialization: [`Search`] has `__follow` only if its value is a reference or a pointer,
//! and otherwise dereferences to [`Found`], whose `__follow` is the identity.
//! The underscores avoid collisions with methods of the caller's traits.

use super::{Address, Pointer};
use gpu_kernels::abi::print::Argument;
use std::ops::Deref;

/// Given `&argument`, a reference to the value to record.
#[doc(hidden)]
#[macro_export]
macro_rules! __referent {
    ($reference:expr) => {
        $crate::format::rust::Search::new($reference).__follow().__follow().__follow().__follow().__referent()
    };
}

/// A value that may be a reference.
pub struct Search<'a, T: ?Sized>(Found<'a, T>);

/// A value that is recorded unchanged.
pub struct Found<'a, T: ?Sized>(&'a T);

/// A raw pointer, which is recorded as a number.
pub struct FoundPointer(Address);

impl<'a, T: ?Sized> Search<'a, T> {
    /// Starts at `value`.
    #[inline(always)]
    pub fn new(value: &'a T) -> Self {
        Self(Found(value))
    }
}

impl<'a, T: ?Sized> Deref for Search<'a, T> {
    type Target = Found<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Found<'a, T> {
        &self.0
    }
}

impl<'a, T: Follow<'a>> Search<'a, T> {
    /// Dereferences one level.
    #[inline(always)]
    pub fn __follow(&self) -> T::Next {
        T::follow(self.0.0)
    }
}

/// A reference or a raw pointer.
pub trait Follow<'a> {
    /// The next step of the search.
    type Next;

    /// Dereferences `self`.
    fn follow(&'a self) -> Self::Next;
}

macro_rules! follow {
    (references: $($reference:ty),+; pointers: $($pointer:ty),+) => {
        // The bound stops the search at a `&dyn Trait`, which then still prints on the host.
        $(impl<'a, T: Argument + ?Sized + 'a> Follow<'a> for $reference {
            type Next = Search<'a, T>;

            #[inline(always)]
            fn follow(&'a self) -> Search<'a, T> {
                Search::new(&**self)
            }
        })+

        $(impl<T: ?Sized> Follow<'_> for $pointer where Self: Pointer {
            type Next = FoundPointer;

            #[inline(always)]
            fn follow(&self) -> FoundPointer {
                FoundPointer(self.address())
            }
        })+
    };
}

follow!(references: &T, &mut T; pointers: *const T, *mut T);

impl<'a, T: ?Sized> Found<'a, T> {
    /// Returns `self`.
    #[inline(always)]
    pub fn __follow(&self) -> &Self {
        self
    }

    /// The value to record.
    #[inline(always)]
    pub fn __referent(&self) -> &'a T {
        self.0
    }
}

impl FoundPointer {
    /// Returns `self`.
    #[inline(always)]
    pub fn __follow(&self) -> &Self {
        self
    }

    /// The value to record.
    #[inline(always)]
    pub fn __referent(&self) -> &Address {
        &self.0
    }
}
