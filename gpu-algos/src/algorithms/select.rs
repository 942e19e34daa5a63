//! Stable selection and partition.

use crate::dispatch::{self, Selector};
use crate::sequence::{Readable, UninitVec};
use crate::{Element, Lazy, MemorySpace, profile};
use gpu_kernels::source::Source;
use std::mem::MaybeUninit;

macro_rules! select_methods {
    () => {
        /// The items that `predicate` accepts, in their order.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(counting(0..10).copy_if(|n| n % 4 == 0), [0, 4, 8]);
        /// ```
        #[doc(alias = "filter", alias = "remove_copy", alias = "remove_copy_if")]
        #[must_use]
        #[track_caller]
        fn copy_if<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> VecIn<Self::Space, Self::Item>
        where
            Self::Item: Element,
        {
            // SAFETY: `make_selector` returns a valid selector.
            unsafe { select::select_to_vec(self.iter(), select::make_selector(predicate)) }
        }

        /// Writes the items that `predicate` accepts to the start of `output`, and returns their number. Panics
        /// if they do not fit.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut evens = DeviceVec::filled(3, -1);
        /// assert_eq!(counting(0..4).copy_if_into(&mut evens, |n| n % 2 == 0), 2);
        /// assert_eq!(evens, [0, 2, -1]);
        /// ```
        #[track_caller]
        fn copy_if_into<O, F>(self, output: O, predicate: F) -> usize
        where
            Self::Item: Element,
            O: Output<Element = Self::Item>,
            F: Fn(Self::Item) -> bool + Sync,
        {
            // SAFETY: `make_selector` returns a valid selector.
            unsafe { dispatch::select(self.iter(), output, select::make_selector(predicate)) }
        }

        /// The values that `function` returns in a `Some`. Over a tuple, this selects by a stencil.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (letters, stencil) = (DeviceVec::from(['a', 'b', 'c']), DeviceVec::from([1, 0, 1]));
        /// assert_eq!((&letters, &stencil).filter_map(|(letter, s)| (s != 0).then_some(letter)), ['a', 'c']);
        /// ```
        #[must_use]
        #[track_caller]
        fn filter_map<U: Element, F: Fn(Self::Item) -> Option<U> + Sync>(
            self,
            function: F,
        ) -> VecIn<Self::Space, U> {
            // SAFETY: `select_some` cannot panic, and writes every value that it accepts.
            unsafe { select::select_to_vec(self.map(function), select::select_some) }
        }

        /// [`filter_map`](Self::filter_map), written as by [`copy_if_into`](Self::copy_if_into).
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut digits = DeviceVec::zeroed(2);
        /// assert_eq!(DeviceVec::from(['4', 'x', '2']).filter_map_into(&mut digits, |c| c.to_digit(10)), 2);
        /// ```
        #[track_caller]
        fn filter_map_into<O, F>(self, output: O, function: F) -> usize
        where
            O: Output,
            F: Fn(Self::Item) -> Option<O::Element> + Sync,
        {
            // SAFETY: `select_some` cannot panic, and writes every value that it accepts.
            unsafe { dispatch::select(self.map(function), output, select::select_some) }
        }

        /// The items that `predicate` accepts, and the others.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (odd, even) = DeviceVec::from([5, 2, 7, 4]).partition(|n| n % 2 == 1);
        /// assert_eq!((odd.to_vec(), even.to_vec()), (vec![5, 7], vec![2, 4]));
        /// ```
        #[doc(alias = "partition_copy", alias = "stable_partition_copy")]
        #[must_use]
        #[track_caller]
        fn partition<F>(
            self,
            predicate: F,
        ) -> (VecIn<Self::Space, Self::Item>, VecIn<Self::Space, Self::Item>)
        where
            Self::Item: Element,
            F: Fn(Self::Item) -> bool + Sync,
        {
            // SAFETY: `make_selector` returns a valid selector.
            unsafe { select::partition_to_vecs(self.iter(), select::make_selector(predicate)) }
        }

        /// The items whose flag in `stencil` is set, and the others. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (first, rest) = DeviceVec::from(['a', 'b', 'c']).partition_where(counting(0..3).map(|i| i == 0));
        /// assert_eq!((first.to_vec(), rest.to_vec()), (vec!['a'], vec!['b', 'c']));
        /// ```
        #[must_use]
        #[track_caller]
        fn partition_where<S: Sequence<Item = bool>>(
            self,
            stencil: S,
        ) -> (
            VecIn<CommonSpace<Self::Space, S::Space>, Self::Item>,
            VecIn<CommonSpace<Self::Space, S::Space>, Self::Item>,
        )
        where
            Self::Item: Element,
        {
            // SAFETY: the selector writes every value, and cannot panic.
            unsafe {
                select::partition_to_vecs(self.zip(stencil), |(item, flag), value| {
                    (value.write(item), flag).1
                })
            }
        }

        /// [`partition`](Self::partition), to the starts of two outputs. Returns the number of accepted items.
        /// Panics if either part does not fit.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut low, mut high) = (DeviceVec::zeroed(2), DeviceVec::zeroed(3));
        /// assert_eq!(counting(0..5).partition_into(&mut low, &mut high, |n| n < 2), 2);
        /// assert_eq!(high, [2, 3, 4]);
        /// ```
        #[track_caller]
        fn partition_into<A, R, F>(self, accepted: A, rejected: R, predicate: F) -> usize
        where
            Self::Item: Element,
            A: Output<Element = Self::Item>,
            R: Output<Element = Self::Item>,
            F: Fn(Self::Item) -> bool + Sync,
        {
            // SAFETY: `make_selector` returns a valid selector.
            unsafe { dispatch::partition(self.iter(), accepted, rejected, select::make_selector(predicate)) }
        }
    };
}

macro_rules! select_in_place_methods {
    () => {
        /// Removes the elements that `predicate` rejects, and returns how many remain, in their order.
        ///
        /// A vector is truncated, also within a tuple. A slice or adaptor keeps its length, and its elements past
        /// the returned count are unspecified.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let mut numbers = DeviceVec::from([5, 2, 2, 7, 4]);
        /// numbers.retain(|n| n < 7);
        /// numbers.dedup();
        /// assert_eq!(numbers, [5, 2, 4]);
        /// ```
        #[doc(alias = "remove", alias = "remove_if")]
        #[track_caller]
        fn retain<F: Fn(Self::Element) -> bool + Sync>(&mut self, predicate: F) -> usize {
            // SAFETY: the input is these elements, and `make_selector` returns a valid selector.
            unsafe {
                let input = self.get_elements();
                dispatch::select_in_place::<false, _, _, _>(self, input, select::make_selector(predicate))
            }
        }

        /// [`retain`](Self::retain)s the elements whose flag in `stencil` is set. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut letters = DeviceVec::from(['a', 'b', 'c']);
        /// letters.retain_where(DeviceVec::from([1, 0, 1]).map(|s| s != 0));
        /// assert_eq!(letters, ['a', 'c']);
        /// ```
        #[track_caller]
        fn retain_where<S: Sequence<Item = bool>>(&mut self, stencil: S) -> usize {
            select::select_by_stencil::<false>(self, stencil.iter())
        }

        /// Removes each element that equals the previous one. See [`retain`](Self::retain).
        #[doc(alias = "unique")]
        #[track_caller]
        fn dedup(&mut self) -> usize
        where
            Self::Element: PartialEq,
        {
            self.dedup_by(|a, b| a == b)
        }

        /// Removes each element for which `is_equal(previous, element)` holds. Unlike in a `Vec`, `previous` is
        /// the adjacent element of the input, even if that is removed.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut keys, mut values) = (DeviceVec::from([1, 1, 2]), DeviceVec::from(['a', 'b', 'c']));
        /// (&mut keys, &mut values).dedup_by(|a, b| a.0 == b.0);
        /// assert_eq!(values, ['a', 'c']);
        /// ```
        #[doc(alias = "unique_by_key")]
        #[track_caller]
        fn dedup_by<F: Fn(Self::Element, Self::Element) -> bool + Sync>(&mut self, is_equal: F) -> usize {
            // SAFETY: the input has one item per element, and the selector is valid. Mapped elements are read from
            // a copy. A plain one is overwritten before it is read as `previous` only with its own value.
            unsafe {
                let (input, _prepared) = dispatch::store_items(self.get_elements());
                let selector = select::make_run_head_selector(is_equal);
                dispatch::select_in_place::<false, _, _, _>(self, input.pair_with_previous(), selector)
            }
        }

        /// Moves the elements that `predicate` accepts before the others, and returns their number. Both parts
        /// keep their order.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([5, 2, 7, 4]);
        /// assert_eq!(numbers.partition_in_place(|n| n % 2 == 0), 2);
        /// assert_eq!(numbers, [2, 4, 5, 7]);
        /// ```
        #[doc(alias = "stable_partition")]
        #[track_caller]
        fn partition_in_place<F: Fn(Self::Element) -> bool + Sync>(&mut self, predicate: F) -> usize {
            // SAFETY: the input is these elements, and `make_selector` returns a valid selector.
            unsafe {
                let input = self.get_elements();
                dispatch::select_in_place::<true, _, _, _>(self, input, select::make_selector(predicate))
            }
        }

        /// Moves the elements whose flag in `stencil` is set before the others, and returns their number. Panics
        /// if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut letters = DeviceVec::from(['a', 'b', 'c']);
        /// letters.partition_in_place_where(counting(0..3).map(|i| i == 2));
        /// assert_eq!(letters, ['c', 'a', 'b']);
        /// ```
        #[track_caller]
        fn partition_in_place_where<S: Sequence<Item = bool>>(&mut self, stencil: S) -> usize {
            select::select_by_stencil::<true>(self, stencil.iter())
        }
    };
}

pub(super) fn make_selector<T: Copy>(predicate: impl Fn(T) -> bool + Sync) -> impl Selector<T, T> {
    move |item, value: &mut MaybeUninit<T>| predicate(*value.write(item))
}

/// Returns a selector of the first item of each run, for items paired with their previous ones.
pub(super) fn make_run_head_selector<T: Copy>(
    is_equal: impl Fn(T, T) -> bool + Sync,
) -> impl Selector<(T, Option<T>), T> {
    move |(item, previous): (T, Option<T>), value: &mut MaybeUninit<T>| {
        value.write(item);
        previous.is_none_or(|previous| !is_equal(previous, item))
    }
}

#[inline(always)]
pub(super) fn select_some<T>(item: Option<T>, value: &mut MaybeUninit<T>) -> bool {
    item.map(|item| value.write(item)).is_some()
}

/// # Safety
///
/// `selector` is a valid [`Selector`].
#[track_caller]
pub(super) unsafe fn select_to_vec<T: Element, S: Source, P: MemorySpace>(
    input: Lazy<S, P>,
    selector: impl Selector<S::Item, T>,
) -> P::Vec<T> {
    let _span = profile::enter_span("select", input.space.device(), 0);
    let mut output = UninitVec::new(input.space, input.len);
    // SAFETY: the caller guarantees the selector, and the selection writes `count` elements.
    unsafe {
        let count = dispatch::select(input, &mut output, selector);
        output.assume_init(count)
    }
}

/// # Safety
///
/// `selector` is a valid [`Selector`].
#[track_caller]
pub(super) unsafe fn partition_to_vecs<T: Element, S: Source, P: MemorySpace>(
    input: Lazy<S, P>,
    selector: impl Selector<S::Item, T>,
) -> (P::Vec<T>, P::Vec<T>) {
    let (len, _span) = (input.len, profile::enter_span("select", input.space.device(), 0));
    let (mut accepted, mut rejected) = (UninitVec::new(input.space, len), UninitVec::new(input.space, len));
    // SAFETY: the caller guarantees the selector, and the partition writes `count` and `len - count` elements.
    unsafe {
        let count = dispatch::partition(input, &mut accepted, &mut rejected, selector);
        (accepted.assume_init(count), rejected.assume_init(len - count))
    }
}

#[track_caller]
pub(super) fn select_by_stencil<const KEEP_REJECTED: bool>(
    elements: &mut impl Readable,
    stencil: Lazy<impl Source<Item = bool>, impl MemorySpace>,
) -> usize {
    // SAFETY: the lengths are equal, each flag is read once, and the selector writes the value first.
    unsafe {
        let Lazy { source: (values, flags), len, space } = elements.get_elements().zip_lazy(stencil);
        let mut flags = Lazy { source: flags, len, space };
        let (_prepared, flags) = (dispatch::prepare(&mut flags), flags.source);
        // The stencil's closures run in the selector, where a panic loses no element.
        let selector = move |(index, element), value: &mut MaybeUninit<_>| {
            value.write(element);
            flags.item(index)
        };
        let input = Lazy { source: values, len, space }.enumerate();
        dispatch::select_in_place::<KEEP_REJECTED, _, _, _>(elements, input, selector)
    }
}
