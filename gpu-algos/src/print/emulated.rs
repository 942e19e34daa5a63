//! The output of emulated threads, which goes through the same [`ReorderBuffer`] as a GPU's.

use super::printer::print_segments;
use super::reorder::ReorderBuffer;
use super::text::Stream;
use crate::error::OrPanic;
use gpu_kernels::abi::control_block::OrderKey;
use std::cell::RefCell;

thread_local! {
    static OUTPUT: RefCell<ReorderBuffer> = RefCell::default();
}

/// Sets aside the output of an enclosing emulated launch. Dropping the result discards what this launch has
/// not written, and restores that output.
pub(crate) fn begin_emulated_output() -> impl Drop {
    scopeguard::guard(OUTPUT.try_with(RefCell::take).ok(), |outer| _ = outer.map(|outer| OUTPUT.set(outer)))
}

/// Holds `text` until [`write_emulated_output`] reaches `key`. Returns `false` while the thread exits.
pub(super) fn hold_text(key: OrderKey, stream: Stream, text: &[u8]) -> bool {
    OUTPUT.try_with(|output| output.borrow_mut().push_text(key, stream, text)).is_ok()
}

/// Writes the held output whose key is at most `last`.
pub(crate) fn write_emulated_output(last: OrderKey) {
    if let Ok(segments) = OUTPUT.try_with(|output| output.borrow_mut().pop_through(last).or_panic())
        && !segments.is_empty()
    {
        // SAFETY: the buffer holds only formatted text.
        unsafe { print_segments(segments) };
    }
}
