//! The memory that holds a sequence, which determines where its closures run.
//!
//! This is a type rather than a value so that a closure over a `HostVec` is never compiled for a GPU.

use super::Vector;
use crate::error::OrPanic;
use crate::{Device, DeviceVec, Element, HostVec};

/// The memory space of a [`HostVec`]. Closures run on the CPU, and have no restrictions.
#[derive(Clone, Copy, Debug)]
pub struct Host;

/// The memory space of a sequence without storage, such as [`counting`](crate::counting). It runs in the
/// space of the algorithm's other operands, or else on [`Device::current`].
#[derive(Clone, Copy, Debug)]
pub struct AnySpace;

/// [`Device`], [`Host`] or [`AnySpace`]. This trait is sealed.
///
/// # Examples
///
/// ```
/// use gpu_algos::{MemorySpace, Slice, prelude::*};
///
/// fn double<P: MemorySpace>(numbers: Slice<i32, P>) -> P::Vec<i32> {
///     numbers.transform(|n| n * 2)
/// }
/// assert_eq!(double(HostVec::from([1, 2]).slice(..)), [2, 4]);
/// assert_eq!(double(DeviceVec::from([1, 2]).slice(..)), [2, 4]);
/// ```
pub trait MemorySpace: Space<Common<Self> = Self> + Space<Common<AnySpace> = Self> {
    /// The vector that algorithms return in this space.
    type Vec<T: Element>: Vector<Element = T>;

    /// The space of an algorithm with operands in `self` and `other`. Panics if they are different devices.
    #[doc(hidden)]
    #[track_caller]
    fn unify<Other: MemorySpace>(self, other: Other) -> CommonSpace<Self, Other>;

    /// Allocates an empty vector with at least `capacity`.
    #[doc(hidden)]
    #[track_caller]
    fn allocate<T: Element>(self, capacity: usize) -> Self::Vec<T>;
}

/// The crate-private part of [`MemorySpace`].
pub trait Space: Copy + Send + Sync {
    type Common<Other: MemorySpace>: MemorySpace;

    /// Test this with `if const`, so that no kernel is instantiated for host closures.
    const IS_HOST: bool = false;
    const IS_DEVICE: bool = false;
    const IS_ANY: bool = !Self::IS_HOST && !Self::IS_DEVICE;

    /// The device that can access the memory.
    #[track_caller]
    fn device(self) -> Device;
}

/// The vector of `T`s that an algorithm returns in the memory space `P`: a [`DeviceVec`] or a [`HostVec`].
pub type VecIn<P, T> = <P as MemorySpace>::Vec<T>;

/// The memory space of an algorithm with operands in `P` and `Q`: `P`, unless that is [`AnySpace`].
///
/// Operands on different devices are a panic. Operands in host and device memory are a build error:
///
/// ```compile_fail,E0080
/// use gpu_algos::prelude::*;
///
/// DeviceVec::from([1]).zip(&HostVec::from([1])).for_each(drop);
/// ```
pub type CommonSpace<P, Q> = <P as Space>::Common<Q>;

/// Fails to evaluate if one of `P` and `Q` is host memory and the other is device memory. A public method
/// evaluates it in its own body, so that the error names the caller's line.
pub const fn check_spaces<P: Space, Q: Space>() {
    assert!(
        !(P::IS_HOST && Q::IS_DEVICE || P::IS_DEVICE && Q::IS_HOST),
        "one algorithm cannot use both host memory and device memory; copy one operand with `DeviceVec::from` \
         or `to_host`"
    );
}

impl Space for Host {
    type Common<Other: MemorySpace> = Self;
    const IS_HOST: bool = true;

    fn device(self) -> Device {
        Device::cpu()
    }
}

impl MemorySpace for Host {
    type Vec<T: Element> = HostVec<T>;

    fn unify<Other: MemorySpace>(self, _: Other) -> Self {
        const { check_spaces::<Self, Other>() };
        self
    }

    fn allocate<T: Element>(self, capacity: usize) -> HostVec<T> {
        let mut vector = HostVec::<T>::new();
        let bytes = capacity as u128 * size_of::<T>() as u128;
        let make_error =
            |_| crate::Error::OutOfMemory { device: Device::cpu(), bytes, free_and_total_bytes: None };
        vector.try_reserve_exact(capacity).map_err(make_error).or_panic();
        host_vector::prefer_huge_pages(vector.spare_capacity_mut());
        vector
    }
}

impl Space for Device {
    type Common<Other: MemorySpace> = Self;
    const IS_DEVICE: bool = true;

    fn device(self) -> Device {
        self
    }
}

impl MemorySpace for Device {
    type Vec<T: Element> = DeviceVec<T>;

    fn unify<Other: MemorySpace>(self, other: Other) -> Self {
        const { check_spaces::<Self, Other>() };
        let other = if Other::IS_DEVICE { other.device() } else { self };
        assert!(
            self == other,
            "one algorithm cannot use memory on both {self} and {other}; move it with `into_device`"
        );
        self
    }

    fn allocate<T: Element>(self, capacity: usize) -> DeviceVec<T> {
        DeviceVec::try_with_capacity_on(self, capacity).or_panic()
    }
}

impl Space for AnySpace {
    type Common<Other: MemorySpace> = Other;

    fn device(self) -> Device {
        Device::current()
    }
}

impl MemorySpace for AnySpace {
    type Vec<T: Element> = DeviceVec<T>;

    fn unify<Other: MemorySpace>(self, other: Other) -> Other {
        other
    }

    fn allocate<T: Element>(self, capacity: usize) -> DeviceVec<T> {
        self.device().allocate(capacity)
    }
}
