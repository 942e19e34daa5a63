//! Chooses between the radix sort and the merge sort.

mod indirect;
mod merge_sort;
mod radix;

pub(super) use merge_sort::sort_groups;

use super::Rollback;
use super::in_place::ContiguousElements;
use crate::device::Buffer;
use crate::error::OrPanic;
use crate::sequence::{Contiguous, MemorySpace, Readable, SliceMut, SortKey, Space, compare_keys};
use crate::{Device, Element, profile};
use gpu_kernels::abi::address::Address;
use std::cmp::Ordering;

/// Starts the profile step and the rollback of a sort of `elements`, which stay borrowed until it ends.
#[track_caller]
unsafe fn begin_sort(elements: &mut impl Readable) -> (Option<profile::Span>, Rollback) {
    // SAFETY: no element is read, and the caller keeps `elements` borrowed.
    unsafe {
        (profile::enter_span("sort", elements.get_elements().space.device(), 0), Rollback::new(elements))
    }
}

#[track_caller]
pub fn sort_by<E: Readable>(
    elements: &mut E,
    compare: &(impl Fn(&E::Element, &E::Element) -> Ordering + Sync),
) {
    // SAFETY: `elements` outlives `rollback`.
    let (_span, rollback) = unsafe { begin_sort(elements) };
    let mut elements = ContiguousElements::new(elements);
    sort_groups(elements.slice.borrow_elements_mut(), usize::MAX, compare);
    elements.write_back();
    rollback.commit();
}

#[inline(always)]
fn compare_in_direction<const DESCENDING: bool, T: SortKey>(a: &T, b: &T) -> Ordering {
    if DESCENDING { compare_keys(b, a) } else { compare_keys(a, b) }
}

#[track_caller]
pub fn sort_keys<const DESCENDING: bool, K: Readable<Element: SortKey>>(keys: &mut K) {
    // SAFETY: `keys` outlives `rollback`.
    let (_span, rollback) = unsafe { begin_sort(keys) };
    let mut keys = ContiguousElements::new(keys);
    // SAFETY: zero-sized values need no memory.
    if !unsafe { radix::try_sort(&mut keys.slice, Address::of(&()), DESCENDING) } {
        sort_groups(
            keys.slice.borrow_elements_mut(),
            usize::MAX,
            &compare_in_direction::<DESCENDING, K::Element>,
        );
    }
    keys.write_back();
    rollback.commit();
}

/// Sorts `keys`, and permutes `values` likewise. Panics if their lengths or devices differ.
#[track_caller]
pub fn sort_pairs<const DESCENDING: bool, K: Readable<Element: SortKey>, V: Readable>(
    keys: &mut K,
    values: &mut V,
) {
    // SAFETY: no element is read, and both outputs outlive `rollback`.
    let (_span, rollback) = unsafe {
        let (key_count, value_count) = (keys.get_elements().len, values.get_elements().len);
        assert!(key_count == value_count, "cannot sort {key_count} keys with {value_count} values");
        begin_sort(&mut (&mut *keys, &mut *values))
    };
    let (mut keys, mut values) = (ContiguousElements::new(keys), ContiguousElements::new(values));
    // SAFETY: there is one mutably borrowed value per key, and `begin_sort` checked the devices.
    if !unsafe { radix::try_sort(&mut keys.slice, values.slice.address, DESCENDING) } {
        sort_slice_pairs::<DESCENDING, _, _>(
            keys.slice.borrow_elements_mut(),
            values.slice.borrow_elements_mut(),
        );
    }
    keys.write_back();
    values.write_back();
    rollback.commit();
}

/// A separate function, so that all outputs with the same element types share their kernels.
#[track_caller]
fn sort_slice_pairs<const DESCENDING: bool, K: SortKey, V: Element>(
    keys: SliceMut<K, impl MemorySpace>,
    values: SliceMut<V, impl MemorySpace>,
) {
    sort_by(&mut (keys, values), &|a, b| compare_in_direction::<DESCENDING, K>(&a.0, &b.0));
}

#[track_caller]
fn allocate_scratch<T: Element>(device: Device, len: usize) -> Buffer {
    Buffer::new::<T>(device, len).or_panic()
}

/// Copies `len` elements without a kernel.
///
/// # Safety
///
/// Both arrays have `len` elements on `device`, and are disjoint.
#[track_caller]
unsafe fn copy_elements<T>(device: Device, [source, destination]: [Address<T>; 2], len: usize) {
    if size_of::<T>() != 0 {
        profile::record_bytes(2 * len * size_of::<T>());
        // SAFETY: the caller guarantees that both ranges are valid and disjoint.
        unsafe { device.backend().copy(source.get(), destination.get(), len * size_of::<T>()).or_panic() }
    }
}
