//! A source with its length and memory space.

use super::{CommonSpace, MemorySpace, zip_all};
use crate::Device;
use gpu_kernels::grid::select::BoundedSink;
use gpu_kernels::source::{Cached, Counting, IndexInteger, Map, Neighbours, Read, Source, Strided};
use std::ops::{Bound, Range, RangeBounds};

/// A sequence whose items are computed only when an algorithm reads them. A chain of adaptors becomes one
/// kernel, without intermediate vectors.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let numbers = DeviceVec::from([1, 2, 3]);
/// let squares = numbers.iter().zip(&numbers).map(|(a, b)| a * b);
/// assert_eq!(squares.to_vec(), [1, 4, 9]);
/// ```
#[derive(Clone, Copy)]
#[must_use = "a lazy sequence does nothing until an algorithm reads its items"]
pub struct Lazy<S, P = Device> {
    // Invariant: `source` has at least `len` items, and its memory is in `space`.
    pub(crate) source: S,
    pub(crate) len: usize,
    pub(crate) space: P,
}

/// Borrowed elements of a vector, as [`Sequence::slice`](crate::Sequence::slice) returns them.
///
/// # Examples
///
/// ```
/// use gpu_algos::{Slice, prelude::*};
///
/// let numbers = DeviceVec::from([1, 2, 3]);
/// let tail: Slice<i32> = numbers.slice(1..);
/// assert_eq!(tail.to_vec(), [2, 3]);
/// ```
pub type Slice<'a, T, P = Device> = Lazy<Read<'a, T>, P>;

impl<S, P> Lazy<S, P> {
    /// The number of items.
    ///
    /// ```
    /// assert_eq!(gpu_algos::counting(3..10).len(), 7);
    /// ```
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    ///
    /// ```
    /// assert!(gpu_algos::counting(3..3).is_empty());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// The adaptors behind the methods of [`Sequence`](crate::Sequence), which another crate cannot override.
impl<S, P: MemorySpace> Lazy<S, P> {
    /// Moves this sequence to the space that it has in common with `other`.
    #[track_caller]
    pub(crate) fn unify_space<Q: MemorySpace>(self, other: Q) -> Lazy<S, CommonSpace<P, Q>> {
        let space = self.space.unify(other);
        self.with_space(space)
    }

    /// Moves this sequence to `space`, which must result from unifying its own.
    pub(crate) fn with_space<Q>(self, space: Q) -> Lazy<S, Q> {
        Lazy { source: self.source, len: self.len, space }
    }

    pub(crate) fn wrap_source<R>(self, wrap: impl FnOnce(S) -> R) -> Lazy<R, P> {
        Lazy { source: wrap(self.source), len: self.len, space: self.space }
    }

    pub(crate) fn map<U, F: Fn(S::Item) -> U + Sync>(self, function: F) -> Lazy<Map<(S, F)>, P>
    where
        S: Source,
    {
        self.wrap_source(|source| Map((source, function)))
    }

    #[track_caller]
    pub(crate) fn zip_lazy<R, Q: MemorySpace>(self, other: Lazy<R, Q>) -> Lazy<(S, R), CommonSpace<P, Q>> {
        zip_all!((self, other), 0 1)
    }

    pub(crate) fn enumerate(self) -> Lazy<(Counting<usize>, S), P> {
        self.wrap_source(|source| (Counting(0), source))
    }

    pub(crate) fn rev(self) -> Lazy<Strided<S>, P> {
        let first = self.len.wrapping_sub(1);
        self.wrap_source(|source| Strided { source, first, step: usize::MAX })
    }

    #[track_caller]
    pub(crate) fn step_by(self, step: usize) -> Lazy<Strided<S>, P> {
        assert!(step != 0, "cannot step through {} items by 0", self.len);
        let len = self.len.div_ceil(step);
        Lazy { len, ..self.wrap_source(|source| Strided { source, first: 0, step }) }
    }

    #[track_caller]
    pub(crate) fn slice(self, range: impl RangeBounds<usize>) -> Self
    where
        S: Source,
    {
        let range = resolve_range(range, self.len);
        Self { source: self.source.skip(range.start), len: range.len(), ..self }
    }

    /// Required before an algorithm reads an item more than once.
    pub(crate) fn cache(self) -> Lazy<Cached<S>, P>
    where
        S: Source,
    {
        self.wrap_source(Cached::new)
    }

    /// Pairs each item with the previous one, if there is one.
    pub(crate) fn pair_with_previous(self) -> Lazy<Neighbours<S, false>, P> {
        let len = self.len;
        self.wrap_source(|source| Neighbours::new(source, len))
    }

    /// Pairs each item with the next one, if there is one.
    pub(crate) fn pair_with_next(self) -> Lazy<Neighbours<S, true>, P> {
        let len = self.len;
        self.wrap_source(|source| Neighbours::new(source, len))
    }

    pub(crate) fn into_bounded_sink(self) -> BoundedSink<S> {
        BoundedSink { sink: self.source, capacity: self.len }
    }
}

/// Converts `range` to indices. Panics unless it is within `0..len`.
#[track_caller]
pub(super) fn resolve_range(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    assert!(start.max(end) <= len as u128, "range {start}..{end} is out of bounds for length {len}");
    assert!(start <= end, "range {start}..{end} starts after it ends");
    start as usize..end as usize
}

#[track_caller]
pub fn check_copy_len(input_len: usize, output_len: usize) {
    assert!(input_len == output_len, "cannot copy {input_len} elements to a target of length {output_len}");
}

/// Returns `index` as a `usize`. Panics unless it is below `len`.
#[inline(always)]
pub fn check_index(index: impl IndexInteger, len: usize) -> usize {
    match index.to_usize() {
        Some(index) if index < len => index,
        _ => panic_out_of_bounds(index, len),
    }
}

/// Formatting borrows its arguments. In a separate function they are spilled only on the panic path.
#[cold]
fn panic_out_of_bounds(index: impl IndexInteger, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index:?}")
}
