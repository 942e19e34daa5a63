//! Linear and binary searches.

use crate::dispatch;
use crate::sequence::{MemorySpace, count_indices};
use gpu_kernels::grid::sort::partition_point;
use gpu_kernels::source::Source;

macro_rules! search_methods {
    () => {
        /// The index of the first item that `predicate` accepts.
        ///
        /// Output and panics are those of a sequential loop that stops there. Closures may also run on later
        /// items, and their writes to cells then remain.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (a, b) = (DeviceVec::from([1, 2, 3]), DeviceVec::from([1, 5, 6]));
        /// assert_eq!((&a, &b).position(|(a, b)| a != b), Some(1));
        /// ```
        #[doc(alias = "find", alias = "find_if", alias = "find_if_not", alias = "mismatch")]
        #[track_caller]
        fn position<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> Option<usize>
        where
            Self: RandomAccess,
        {
            dispatch::find_first(self.iter().map(&predicate))
        }

        /// Whether `predicate` accepts some item. See [`position`](Self::position).
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let numbers = DeviceVec::from([2, 4, 4, 7]);
        /// assert!(numbers.any(|n| n == 7) && !numbers.all(|n| n % 2 == 0));
        /// assert!(numbers.is_partitioned(|n| n % 2 == 0) && numbers.is_sorted());
        /// assert_eq!(numbers.is_sorted_until_by(|a, b| b.cmp(a)), 1);
        /// assert_eq!((numbers.lower_bound(4), numbers.upper_bound(4)), (1, 3));
        /// assert_eq!((numbers.equal_range(4), numbers.binary_search(5)), (1..3, Err(3)));
        /// ```
        #[doc(alias = "any_of", alias = "none_of")]
        #[track_caller]
        fn any<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> bool
        where
            Self: RandomAccess,
        {
            self.position(predicate).is_some()
        }

        /// Whether `predicate` accepts every item. See [`position`](Self::position).
        #[doc(alias = "all_of")]
        #[track_caller]
        fn all<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> bool
        where
            Self: RandomAccess,
        {
            !self.any(move |item| !predicate(item))
        }

        /// Whether `other` has the same length and equal items.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert!(DeviceVec::from([3, 4]).equals(counting(3..5)));
        /// ```
        #[doc(alias = "equal")]
        #[track_caller]
        fn equals<O: RandomAccess<Item = Self::Item>>(self, other: O) -> bool
        where
            Self: RandomAccess<Item: PartialEq>,
        {
            let (left, right) = (self.iter(), other.iter());
            left.len == right.len && left.zip(right).all(|(a, b)| a == b)
        }

        /// Whether all items that `predicate` accepts precede the others.
        #[track_caller]
        fn is_partitioned<F: Fn(Self::Item) -> bool + Copy + Sync>(self, predicate: F) -> bool
        where
            Self: RandomAccess,
        {
            !self.iter().map(predicate).cache().pair_with_previous().any(|pair| pair == (true, Some(false)))
        }

        /// Whether the items are in ascending order.
        #[track_caller]
        fn is_sorted(self) -> bool
        where
            Self: RandomAccess<Item: SortKey>,
        {
            let input = self.iter();
            input.is_sorted_until() == input.len
        }

        /// The length of the longest prefix that is in ascending order.
        #[track_caller]
        fn is_sorted_until(self) -> usize
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.is_sorted_until_by(compare_keys)
        }

        /// The length of the longest prefix that is in the order of `compare`.
        #[track_caller]
        fn is_sorted_until_by<F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync>(self, compare: F) -> usize
        where
            Self: RandomAccess,
        {
            let input = self.iter().cache().pair_with_previous();
            let is_descent = move |(item, previous): (_, Option<_>)| {
                previous.is_some_and(|previous| compare(&item, &previous).is_lt())
            };
            input.position(is_descent).unwrap_or(input.len)
        }

        /// The number of items that `predicate` accepts, by binary search. They must precede all others.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([9, 7, 3]).partition_point(|n| n > 5), 2);
        /// ```
        #[track_caller]
        fn partition_point<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> usize
        where
            Self: RandomAccess,
        {
            let Lazy { source, len, space } = self.iter();
            // SAFETY: `source` has `len` items, and the search runs in its space.
            search::run_single_thread(space, move || unsafe {
                search::find_partition_point(source, len, &predicate)
            })
        }

        /// How many of these ascending items are less than `value`.
        #[track_caller]
        fn lower_bound(self, value: Self::Item) -> usize
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.partition_point(move |item| compare_keys(&item, &value).is_lt())
        }

        /// How many of these ascending items are at most `value`.
        #[track_caller]
        fn upper_bound(self, value: Self::Item) -> usize
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.partition_point(move |item| compare_keys(&item, &value).is_le())
        }

        /// The indices of those of these ascending items that equal `value`.
        #[track_caller]
        fn equal_range(self, value: Self::Item) -> Range<usize>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            let Lazy { source, len, space } = self.iter();
            // SAFETY: `source` has `len` items, and both searches run in its space.
            let find_bound = move |side: usize| unsafe {
                [search::find_partition_point(source, len, |item| {
                    (compare_keys(&item, &value) as i8) < side as i8
                }); 2]
            };
            let [start, end] =
                dispatch::reduce(count_indices(space, 2).map(find_bound), None, |a, b| [a[0], b[1]])
                    .unwrap_or_default();
            start..end
        }

        /// The index of the first of these ascending items that equals `value`, or else its insertion point.
        #[track_caller]
        fn binary_search(self, value: Self::Item) -> Result<usize, usize>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            let range = self.equal_range(value);
            if range.is_empty() { Err(range.start) } else { Ok(range.start) }
        }

        /// A lazy sequence of the [`partition_point`](Self::partition_point) of `is_less(item, needle)` for each
        /// of `needles`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let descending = DeviceVec::from([9, 7, 3]);
        /// assert_eq!(descending.partition_points(counting(6..9), |n, needle| n > needle).to_vec(), [2, 1, 1]);
        /// ```
        #[track_caller]
        fn partition_points<N: RandomAccess, F: Fn(Self::Item, N::Item) -> bool + Copy + Sync>(
            self,
            needles: N,
            is_less: F,
        ) -> Lazy<impl Source<Item = usize> + Copy, CommonSpace<Self::Space, N::Space>>
        where
            Self: RandomAccess,
        {
            let (Lazy { source, len, space }, needles) = (self.iter(), needles.iter());
            // SAFETY: `source` has `len` items, and the searches run in its space.
            let search = move |needle| unsafe {
                search::find_partition_point(source, len, |item| is_less(item, needle))
            };
            needles.with_space(space.unify(needles.space)).map(search)
        }

        /// A lazy sequence of the [`lower_bound`](Self::lower_bound) of each of `needles`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (sorted, needles) = (DeviceVec::from([2, 4, 4]), DeviceVec::from([4, 3]));
        /// assert_eq!(sorted.lower_bounds(&needles).to_vec(), [1, 1]);
        /// assert_eq!(sorted.upper_bounds(&needles).to_vec(), [3, 1]);
        /// assert_eq!(sorted.binary_searches(&needles).to_vec(), [Ok(1), Err(1)]);
        /// ```
        #[track_caller]
        fn lower_bounds<N: RandomAccess<Item = Self::Item>>(
            self,
            needles: N,
        ) -> Lazy<impl Source<Item = usize> + Copy, CommonSpace<Self::Space, N::Space>>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.partition_points(needles, |item, needle| compare_keys(&item, &needle).is_lt())
        }

        /// A lazy sequence of the [`upper_bound`](Self::upper_bound) of each of `needles`.
        #[track_caller]
        fn upper_bounds<N: RandomAccess<Item = Self::Item>>(
            self,
            needles: N,
        ) -> Lazy<impl Source<Item = usize> + Copy, CommonSpace<Self::Space, N::Space>>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.partition_points(needles, |item, needle| compare_keys(&item, &needle).is_le())
        }

        /// A lazy sequence of the [`binary_search`](Self::binary_search) for each of `needles`.
        #[track_caller]
        fn binary_searches<N: RandomAccess<Item = Self::Item>>(
            self,
            needles: N,
        ) -> Lazy<impl Source<Item = Result<usize, usize>> + Copy, CommonSpace<Self::Space, N::Space>>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            let (Lazy { source, len, space }, needles) = (self.iter(), needles.iter());
            // SAFETY: every index is below `len`, and the searches run in the space of `source`.
            needles.with_space(space.unify(needles.space)).map(move |needle| unsafe {
                let index =
                    search::find_partition_point(source, len, |item| compare_keys(&item, &needle).is_lt());
                if index < len && compare_keys(&source.item(index), &needle).is_eq() {
                    Ok(index)
                } else {
                    Err(index)
                }
            })
        }
    };
}

/// # Safety
///
/// `source` has `len` items that the calling code can access.
#[inline(always)]
pub(super) unsafe fn find_partition_point<S: Source + Copy>(
    source: S,
    len: usize,
    predicate: impl Fn(S::Item) -> bool,
) -> usize {
    // SAFETY: the search reads only indices below `len`.
    partition_point(0, len, |index| predicate(unsafe { source.item(index) }))
}

/// Returns the result of `body`, run by one thread in `space`.
#[track_caller]
pub(super) fn run_single_thread(space: impl MemorySpace, body: impl Fn() -> usize + Sync) -> usize {
    dispatch::reduce(count_indices(space, 1).map(move |_| body()), None, |a, _| a).unwrap_or_default()
}
