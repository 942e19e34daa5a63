//! Borrowed device memory that a closure can capture.

use crate::abi::address::Address;
use crate::abi::thread_state;
use std::marker::PhantomData;
use std::ops::Deref;

/// Identifies the memory space of an address: the host, or one stream of one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct MemorySpaceId(pub u64);

impl MemorySpaceId {
    /// Host memory.
    pub const HOST: Self = Self(0);

    /// The memory space that the calling code can access.
    #[inline(always)]
    fn current() -> Self {
        if on_device!() {
            // SAFETY: this branch runs on a GPU, where every thread has a state.
            unsafe { (*thread_state::current()).context.space_id }
        } else {
            Self::HOST
        }
    }
}

/// A borrowed range of elements that a closure can capture, and read as a slice.
///
/// It is `Copy`, and indexing is bounds-checked.
///
/// # Panics
///
/// Reading elements panics anywhere but on the device that holds them.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let squares = DeviceVec::from([0, 1, 4, 9]);
/// let table = squares.view();
/// assert_eq!(DeviceVec::from([3, 1]).transform(move |i: usize| table[i]), [9, 1]);
/// ```
///
/// A view cannot outlive its vector:
///
/// ```compile_fail,E0505
/// # use gpu_algos::prelude::*;
/// let numbers = DeviceVec::from([1]);
/// let view = numbers.view();
/// drop(numbers);
/// Grid::new(1, 1).launch(|_| assert!(view[0] == 1));
/// ```
pub struct View<'a, T> {
    address: Address<T>,
    len: usize,
    space_id: MemorySpaceId,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> View<'a, T> {
    /// A view of `len` elements at `address`.
    /// # Safety
    /// The elements are initialized, are in the memory space `space_id`, and may be shared for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw_parts(address: Address<T>, len: usize, space_id: MemorySpaceId) -> Self {
        Self { address, len, space_id, borrow: PhantomData }
    }

    /// The number of elements. This works on the host too.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements. This works on the host too.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements, for as long as the view's borrow lasts.
    #[inline(always)]
    #[track_caller]
    pub fn as_slice(self) -> &'a [T] {
        assert!(
            self.space_id == MemorySpaceId::current(),
            "a view can be read only by a closure that runs on the device and stream that hold its elements"
        );
        // SAFETY: the elements are borrowed for `'a`, and the assertion checked their memory space.
        unsafe { std::slice::from_raw_parts(self.address.pointer(), self.len) }
    }
}

impl<T> Deref for View<'_, T> {
    type Target = [T];

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T> IntoIterator for View<'a, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline(always)]
    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        self.as_slice().iter()
    }
}

impl<T> Clone for View<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> std::fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("len", &self.len).finish_non_exhaustive()
    }
}
