//! The default order of sorts, merges, searches and extrema.

use crate::Element;
use std::cmp::Ordering;

/// Elements that can be sorted without a comparator: every [`PartialOrd`] element, so every [`Ord`] one.
///
/// `f32` and `f64` are ordered by `total_cmp`, and other types by `partial_cmp`. Of two values that
/// `partial_cmp` cannot order, one that holds a NaN is the greater.
///
/// # Examples
///
/// ```
/// use gpu_algos::{SortKey, prelude::*};
///
/// fn sort_copy<T: SortKey>(elements: &[T]) -> Vec<T> {
///     let mut vector = DeviceVec::from(elements);
///     vector.sort();
///     vector.to_vec()
/// }
/// assert_eq!(sort_copy(&[Some(2), None]), [None, Some(2)]);
/// assert_eq!(sort_copy(&[(1, 0.5), (1, -1.0)]), [(1, -1.0), (1, 0.5)]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default order",
    note = "derive `PartialOrd` for it, or pass a comparator to a method such as `sort_by` or `merge_by`"
)]
pub trait SortKey: Element + PartialOrd {}

#[diagnostic::do_not_recommend]
impl<T: Element + PartialOrd> SortKey for T {}

/// Returns `keys` as `Float`s if `T` is that type. Coherence forbids a separate impl for floats beside the
/// blanket one, so this test selects them. The optimizer reduces it to a constant.
#[inline(always)]
fn downcast_keys<T, Float: Copy + 'static>(keys: [&T; 2]) -> Option<[Float; 2]> {
    if const { size_of::<T>() == size_of::<Float>() } && typeid::of::<T>() == typeid::of::<Float>() {
        // SAFETY: `T` is `Float`, which has no lifetimes.
        return Some(unsafe { [std::mem::transmute_copy(keys[0]), std::mem::transmute_copy(keys[1])] });
    }
    None
}

#[inline(always)]
fn is_nan<T: SortKey>(key: &T) -> bool {
    key.partial_cmp(key).is_none()
}

/// Compares `a` with `b` in the order of [`SortKey`].
#[inline(always)]
pub fn compare_keys<T: SortKey>(a: &T, b: &T) -> Ordering {
    if let Some([a, b]) = downcast_keys::<T, f32>([a, b]) {
        a.total_cmp(&b)
    } else if let Some([a, b]) = downcast_keys::<T, f64>([a, b]) {
        a.total_cmp(&b)
    } else if let Some(order) = a.partial_cmp(b) {
        order
    } else {
        is_nan(a).cmp(&is_nan(b))
    }
}

/// Like [`compare_keys`], but all NaNs are equal, and are the greatest keys if `IS_MAX` or else the least.
#[inline(always)]
pub fn compare_extremes<const IS_MAX: bool, T: SortKey>(a: &T, b: &T) -> Ordering {
    let (a_is_nan, b_is_nan) = (is_nan(a), is_nan(b));
    let nan_order = (a_is_nan == IS_MAX).cmp(&(b_is_nan == IS_MAX));
    std::hint::select_unpredictable(a_is_nan | b_is_nan, nan_order, compare_keys(a, b))
}
