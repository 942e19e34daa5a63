//! The sealed traits behind `Output`, `InPlace` and `SequenceMut`, and their impls for vectors and slices.

use super::sealed::Sealed;
use super::{Host, Lazy, MemorySpace, Slice, SliceMut, Space};
use crate::{Device, DeviceVec, Element, HostVec};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Read, Sink, Source, Write};
use std::ops::Range;

/// The associated types of an [`Output`](crate::Output), as in the bound `Output<Element = f32>`.
///
/// This trait is sealed, since algorithms rely on the length and the memory of an output.
///
/// ```compile_fail,E0277
/// struct Target;
///
/// impl gpu_algos::Output for Target {}
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `DeviceVec`, a `HostVec` or a slice of one")]
pub trait Writable: Sealed + Sized {
    /// The type of the values that it accepts.
    type Element: Element;
    /// Where its memory is, and so where closures run.
    type Space: MemorySpace;

    /// The slots of the elements.
    ///
    /// # Safety
    ///
    /// One algorithm uses the result, and `self` stays borrowed until that returns.
    #[doc(hidden)]
    #[track_caller]
    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<Self::Element> + use<Self>, Self::Space>;
}

/// An output whose elements can also be read.
pub trait Readable: Writable {
    /// Whether reading or writing an element calls a closure.
    const HAS_CLOSURES: bool = false;

    /// The values in the slots.
    ///
    /// # Safety
    ///
    /// As for [`Writable::get_slots`].
    #[track_caller]
    unsafe fn get_elements(
        &mut self,
    ) -> Lazy<impl Source<Item = Self::Element> + Copy + use<Self>, Self::Space>;

    /// Calls `visit` with the device and the byte addresses of each borrowed array.
    fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>));

    /// Truncates a vector to `len`. Slices and adaptors keep their length.
    fn truncate_vectors(&mut self, _len: usize) {}
}

/// An output whose elements are adjacent in memory.
pub trait Contiguous: Readable {
    fn borrow_elements(&self) -> Slice<'_, Self::Element, Self::Space>;

    fn borrow_elements_mut(&mut self) -> SliceMut<'_, Self::Element, Self::Space>;
}

/// [`DeviceVec`] or [`HostVec`]: what an algorithm returns to generic code. This trait is sealed.
///
/// A vector is a [`SequenceMut`](crate::SequenceMut), and a reference to one is a
/// [`Sequence`](crate::Sequence).
///
/// # Examples
///
/// ```
/// use gpu_algos::{Vector, prelude::*};
///
/// fn sum_two_least(mut numbers: impl Vector<Element = i32>) -> i32 {
///     numbers.sort();
///     numbers.slice(..2).sum()
/// }
/// assert_eq!(sum_two_least(DeviceVec::from([9, 1, 2])), 3);
/// ```
pub trait Vector: Contiguous + Clone + Into<DeviceVec<Self::Element>> + Into<HostVec<Self::Element>> {
    /// Sets the length. With `trim`, releases capacity that is far above it.
    ///
    /// # Safety
    ///
    /// The first `len` elements are initialized.
    #[doc(hidden)]
    #[track_caller]
    unsafe fn assume_len(&mut self, len: usize, trim: bool);
}

impl<T: Element> Vector for HostVec<T> {
    unsafe fn assume_len(&mut self, len: usize, trim: bool) {
        // SAFETY: the caller guarantees that `len` elements are initialized.
        unsafe { self.set_len(len) };
        if trim {
            self.shrink_to_fit();
        }
    }
}

impl<T: Element> Vector for DeviceVec<T> {
    unsafe fn assume_len(&mut self, len: usize, trim: bool) {
        // SAFETY: the caller guarantees that `len` elements are initialized.
        unsafe { self.set_len(len) };
        // Shrinking copies the elements, which pays off only if they are few and the allocation is large.
        if trim && len < self.capacity() / 8 && self.capacity() * size_of::<T>() > 1 << 20 {
            self.shrink_to_fit();
        }
    }
}

/// Implements the traits for types that own or mutably borrow `len()` elements at an address.
macro_rules! implement_contiguous {
    ($(
        [$($generic:tt: $($bound:path)?),*] $type:ty, $space_type:ty,
        |$this:ident| ($address:expr, $address_mut:expr, $space:expr) $(, $truncate:ident)?;
    )*) => {$(
        impl<$($generic: $($bound)?),*> Sealed for $type {}

        impl<$($generic: $($bound)?),*> Writable for $type {
            type Element = T;
            type Space = $space_type;

            unsafe fn get_slots(&mut self) -> Lazy<impl Sink<T> + use<$($generic),*>, $space_type> {
                let SliceMut { address, len, space, .. } = self.borrow_elements_mut();
                // SAFETY: the caller guarantees that the elements stay borrowed.
                Lazy { source: unsafe { Write::new(address) }, len, space }
            }
        }

        impl<$($generic: $($bound)?),*> Readable for $type {
            unsafe fn get_elements(
                &mut self,
            ) -> Lazy<impl Source<Item = T> + Copy + use<$($generic),*>, $space_type> {
                let SliceMut { address, len, space, .. } = self.borrow_elements_mut();
                // SAFETY: the caller guarantees that the elements stay borrowed.
                Lazy { source: unsafe { Read::new(address) }, len, space }
            }

            fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>)) {
                let SliceMut { address, len, space, .. } = self.borrow_elements_mut();
                visit(space.device(), address.get()..address.skip(len).get());
            }

            $(fn truncate_vectors(&mut self, len: usize) {
                self.$truncate(len);
            })?
        }

        impl<$($generic: $($bound)?),*> Contiguous for $type {
            fn borrow_elements(&self) -> Slice<'_, T, $space_type> {
                let $this = self;
                // SAFETY: the result borrows `self`.
                Lazy { source: unsafe { Read::new($address) }, len: $this.len(), space: $space }
            }

            fn borrow_elements_mut(&mut self) -> SliceMut<'_, T, $space_type> {
                let $this = self;
                // SAFETY: the result borrows `self` mutably.
                unsafe { SliceMut::new($address_mut, $this.len(), $space) }
            }
        }
    )*};
}

implement_contiguous! {
    [T: Element] DeviceVec<T>, Device, |vector| (vector.address(), vector.address(), vector.device()), truncate;
    [T: Element] HostVec<T>, Host,
        |vector| (Address::of(vector.as_ptr()), Address::of(vector.as_mut_ptr()), Host), truncate;
    ['a:, T: Element, P: MemorySpace] SliceMut<'a, T, P>, P, |slice| (slice.address, slice.address, slice.space);
}

impl<O: Writable> Sealed for &mut O {}

impl<'a, O: Writable> Writable for &'a mut O {
    type Element = O::Element;
    type Space = O::Space;

    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<O::Element> + use<'a, O>, O::Space> {
        // SAFETY: the caller keeps `self`, and so the referent, borrowed.
        unsafe { O::get_slots(self) }
    }
}

impl<'a, O: Readable> Readable for &'a mut O {
    const HAS_CLOSURES: bool = O::HAS_CLOSURES;

    unsafe fn get_elements(&mut self) -> Lazy<impl Source<Item = O::Element> + Copy + use<'a, O>, O::Space> {
        // SAFETY: the caller keeps `self`, and so the referent, borrowed.
        unsafe { O::get_elements(self) }
    }

    fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>)) {
        O::visit_storage(self, visit);
    }

    fn truncate_vectors(&mut self, len: usize) {
        O::truncate_vectors(self, len);
    }
}
