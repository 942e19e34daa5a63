//! The vector in device memory.

mod compare;
mod convert;
mod grow;

use crate::device::Buffer;
use crate::error::{Error, OrPanic};
use crate::{Device, Element, Sequence, dispatch};
use bytemuck::{AnyBitPattern, NoUninit, Zeroable};
use gpu_kernels::abi::address::Address;
use std::fmt;
use std::marker::PhantomData;

/// A vector in a device's memory: Thrust's `device_vector`.
///
/// Its algorithms are the methods of [`Sequence`], [`Output`](crate::Output) and [`InPlace`](crate::InPlace), and
/// [`SequenceMut`](crate::SequenceMut) gives access to its elements. It is allocated on
/// [`Device::current`], with memory from that device's pool.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let mut numbers = DeviceVec::from(vec![1, 2, 3]);
/// numbers.push(4);
/// numbers.for_each_mut(|n| *n *= *n);
/// assert_eq!(numbers.to_vec(), [1, 4, 9, 16]);
/// ```
#[doc(alias = "device_vector")]
pub struct DeviceVec<T> {
    buffer: Buffer,
    len: usize,
    elements: PhantomData<T>,
}

impl<T> DeviceVec<T> {
    /// The number of elements.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::from([1, 2]).len(), 2);
    /// ```
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    ///
    /// ```
    /// assert!(!gpu_algos::DeviceVec::from([1, 2]).is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of elements that fit without a reallocation.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::<u8>::with_capacity(9).capacity() >= 9);
    /// ```
    pub fn capacity(&self) -> usize {
        self.buffer.capacity::<T>()
    }

    /// The device that holds the elements.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// assert_eq!(DeviceVec::from([1]).device(), Device::current());
    /// ```
    pub fn device(&self) -> Device {
        self.buffer.device()
    }

    /// The address of the first element on [`device`](Self::device), for other libraries. Call
    /// [`synchronize`](crate::synchronize) before they use it, and wait for their work afterwards.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::from([1.0f32]).raw_address().is_multiple_of(4));
    /// ```
    #[doc(alias = "raw_pointer_cast")]
    pub fn raw_address(&self) -> usize {
        self.address().get()
    }

    pub(crate) fn try_with_capacity_on(device: Device, capacity: usize) -> Result<Self, Error> {
        Ok(Self { buffer: Buffer::new::<T>(device, capacity)?, len: 0, elements: PhantomData })
    }

    pub(crate) fn address(&self) -> Address<T> {
        self.buffer.address()
    }

    /// # Safety
    ///
    /// The first `len` elements are initialized.
    pub(crate) unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }
}

impl<T: Element> DeviceVec<T> {
    /// An empty vector.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::<u8>::new().is_empty());
    /// ```
    #[track_caller]
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    /// An empty vector with at least `capacity`.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::<u8>::with_capacity(9).is_empty());
    /// ```
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::try_with_capacity(capacity).or_panic()
    }

    /// Like [`with_capacity`](Self::with_capacity), but a missing device or a failed allocation is an error.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::<u8>::try_with_capacity(1 << 60).is_err());
    /// ```
    pub fn try_with_capacity(capacity: usize) -> Result<Self, Error> {
        Self::try_with_capacity_on(Device::try_current()?, capacity)
    }

    /// `len` copies of `value`.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::filled(3, 'x'), ['x'; 3]);
    /// ```
    #[track_caller]
    pub fn filled(len: usize, value: T) -> Self {
        Self::try_filled(len, value).or_panic()
    }

    /// Like [`filled`](Self::filled), but a missing device or a failed allocation is an error.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::try_filled(1 << 60, 1u8).is_err());
    /// ```
    #[track_caller]
    pub fn try_filled(len: usize, value: T) -> Result<Self, Error> {
        let mut vector = Self::try_with_capacity(len)?;
        vector.resize(len, value);
        Ok(vector)
    }

    /// `len` elements whose bytes are all zero.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::<f32>::zeroed(2), [0.0, 0.0]);
    /// ```
    #[track_caller]
    pub fn zeroed(len: usize) -> Self
    where
        T: Zeroable,
    {
        Self::try_zeroed(len).or_panic()
    }

    /// Like [`zeroed`](Self::zeroed), but a missing device or a failed allocation is an error.
    ///
    /// ```
    /// assert!(gpu_algos::DeviceVec::<u8>::try_zeroed(1 << 60).is_err());
    /// ```
    #[track_caller]
    pub fn try_zeroed(len: usize) -> Result<Self, Error>
    where
        T: Zeroable,
    {
        let device = Device::try_current()?;
        let _span = crate::profile::enter_span("zero", device, 0);
        Ok(Self { buffer: Buffer::zeroed::<T>(device, len)?, len, elements: PhantomData })
    }

    /// The same bytes as elements of another type. Nothing is copied unless `U` requires a greater alignment.
    ///
    /// # Panics
    ///
    /// If the bytes are not a whole number of `U`s.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::from([1.0f32]).cast::<u32>(), [0x3f80_0000]);
    /// ```
    #[track_caller]
    pub fn cast<U: Element + AnyBitPattern>(self) -> DeviceVec<U>
    where
        T: NoUninit,
    {
        let len = host_vector::cast_len::<T, U>(self.len);
        if self.address().get().is_multiple_of(align_of::<U>()) {
            return DeviceVec { buffer: self.buffer, len, elements: PhantomData };
        }
        let aligned = DeviceVec::<U>::try_with_capacity_on(self.device(), len).or_panic();
        // SAFETY: `aligned` is new and has capacity for these bytes, and every bit pattern is a valid `U`.
        unsafe { dispatch::copy_bytes(self.iter(), aligned.buffer.address()) };
        DeviceVec { len, ..aligned }
    }
}

impl<T: Element> Clone for DeviceVec<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        self.copy_with_capacity(self.len).or_panic()
    }
}

impl<T: Element> Default for DeviceVec<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for DeviceVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}
