//! Printing from the GPU: a print copies its arguments' bytes to a log, and the host formats them.

mod arguments;
pub mod log;

pub use arguments::{Argument, Arguments, MAX_ALIGN, Reader, Writer};

use crate::abi::kernel::type_bits;
use crate::abi::thread_state;
use crate::unwind;
use std::mem::MaybeUninit;

/// The most bytes of arguments that one print can hold.
pub const MAX_PRINT_BYTES: usize = 8 << 20;

/// Returns the identifier of a print in the log, from bits of its type's hash. It is never zero.
#[inline(always)]
pub fn site_id<Site>() -> u64 {
    type_bits::<Site>() as u64 >> 24 | 1
}

/// The size of `arguments` in the log, in words.
///
/// # Panics
///
/// If they take more than [`MAX_PRINT_BYTES`].
#[inline(always)]
#[track_caller]
pub fn measure(arguments: &impl Arguments) -> usize {
    let words = arguments.end(0);
    if words > MAX_PRINT_BYTES / size_of::<u64>() {
        let bytes = words * size_of::<u64>();
        panic!("the arguments of one print take {bytes} bytes, and the limit is {MAX_PRINT_BYTES}");
    }
    words
}

/// Appends `arguments` to the log, blocking while it is full. `Site` determines how the host formats them.
/// # Safety
/// The caller runs on the GPU.
#[inline(always)]
#[track_caller]
pub unsafe fn record<Site, A: Arguments>(arguments: &A) {
    let words = measure(arguments);
    let header = log::PrintHeader::new(site_id::<Site>(), words);
    // SAFETY: the caller guarantees a GPU. Both the array and the batch have capacity for `words`.
    unsafe {
        let state = thread_state::current();
        if (*state).has_output_ended {
            return;
        }
        let (control, interval) = ((*state).context.control, (*state).interval);
        let cancelled = if A::FIXED_SIZE && words <= log::SHORT_WORDS {
            // Most prints are short. A single call for the whole print keeps the closure's code small.
            let mut short = [MaybeUninit::uninit(); log::SHORT_WORDS];
            arguments.encode(&mut Writer::new(short.as_mut_ptr().cast(), 1));
            let [a, b, c, d] = short;
            log::write_short(control, interval, header, a, b, c, d)
        } else {
            let batch = log::open_long(control, interval, header);
            if batch.is_open() {
                arguments.encode(&mut batch.writer());
                log::close(batch, header);
            }
            batch.is_cancelled()
        };
        (*state).wrote_to_host = true;
        if cancelled {
            cancel_thread();
        }
    }
}

/// Unwinds a thread whose launch was cancelled, unless it is already running destructors for a panic.
/// It is not inlined on the host, so that each call has an unwind edge to the caller's destructors.
///
/// # Safety
///
/// The caller runs on a GPU.
#[inline(never)]
unsafe fn cancel_thread() {
    // SAFETY: the caller guarantees a GPU.
    unsafe {
        if !crate::runtime::unwinding::is_panicking() {
            unwind::unwind();
        }
    }
}
