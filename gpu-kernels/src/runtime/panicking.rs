//! The panic entry points. A `#[track_caller]` function takes its location as its last argument.

use crate::abi::panic_record;
use crate::abi::thread_state;
use crate::unwind;
use std::fmt::Arguments;
use std::panic::Location;

/// The stack size available to recursion, in addition to the kernel's static stack size.
pub const RECURSION_STACK_BYTES: usize = 16 << 10;

#[inline(always)]
unsafe fn panic(message: Arguments, location: &Location) -> ! {
    // SAFETY: this module runs only on a GPU, and a kernel that may panic has a control block.
    unsafe {
        let state = thread_state::current();
        let control = (*state).context.control;
        panic_record::report(control, (*state).interval, (*state).element, message, location);
        (*state).wrote_to_host = true;
        unwind::unwind()
    }
}

#[inline(never)]
pub unsafe fn panic_fmt(message: Arguments, location: &Location) -> ! {
    // SAFETY: this module runs only on a GPU.
    unsafe { panic(message, location) }
}

#[inline(never)]
pub unsafe fn panic_nounwind_fmt(message: Arguments, _no_backtrace: bool, location: &Location) -> ! {
    // SAFETY: this module runs only on a GPU.
    unsafe { panic(message, location) }
}

/// `panic!("text")` before edition 2021.
#[inline(never)]
pub unsafe fn begin_panic(text: &str, location: &Location) -> ! {
    // SAFETY: this module runs only on a GPU.
    unsafe { panic(format_args!("{text}"), location) }
}

/// The compiler calls this on entry to each function that may recurse.
#[inline(never)]
pub unsafe extern "C" fn check_stack() {
    let stack_marker = 0u8;
    // SAFETY: this module runs only on a GPU.
    unsafe {
        // The thread's state is in the kernel's own frame.
        if thread_state::current().addr().abs_diff((&raw const stack_marker).addr()) > RECURSION_STACK_BYTES {
            let message = format_args!("stack overflow: recursion on the GPU may use 16 KiB");
            panic(message, Location::caller());
        }
    }
}
