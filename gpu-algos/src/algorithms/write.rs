//! Element-wise writes, and the adaptors of outputs.

use crate::sequence::check_copy_len;
use crate::{CommonSpace, Lazy, MemorySpace};

macro_rules! write_methods {
    () => {
        /// Sets every element to `value`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([1, 2]);
        /// numbers.fill(7);
        /// assert_eq!(numbers, [7, 7]);
        /// ```
        #[doc(alias = "fill_n")]
        #[track_caller]
        fn fill(&mut self, value: Self::Element) {
            // SAFETY: the input has the length and the space of the slots.
            unsafe {
                let slots = self.get_slots();
                dispatch::store(slots.wrap_source(|_| Constant(value)), slots.source);
            }
        }

        /// Sets every element to the result of `function` for its index.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::zeroed(3);
        /// numbers.fill_with(|i| 10 + 2 * i);
        /// assert_eq!(numbers, [10, 12, 14]);
        /// ```
        #[doc(alias = "tabulate", alias = "sequence", alias = "generate", alias = "generate_n")]
        #[track_caller]
        fn fill_with<F: Fn(usize) -> Self::Element + Sync>(&mut self, function: F) {
            // SAFETY: the input has the length and the space of the slots.
            unsafe {
                let slots = self.get_slots();
                dispatch::store(count_indices(slots.space, slots.len).map(function), slots.source);
            }
        }

        /// Overwrites the elements with `items`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (input, mut output) = (DeviceVec::from([1, 2]), DeviceVec::zeroed(2));
        /// output.copy_from(input.map(|n| n * 3));
        /// assert_eq!(output, [3, 6]);
        /// ```
        #[doc(alias = "copy", alias = "copy_n")]
        #[track_caller]
        fn copy_from<S: Sequence<Item = Self::Element>>(&mut self, items: S) {
            const { check_spaces::<Self::Space, S::Space>() };
            // SAFETY: `match_output` checks the length and the space.
            unsafe {
                let slots = self.get_slots();
                dispatch::store(write::match_output(items.iter(), slots), slots.source);
            }
        }

        /// Like [`copy_from`](Self::copy_from), but an element is unchanged where the item is `None`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::filled(4, -1);
        /// numbers.update_from(counting(0..4).map(|n| (n % 2 == 1).then(|| n * n)));
        /// assert_eq!(numbers, [-1, 1, -1, 9]);
        /// ```
        #[doc(alias = "transform_if", alias = "transform_if_n", alias = "gather_if", alias = "scatter_if")]
        #[track_caller]
        fn update_from<S: Sequence<Item = Option<Self::Element>>>(&mut self, items: S) {
            // SAFETY: `match_output` checks the length and the space, and each index occurs once.
            unsafe {
                let slots = self.get_slots();
                let items = write::match_output(items.iter(), slots);
                let mut slots = slots.with_space(items.space);
                let (_prepared, sink) = (dispatch::prepare(&mut slots), slots.source);
                items.enumerate().for_each(move |(index, item)| {
                    if let Some(item) = item {
                        sink.item(index).put(item);
                    }
                });
            }
        }

        /// Writes each of `items` at its index in `indices`. See [`permuted_mut`](Self::permuted_mut).
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut letters = DeviceVec::filled(3, '.');
        /// letters.scatter(&DeviceVec::from([2, 0]), &DeviceVec::from(['a', 'b']));
        /// assert_eq!(letters, ['b', '.', 'a']);
        /// ```
        #[track_caller]
        fn scatter<I: RandomAccess<Item: IndexInteger>, S: Sequence<Item = Self::Element>>(
            &mut self,
            indices: I,
            items: S,
        ) {
            self.permuted_mut(indices).copy_from(items);
        }

        /// An output of the elements from last to first.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut sums = DeviceVec::from([1, 2, 3]);
        /// sums.rev_mut().inclusive_scan_in_place(|a, b| a + b);
        /// assert_eq!(sums, [6, 5, 3]);
        /// ```
        fn rev_mut(&mut self) -> Reversed<&mut Self> {
            Reversed(self)
        }

        /// An output of the first element and every `step`th after it. Using it panics if `step` is 0.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::zeroed(4);
        /// numbers.slice_mut(1..).step_by_mut(2).fill(1);
        /// assert_eq!(numbers, [0, 1, 0, 1]);
        /// ```
        fn step_by_mut(&mut self, step: usize) -> Stepped<&mut Self> {
            Stepped(self, step)
        }

        /// A write-only output whose element `i` is element `indices[i]` of this one.
        ///
        /// Writing at an index that is out of bounds panics. An element whose index occurs twice gets one of its
        /// values, whole; which one may differ between runs.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::zeroed(4);
        /// numbers.permuted_mut(&DeviceVec::from([3, 0])).fill(1);
        /// assert_eq!(numbers, [1, 0, 0, 1]);
        /// ```
        #[track_caller]
        fn permuted_mut<I: RandomAccess<Item: IndexInteger>>(
            &mut self,
            indices: I,
        ) -> Permuted<&mut Self, I::Source, I::Space> {
            Permuted { output: self, indices: indices.iter(), written_bitmap: None }
        }

        /// A write-only output that converts each value with `write` before it stores it in this one.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut roots = DeviceVec::zeroed(2);
        /// DeviceVec::from([9.0, 16.0]).inclusive_scan_into(roots.map_output(f32::sqrt), |a, b| a + b);
        /// assert_eq!(roots, [3.0, 5.0]);
        /// ```
        #[doc(alias = "transform_output_iterator")]
        fn map_output<U, W>(&mut self, write: W) -> MapOutput<&mut Self, U, W>
        where
            U: Element,
            W: Fn(U) -> Self::Element + Copy + Sync,
        {
            MapOutput { output: self, read: (), write, element: PhantomData }
        }
    };
}

macro_rules! modify_methods {
    () => {
        /// Replaces each element by the result of `function` for it.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut x, mut y) = (DeviceVec::from([1, 2]), DeviceVec::from([3, 4]));
        /// (&mut x, &mut y).transform_in_place(|(x, y)| (-y, x));
        /// assert_eq!((x.to_vec(), y.to_vec()), (vec![-3, -4], vec![1, 2]));
        /// ```
        #[track_caller]
        fn transform_in_place<F: Fn(Self::Element) -> Self::Element + Sync>(&mut self, function: F) {
            // SAFETY: each element is read before its own slot is written.
            unsafe { dispatch::store(self.get_elements().map(function), self.get_slots().source) }
        }

        /// Sets the elements that `predicate` accepts to `value`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([1, -2, 3]);
        /// numbers.replace_if(|n| n < 0, 0);
        /// assert_eq!(numbers, [1, 0, 3]);
        /// ```
        #[doc(alias = "replace")]
        #[track_caller]
        fn replace_if<F: Fn(Self::Element) -> bool + Sync>(&mut self, predicate: F, value: Self::Element) {
            self.transform_in_place(move |element| if predicate(element) { value } else { element });
        }

        /// Reverses the order of the elements.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([1, 2, 3]);
        /// numbers.reverse();
        /// assert_eq!(numbers, [3, 2, 1]);
        /// ```
        #[track_caller]
        fn reverse(&mut self) {
            // SAFETY: the two halves are disjoint, and each pair is read before its slots are written.
            unsafe {
                let (rollback, elements, slots) =
                    (dispatch::Rollback::new(self), self.get_elements(), self.get_slots());
                let pairs =
                    elements.wrap_source(|front| (front, elements.rev().source)).slice(..elements.len / 2);
                dispatch::store(pairs.map(write::swap_pair), (slots.source, slots.rev().source));
                rollback.commit();
            }
        }

        /// Exchanges the elements with those of `other`. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut a, mut b) = (DeviceVec::from([1, 2]), DeviceVec::from([3, 4, 5]));
        /// a.swap_with(b.slice_mut(1..));
        /// assert_eq!((a.to_vec(), b.to_vec()), (vec![4, 5], vec![3, 1, 2]));
        /// ```
        #[doc(alias = "swap_ranges")]
        #[track_caller]
        fn swap_with<O: InPlace<Element = Self::Element>>(&mut self, other: O) {
            let mut both = (self, other);
            // SAFETY: `both` outlives `rollback`.
            let rollback = unsafe { dispatch::Rollback::new(&mut both) };
            both.transform_in_place(write::swap_pair);
            rollback.commit();
        }

        /// Puts the elements in a random order. See [`Sequence::shuffled`].
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut numbers: DeviceVec<u32> = counting(0..100).collect();
        /// numbers.shuffle(&mut gpu_algos::random::MinstdRand::default());
        /// assert_ne!(numbers.to_vec(), Vec::from_iter(0..100));
        /// ```
        #[track_caller]
        fn shuffle(&mut self, generator: &mut impl Rng) {
            // SAFETY: all elements are copied before any slot is written.
            unsafe {
                let (rollback, elements) = (dispatch::Rollback::new(self), self.get_elements());
                let _span = profile::enter_span("shuffle", elements.space.device(), 0);
                let copy = dispatch::evaluate(elements);
                dispatch::store(copy.as_slice(elements.len).shuffled(generator), self.get_slots().source);
                rollback.commit();
            }
        }

        /// An output that converts each element with `read` when it is read, and with `write` when it is stored.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut cents = DeviceVec::from([150, 250]);
        /// cents.map_mut(|c| c as f32 / 100.0, |d| (d * 100.0) as i32).transform_in_place(|dollars| dollars + 0.5);
        /// assert_eq!(cents, [200, 300]);
        /// ```
        #[doc(alias = "transform_input_output_iterator")]
        fn map_mut<U, R, W>(&mut self, read: R, write: W) -> MapOutput<&mut Self, U, W, R>
        where
            U: Element,
            R: Fn(Self::Element) -> U + Copy + Sync,
            W: Fn(U) -> Self::Element + Copy + Sync,
        {
            MapOutput { output: self, read, write, element: PhantomData }
        }
    };
}

/// Returns `input` in the space that it has in common with `slots`. Panics if their lengths differ.
#[track_caller]
pub(super) fn match_output<S, K, P: MemorySpace, Q: MemorySpace>(
    input: Lazy<S, P>,
    slots: Lazy<K, Q>,
) -> Lazy<S, CommonSpace<Q, P>> {
    check_copy_len(input.len, slots.len);
    let space = slots.space.unify(input.space);
    input.with_space(space)
}

#[inline(always)]
pub(super) fn swap_pair<T>((a, b): (T, T)) -> (T, T) {
    (b, a)
}
