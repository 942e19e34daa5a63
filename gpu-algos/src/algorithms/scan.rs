//! Prefix scans.

macro_rules! scan_methods {
    () => {
        /// For each item, the combination of all items up to and including it.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([2, 5, 3]).inclusive_scan(i32::max), [2, 5, 5]);
        /// ```
        #[doc(alias = "transform_inclusive_scan")]
        #[must_use]
        #[track_caller]
        fn inclusive_scan<F>(self, operator: F) -> VecIn<Self::Space, Self::Item>
        where
            Self::Item: Element,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            let input = self.iter();
            let (len, mut output) = (input.len, UninitVec::new(input.space, input.len));
            input.inclusive_scan_into(&mut output, operator);
            // SAFETY: a scan writes all `len` elements.
            unsafe { output.assume_init(len) }
        }

        /// [`inclusive_scan`](Self::inclusive_scan), with `init` before the first item.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([2, 5, 3]).inclusive_scan_from(10, |a, b| a + b), [12, 17, 20]);
        /// ```
        #[must_use]
        #[track_caller]
        fn inclusive_scan_from<F>(self, init: Self::Item, operator: F) -> VecIn<Self::Space, Self::Item>
        where
            Self::Item: Element,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            let operator = &operator;
            let input = self
                .enumerate()
                .map(move |(index, item)| if index == 0 { operator(init, item) } else { item });
            input.inclusive_scan(operator)
        }

        /// For each item, the combination of `init` and all items before it.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([2, 5, 3]).exclusive_scan(1, |a, b| a * b), [1, 2, 10]);
        /// ```
        #[doc(alias = "transform_exclusive_scan")]
        #[must_use]
        #[track_caller]
        fn exclusive_scan<F>(self, init: Self::Item, operator: F) -> VecIn<Self::Space, Self::Item>
        where
            Self::Item: Element,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            let input = self.iter();
            let (len, mut output) = (input.len, UninitVec::new(input.space, input.len));
            input.exclusive_scan_into(&mut output, init, operator);
            // SAFETY: a scan writes all `len` elements.
            unsafe { output.assume_init(len) }
        }

        /// [`inclusive_scan`](Self::inclusive_scan), into `output`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut offsets = DeviceVec::zeroed(3);
        /// DeviceVec::from([2, 5]).inclusive_scan_into(offsets.slice_mut(1..), |a, b| a + b);
        /// assert_eq!(offsets, [0, 2, 7]);
        /// ```
        #[track_caller]
        fn inclusive_scan_into<O, F>(self, output: O, operator: F)
        where
            Self::Item: Element,
            O: Output<Element = Self::Item>,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            dispatch::scan::<false, _>(self.iter(), output, None, operator);
        }

        /// [`exclusive_scan`](Self::exclusive_scan), into `output`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut offsets = DeviceVec::zeroed(2);
        /// DeviceVec::from([2, 5]).exclusive_scan_into(&mut offsets, 10, |a, b| a + b);
        /// assert_eq!(offsets, [10, 12]);
        /// ```
        #[track_caller]
        fn exclusive_scan_into<O, F>(self, output: O, init: Self::Item, operator: F)
        where
            Self::Item: Element,
            O: Output<Element = Self::Item>,
            F: Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        {
            dispatch::scan::<true, _>(self.iter(), output, Some(init), operator);
        }
    };
}

macro_rules! scan_in_place_methods {
    () => {
        /// [`Sequence::inclusive_scan`], in place.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let mut numbers = DeviceVec::from([1, 2, 3]);
        /// numbers.inclusive_scan_in_place(|a, b| a + b);
        /// assert_eq!(numbers, [1, 3, 6]);
        /// numbers.exclusive_scan_in_place(0, |a, b| a + b);
        /// assert_eq!(numbers, [0, 1, 4]);
        /// ```
        #[track_caller]
        fn inclusive_scan_in_place<F: Fn(Self::Element, Self::Element) -> Self::Element + Sync>(
            &mut self,
            operator: F,
        ) {
            // SAFETY: a scan reads each element before it writes that slot.
            unsafe { self.get_elements() }.inclusive_scan_into(self, operator);
        }

        /// [`Sequence::exclusive_scan`], in place.
        #[track_caller]
        fn exclusive_scan_in_place<F>(&mut self, init: Self::Element, operator: F)
        where
            F: Fn(Self::Element, Self::Element) -> Self::Element + Sync,
        {
            // SAFETY: a scan reads each element before it writes that slot.
            unsafe { self.get_elements() }.exclusive_scan_into(self, init, operator);
        }
    };
}
