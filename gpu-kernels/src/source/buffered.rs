//! A sink whose closures can be moved out of a cooperative kernel.

use super::{Misalignment, Sink, Source, WriteSlot};
use crate::abi::address::Address;

/// The slots of a sink, or those of a buffer from which a later pass fills that sink.
///
/// The choice is made at run time, so both cases share one kernel.
#[derive(Clone, Copy)]
pub struct Buffered<K, T> {
    sink: K,
    /// Address 0 selects `sink`.
    buffer: Address<T>,
}

impl<K: Source, T> Buffered<K, T> {
    /// Redirects the values for `sink` to `buffer`, if there is one.
    ///
    /// # Safety
    ///
    /// `buffer` is writable at every index that is used, and is `None` if `K` has no closures.
    pub unsafe fn new(sink: K, buffer: Option<Address<T>>) -> Self {
        Self { sink, buffer: buffer.unwrap_or(Address::new(0)) }
    }

    #[inline(always)]
    fn is_buffered(&self) -> bool {
        K::HAS_CLOSURES && self.buffer.get() != 0
    }
}

/// The slot of one value of a [`Buffered`].
pub struct BufferedSlot<Slot, T>(Result<Slot, *mut T>);

impl<Slot: WriteSlot<T>, T> WriteSlot<T> for BufferedSlot<Slot, T> {
    #[inline(always)]
    fn put(self, value: T) {
        match self.0 {
            Ok(slot) => slot.put(value),
            // SAFETY: `Buffered::new` requires a writable buffer, and each index yields one slot.
            Err(pointer) => unsafe { pointer.write(value) },
        }
    }
}

// SAFETY: writes either the buffer or what `K` writes. Each method forwards its caller's guarantees to `K`.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl<K: Sink<T>, T> Source for Buffered<K, T> {
    type Item = BufferedSlot<K::Item, T>;
    type Staged<const N: usize> = K::Staged<N>;
    const HAS_CLOSURES: bool = K::HAS_CLOSURES;
    const CONTIGUOUS: bool = K::CONTIGUOUS;
    forward_layout!(K in sink);

    fn address(&self) -> usize {
        self.sink.address()
    }

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Self::Item {
        BufferedSlot(unsafe {
            if self.is_buffered() { Err(self.buffer.pointer().add(index)) } else { Ok(self.sink.item(index)) }
        })
    }

    fn skip(self, count: usize) -> Self {
        let buffer = if self.is_buffered() { self.buffer.skip(count) } else { self.buffer };
        Self { sink: self.sink.skip(count), buffer }
    }

    #[inline(always)]
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut K::Staged<N>,
        offset: usize,
        index: usize,
    ) -> Self::Item {
        if self.is_buffered() {
            return unsafe { self.item(index) };
        }
        BufferedSlot(Ok(unsafe { self.sink.staged_item(staged, offset, index) }))
    }

    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &K::Staged<N>, first: usize, failed: u32) {
        if !self.is_buffered() {
            unsafe { self.sink.write_back(staged, first, failed) }
        }
    }
}
