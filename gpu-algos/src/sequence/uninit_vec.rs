//! An allocated vector whose elements an algorithm will write.

use super::sealed::Sealed;
use super::{Contiguous, Lazy, MemorySpace, Slice, SliceMut, Vector, Writable};
use crate::Element;
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Read, Sink, Write};

/// Capacity for `len` elements, as a scratch buffer or for a result.
pub struct UninitVec<T: Element, P: MemorySpace> {
    vector: P::Vec<T>,
    pub address: Address<T>,
    pub len: usize,
    pub space: P,
}

impl<T: Element, P: MemorySpace> UninitVec<T, P> {
    #[track_caller]
    pub fn new(space: P, len: usize) -> Self {
        let mut vector = space.allocate(len);
        Self { address: vector.borrow_elements_mut().address, vector, len, space }
    }

    /// # Safety
    ///
    /// Nothing else accesses an element while it is written through the result.
    pub unsafe fn as_slots(&self) -> Lazy<Write<'_, T>, P> {
        // SAFETY: the vector has capacity for `len` elements, and the caller excludes other accesses.
        Lazy { source: unsafe { Write::new(self.address) }, len: self.len, space: self.space }
    }

    /// # Safety
    ///
    /// The first `len` elements are initialized.
    pub unsafe fn as_slice(&self, len: usize) -> Slice<'_, T, P> {
        // SAFETY: the caller guarantees that `len` elements are initialized.
        Lazy { source: unsafe { Read::new(self.address) }, len, space: self.space }
    }

    /// # Safety
    ///
    /// The first `len` elements are initialized.
    pub unsafe fn as_slice_mut(&mut self, len: usize) -> SliceMut<'_, T, P> {
        // SAFETY: the caller guarantees that `len` elements are initialized.
        unsafe { SliceMut::new(self.address, len, self.space) }
    }

    /// Returns the vector of the first `len` elements.
    ///
    /// # Safety
    ///
    /// They are initialized.
    #[track_caller]
    pub unsafe fn assume_init(mut self, len: usize) -> P::Vec<T> {
        // SAFETY: the caller guarantees that `len` elements are initialized.
        unsafe { self.vector.assume_len(len, len < self.len) };
        self.vector
    }
}

impl<T: Element, P: MemorySpace> Sealed for UninitVec<T, P> {}

impl<T: Element, P: MemorySpace> Writable for UninitVec<T, P> {
    type Element = T;
    type Space = P;

    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<T> + use<T, P>, P> {
        // SAFETY: the caller keeps `self` borrowed.
        Lazy { source: unsafe { Write::new(self.address) }, len: self.len, space: self.space }
    }
}
