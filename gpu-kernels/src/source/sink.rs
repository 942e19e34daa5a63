//! Outputs: sources whose items are slots.

use super::Source;
use crate::unwind::catch_element_panic;
use std::mem::MaybeUninit;

/// A slot that accepts one `T`.
pub trait WriteSlot<T> {
    /// Writes `value` to the slot.
    fn put(self, value: T);
}

/// A slot that passes its value to a function.
pub struct CallbackSlot<F>(pub F);

impl<T, F: FnOnce(T)> WriteSlot<T> for CallbackSlot<F> {
    #[inline(always)]
    fn put(self, value: T) {
        self.0(value);
    }
}

/// A source of slots for `T`s. A staged slot must be written; other slots need not be.
pub trait Sink<T>: Source<Item: WriteSlot<T>> + Copy {}

impl<T, S: Source<Item: WriteSlot<T>> + Copy> Sink<T> for S {}

/// In a kernel: writes `values` to the slots `first..first + N`.
///
/// # Safety
///
/// `values` are initialized, and the slots are in bounds and are written by no other thread.
#[inline(always)]
pub(crate) unsafe fn put_run<T: Copy, const N: usize>(
    sink: &impl Sink<T>,
    first: usize,
    values: &[MaybeUninit<T>; N],
) {
    // SAFETY: the caller guarantees the slots, and each is either written or marked in `failed`.
    unsafe {
        let (mut staged, mut failed) = (sink.stage_any::<N>(first), 0);
        for (offset, value) in values.iter().enumerate() {
            let write = || sink.staged_item(&mut staged, offset, first + offset).put(value.assume_init());
            failed |= u32::from(!catch_element_panic(first + offset, write)) << offset;
        }
        sink.write_back(&staged, first, failed);
    }
}
