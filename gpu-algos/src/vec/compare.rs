//! Comparing a device vector with other vectors.

use super::DeviceVec;
use crate::{Element, HostVec, Sequence};
use approx::{AbsDiffEq, RelativeEq, UlpsEq};

/// Two vectors on one device are compared there.
impl<T: Element + PartialEq> PartialEq for DeviceVec<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        if self.len != other.len || self.device() != other.device() {
            return self.len == other.len && *self == other.to_vec();
        }
        self.equals(other)
    }
}

impl<T: Element + Eq> Eq for DeviceVec<T> {}

macro_rules! implement_host_equality {
    ($([$($generics:tt)*] $host:ty;)*) => {$(
        impl<T: Element + PartialEq, $($generics)*> PartialEq<$host> for DeviceVec<T> {
            fn eq(&self, other: &$host) -> bool {
                self.len == other.len() && self.to_vec() == other[..]
            }
        }

        impl<T: Element + PartialEq, $($generics)*> PartialEq<DeviceVec<T>> for $host {
            fn eq(&self, other: &DeviceVec<T>) -> bool {
                other == self
            }
        }
    )*};
}

implement_host_equality! {
    [] [T];
    [] &[T];
    [] Vec<T>;
    [] HostVec<T>;
    [const N: usize] [T; N];
}

host_vector::implement_approx!(DeviceVec where T: Element, |vector| vector.to_vec());
