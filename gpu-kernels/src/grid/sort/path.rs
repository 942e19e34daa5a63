//! Merge path: the partitioning search and the serial merge of two sorted sequences.
//!
//! Set operations use the balanced path: the n-th duplicate of a value in one sequence is paired with its
//! n-th duplicate in the other. A pair is consumed in one step, and no split separates it.

use crate::words::select;
use num_traits::{PrimInt, WrappingAdd, WrappingSub};
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

/// An index on a merge path. Its arithmetic cannot overflow, but uses wrapping operations: a dev build's
/// overflow checks would make every merge kernel one that may panic.
pub trait PathIndex: PrimInt + WrappingAdd + WrappingSub {
    /// The sum.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(&other)
    }

    /// The difference.
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(&other)
    }
}

impl PathIndex for u32 {}
impl PathIndex for usize {}

/// Binary search for the first index in `low..high` that fails `predicate`, which partitions the range.
#[inline(always)]
pub fn partition_point<I: PathIndex>(mut low: I, mut high: I, predicate: impl Fn(I) -> bool) -> I {
    while low < high {
        let middle = low.plus(high.minus(low) >> 1);
        (low, high) = if predicate(middle) { (middle.plus(I::one()), high) } else { (low, middle) };
    }
    low
}

/// Merge-path search: returns how many of the first `count` merged items come from the first sequence, which
/// wins ties. `is_less(j, i)` compares item `j` of the second with item `i` of the first.
#[inline(always)]
pub(crate) fn merge_split<I: PathIndex>(
    [first, second]: [I; 2],
    count: I,
    is_less: impl Fn(I, I) -> bool,
) -> I {
    partition_point(count.saturating_sub(second), count.min(first), |i| {
        !is_less(count.minus(I::one()).minus(i), i)
    })
}

/// Selects the items that a set operation outputs.
#[derive(Clone, Copy)]
pub struct SetOperationMask {
    /// Unpaired items of the first sequence.
    pub first: bool,
    /// Unpaired items of the second sequence.
    pub second: bool,
    /// The first item of each pair.
    pub paired: bool,
}

impl SetOperationMask {
    /// Returns the mask of the steps to output, given the masks of the steps that consumed each sequence.
    #[inline(always)]
    pub fn steps(self, [first, second]: [u32; 2]) -> u32 {
        let mask_if = |is_kept: bool, steps: u32| if is_kept { steps } else { 0 };
        mask_if(self.first, first & !second)
            | mask_if(self.second, second & !first)
            | mask_if(self.paired, first & second)
    }
}

/// The merge path of two sorted sequences. With `PAIRS`, it is the balanced path.
///
/// Even with an inconsistent `compare`, `first` and `second` are called only with indices below `lens`.
#[allow(missing_docs)]
pub struct MergePath<I, A, B, F, const PAIRS: bool> {
    pub lens: [I; 2],
    pub first: A,
    pub second: B,
    pub compare: F,
}

/// The state of a serial merge: the current and end indices, and the next item of each sequence.
pub struct MergeCursor<I, T, P> {
    load_head: P,
    indices: [I; 2],
    ends: [I; 2],
    heads: [MaybeUninit<T>; 2],
}

impl<I: PathIndex, T: Copy, A: Fn(I) -> T, B: Fn(I) -> T, F: Fn(&T, &T) -> Ordering, const PAIRS: bool>
    MergePath<I, A, B, F, PAIRS>
{
    /// Returns how many items of each sequence precede the diagonal `count`, which is at most the sum of
    /// `lens`. A split that would separate a pair moves back by one item.
    #[inline(always)]
    pub fn find_split(&self, count: I) -> [I; 2] {
        let (first, second) = (&self.first, &self.second);
        let is_less = |a: T, b: T| (self.compare)(&a, &b).is_lt();
        let i = merge_split(self.lens, count, |j, i| is_less(second(j), first(i)));
        let j = count.minus(i);
        if !PAIRS || j == self.lens[1] {
            return [i, j];
        }
        // The split may be among the duplicates of the next value. Rebalance those that precede it.
        let next = second(j);
        let starts = [
            gallop_to_lower_bound(i, |i| is_less(first(i), next)),
            gallop_to_lower_bound(j, |j| is_less(second(j), next)),
        ];
        let taken = count.minus(starts[0]).minus(starts[1]);
        let end = |side: usize| self.lens[side].min(starts[side].plus(taken));
        let first_count = partition_point(i, end(0), |i| !is_less(next, first(i))).minus(starts[0]);
        let second_count = partition_point(j, end(1), |j| !is_less(next, second(j))).minus(starts[1]);
        let counts = match taken >> 1 {
            half if first_count.min(second_count) > half => [half, half],
            _ if first_count <= second_count => [first_count, taken.minus(first_count)],
            _ => [taken.minus(second_count), second_count],
        };
        [starts[0].plus(counts[0]), starts[1].plus(counts[1])]
    }

    /// Returns a cursor between two splits. `load_head(side, index)` returns an item of sequence `side`, or
    /// an unspecified value at that sequence's end.
    #[inline(always)]
    pub fn make_cursor<P: Fn(usize, I) -> MaybeUninit<T>>(
        &self,
        indices: [I; 2],
        ends: [I; 2],
        load_head: P,
    ) -> MergeCursor<I, T, P> {
        MergeCursor { indices, ends, heads: [load_head(0, indices[0]), load_head(1, indices[1])], load_head }
    }

    /// Consumes the next item or pair. Returns it, and which sequences advanced: neither at the end.
    #[inline(always)]
    pub fn step(
        &self,
        cursor: &mut MergeCursor<I, T, impl Fn(usize, I) -> MaybeUninit<T>>,
    ) -> (MaybeUninit<T>, [bool; 2]) {
        let [a, b] = cursor.heads;
        let (has_first, has_second) =
            (cursor.indices[0] < cursor.ends[0], cursor.indices[1] < cursor.ends[1]);
        let (mut is_second_less, mut is_second_greater) = (false, false);
        if has_first & has_second {
            // SAFETY: `heads` is initialized for each sequence whose index is below its end.
            let order = unsafe { (self.compare)(b.assume_init_ref(), a.assume_init_ref()) };
            (is_second_less, is_second_greater) = (order.is_lt(), order.is_gt());
        }
        // LLVM compiles `has_first & !is_second_less` to a select of predicates: four more instructions.
        let takes_first = !select_unpredictable(has_first, is_second_less, true);
        let taken = [takes_first, has_second & !if PAIRS { is_second_greater } else { takes_first }];
        for (side, &is_taken) in taken.iter().enumerate() {
            if is_taken {
                cursor.indices[side] = cursor.indices[side].plus(I::one());
                cursor.heads[side] = (cursor.load_head)(side, cursor.indices[side]);
            }
        }
        (select(takes_first, a, b), taken)
    }
}

/// Returns the first index before `end` that fails `is_smaller`. It searches backwards with exponential
/// steps, because runs of duplicates are usually short.
#[inline(always)]
fn gallop_to_lower_bound<I: PathIndex>(mut end: I, is_smaller: impl Fn(I) -> bool) -> I {
    let mut step = I::one();
    while step <= end && !is_smaller(end.minus(step)) {
        (end, step) = (end.minus(step), step.plus(step));
    }
    partition_point(end.plus(I::one()).saturating_sub(step), end, is_smaller)
}
