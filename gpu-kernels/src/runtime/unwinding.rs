//! The functions that the compiler inserts to run destructors during a panic.
//!
//! `ThreadState::unwinding` is clear while cleanup code runs, because the calls in that code test it too.

use crate::abi::thread_state;
use crate::unwind;

device_ops! {
    /// A constant: 1 if the kernel has cleanup code, and therefore a [`cleanup_flag`].
    pure fn has_cleanup() -> u32 = llvm "%r = call i32 @gpu_algos.has_cleanup() ret i32 %r";
}

/// The byte after the `ThreadState`, which the compiler allocates only in a kernel with cleanup code.
/// It is set while that code runs. Unwinding that finds it set skips all further cleanup.
#[inline(always)]
unsafe fn cleanup_flag() -> *mut bool {
    // SAFETY: the caller guarantees a GPU and a kernel with cleanup code.
    unsafe { thread_state::current().add(1).cast() }
}

/// Follows each call that may unwind and has no landing pad.
#[inline(never)]
pub unsafe extern "C" fn resume_unwinding() {
    // SAFETY: this module runs only on a GPU, where every thread has a state.
    unsafe {
        if (*thread_state::current()).unwinding {
            unwind::unwind();
        }
    }
}

/// Follows each call that may unwind and has a landing pad. Returns whether to branch to the landing pad.
#[inline(never)]
pub unsafe extern "C" fn begin_cleanup() -> bool {
    // SAFETY: the compiler inserts this call only in a kernel with cleanup code.
    unsafe {
        let is_unwinding = std::mem::take(&mut (*thread_state::current()).unwinding);
        if is_unwinding && cleanup_flag().replace(true) {
            // A destructor panicked during cleanup.
            unwind::unwind();
        }
        is_unwinding
    }
}

/// Replaces the `resume` instruction that ends a frame's cleanup code.
#[inline(never)]
pub unsafe extern "C" fn end_cleanup() -> ! {
    // SAFETY: the compiler inserts this call only in a kernel with cleanup code.
    unsafe {
        cleanup_flag().write(false);
        unwind::unwind()
    }
}

/// Initializes the `cleanup_flag` at the start of the kernel.
#[inline(never)]
pub unsafe extern "C" fn clear_cleanup() {
    // SAFETY: the compiler inserts this call only in a kernel with cleanup code.
    unsafe { cleanup_flag().write(false) }
}

/// Follows each call of a function that catches panics.
#[inline(never)]
pub unsafe extern "C" fn finish_unwinding() {
    // SAFETY: the compiler inserts this call only in a kernel with cleanup code.
    unsafe {
        if (*thread_state::current()).unwinding {
            cleanup_flag().write(false);
        }
    }
}

/// Precedes or replaces a host-only operation that only cleanup code can reach.
#[inline(never)]
pub unsafe extern "C" fn abort_cleanup() {
    // SAFETY: the compiler inserts this call only in a kernel with cleanup code.
    unsafe {
        if cleanup_flag().read() {
            unwind::unwind();
        }
    }
}

/// `std::thread::panicking`.
#[inline(never)]
pub unsafe fn is_panicking() -> bool {
    // SAFETY: this module runs only on a GPU, and `has_cleanup` guards the read.
    unsafe { has_cleanup() != 0 && cleanup_flag().read() }
}

/// The part of `std::thread::panicking` that remains a call where the host inlined the rest.
#[inline(never)]
pub unsafe fn is_not_panicking() -> bool {
    // SAFETY: this module runs only on a GPU.
    unsafe { !is_panicking() }
}
