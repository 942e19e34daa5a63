//! The methods that return lazy sequences.

macro_rules! adaptor_methods {
    () => {
        /// A lazy sequence of the results of `function`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([1, 2]).map(|n| n + 1).map(|n| n * 10).to_vec(), [20, 30]);
        /// ```
        #[doc(alias = "transform_iterator")]
        #[track_caller]
        fn map<U, F: Fn(Self::Item) -> U + Sync>(
            self,
            function: F,
        ) -> Lazy<Map<(Self::Source, F)>, Self::Space> {
            self.iter().map(function)
        }

        /// A lazy sequence of pairs of these items and those of `other`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (x, mut y) = (DeviceVec::from([1.0, 2.0]), DeviceVec::from([10.0, 20.0]));
        /// y.iter_mut().zip(&x).for_each(|(y, x)| *y += 3.0 * x);
        /// assert_eq!(y, [13.0, 26.0]);
        /// ```
        #[doc(alias = "zip_iterator")]
        #[track_caller]
        fn zip<O: Sequence>(
            self,
            other: O,
        ) -> Lazy<(Self::Source, O::Source), CommonSpace<Self::Space, O::Space>> {
            const { check_spaces::<Self::Space, O::Space>() };
            self.iter().zip_lazy(other.iter())
        }

        /// A lazy sequence of each index and its item.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from(['a', 'b']).enumerate().to_vec(), [(0, 'a'), (1, 'b')]);
        /// ```
        fn enumerate(self) -> Lazy<(Counting<usize>, Self::Source), Self::Space> {
            self.iter().enumerate()
        }

        /// A lazy sequence of the items from last to first.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([1, 2, 3]).rev().to_vec(), [3, 2, 1]);
        /// ```
        #[doc(alias = "reverse_iterator", alias = "reverse_copy")]
        fn rev(self) -> Lazy<Strided<Self::Source>, Self::Space> {
            self.iter().rev()
        }

        /// A lazy sequence of the first item and every `step`th after it. Panics if `step` is 0.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(counting(0..7).step_by(3).to_vec(), [0, 3, 6]);
        /// ```
        #[doc(alias = "strided_iterator")]
        #[track_caller]
        fn step_by(self, step: usize) -> Lazy<Strided<Self::Source>, Self::Space> {
            self.iter().step_by(step)
        }

        /// A lazy sequence of the items in `range`. Panics if that is out of bounds.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([1, 2, 3]).slice(1..).to_vec(), [2, 3]);
        /// ```
        #[doc(alias = "offset_iterator")]
        #[track_caller]
        fn slice(self, range: impl RangeBounds<usize>) -> Lazy<Self::Source, Self::Space> {
            self.iter().slice(range)
        }

        /// A lazy sequence of the items at `indices`. Reading one whose index is out of bounds panics.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let letters = DeviceVec::from(['a', 'b', 'c']);
        /// assert_eq!(letters.gather(&DeviceVec::from([2, 0, 2])).to_vec(), ['c', 'a', 'c']);
        /// ```
        #[doc(alias = "permutation_iterator")]
        #[track_caller]
        fn gather<I: RandomAccess<Item: IndexInteger>>(
            self,
            indices: I,
        ) -> Lazy<impl Source<Item = Self::Item> + Copy, CommonSpace<Self::Space, I::Space>>
        where
            Self: RandomAccess,
        {
            const { check_spaces::<Self::Space, I::Space>() };
            let (Lazy { source, len, space }, indices) = (self.iter(), indices.iter());
            let indices = indices.with_space(space.unify(indices.space));
            // SAFETY: `index` is checked, and the closure runs in the space of `source`.
            indices.map(move |index| unsafe { source.item(check_index(index, len)) })
        }

        /// A lazy sequence of each item but the last, paired with the next.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(counting(1..4).pairs().to_vec(), [(1, 2), (2, 3)]);
        /// ```
        #[doc(alias = "windows")]
        #[track_caller]
        fn pairs(self) -> Lazy<impl Source<Item = (Self::Item, Self::Item)> + Copy, Self::Space>
        where
            Self: RandomAccess,
        {
            let input = self.iter().cache().pair_with_next();
            input.slice(..input.len.saturating_sub(1)).map(|(item, next)| (item, next.unwrap_or(item)))
        }

        /// A lazy sequence of the first item, and then of `difference(item, previous)` for each other item.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([5, 7, 4]).adjacent_difference(|a, b| a - b).to_vec(), [5, 2, -3]);
        /// ```
        #[track_caller]
        fn adjacent_difference<F>(
            self,
            difference: F,
        ) -> Lazy<impl Source<Item = Self::Item> + Copy, Self::Space>
        where
            Self: RandomAccess,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Copy + Sync,
        {
            let input = self.iter().cache().pair_with_previous();
            input.map(move |(item, previous)| previous.map_or(item, |previous| difference(item, previous)))
        }

        /// A lazy sequence of the items in a random order, which depends only on `generator` and the length.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let order = counting(0..100).shuffled(&mut gpu_algos::random::MinstdRand::default());
        /// assert_eq!(order.sum(), 4950);
        /// ```
        #[doc(alias = "shuffle_copy", alias = "shuffle_iterator")]
        #[track_caller]
        fn shuffled<R: Rng>(
            self,
            generator: &mut R,
        ) -> Lazy<impl Source<Item = Self::Item> + Copy + use<Self, R>, Self::Space>
        where
            Self: RandomAccess,
        {
            let Lazy { source, len, space } = self.iter();
            let permutation = Permutation::new(len, generator);
            // SAFETY: the permutation's indices are below `len`, and the closure runs in the space of `source`.
            count_indices(space, len).map(move |index| unsafe { source.item(permutation.map_index(index)) })
        }

        /// These items as keys, which group values into runs of equal adjacent keys.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([1, 1, 2, 1]).runs().count(), 3);
        /// ```
        #[track_caller]
        fn runs(
            self,
        ) -> Runs<Self::Source, impl Fn(Self::Item, Self::Item) -> bool + Copy + Sync, Self::Space>
        where
            Self: RandomAccess<Item: PartialEq>,
        {
            self.runs_by(|a, b| a == b)
        }

        /// Like [`runs`](Self::runs), where a run continues while `is_equal(previous, next)` holds.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([true, false, true]).runs_by(|_, is_head| !is_head).count(), 2);
        /// ```
        #[track_caller]
        fn runs_by<F>(self, is_equal: F) -> Runs<Self::Source, F, Self::Space>
        where
            Self: RandomAccess,
            F: Fn(Self::Item, Self::Item) -> bool + Copy + Sync,
        {
            Runs { keys: self.iter(), is_equal }
        }
    };
}
