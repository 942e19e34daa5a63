//! Device-wide kernels. In the single-pass ones, each block processes a [`tile`] and obtains its prefix by
//! decoupled [`look_back`].
//!
//! Operators need only be associative, and receive only valid items and partial results. The order of
//! operations depends only on the length and the device, so floating-point results are reproducible.

pub mod for_each;
pub mod histogram;
pub mod look_back;
pub mod reduce;
pub mod scan;
pub mod select;
pub mod sort;
mod staged_rows;
pub mod tile;
mod warp_ranks;

use crate::unwind::catch_panic;
use std::mem::MaybeUninit;

/// An item or partial result. It is uninitialized in a lane that is out of bounds.
type Slot<T> = MaybeUninit<T>;

/// Wraps `operator` to catch panics. After one it returns `left`, so that the thread still reaches its
/// block's barriers and other threads receive a valid value.
/// # Safety
/// The result is called only with initialized slots.
#[inline(always)]
unsafe fn wrap_operator<T: Copy>(
    operator: &impl Fn(T, T) -> T,
) -> impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy {
    move |left, right| {
        let mut result = left;
        // SAFETY: the caller guarantees that both slots are initialized.
        catch_panic(|| result = Slot::new(unsafe { operator(left.assume_init(), right.assume_init()) }));
        result
    }
}
