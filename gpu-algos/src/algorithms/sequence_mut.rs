//! Access to elements that are adjacent in memory.

use crate::error::OrPanic;
use crate::sequence::{Contiguous, Space, check_copy_len};
use crate::{DeviceCell, InPlace, Lazy, MemorySpace, Sequence, SliceMut, View};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::ReadWrite;
use std::ops::RangeBounds;

/// A vector or a [`SliceMut`]: elements adjacent in memory, which closures can borrow mutably. A shared
/// reference to one is a [`Sequence`].
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// fn negate(numbers: &mut impl SequenceMut<Element = i32>) {
///     numbers.for_each_mut(|n| *n = -*n);
/// }
/// let mut numbers = DeviceVec::from([1, 2]);
/// negate(&mut numbers);
/// assert_eq!(numbers, [-1, -2]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector or a mutable slice",
    note = "to modify a tuple or an adaptor element by element, use `transform_in_place`"
)]
pub trait SequenceMut: InPlace + Contiguous {
    /// The number of elements.
    fn len(&self) -> usize {
        self.borrow_elements().len
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in `range`. Panics if that is out of bounds.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1, 2, 3]);
    /// numbers.slice_mut(..2).fill(0);
    /// assert_eq!(numbers, [0, 0, 3]);
    /// ```
    #[track_caller]
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, Self::Element, Self::Space> {
        self.borrow_elements_mut().into_subslice(range)
    }

    /// A lazy sequence of `&mut` references to the elements.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([10, 10]);
    /// numbers.iter_mut().enumerate().for_each(|(i, n)| *n += i);
    /// assert_eq!(numbers, [10, 11]);
    /// ```
    ///
    /// An element cannot be borrowed twice, so this is not a [`RandomAccess`](crate::RandomAccess) sequence:
    ///
    /// ```compile_fail,E0277
    /// # use gpu_algos::prelude::*;
    /// DeviceVec::from([1]).iter_mut().map(|n| *n).gather(repeat_n(0, 2));
    /// ```
    ///
    /// A kernel stages the elements in registers, so a result that holds a reference is a build error:
    ///
    /// ```compile_fail
    /// # use gpu_algos::prelude::*;
    /// DeviceVec::from([1]).iter_mut().map(|n| &*n).copy_if_into(discard(1), |n| *n > 0);
    /// ```
    fn iter_mut(&mut self) -> Lazy<ReadWrite<'_, Self::Element>, Self::Space> {
        let SliceMut { address, len, space, .. } = self.borrow_elements_mut();
        // SAFETY: the result borrows `self` mutably.
        Lazy { source: unsafe { ReadWrite::new(address) }, len, space }
    }

    /// Calls `function` with a `&mut` reference to each element.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1.0, 2.0]);
    /// numbers.for_each_mut(|n| *n += 0.5);
    /// assert_eq!(numbers, [1.5, 2.5]);
    /// ```
    #[track_caller]
    fn for_each_mut<F: Fn(&mut Self::Element) + Sync>(&mut self, function: F) {
        self.iter_mut().for_each(function);
    }

    /// Overwrites the elements with those of a slice on the host. Panics if the lengths differ.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1, 2, 3]);
    /// numbers.slice_mut(1..).copy_from_slice(&[8, 9]);
    /// assert_eq!(numbers, [1, 8, 9]);
    /// ```
    #[track_caller]
    fn copy_from_slice(&mut self, elements: &[Self::Element]) {
        let target = self.borrow_elements_mut();
        check_copy_len(elements.len(), target.len);
        // SAFETY: `target` is mutably borrowed, and has the length of `elements`.
        unsafe { target.space.device().upload(elements, target.address).or_panic() }
    }

    /// Sets the element at `index`. Panics if that is out of bounds. On a GPU each call waits for a copy.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1, 2]);
    /// numbers.set(0, 5);
    /// assert_eq!(numbers, [5, 2]);
    /// ```
    #[track_caller]
    fn set(&mut self, index: usize, value: Self::Element) {
        slice_element(self.borrow_elements_mut(), index).copy_from_slice(&[value]);
    }

    /// Exchanges the elements at indices `a` and `b`. Panics if either is out of bounds. To exchange two vectors,
    /// use [`std::mem::swap`].
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1, 2, 3]);
    /// numbers.swap(0, 2);
    /// assert_eq!(numbers, [3, 2, 1]);
    /// ```
    #[track_caller]
    fn swap(&mut self, a: usize, b: usize) {
        let a_value = slice_element(self.borrow_elements_mut(), a).to_vec()[0];
        let b_value = slice_element(self.borrow_elements_mut(), b).to_vec()[0];
        self.set(a, b_value);
        self.set(b, a_value);
    }

    /// The elements as a [`View`] of [`DeviceCell`]s, which closures can capture and write, also atomically.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// use std::sync::atomic::Ordering::Relaxed;
    ///
    /// let mut counts = DeviceVec::<u32>::zeroed(2);
    /// let bins = counts.cells();
    /// counting(0..5usize).for_each(|i| _ = bins[i % 2].fetch_add(1, Relaxed));
    /// assert_eq!(counts, [3, 2]);
    /// ```
    ///
    /// The cells borrow their vector mutably, so it can be neither read nor dropped meanwhile:
    ///
    /// ```compile_fail,E0502
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1u32, 2]);
    /// let cells = numbers.cells();
    /// numbers.for_each(|n| cells[0].set(n));
    /// ```
    ///
    /// ```compile_fail,E0505
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([1u32, 2]);
    /// let cells = numbers.cells();
    /// drop(numbers);
    /// counting(0..1).for_each(|i| cells[i].set(0));
    /// ```
    fn cells(&mut self) -> View<'_, DeviceCell<Self::Element>> {
        let SliceMut { address, len, space, .. } = self.borrow_elements_mut();
        // SAFETY: the result borrows `self` mutably, and a cell has the layout of its element.
        unsafe { View::from_raw_parts(Address::new(address.get()), len, space.device().backend().space_id()) }
    }
}

#[diagnostic::do_not_recommend]
impl<V: Contiguous> SequenceMut for V {}

#[track_caller]
fn slice_element<T, P: MemorySpace>(slice: SliceMut<T, P>, index: usize) -> SliceMut<T, P> {
    assert!(index < slice.len, "index out of bounds: the len is {} but the index is {index}", slice.len);
    slice.into_subslice(index..=index)
}
