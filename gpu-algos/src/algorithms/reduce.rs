//! Reductions and histograms.

macro_rules! reduce_methods {
    () => {
        /// Combines `init` and then all items, in order.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([3, 9, 4]).reduce(5, i32::max), 9);
        /// ```
        #[doc(alias = "transform_reduce")]
        #[track_caller]
        fn reduce<F>(self, init: Self::Item, operator: F) -> Self::Item
        where
            Self::Item: Element,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            dispatch::reduce(self.iter(), Some(init), operator).unwrap_or(init)
        }

        /// [`reduce`](Self::reduce), into the one element of `output`. The result stays on the device, and the
        /// host does not wait for it.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut results = DeviceVec::zeroed(2);
        /// counting(1..=4).reduce_into(&mut results.slice_mut(1..), 0, |a, b| a + b);
        /// assert_eq!(results, [0, 10]);
        /// ```
        #[track_caller]
        fn reduce_into<O, F>(self, output: &mut O, init: Self::Item, operator: F)
        where
            Self::Item: Element,
            O: SequenceMut<Element = Self::Item>,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            let mut output = output.borrow_elements_mut();
            check_copy_len(1, output.len);
            let input = self.iter().unify_space(output.space);
            // SAFETY: `output` is mutably borrowed, in the space of `input`.
            let result = unsafe { dispatch::reduce_into(input, Some(init), operator, Some(output.address)) };
            if let Some(result) = result {
                output.set(0, result);
            }
        }

        /// The sum of the items, or zero if there are none.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(counting(1..=100).sum(), 5050);
        /// ```
        #[track_caller]
        fn sum(self) -> Self::Item
        where
            Self::Item: Element + Zero,
        {
            dispatch::reduce(self.iter(), None, |a, b| a + b).unwrap_or_else(Zero::zero)
        }

        /// The sum of the products of these items and those of `other`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([1, 2]).dot(&DeviceVec::from([3, 4])), 11);
        /// ```
        #[doc(alias = "inner_product")]
        #[track_caller]
        fn dot<O: Sequence<Item = Self::Item>>(self, other: O) -> Self::Item
        where
            Self::Item: Element + Zero + Mul<Output = Self::Item>,
        {
            self.zip(other).map(|(a, b)| a * b).sum()
        }

        /// The number of items that `predicate` accepts.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([7, 1, 7]).count_if(|n| n == 7), 2);
        /// ```
        #[doc(alias = "count")]
        #[track_caller]
        fn count_if<F: Fn(Self::Item) -> bool + Sync>(self, predicate: F) -> usize {
            self.map(move |item| usize::from(predicate(item))).reduce(0, usize::wrapping_add)
        }

        /// The number of items in each of `bin_count` bins. `find_bin` returns an item's bin as a `usize`, or as
        /// an `Option` if some items have none. Panics if a bin is out of bounds.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let samples = DeviceVec::from([0.1, 0.7, 0.9, 1.5]);
        /// assert_eq!(samples.histogram(2, |x| (x < 1.0).then_some((2.0 * x) as usize)), [1, 2]);
        /// ```
        #[must_use]
        #[track_caller]
        fn histogram<B, F>(self, bin_count: usize, find_bin: F) -> VecIn<Self::Space, usize>
        where
            B: Into<Option<usize>>,
            F: Fn(Self::Item) -> B + Sync,
        {
            #[cold]
            fn panic_out_of_bounds(bin: usize, bin_count: usize) -> ! {
                panic!("bin {bin} is out of bounds for a histogram of {bin_count} bins")
            }
            let bins = self.iter().map(move |item| {
                let bin = find_bin(item).into()?;
                if bin < bin_count { Some(bin) } else { panic_out_of_bounds(bin, bin_count) }
            });
            // SAFETY: the closure returns only bins below `bin_count`.
            unsafe { dispatch::count_bins(bins, bin_count) }
        }
    };
}
