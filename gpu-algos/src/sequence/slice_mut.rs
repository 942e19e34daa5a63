//! Mutably borrowed elements.

use super::MemorySpace;
use super::lazy::resolve_range;
use crate::Device;
use gpu_kernels::abi::address::Address;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Mutably borrowed elements of a vector. They have the same algorithms as the vector.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let mut numbers = DeviceVec::from([1, 2, 3]);
/// numbers.slice_mut(1..).for_each_mut(|n| *n *= 10);
/// assert_eq!(numbers, [1, 20, 30]);
/// ```
///
/// Two mutable slices of one vector cannot coexist, except through [`split_at`](Self::split_at):
///
/// ```compile_fail,E0499
/// # use gpu_algos::prelude::*;
/// let mut numbers = DeviceVec::from([1, 2, 3]);
/// numbers.slice_mut(..2).swap_with(numbers.slice_mut(1..));
/// ```
pub struct SliceMut<'a, T, P = Device> {
    pub(crate) address: Address<T>,
    pub(crate) len: usize,
    pub(crate) space: P,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T, P: MemorySpace> SliceMut<'_, T, P> {
    /// # Safety
    ///
    /// The `len` elements at `address` are initialized, in `space`, and mutably borrowed.
    pub(crate) unsafe fn new(address: Address<T>, len: usize, space: P) -> Self {
        Self { address, len, space, borrow: PhantomData }
    }

    /// The number of elements.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// assert_eq!(DeviceVec::from([1, 2, 3]).slice_mut(1..).len(), 2);
    /// ```
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// assert!(DeviceVec::from([1]).slice_mut(1..).is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Splits into the elements before `middle` and the rest.
    ///
    /// # Panics
    ///
    /// If `middle` is greater than the length.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1, 2, 0, 0]);
    /// let (front, mut back) = numbers.slice_mut(..).split_at(2);
    /// back.copy_from(&front);
    /// assert_eq!(numbers, [1, 2, 1, 2]);
    /// ```
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self { ..self }.into_subslice(..middle), self.into_subslice(middle..))
    }

    #[track_caller]
    pub(crate) fn into_subslice(self, range: impl RangeBounds<usize>) -> Self {
        let range = resolve_range(range, self.len);
        Self { address: self.address.skip(range.start), len: range.len(), ..self }
    }
}
