//! Addresses of elements.

use std::marker::PhantomData;

/// The address of a `T` in some device's memory.
///
/// It is an integer so that the compiler can distinguish it from host pointers, which it rejects. The
/// compiler matches this type by name, and also rejects a `T` that holds a pointer.
#[repr(transparent)]
pub struct Address<T>(usize, PhantomData<fn() -> T>);

impl<T> Address<T> {
    /// Prefetches this address into L2. It does nothing on the host.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        if on_device!() {
            // SAFETY: this branch runs on a GPU, and a prefetch cannot fault.
            unsafe { crate::arch::prefetch(self.get()) }
        }
    }

    /// Wraps an integer `address`.
    #[inline(always)]
    pub fn new(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// The address of `pointer`, whose provenance is exposed.
    #[inline(always)]
    pub fn of(pointer: *const T) -> Self {
        Self::new(pointer.expose_provenance())
    }

    /// The address as an integer.
    #[inline(always)]
    pub fn get(self) -> usize {
        self.0
    }

    /// Advances the address by `count` elements.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self::new(self.0 + count * size_of::<T>())
    }

    /// A pointer that only the device that owns the memory can dereference.
    #[inline(always)]
    pub fn pointer(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

impl<T> Clone for Address<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Address<T> {}
