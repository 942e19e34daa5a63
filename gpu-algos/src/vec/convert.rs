//! Moving whole vectors between the host and a device.

use super::DeviceVec;
use crate::error::{Error, OrPanic};
use crate::{Device, Element, HostVec, Sequence};

impl<T: Element> DeviceVec<T> {
    /// Like `DeviceVec::from`, but a missing device or a failed allocation is an error.
    ///
    /// ```
    /// assert_eq!(gpu_algos::DeviceVec::try_from_slice(&[1, 2])?, [1, 2]);
    /// # Ok::<(), gpu_algos::Error>(())
    /// ```
    #[track_caller]
    pub fn try_from_slice(elements: &[T]) -> Result<Self, Error> {
        let mut vector = Self::try_with_capacity(elements.len())?;
        vector.try_extend_from_slice(elements).map(|()| vector)
    }

    /// A copy on `device`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let copy = DeviceVec::from([1, 2]).to_device(Device::cpu());
    /// assert_eq!((copy.device(), copy.to_vec()), (Device::cpu(), vec![1, 2]));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn to_device(&self, device: Device) -> Self {
        if device.stream(0) == self.device().stream(0) {
            return self.clone().into_device(device);
        }
        let mut copy = Self::try_with_capacity_on(device, self.len).or_panic();
        copy.extend_from_slice(&self.to_vec());
        copy
    }

    /// This vector, on `device`. Between the [streams](Device::stream) of one GPU nothing is copied, and
    /// the host does not wait.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let numbers = DeviceVec::from([1, 2]).into_device(Device::current().stream(1));
    /// assert_eq!(numbers.sum(), 3);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn into_device(mut self, device: Device) -> Self {
        if self.buffer.transfer_to_stream(device).or_panic() { self } else { self.to_device(device) }
    }
}

macro_rules! implement_uploads {
    ($([$($generics:tt)*] $host:ty;)*) => {$(
        impl<T: Element, $($generics)*> From<$host> for DeviceVec<T> {
            #[track_caller]
            fn from(elements: $host) -> Self {
                Self::try_from_slice(&elements[..]).or_panic()
            }
        }
    )*};
}

implement_uploads! {
    [] &[T];
    [] Vec<T>;
    [] &Vec<T>;
    [] HostVec<T>;
    [] &HostVec<T>;
    [const N: usize] [T; N];
    [const N: usize] &[T; N];
}

macro_rules! implement_downloads {
    ($($device:ty => $host:ty;)*) => {$(
        impl<T: Element> From<$device> for $host {
            #[track_caller]
            fn from(vector: $device) -> Self {
                vector.collect()
            }
        }
    )*};
}

implement_downloads! {
    DeviceVec<T> => Vec<T>;
    &DeviceVec<T> => Vec<T>;
    DeviceVec<T> => HostVec<T>;
    &DeviceVec<T> => HostVec<T>;
}

impl<T: Element> FromIterator<T> for DeviceVec<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::from(Vec::from_iter(elements))
    }
}
