//! Sequences without storage.

use super::{AnySpace, Lazy};
use crate::Element;
use gpu_kernels::source::{Constant, Counting, IndexInteger};
use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};

/// The integers of `range`, as a lazy sequence.
///
/// # Panics
///
/// If `range` has more than `usize::MAX` items.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let squares: DeviceVec<u64> = counting(1..=4u64).map(|i| i * i).collect();
/// assert_eq!(squares, [1, 4, 9, 16]);
/// ```
#[doc(alias = "counting_iterator", alias = "sequence")]
#[track_caller]
pub fn counting<T: IndexInteger>(range: impl CountingRange<T>) -> Lazy<Counting<T>, AnySpace> {
    let (first, len) = range.get_first_and_len();
    let Some(len) = len else { panic!("the range {range:?} has more than usize::MAX items") };
    Lazy { source: Counting(first), len, space: AnySpace }
}

/// A lazy sequence of `len` copies of `value`.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// assert_eq!(repeat_n('x', 3).to_vec(), ['x'; 3]);
/// ```
#[doc(alias = "constant_iterator")]
pub fn repeat_n<T: Element>(value: T, len: usize) -> Lazy<Constant<T>, AnySpace> {
    Lazy { source: Constant(value), len, space: AnySpace }
}

/// The indices `0..len`, evaluated in `space`.
pub fn count_indices<P>(space: P, len: usize) -> Lazy<Counting<usize>, P> {
    Lazy { source: Counting(0), len, space }
}

/// The ranges that [`counting`] accepts: `a..b` and `a..=b`.
#[diagnostic::on_unimplemented(message = "`counting` takes `a..b` or `a..=b` over integers, not `{Self}`")]
pub trait CountingRange<T>: Debug {
    /// The first integer, and the length if it fits a `usize`.
    fn get_first_and_len(&self) -> (T, Option<usize>);
}

/// Returns `high - low`, which may overflow `T`.
fn compute_distance<T: IndexInteger>(low: T, high: T) -> Option<usize> {
    match low.to_i128().zip(high.to_i128()) {
        Some((low, high)) => high.checked_sub(low)?.try_into().ok(),
        None => (high - low).to_usize(),
    }
}

impl<T: IndexInteger> CountingRange<T> for Range<T> {
    fn get_first_and_len(&self) -> (T, Option<usize>) {
        (self.start, if self.is_empty() { Some(0) } else { compute_distance(self.start, self.end) })
    }
}

impl<T: IndexInteger> CountingRange<T> for RangeInclusive<T> {
    fn get_first_and_len(&self) -> (T, Option<usize>) {
        let len = || compute_distance(*self.start(), *self.end())?.checked_add(1);
        (*self.start(), if self.is_empty() { Some(0) } else { len() })
    }
}
