//! Sorting and ranking.

use crate::sequence::count_indices;
use crate::{Element, Lazy, MemorySpace, SliceMut, dispatch, profile};
use gpu_kernels::source::Source;

macro_rules! sort_methods {
    () => {
        /// Sorts in the ascending order of [`SortKey`]. All sorts are stable. A GPU sorts primitives by radix.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([5.0, 9.0, f32::NAN, 5.0]);
        /// numbers.sort();
        /// assert_eq!(format!("{numbers:?}"), "[5.0, 5.0, 9.0, NaN]");
        /// ```
        #[doc(alias = "stable_sort")]
        #[track_caller]
        fn sort(&mut self)
        where
            Self::Element: SortKey,
        {
            dispatch::sort_keys::<false, _>(self);
        }

        /// Sorts in descending order. Unlike [`sort_by`](Self::sort_by), this can sort by radix.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([1, 3, 2]);
        /// numbers.sort_descending();
        /// assert_eq!(numbers, [3, 2, 1]);
        /// ```
        #[track_caller]
        fn sort_descending(&mut self)
        where
            Self::Element: SortKey,
        {
            dispatch::sort_keys::<true, _>(self);
        }

        /// Sorts in the order of `compare`.
        ///
        /// If `compare` is not a total order, the resulting order is unspecified and the call may panic. What
        /// `compare` prints is the same on each run, but differs between devices, which compare different pairs.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([12, 31, 11, 32]);
        /// numbers.sort_by(|a, b| (b / 10).cmp(&(a / 10)));
        /// assert_eq!(numbers, [31, 32, 12, 11]);
        /// ```
        #[track_caller]
        fn sort_by<F: Fn(&Self::Element, &Self::Element) -> Ordering + Sync>(&mut self, compare: F) {
            dispatch::sort_by(self, &compare);
        }

        /// Sorts by the result of `key`, as std's method does. Thrust's `sort_by_key` is
        /// [`sort_pairs`](Self::sort_pairs).
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut names, mut ages) = (DeviceVec::from(['a', 'b']), DeviceVec::from([40, 30]));
        /// (&mut names, &mut ages).sort_by_key(|(_, age)| age);
        /// assert_eq!(names, ['b', 'a']);
        /// ```
        #[track_caller]
        fn sort_by_key<K: SortKey, F: Fn(Self::Element) -> K + Sync>(&mut self, key: F) {
            self.sort_by(move |a, b| compare_keys(&key(*a), &key(*b)));
        }

        /// Sorts these keys, and moves each of `values` with its key. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut keys, mut values) = (DeviceVec::from([2, 1, 2]), DeviceVec::from(['a', 'b', 'c']));
        /// keys.sort_pairs(&mut values);
        /// assert_eq!(keys, [1, 2, 2]);
        /// assert_eq!(values, ['b', 'a', 'c']);
        /// ```
        #[doc(alias = "stable_sort_by_key")]
        #[track_caller]
        fn sort_pairs<V: InPlace>(&mut self, mut values: V)
        where
            Self::Element: SortKey,
        {
            dispatch::sort_pairs::<false, _, _>(self, &mut values);
        }

        /// [`sort_pairs`](Self::sort_pairs), in descending order.
        #[track_caller]
        fn sort_pairs_descending<V: InPlace>(&mut self, mut values: V)
        where
            Self::Element: SortKey,
        {
            dispatch::sort_pairs::<true, _, _>(self, &mut values);
        }

        /// Sorts each segment. `offsets` are as for [`Sequence::segmented_reduce`], and fewer than 2^32.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([9, 7, 8, 2, 1]);
        /// numbers.segmented_sort(&DeviceVec::from([0, 3, 5]));
        /// assert_eq!(numbers, [7, 8, 9, 1, 2]);
        /// ```
        #[track_caller]
        fn segmented_sort<O: RandomAccess<Item: IndexInteger>>(&mut self, offsets: O)
        where
            Self::Element: SortKey,
        {
            self.segmented_sort_by(offsets, compare_keys);
        }

        /// [`segmented_sort`](Self::segmented_sort), in the order of `compare`.
        #[track_caller]
        fn segmented_sort_by<O, F>(&mut self, offsets: O, compare: F)
        where
            O: RandomAccess<Item: IndexInteger>,
            F: Fn(&Self::Element, &Self::Element) -> Ordering + Sync,
        {
            dispatch::sort_segments(self, offsets.iter(), compare);
        }
    };
}

macro_rules! rank_methods {
    () => {
        /// The indices of the items, in ascending order of the items. Tied items keep their order.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let numbers = DeviceVec::from([30, 10, 40, 20]);
        /// assert_eq!(numbers.argsort(), [1, 3, 0, 2]);
        /// assert_eq!(numbers.top_k(2), [40, 30]);
        /// ```
        #[must_use]
        #[track_caller]
        fn argsort(self) -> VecIn<Self::Space, usize>
        where
            Self::Item: SortKey,
        {
            sort::sort_indices(self.iter(), |mut keys, indices| keys.sort_pairs(indices))
        }

        /// [`argsort`](Self::argsort), in the order of `compare`.
        #[must_use]
        #[track_caller]
        fn argsort_by<F>(self, compare: F) -> VecIn<Self::Space, usize>
        where
            Self::Item: Element,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync,
        {
            sort::sort_indices(self.iter(), |keys, indices| {
                (keys, indices).sort_by(move |a, b| compare(&a.0, &b.0))
            })
        }

        /// The `k` greatest items in descending order, or all if there are fewer. Tied items keep their order.
        #[must_use]
        #[track_caller]
        fn top_k(self, k: usize) -> VecIn<Self::Space, Self::Item>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            dispatch::find_top_k(self.iter(), k, &compare_keys, |mut items| items.sort_descending())
        }

        /// [`top_k`](Self::top_k), in the order of `compare`. Use `enumerate` to get the indices too.
        #[must_use]
        #[track_caller]
        fn top_k_by<F>(self, k: usize, compare: F) -> VecIn<Self::Space, Self::Item>
        where
            Self: RandomAccess,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync,
        {
            dispatch::find_top_k(self.iter(), k, &compare, |mut items| items.sort_by(|a, b| compare(b, a)))
        }
    };
}

/// Calls `sort` on a copy of the items and on their indices, and returns the indices.
#[track_caller]
pub(super) fn sort_indices<T: Element, P: MemorySpace>(
    input: Lazy<impl Source<Item = T>, P>,
    sort: impl FnOnce(SliceMut<T, P>, SliceMut<usize, P>),
) -> P::Vec<usize> {
    let (len, space) = (input.len, input.space);
    let _span = profile::enter_span("argsort", space.device(), 0);
    let (mut keys, mut indices) = (dispatch::evaluate(input), dispatch::evaluate(count_indices(space, len)));
    // SAFETY: `evaluate` initialized all `len` elements of both.
    unsafe {
        sort(keys.as_slice_mut(len), indices.as_slice_mut(len));
        indices.assume_init(len)
    }
}
