//! Changing a device vector's length.

use super::DeviceVec;
use crate::error::{Error, OrPanic};
use crate::{Element, Lazy, Sequence, dispatch};
use gpu_kernels::source::{Constant, Write};

impl<T: Element> DeviceVec<T> {
    /// Reserves capacity for at least `additional` more elements.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1]);
    /// numbers.reserve(9);
    /// assert!(numbers.capacity() >= 10);
    /// ```
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        self.try_reserve(additional).or_panic();
    }

    /// Like [`reserve`](Self::reserve), but a failed allocation is an error that leaves the vector unchanged.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1]);
    /// assert!(numbers.try_reserve(1 << 50).is_err());
    /// assert_eq!(numbers, [1]);
    /// ```
    #[track_caller]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), Error> {
        let Some(required_capacity) = self.len.checked_add(additional) else {
            let bytes = (self.len as u128 + additional as u128) * size_of::<T>() as u128;
            return Err(Error::OutOfMemory { device: self.device(), bytes, free_and_total_bytes: None });
        };
        if required_capacity <= self.capacity() {
            return Ok(());
        }
        // Doubling keeps repeated growth linear, but must not fail where the exact capacity would fit.
        self.reallocate(required_capacity.max(self.capacity() * 2))
            .or_else(|_| self.reallocate(required_capacity))
    }

    /// Releases the capacity beyond the length.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::<u8>::with_capacity(100);
    /// numbers.shrink_to_fit();
    /// assert_eq!(numbers.capacity(), 0);
    /// ```
    #[track_caller]
    pub fn shrink_to_fit(&mut self) {
        if self.capacity() > self.len {
            self.reallocate(self.len).or_panic();
        }
    }

    #[track_caller]
    fn reallocate(&mut self, capacity: usize) -> Result<(), Error> {
        self.copy_with_capacity(capacity).map(|copy| *self = copy)
    }

    #[track_caller]
    pub(super) fn copy_with_capacity(&self, capacity: usize) -> Result<Self, Error> {
        let copy = Self::try_with_capacity_on(self.device(), capacity.max(self.len))?;
        // SAFETY: `copy` is new, and has capacity for `self.len` elements on the same device.
        unsafe { dispatch::copy_bytes(self.iter(), copy.address()) };
        Ok(Self { len: self.len, ..copy })
    }

    /// Truncates the vector to `len` elements, or pads it with copies of `value`.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1]);
    /// numbers.resize(3, 0);
    /// assert_eq!(numbers, [1, 0, 0]);
    /// ```
    #[track_caller]
    pub fn resize(&mut self, len: usize, value: T) {
        self.truncate(len);
        self.extend_from(Lazy { source: Constant(value), len: len - self.len, space: self.device() });
    }

    /// Keeps at most the first `len` elements.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1, 2, 3]);
    /// numbers.truncate(1);
    /// assert_eq!(numbers, [1]);
    /// ```
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Removes all elements, and keeps the capacity.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1, 2, 3]);
    /// numbers.clear();
    /// assert!(numbers.is_empty());
    /// ```
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends one element. On a GPU each call waits for a copy; `extend` makes a single copy.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1]);
    /// numbers.push(2);
    /// assert_eq!(numbers, [1, 2]);
    /// ```
    #[doc(alias = "push_back")]
    #[track_caller]
    pub fn push(&mut self, value: T) {
        self.extend_from_slice(&[value]);
    }

    /// Removes and returns the last element.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::from([1, 2]).pop(), Some(2));
    /// ```
    #[doc(alias = "pop_back")]
    #[track_caller]
    pub fn pop(&mut self) -> Option<T> {
        let last = self.get(self.len.checked_sub(1)?);
        self.len -= 1;
        last
    }

    /// Appends the elements of a slice on the host.
    ///
    /// ```
    /// let mut numbers = gpu_algos::DeviceVec::from([1]);
    /// numbers.extend_from_slice(&[2, 3]);
    /// assert_eq!(numbers, [1, 2, 3]);
    /// ```
    #[track_caller]
    pub fn extend_from_slice(&mut self, elements: &[T]) {
        self.try_extend_from_slice(elements).or_panic();
    }

    #[track_caller]
    pub(super) fn try_extend_from_slice(&mut self, elements: &[T]) -> Result<(), Error> {
        self.try_reserve(elements.len())?;
        // SAFETY: `try_reserve` added capacity for `elements`.
        unsafe { self.device().upload(elements, self.address().skip(self.len))? };
        self.len += elements.len();
        Ok(())
    }

    /// Appends the items of a vector, slice or lazy sequence, without leaving the device.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([7]);
    /// numbers.extend_from(counting(0..2));
    /// assert_eq!(numbers, [7, 0, 1]);
    /// ```
    #[track_caller]
    pub fn extend_from<S: Sequence<Item = T>>(&mut self, items: S) {
        let items = items.iter().unify_space(self.device());
        let len = items.len;
        self.reserve(len);
        // SAFETY: `reserve` added capacity for `len` elements, on the device of `items`.
        unsafe { dispatch::store(items, Write::new(self.address().skip(self.len))) };
        self.len += len;
    }
}

impl<T: Element> Extend<T> for DeviceVec<T> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        self.extend_from_slice(&Vec::from_iter(elements));
    }
}

impl<'a, T: Element> Extend<&'a T> for DeviceVec<T> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, elements: I) {
        self.extend(elements.into_iter().copied());
    }
}
