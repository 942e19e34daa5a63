//! Reductions and scans of the segments that offsets delimit.

macro_rules! segmented_methods {
    () => {
        /// The [`reduce`](Self::reduce) of each segment.
        ///
        /// Segment `i` is `offsets[i]..offsets[i + 1]`, and may be empty. Panics unless `offsets` ascend from 0 to
        /// the length.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let (numbers, offsets) = (DeviceVec::from([1, 2, 3, 4]), DeviceVec::from([0, 3, 3, 4]));
        /// assert_eq!(numbers.segmented_reduce(&offsets, 0, |a, b| a + b), [6, 0, 4]);
        /// assert_eq!(numbers.segmented_inclusive_scan(&offsets, |a, b| a + b), [1, 3, 6, 4]);
        /// assert_eq!(numbers.segmented_exclusive_scan(&offsets, 0, |a, b| a + b), [0, 1, 3, 0]);
        /// ```
        #[must_use]
        #[track_caller]
        fn segmented_reduce<O: RandomAccess<Item: IndexInteger>>(
            self,
            offsets: O,
            init: Self::Item,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        ) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self::Item: Element,
        {
            let (values, offsets) = (self.iter(), offsets.iter());
            let segment_count = dispatch::count_segments(values.len, offsets.len);
            let mut output = UninitVec::new(values.space.unify(offsets.space), segment_count);
            dispatch::reduce_segments(values, offsets, &mut output, init, operator);
            // SAFETY: every segment has a result.
            unsafe { output.assume_init(segment_count) }
        }

        /// [`segmented_reduce`](Self::segmented_reduce), into `output`. Panics unless that has one element per
        /// segment.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut highest = DeviceVec::zeroed(2);
        /// DeviceVec::from([1, 5, 3]).segmented_reduce_into(&DeviceVec::from([0, 2, 3]), &mut highest, 0, i32::max);
        /// assert_eq!(highest, [5, 3]);
        /// ```
        #[track_caller]
        fn segmented_reduce_into<O: RandomAccess<Item: IndexInteger>, R: Output<Element = Self::Item>>(
            self,
            offsets: O,
            output: R,
            init: Self::Item,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        ) where
            Self::Item: Element,
        {
            dispatch::reduce_segments(self.iter(), offsets.iter(), output, init, operator);
        }

        /// The [`inclusive_scan`](Self::inclusive_scan) of each segment. See
        /// [`segmented_reduce`](Self::segmented_reduce).
        #[must_use]
        #[track_caller]
        fn segmented_inclusive_scan<O: RandomAccess<Item: IndexInteger>>(
            self,
            offsets: O,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        ) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self::Item: Element,
        {
            let (values, offsets) = (self.iter(), offsets.iter());
            let (len, space) = (values.len, values.space.unify(offsets.space));
            let (heads, mut output) =
                (dispatch::SegmentHeads::new(len, offsets.with_space(space)), UninitVec::new(space, len));
            heads.as_slice().runs_by(|_, is_head| !is_head).inclusive_scan_into(
                values,
                &mut output,
                operator,
            );
            // SAFETY: a scan writes all `len` elements.
            unsafe { output.assume_init(len) }
        }

        /// The [`exclusive_scan`](Self::exclusive_scan) of each segment. See
        /// [`segmented_reduce`](Self::segmented_reduce).
        #[must_use]
        #[track_caller]
        fn segmented_exclusive_scan<O: RandomAccess<Item: IndexInteger>>(
            self,
            offsets: O,
            init: Self::Item,
            operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Sync,
        ) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self::Item: Element,
        {
            let (values, offsets) = (self.iter(), offsets.iter());
            let (len, space) = (values.len, values.space.unify(offsets.space));
            let (heads, mut output) =
                (dispatch::SegmentHeads::new(len, offsets.with_space(space)), UninitVec::new(space, len));
            heads.as_slice().runs_by(|_, is_head| !is_head).exclusive_scan_into(
                values,
                &mut output,
                init,
                operator,
            );
            // SAFETY: a scan writes all `len` elements.
            unsafe { output.assume_init(len) }
        }
    };
}
