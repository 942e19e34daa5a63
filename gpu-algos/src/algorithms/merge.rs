//! Merges and set operations of two sorted sequences.

use gpu_kernels::grid::sort::SetOperationMask;

/// Which copies to keep of a value that occurs `m` times in the first sequence and `n` times in the second.
///
/// # Examples
///
/// ```
/// use gpu_algos::{SetOperation, prelude::*};
///
/// let (a, b) = (DeviceVec::from([(1, 'a'), (2, 'a')]), DeviceVec::from([(2, 'b'), (3, 'b')]));
/// assert_eq!(a.set_operation_by(SetOperation::Union, &b, |a, b| a.0.cmp(&b.0)), [(1, 'a'), (2, 'a'), (3, 'b')]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperation {
    /// All `m` of the first, and then the last `n - m` of the second.
    #[doc(alias = "set_union_by_key")]
    Union,
    /// The first `min(m, n)` of the first.
    #[doc(alias = "set_intersection_by_key")]
    Intersection,
    /// The last `m - n` of the first.
    #[doc(alias = "set_difference_by_key")]
    Difference,
    /// The last `|m - n|` of the sequence that has more.
    #[doc(alias = "set_symmetric_difference_by_key")]
    SymmetricDifference,
}

impl SetOperation {
    pub(super) fn to_mask(self) -> SetOperationMask {
        SetOperationMask {
            first: self != Self::Intersection,
            second: matches!(self, Self::Union | Self::SymmetricDifference),
            paired: matches!(self, Self::Union | Self::Intersection),
        }
    }

    /// The greatest result length for sorted inputs. Panics if `first_len + second_len` overflows.
    #[track_caller]
    pub(super) fn compute_max_len(self, first_len: usize, second_len: usize) -> usize {
        let total_len = add_lens(first_len, second_len);
        match self {
            Self::Intersection => first_len.min(second_len),
            Self::Difference => first_len,
            Self::Union | Self::SymmetricDifference => total_len,
        }
    }
}

#[track_caller]
pub(super) fn add_lens(first_len: usize, second_len: usize) -> usize {
    let Some(sum) = first_len.checked_add(second_len) else {
        panic!("the merged length overflows: {first_len} + {second_len} is more than usize::MAX")
    };
    sum
}

macro_rules! set_operation_methods {
    ($($name:ident = $operation:ident,)*) => {$(
        #[doc = concat!("The [`", stringify!($operation), "`](SetOperation::", stringify!($operation), ") of two ascending sequences.")]
        #[must_use]
        #[track_caller]
        fn $name<O: RandomAccess<Item = Self::Item>>(self, other: O) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.set_operation_by(SetOperation::$operation, other, compare_keys)
        }
    )*};
}

macro_rules! merge_methods {
    () => {
        /// The items of two ascending sequences, in ascending order. Of equal items, those of `self` come first.
        ///
        /// If the inputs of a merge or set operation are not sorted, its result holds unspecified items of theirs.
        ///
        /// ```
        /// use gpu_algos::prelude::*;
        ///
        /// let (a, b) = (DeviceVec::from([1, 2, 2]), DeviceVec::from([2, 3]));
        /// assert_eq!(a.merge(&b), [1, 2, 2, 2, 3]);
        /// assert_eq!(a.set_union(&b), [1, 2, 2, 3]);
        /// assert_eq!(a.set_intersection(&b), [2]);
        /// assert_eq!(a.set_difference(&b), [1, 2]);
        /// assert_eq!(a.set_symmetric_difference(&b), [1, 2, 3]);
        /// ```
        #[must_use]
        #[track_caller]
        fn merge<O: RandomAccess<Item = Self::Item>>(
            self,
            other: O,
        ) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self: RandomAccess<Item: SortKey>,
        {
            self.merge_by(other, compare_keys)
        }

        /// Like [`merge`](Self::merge), for sequences in the order of `compare`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::from([7, 1]).merge_by(&DeviceVec::from([3]), |a, b| b.cmp(a)), [7, 3, 1]);
        /// ```
        #[must_use]
        #[track_caller]
        fn merge_by<O, F>(self, other: O, compare: F) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self: RandomAccess,
            O: RandomAccess<Item = Self::Item>,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Copy + Sync,
        {
            let (first, second) = (self.iter(), other.iter());
            let len = merge::add_lens(first.len, second.len);
            let mut output = UninitVec::new(first.space.unify(second.space), len);
            first.merge_into(second, &mut output, compare);
            // SAFETY: a merge writes all `len` elements.
            unsafe { output.assume_init(len) }
        }

        /// [`merge_by`](Self::merge_by), into `output`. Panics unless its length is the sum of the inputs'.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let (mut keys, mut values) = (DeviceVec::zeroed(3), DeviceVec::filled(3, ' '));
        /// let (a, b) = ((counting(1..3), repeat_n('a', 2)), (counting(1..2), repeat_n('b', 1)));
        /// a.merge_into(b, (&mut keys, &mut values), |a, b| a.0.cmp(&b.0));
        /// assert_eq!((keys.to_vec(), values.to_vec()), (vec![1, 1, 2], vec!['a', 'b', 'a']));
        /// ```
        #[doc(alias = "merge_by_key")]
        #[track_caller]
        fn merge_into<S, O, F>(self, other: S, mut output: O, compare: F)
        where
            Self: RandomAccess,
            S: RandomAccess<Item = Self::Item>,
            O: Output<Element = Self::Item>,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Copy + Sync,
        {
            let (first, second) = (self.iter(), other.iter());
            // SAFETY: `output` stays borrowed, and `add_lens` rejects an overflow.
            unsafe {
                let (slots, Lazy { len: first_len, .. }, Lazy { len: second_len, .. }) =
                    (output.get_slots(), first, second);
                assert!(
                    merge::add_lens(first_len, second_len) == slots.len,
                    "cannot merge {first_len} and {second_len} elements into a target of length {}",
                    slots.len
                );
                dispatch::merge::<false, _>(first, second, slots, compare, SetOperation::Union.to_mask());
            }
        }

        set_operation_methods! {
            set_union = Union,
            set_intersection = Intersection,
            set_difference = Difference,
            set_symmetric_difference = SymmetricDifference,
        }

        /// Any [`SetOperation`], of sequences in the order of `compare`.
        #[must_use]
        #[track_caller]
        fn set_operation_by<O, F>(
            self,
            operation: SetOperation,
            other: O,
            compare: F,
        ) -> VecIn<CommonSpace<Self::Space, O::Space>, Self::Item>
        where
            Self: RandomAccess,
            O: RandomAccess<Item = Self::Item>,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Copy + Sync,
        {
            let (first, second) = (self.iter(), other.iter());
            let (space, max_len) =
                (first.space.unify(second.space), operation.compute_max_len(first.len, second.len));
            let (_span, output) =
                (profile::enter_span("merge", space.device(), 0), UninitVec::new(space, max_len));
            // SAFETY: `compute_max_len` rejects an overflow, and all results that fit are written.
            unsafe {
                let count = dispatch::merge::<true, _>(
                    first,
                    second,
                    output.as_slots(),
                    compare,
                    operation.to_mask(),
                );
                output.assume_init(count.min(max_len))
            }
        }

        /// [`set_operation_by`](Self::set_operation_by), to the start of `output`. Returns the number of items,
        /// and panics if they do not fit.
        ///
        /// ```
        /// use gpu_algos::{SetOperation::Intersection, prelude::*};
        ///
        /// assert_eq!(counting(0..5).set_operation_into(Intersection, counting(3..9), discard(5), i32::cmp), 2);
        /// ```
        #[track_caller]
        fn set_operation_into<S, O, F>(
            self,
            operation: SetOperation,
            other: S,
            mut output: O,
            compare: F,
        ) -> usize
        where
            Self: RandomAccess,
            S: RandomAccess<Item = Self::Item>,
            O: Output<Element = Self::Item>,
            F: Fn(&Self::Item, &Self::Item) -> Ordering + Copy + Sync,
        {
            let (first, second) = (self.iter(), other.iter());
            merge::add_lens(first.len, second.len);
            // SAFETY: `output` stays borrowed, and `add_lens` rejects an overflow.
            unsafe {
                let slots = output.get_slots();
                let count = dispatch::merge::<true, _>(first, second, slots, compare, operation.to_mask());
                dispatch::check_capacity(count, slots.len)
            }
        }
    };
}
