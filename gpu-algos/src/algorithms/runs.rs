//! The keyed algorithms.

use super::select::{make_run_head_selector, select_to_vec};
use crate::sequence::UninitVec;
use crate::{
    CommonSpace, Element, InPlace, Lazy, MemorySpace, Output, Sequence, VecIn, dispatch, profile, repeat_n,
};
use gpu_kernels::select;
use gpu_kernels::source::Source;

/// Keys that group values into runs, as [`Sequence::runs`] returns them.
///
/// A run is a maximal range of equal adjacent keys; nothing is sorted. Operators must be associative, and
/// receive only values of one run. All methods panic if keys and values differ in length.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let (keys, values) = (DeviceVec::from(['a', 'a', 'b', 'a']), DeviceVec::from([1, 2, 3, 4]));
/// let (labels, sums) = keys.runs().reduce(&values, |a, b| a + b);
/// assert_eq!((labels.to_vec(), sums.to_vec()), (vec!['a', 'b', 'a'], vec![3, 3, 4]));
/// assert_eq!(keys.runs().inclusive_scan(&values, |a, b| a + b), [1, 3, 3, 4]);
/// assert_eq!(keys.runs().exclusive_scan(&values, 0, |a, b| a + b), [0, 1, 0, 0]);
/// assert_eq!(keys.runs().firsts(), ['a', 'b', 'a']);
/// assert_eq!(keys.runs().lengths().1, [2, 1, 1]);
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Runs<S, F, P> {
    pub(super) keys: Lazy<S, P>,
    pub(super) is_equal: F,
}

impl<K: Element, S: Source<Item = K> + Copy, F: Fn(K, K) -> bool + Copy + Sync, P: MemorySpace>
    Runs<S, F, P>
{
    /// For each key, whether it starts a run.
    fn flag_heads(self) -> Lazy<impl Source<Item = bool>, P> {
        let (keys, is_equal) = (self.keys.cache().pair_with_previous(), self.is_equal);
        keys.map(move |(key, previous)| previous.is_none_or(|previous| !is_equal(previous, key)))
    }

    /// The number of runs.
    #[doc(alias = "unique_count")]
    #[track_caller]
    pub fn count(self) -> usize {
        self.flag_heads().count_if(|is_head| is_head)
    }

    /// The first key of each run.
    #[doc(alias = "unique_copy", alias = "unique_by_key_copy")]
    #[must_use]
    #[track_caller]
    pub fn firsts(self) -> P::Vec<K> {
        // SAFETY: `make_run_head_selector` returns a valid selector.
        unsafe {
            select_to_vec(self.keys.cache().pair_with_previous(), make_run_head_selector(self.is_equal))
        }
    }

    /// [`firsts`](Self::firsts), to the start of `output`. Returns their number, and panics if they do not fit.
    #[track_caller]
    pub fn firsts_into<O: Output<Element = K>>(self, output: O) -> usize {
        // SAFETY: `make_run_head_selector` returns a valid selector.
        unsafe {
            dispatch::select(
                self.keys.cache().pair_with_previous(),
                output,
                make_run_head_selector(self.is_equal),
            )
        }
    }

    /// The last key and the length of each run.
    #[doc(alias = "run_length_encode")]
    #[must_use]
    #[track_caller]
    pub fn lengths(self) -> (P::Vec<K>, P::Vec<usize>) {
        self.reduce_to_vecs(self.keys.space, repeat_n(1, self.keys.len), usize::wrapping_add)
    }

    /// The last key of each run, and the combination of its values.
    #[doc(alias = "reduce_by_key")]
    #[must_use]
    #[track_caller]
    pub fn reduce<V: Sequence<Item: Element>>(
        self,
        values: V,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) -> (VecIn<CommonSpace<P, V::Space>, K>, VecIn<CommonSpace<P, V::Space>, V::Item>) {
        let values = values.iter();
        self.reduce_to_vecs(self.keys.space.unify(values.space), values, operator)
    }

    #[track_caller]
    fn reduce_to_vecs<T: Element, Q: MemorySpace>(
        self,
        space: Q,
        values: Lazy<impl Source<Item = T>, impl MemorySpace>,
        operator: impl Fn(T, T) -> T + Sync,
    ) -> (Q::Vec<K>, Q::Vec<T>) {
        let _span = profile::enter_span("reduce by key", space.device(), 0);
        let (mut keys, mut totals) =
            (UninitVec::new(space, self.keys.len), UninitVec::new(space, self.keys.len));
        let run_count = self.reduce_into(values, (&mut keys, &mut totals), operator);
        // SAFETY: `run_count` keys and totals are written.
        unsafe { (keys.assume_init(run_count), totals.assume_init(run_count)) }
    }

    /// [`reduce`](Self::reduce), as pairs to the start of `output`. Returns their number, and panics if they
    /// do not fit.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let (matrix, mut row_sums) = (DeviceVec::from([1, 2, 3, 4, 5, 6]), DeviceVec::zeroed(2));
    /// counting(0..6).map(|i| i / 3).runs().reduce_into(&matrix, (discard(2), &mut row_sums), |a, b| a + b);
    /// assert_eq!(row_sums, [6, 15]);
    /// ```
    #[track_caller]
    pub fn reduce_into<V: Sequence<Item: Element>, O: Output<Element = (K, V::Item)>>(
        self,
        values: V,
        output: O,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) -> usize {
        dispatch::reduce_by_key(self.keys, self.is_equal, values.iter(), output, operator)
    }

    /// For each value, the combination of those of its run up to and including it.
    #[doc(alias = "inclusive_scan_by_key")]
    #[must_use]
    #[track_caller]
    pub fn inclusive_scan<V: Sequence<Item: Element>>(
        self,
        values: V,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) -> VecIn<CommonSpace<P, V::Space>, V::Item> {
        let values = values.iter();
        let mut output = UninitVec::new(self.keys.space.unify(values.space), self.keys.len);
        self.inclusive_scan_into(values, &mut output, operator);
        // SAFETY: a scan writes every element.
        unsafe { output.assume_init(self.keys.len) }
    }

    /// For each value, the combination of `init` and those of its run before it.
    #[doc(alias = "exclusive_scan_by_key")]
    #[must_use]
    #[track_caller]
    pub fn exclusive_scan<V: Sequence<Item: Element>>(
        self,
        values: V,
        init: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) -> VecIn<CommonSpace<P, V::Space>, V::Item> {
        let values = values.iter();
        let mut output = UninitVec::new(self.keys.space.unify(values.space), self.keys.len);
        self.exclusive_scan_into(values, &mut output, init, operator);
        // SAFETY: a scan writes every element.
        unsafe { output.assume_init(self.keys.len) }
    }

    /// [`inclusive_scan`](Self::inclusive_scan), into `output` of the same length.
    #[track_caller]
    pub fn inclusive_scan_into<V: Sequence<Item: Element>, O: Output<Element = V::Item>>(
        self,
        values: V,
        output: O,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) {
        dispatch::scan_by_key::<false, _>(self.flag_heads().zip(values), output, None, operator);
    }

    /// [`exclusive_scan`](Self::exclusive_scan), into `output` of the same length.
    #[track_caller]
    pub fn exclusive_scan_into<V: Sequence<Item: Element>, O: Output<Element = V::Item>>(
        self,
        values: V,
        output: O,
        init: V::Item,
        operator: impl Fn(V::Item, V::Item) -> V::Item + Sync,
    ) {
        let (keys, is_equal) = (self.keys.cache().pair_with_next(), self.is_equal);
        let tails = keys.map(move |(key, next)| next.is_none_or(|next| !is_equal(key, next)));
        // The last value of a run is part of no result, so it is replaced by the `init` of the next run.
        let input = tails.zip(values).map(move |(is_tail, value)| (is_tail, select(is_tail, init, value)));
        dispatch::scan_by_key::<true, _>(input, output, Some(init), operator);
    }

    /// [`inclusive_scan`](Self::inclusive_scan), in place.
    #[track_caller]
    pub fn inclusive_scan_in_place<V: InPlace>(
        self,
        mut values: V,
        operator: impl Fn(V::Element, V::Element) -> V::Element + Sync,
    ) {
        // SAFETY: a scan reads each element before it writes that slot.
        self.inclusive_scan_into(unsafe { values.get_elements() }, &mut values, operator);
    }

    /// [`exclusive_scan`](Self::exclusive_scan), in place.
    #[track_caller]
    pub fn exclusive_scan_in_place<V: InPlace>(
        self,
        mut values: V,
        init: V::Element,
        operator: impl Fn(V::Element, V::Element) -> V::Element + Sync,
    ) {
        // SAFETY: a scan reads each element before it writes that slot.
        self.exclusive_scan_into(unsafe { values.get_elements() }, &mut values, init, operator);
    }
}
