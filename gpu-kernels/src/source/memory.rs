//! Sources over contiguous memory.

use super::wide::{Registers, is_aligned, load, store};
use super::{Misalignment, Source, VECTOR_BYTES, WriteSlot};
use crate::abi::address::Address;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

macro_rules! define_memory_source {
    ($(#[$doc:meta])* $name:ident borrows $borrow:ty, as $marker:ty) => {
        $(#[$doc])*
        pub struct $name<'a, T>(Address<T>, PhantomData<$marker>);

        impl<T> $name<'_, T> {
            /// The elements that start at `address`.
            ///
            /// # Safety
            ///
            #[doc = concat!("They can be borrowed as a `", stringify!($borrow), "`.")]
            #[inline(always)]
            pub unsafe fn new(address: Address<T>) -> Self {
                Self(address, PhantomData)
            }

            /// The address of the first element.
            #[inline(always)]
            pub fn start(&self) -> Address<T> {
                self.0
            }
        }
    };
}

define_memory_source! {
    /// Copies of the elements.
    Read borrows &'a [T], as &'a ()
}
define_memory_source! {
    /// Mutable references to the elements.
    ReadWrite borrows &'a mut [T], as &'a mut [T]
}
define_memory_source! {
    /// Slots for elements. Each must be written.
    Write borrows &'a mut [MaybeUninit<T>], as &'a ()
}

impl<T> Clone for Read<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Read<'_, T> {}

impl<T> Clone for Write<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Only `unsafe` code creates or holds one, and takes each slot from only one copy.
impl<T> Copy for Write<'_, T> {}

/// The part of [`Source`] that all three share.
macro_rules! implement_contiguous {
    (read: $read:literal, written: $written:literal) => {
        type Staged<const N: usize> = Registers<T, N>;
        const MAX_ELEMENT_BYTES: usize = size_of::<T>();
        const BYTES: usize = size_of::<T>() * ($read as usize + $written as usize);
        const CONTIGUOUS: bool = $read != $written;

        fn address(&self) -> usize {
            self.0.get()
        }

        fn skip(self, count: usize) -> Self {
            Self(self.0.skip(count), PhantomData)
        }

        fn misalignment(&self, vector_width: usize) -> Option<Misalignment> {
            let address_before = |items: usize| self.0.get().wrapping_sub(items * size_of::<T>());
            let access_bytes = 1 << (vector_width * size_of::<T>() | VECTOR_BYTES).trailing_zeros();
            let items = (0..vector_width).find(|&items| address_before(items) % access_bytes == 0)?;
            (size_of::<T>() != 0).then_some(Misalignment { items, written: $written })
        }

        #[inline(always)]
        fn is_aligned<const N: usize>(&self, first: usize) -> bool {
            !$read || is_aligned::<T, N>(self.0.pointer().wrapping_add(first))
        }
    };
}

// SAFETY: reads only the requested elements.
unsafe impl<T: Copy + Sync> Source for Read<'_, T> {
    type Item = T;
    implement_contiguous!(read: true, written: false);

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        self.0.skip(index).prefetch();
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> T {
        // SAFETY: the caller keeps `index` in bounds.
        unsafe { *self.0.pointer().add(index) }
    }

    #[inline(always)]
    unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> Registers<T, N> {
        // SAFETY: the caller keeps all `N` elements in bounds.
        unsafe { load(self.0.pointer().add(first), is_aligned) }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(&self, staged: &mut Registers<T, N>, offset: usize, _: usize) -> T {
        // SAFETY: `stage` loaded all `N` elements, and `offset` is below `N`.
        unsafe { staged.get_unchecked(offset).assume_init() }
    }
}

/// Whether the device compiler accepted the running kernel, which proves that no closure retains a reference.
#[inline(always)]
fn can_stage_references() -> bool {
    on_device!() || crate::emulation::active().is_some_and(|emulator| emulator.has_device_code())
}

// SAFETY: accesses only the requested elements, and each index is requested once.
unsafe impl<'a, T: Copy + Send + Sync> Source for ReadWrite<'a, T> {
    type Item = &'a mut T;
    implement_contiguous!(read: true, written: true);

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> &'a mut T {
        // SAFETY: the caller keeps `index` in bounds, and requests it once.
        unsafe { &mut *self.0.pointer().add(index) }
    }

    #[inline(always)]
    unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> Registers<T, N> {
        // SAFETY: the caller keeps all `N` elements in bounds.
        unsafe { load(self.0.pointer().add(first), is_aligned) }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut Registers<T, N>,
        offset: usize,
        index: usize,
    ) -> &'a mut T {
        // SAFETY: `stage` loaded the element. A reference to the staged copy is given only to closures that
        // cannot retain it.
        unsafe {
            if can_stage_references() {
                &mut *staged.as_mut_ptr().add(offset).cast()
            } else {
                self.item(index)
            }
        }
    }

    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &Registers<T, N>, first: usize, _: u32) {
        if can_stage_references() {
            // SAFETY: all `N` elements are in bounds. Writes that precede a panic remain, as on a CPU.
            unsafe { store(self.0.pointer().add(first), staged, 0) }
        }
    }
}

// SAFETY: accesses only the requested elements, and each index is requested once.
unsafe impl<T: Copy + Send + Sync> Source for Write<'_, T> {
    type Item = UninitSlot<T>;
    implement_contiguous!(read: false, written: true);

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Self::Item {
        // SAFETY: the caller keeps `index` in bounds, and requests it once.
        UninitSlot(unsafe { self.0.pointer().add(index) })
    }

    #[inline(always)]
    unsafe fn stage<const N: usize>(&self, _: usize, _: bool) -> Registers<T, N> {
        [MaybeUninit::uninit(); N]
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut Registers<T, N>,
        offset: usize,
        _: usize,
    ) -> Self::Item {
        // SAFETY: `offset` is below `N`, and the caller drops the item before `staged`.
        UninitSlot(unsafe { staged.as_mut_ptr().add(offset).cast() })
    }

    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &Registers<T, N>, first: usize, failed: u32) {
        // SAFETY: all `N` slots are in bounds, and those without a bit in `failed` were written.
        unsafe { store(self.0.pointer().add(first), staged, failed) }
    }
}

/// The slot of one element of a [`Write`].
pub struct UninitSlot<T>(*mut T);

impl<T> WriteSlot<T> for UninitSlot<T> {
    #[inline(always)]
    fn put(self, value: T) {
        // SAFETY: the caller of `item` or `staged_item` uses this only while the slot is valid.
        unsafe { self.0.write(value) }
    }
}
