//! Keeps every element of an in-place algorithm when a closure panics.

use super::for_each::{evaluate, store};
use crate::Element;
use crate::device::Buffer;
use crate::error::OrPanic;
use crate::sequence::{Lazy, MemorySpace, Readable, SliceMut, UninitVec};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Sink, Source};
use std::ops::Range;

/// Restores the memory of an output with closures when dropped, unless it was committed.
///
/// An element whose write closure panics is stored nowhere, so a partial permutation would lose it.
pub struct Rollback(Vec<(Buffer, Range<usize>)>);

impl Rollback {
    /// Copies the memory of `elements`, if they have closures.
    ///
    /// # Safety
    ///
    /// `elements` stay mutably borrowed until the result is dropped.
    #[track_caller]
    pub unsafe fn new<O: Readable>(elements: &mut O) -> Self {
        let (mut arrays, mut copies) = (Vec::new(), Vec::new());
        if O::HAS_CLOSURES {
            elements.visit_storage(&mut |device, bytes| arrays.push((device, bytes)));
        }
        for (device, bytes) in arrays.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let copy = Buffer::new::<u8>(device, bytes.len()).or_panic();
            // SAFETY: `bytes` are borrowed memory of `device`, and `copy` is new and as long.
            unsafe { device.backend().copy(bytes.start, copy.address::<u8>().get(), bytes.len()).or_panic() };
            copies.push((copy, bytes));
        }
        Self(copies)
    }

    pub fn commit(mut self) {
        self.0.clear();
    }
}

impl Drop for Rollback {
    fn drop(&mut self) {
        // A panic is in progress, so a device error is left for the next call to report.
        for (copy, bytes) in &self.0 {
            // SAFETY: `bytes` are still mutably borrowed, and `copy` holds their former values.
            _ = unsafe { copy.device().backend().copy(copy.address::<u8>().get(), bytes.start, bytes.len()) };
        }
    }
}

/// The elements of an output in contiguous memory: their own storage if it is contiguous, or else a copy.
pub struct ContiguousElements<'a, O: Readable> {
    owner: &'a mut O,
    pub slice: SliceMut<'a, O::Element, O::Space>,
    _copy: Option<UninitVec<O::Element, O::Space>>,
}

impl<'a, O: Readable> ContiguousElements<'a, O> {
    #[track_caller]
    pub fn new(owner: &'a mut O) -> Self {
        #[track_caller]
        fn locate_elements<S: Source<Item: Element>, P: MemorySpace>(
            elements: Lazy<S, P>,
        ) -> (Address<S::Item>, Option<UninitVec<S::Item, P>>) {
            if const { S::CONTIGUOUS } {
                (Address::new(elements.source.address()), None)
            } else {
                let copy = evaluate(elements);
                (copy.address, Some(copy))
            }
        }
        // SAFETY: `owner` stays borrowed, and the copy lives as long as the slice.
        unsafe {
            let elements = owner.get_elements();
            let (address, _copy) = locate_elements(elements);
            Self { owner, slice: SliceMut::new(address, elements.len, elements.space), _copy }
        }
    }

    /// Writes a copy back to the owner.
    #[track_caller]
    pub fn write_back(mut self) {
        #[track_caller]
        unsafe fn store_copy<S: Source<Item: Element>, K: Sink<S::Item>>(
            copy: Lazy<S, impl MemorySpace>,
            sink: K,
        ) {
            if const { !K::CONTIGUOUS } {
                // SAFETY: the caller guarantees that `sink` has the length and the space of `copy`.
                unsafe { store(copy, sink) }
            }
        }
        // SAFETY: `owner` is still borrowed, and the slice has its length and space.
        unsafe { store_copy(self.slice.get_elements(), self.owner.get_slots().source) };
    }
}
