//! The least and the greatest item.

use std::cmp::Ordering;

macro_rules! extrema_methods {
    () => {
        /// The least item, or `None` if there are no items. Of tied items the first wins. A NaN of either sign
        /// is both the least and the greatest item.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let numbers = DeviceVec::from([3, 9, 1, 9]);
        /// assert_eq!((numbers.min(), numbers.max()), (Some(1), Some(9)));
        /// assert_eq!(numbers.max_element(), Some((1, 9)));
        /// assert_eq!(numbers.minmax_element(), Some([(2, 1), (1, 9)]));
        /// assert_eq!(numbers.min_element_by(|a, b| (a % 3).cmp(&(b % 3))), Some((0, 3)));
        /// ```
        #[track_caller]
        fn min(self) -> Option<Self::Item>
        where
            Self::Item: SortKey,
        {
            dispatch::reduce(self.iter(), None, |a, b| {
                if compare_extremes::<false, _>(&b, &a).is_lt() { b } else { a }
            })
        }

        /// The greatest item. See [`min`](Self::min).
        #[track_caller]
        fn max(self) -> Option<Self::Item>
        where
            Self::Item: SortKey,
        {
            dispatch::reduce(self.iter(), None, |a, b| {
                if compare_extremes::<true, _>(&b, &a).is_gt() { b } else { a }
            })
        }

        /// The index of the [`min`](Self::min), and that item.
        #[doc(alias = "argmin")]
        #[track_caller]
        fn min_element(self) -> Option<(usize, Self::Item)>
        where
            Self::Item: SortKey,
        {
            self.min_element_by(compare_extremes::<false, _>)
        }

        /// The index of the [`max`](Self::max), and that item.
        #[doc(alias = "argmax")]
        #[track_caller]
        fn max_element(self) -> Option<(usize, Self::Item)>
        where
            Self::Item: SortKey,
        {
            self.max_element_by(compare_extremes::<true, _>)
        }

        /// [`min_element`](Self::min_element) and [`max_element`](Self::max_element), in one pass.
        #[track_caller]
        fn minmax_element(self) -> Option<[(usize, Self::Item); 2]>
        where
            Self::Item: SortKey,
        {
            dispatch::reduce(self.enumerate().map(|entry| [entry; 2]), None, |a, b| {
                let min = extrema::select_extremum(a[0], b[0], Ordering::Less, compare_extremes::<false, _>);
                [min, extrema::select_extremum(a[1], b[1], Ordering::Greater, compare_extremes::<true, _>)]
            })
        }

        /// [`min_element`](Self::min_element), in the order of `compare`.
        #[track_caller]
        fn min_element_by<F>(self, compare: F) -> Option<(usize, Self::Item)>
        where
            Self::Item: Element,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync,
        {
            dispatch::reduce(self.enumerate(), None, move |a, b| {
                extrema::select_extremum(a, b, Ordering::Less, &compare)
            })
        }

        /// [`max_element`](Self::max_element), in the order of `compare`.
        #[track_caller]
        fn max_element_by<F>(self, compare: F) -> Option<(usize, Self::Item)>
        where
            Self::Item: Element,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync,
        {
            dispatch::reduce(self.enumerate(), None, move |a, b| {
                extrema::select_extremum(a, b, Ordering::Greater, &compare)
            })
        }

        /// [`minmax_element`](Self::minmax_element), in the order of `compare`.
        #[track_caller]
        fn minmax_element_by<F>(self, compare: F) -> Option<[(usize, Self::Item); 2]>
        where
            Self::Item: Element,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync,
        {
            dispatch::reduce(self.enumerate().map(|entry| [entry; 2]), None, move |a, b| {
                let min = extrema::select_extremum(a[0], b[0], Ordering::Less, &compare);
                [min, extrema::select_extremum(a[1], b[1], Ordering::Greater, &compare)]
            })
        }
    };
}

/// Returns `later` if its item compares to that of `earlier` as `order`, and otherwise `earlier`.
#[inline(always)]
pub(super) fn select_extremum<T: Copy>(
    earlier: (usize, T),
    later: (usize, T),
    order: Ordering,
    compare: impl Fn(&T, &T) -> Ordering,
) -> (usize, T) {
    gpu_kernels::select(compare(&later.1, &earlier.1) == order, later, earlier)
}
