//! The three traits that hold the algorithms.

use super::{FromLazy, Runs, SetOperation, collect, extrema, merge, search, select, sort, write};
use crate::sequence::{
    Contiguous, Permutation, Readable, Space, UninitVec, check_copy_len, check_index, check_spaces,
    common_space, compare_extremes, compare_keys, count_indices, zip_all,
};
use crate::{
    CommonSpace, Element, HostVec, Lazy, MapOutput, MemorySpace, Permuted, Reversed, SequenceMut, Slice,
    SortKey, Stepped, VecIn, View, Writable, dispatch, profile,
};
use gpu_kernels::source::{Constant, Counting, IndexInteger, Map, Read, Source, Strided, WriteSlot};
use num_traits::Zero;
use rand_core::Rng;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Mul, Range, RangeBounds};

/// The algorithms that read a vector, a slice or a lazy sequence. A tuple of up to eight sequences is a
/// sequence of tuples.
///
/// Closures receive items by value, and run in parallel. What they print appears in element order before the
/// call returns. If a closure panics, so does the call. The closures of an input run once per item, except
/// under [`gather`](Self::gather), [`shuffled`](Self::shuffled) and binary searches, which run them once per
/// access.
///
/// The operator of a reduction or scan must be associative, but need not be commutative. It receives only
/// items, `init` and its own results, grouped in the same way on every run, so floats give the same bits.
///
/// A method with several operands panics if they are on different devices.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// fn show(numbers: impl Sequence<Item = i32>) {
///     numbers.for_each(|n| dprintln!("{n}"));
/// }
/// show(&DeviceVec::from([1, 2]));
/// show(&HostVec::from([3, 4]));
/// show(counting(5..7));
/// show((counting(0..2), counting(2..4), counting(4..6)).map(|(a, b, c)| a + b + c));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence",
    note = "sequences are `&DeviceVec`, `&HostVec`, slices of them, `counting(range)`, their adaptors, and tuples of these",
    note = "pass a vector by reference, a range as `counting(range)`, and a `Vec` or array through `DeviceVec::from`"
)]
pub trait Sequence: Sized {
    /// The type that closures receive.
    type Item;
    /// The type that produces the items.
    type Source: Source<Item = Self::Item>;
    /// Where its memory is, and so where closures run.
    type Space: MemorySpace;

    /// The items, as a lazy sequence. This is the only method that an implementation defines.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// assert_eq!(DeviceVec::from([4, 5]).iter().len(), 2);
    /// ```
    #[track_caller]
    fn iter(self) -> Lazy<Self::Source, Self::Space>;

    adaptor_methods!();
    collect_methods!();
    reduce_methods!();
    extrema_methods!();
    scan_methods!();
    select_methods!();
    search_methods!();
    rank_methods!();
    merge_methods!();
    segmented_methods!();
}

/// A [`Sequence`] whose items can be read in any order and repeatedly, as searches, merges and runs require.
///
/// Every sequence of [`Element`]s is one, unless it borrows mutably or has a closure that is not `Copy`.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// fn contains_nan(values: impl RandomAccess<Item = f32>) -> bool {
///     values.any(f32::is_nan)
/// }
/// assert!(contains_nan(DeviceVec::from([1.0, -1.0]).map(f32::sqrt)));
/// ```
#[diagnostic::on_unimplemented(
    message = "the items of `{Self}` cannot be read repeatedly",
    note = "in generic code, use the bound `RandomAccess<Item = T>` instead of `Sequence<Item = T>`",
    note = "pass a vector by reference, and `collect` a sequence that has `iter_mut` or a closure that is not `Copy`"
)]
pub trait RandomAccess: Sequence<Item: Element, Source: Copy> {}

#[diagnostic::do_not_recommend]
impl<S: Sequence<Item: Element, Source: Copy>> RandomAccess for S {}

/// The algorithms that write to a vector, a mutable slice or an adaptor of one. A tuple of up to eight outputs
/// is an output of tuples. The associated types are those of [`Writable`].
///
/// In a scan, selection or merge, an output's closures that print or panic run last, in element order.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let (mut halves, mut odd) = (DeviceVec::zeroed(3), DeviceVec::zeroed(3));
/// (&mut halves, odd.rev_mut()).copy_from(counting(4..7).map(|n| (n / 2, n % 3)));
/// assert_eq!((halves.to_vec(), odd.to_vec()), (vec![2, 2, 3], vec![0, 2, 1]));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an output",
    note = "outputs are `&mut DeviceVec`, `&mut HostVec`, `slice_mut(range)`, their adaptors, `output_with`, and tuples of these"
)]
pub trait Output: Writable {
    write_methods!();
}

#[diagnostic::do_not_recommend]
impl<O: Writable> Output for O {}

/// The algorithms that modify an [`Output`] whose elements can also be read: a vector, a mutable slice, a
/// reversed, strided or mapped adaptor of one, or a tuple of these.
///
/// An algorithm that only moves or removes elements loses none when a closure panics, except those that a
/// predicate has rejected.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let (mut ids, mut scores) = (DeviceVec::from([1, 2, 3]), DeviceVec::from([0.5, -1.0, 2.0]));
/// (&mut ids, &mut scores).retain(|(_, score)| score > 0.0);
/// assert_eq!((ids.to_vec(), scores.to_vec()), (vec![1, 3], vec![0.5, 2.0]));
/// ```
#[diagnostic::on_unimplemented(
    message = "the elements of `{Self}` cannot be modified in place",
    note = "this requires `&mut DeviceVec`, `&mut HostVec`, `slice_mut(range)`, or a tuple of these",
    note = "`permuted_mut`, `map_output` and `output_with` can only be written"
)]
pub trait InPlace: Output + Readable {
    modify_methods!();
    scan_in_place_methods!();
    select_in_place_methods!();
    sort_methods!();
}

#[diagnostic::do_not_recommend]
impl<O: Readable> InPlace for O {}

impl<S: Source, P: MemorySpace> Sequence for Lazy<S, P> {
    type Item = S::Item;
    type Source = S;
    type Space = P;

    fn iter(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, V: Contiguous> Sequence for &'a V {
    type Item = V::Element;
    type Source = Read<'a, V::Element>;
    type Space = V::Space;

    fn iter(self) -> Slice<'a, V::Element, V::Space> {
        self.borrow_elements()
    }
}

macro_rules! implement_for_tuples {
    ($(($($part:ident $_value:ident $field:tt),*))*) => {$(
        impl<$($part: Sequence),*> Sequence for ($($part,)*) {
            type Item = ($($part::Item,)*);
            type Source = ($($part::Source,)*);
            type Space = common_space!($($part)*);

            fn iter(self) -> Lazy<Self::Source, Self::Space> {
                zip_all!(($(self.$field.iter(),)*), $($field)*)
            }
        }
    )*};
}

gpu_kernels::for_tuples!(implement_for_tuples);
