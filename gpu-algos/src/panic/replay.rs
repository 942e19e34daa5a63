//! Finds the first panic of an input that a kernel evaluates out of order or more than once.

use crate::catch::catch_panic;
use std::cell::RefCell;

thread_local! {
    static REPLAYS: RefCell<Vec<Box<dyn Fn()>>> = const { RefCell::new(Vec::new()) };
}

/// Until this is dropped, a closure's panic on this thread first evaluates an input alone. If that panics too,
/// its message is reported instead.
pub(crate) struct Replay {
    index: usize,
}

impl Replay {
    /// # Safety
    ///
    /// The result is dropped on this thread before the borrows of `evaluate_input` end.
    pub unsafe fn register(evaluate_input: Box<dyn Fn() + '_>) -> Self {
        // SAFETY: `drop` removes the function before its borrows end.
        let function = unsafe { std::mem::transmute::<Box<dyn Fn() + '_>, Box<dyn Fn()>>(evaluate_input) };
        REPLAYS.with_borrow_mut(|replays| {
            replays.push(function);
            Self { index: replays.len() - 1 }
        })
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        REPLAYS.with_borrow_mut(|replays| replays.truncate(self.index));
    }
}

/// Evaluates the registered inputs in order, and returns the message of the first panic in a closure.
pub(super) fn find_input_panic() -> Option<String> {
    REPLAYS.try_with(RefCell::take).ok()?.into_iter().find_map(|evaluate_input| {
        super::host::install_hook();
        let message = *catch_panic(true, evaluate_input).err()?.downcast::<String>().ok()?;
        message.contains(super::CONTEXT_PREFIX).then_some(message)
    })
}
