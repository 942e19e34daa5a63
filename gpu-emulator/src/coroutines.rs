//! Stackful coroutines, one for each emulated thread.

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{CoroutineResult, Yielder};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Enough for an unoptimized kernel and a panic. Only the pages that are accessed take memory.
const STACK_BYTES: usize = 1 << 20;
const MAX_FREE_STACKS: usize = 4096;

thread_local! {
    /// Stacks are reused, because mapping one costs more than running a short kernel.
    static FREE_STACKS: RefCell<Vec<OffsetStack>> = const { RefCell::new(Vec::new()) };
}

/// A stack whose base is offset within its mapping. Equal page offsets would map all stacks to a few cache sets.
struct OffsetStack(DefaultStack, usize);

impl OffsetStack {
    fn new() -> Self {
        static STACK_COUNT: AtomicUsize = AtomicUsize::new(0);
        let stack = DefaultStack::new(STACK_BYTES).expect("cannot map a stack for an emulated thread");
        Self(stack, STACK_COUNT.fetch_add(1, Relaxed) * 448 % 4096)
    }
}

// SAFETY: the range lies within the inner stack and has its guard page, and the offset preserves alignment.
unsafe impl Stack for OffsetStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.base().get() - self.1).expect("a stack's base is nonzero")
    }

    fn limit(&self) -> StackPointer {
        self.0.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.0.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.0.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

/// Suspends the coroutine that received it.
#[derive(Clone, Copy)]
pub struct YieldHandle(*const Yielder<(), ()>);

impl YieldHandle {
    /// Returns when the coroutine is resumed. The caller must be the coroutine that received `self`.
    pub unsafe fn suspend(self) {
        // SAFETY: the yielder is on the stack of the calling coroutine.
        unsafe { (*self.0).suspend(()) }
    }
}

/// Dropping a coroutine that has not finished leaks its stack, whose values may be borrowed or pinned.
pub struct Coroutine<'a>(Option<corosensei::Coroutine<(), (), (), OffsetStack>>, PhantomData<&'a ()>);

impl<'a> Coroutine<'a> {
    pub fn new(body: impl FnOnce(YieldHandle) + 'a) -> Self {
        let free_stack = FREE_STACKS.try_with(|stacks| stacks.borrow_mut().pop()).ok().flatten();
        let stack = free_stack.unwrap_or_else(OffsetStack::new);
        // SAFETY: `body` runs only in `resume`, and `Self` does not outlive `'a`.
        let inner = unsafe {
            corosensei::Coroutine::with_stack_unchecked(stack, |yielder, ()| body(YieldHandle(yielder)))
        };
        Self(Some(inner), PhantomData)
    }

    /// Runs the coroutine until it suspends or finishes. Returns whether it has finished.
    pub fn resume(&mut self) -> bool {
        self.0.as_mut().is_none_or(|inner| matches!(inner.resume(()), CoroutineResult::Return(())))
    }
}

impl Drop for Coroutine<'_> {
    fn drop(&mut self) {
        let Some(inner) = self.0.take() else { return };
        if !inner.done() {
            return std::mem::forget(inner);
        }
        let _ = FREE_STACKS.try_with(|stacks| {
            let mut stacks = stacks.borrow_mut();
            if stacks.len() < MAX_FREE_STACKS {
                stacks.push(inner.into_stack());
            }
        });
    }
}

/// Compensates for a coroutine that was leaked while unwinding, after which `std::thread::panicking` would
/// return `true` forever. std counts panics per OS thread, and decrements the count only where one is
/// caught. So this starts a panic on another OS thread, and catches it on the calling one.
pub fn decrement_panic_count() {
    struct SuspendOnDrop(YieldHandle);
    impl Drop for SuspendOnDrop {
        fn drop(&mut self) {
            // SAFETY: the value is a local of the coroutine that received the handle.
            unsafe { self.0.suspend() }
        }
    }
    struct Unwinding(Coroutine<'static>);
    // SAFETY: the suspended stack holds only the handle and the exception, and no thread-local's address.
    unsafe impl Send for Unwinding {}

    let start_unwinding = || {
        let mut coroutine = Coroutine::new(|handle| {
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                let _guard = SuspendOnDrop(handle);
                std::panic::resume_unwind(Box::new(()))
            }));
        });
        coroutine.resume();
        Unwinding(coroutine)
    };
    if let Ok(Unwinding(mut coroutine)) = std::thread::spawn(start_unwinding).join() {
        coroutine.resume();
    }
}
