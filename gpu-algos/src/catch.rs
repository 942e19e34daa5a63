//! Catching a panic, and telling the panic hook whether it comes from a user's closure.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_IN_CLOSURE: Cell<bool> = const { Cell::new(false) };
}

/// Returns whether the innermost [`catch_panic`] on this thread runs a user's closure.
pub(crate) fn is_in_closure() -> bool {
    IS_IN_CLOSURE.get()
}

/// Runs `body` and catches its panic. With `is_closure`, the panic hook does not print that panic.
pub(crate) fn catch_panic<R>(is_closure: bool, body: impl FnOnce() -> R) -> std::thread::Result<R> {
    let outer = IS_IN_CLOSURE.replace(is_closure);
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    IS_IN_CLOSURE.set(outer);
    result
}
