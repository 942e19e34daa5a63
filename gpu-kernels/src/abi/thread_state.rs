//! The per-thread state of a launch, which any device function can access.

use crate::abi::kernel::Context;

/// The compiler allocates this in the kernel's frame. After inlining, its fields are promoted to registers,
/// and unread ones are eliminated.
#[repr(C)]
pub(crate) struct ThreadState {
    pub context: Context,
    /// The index of the current element, for a panic's report.
    pub element: u64,
    /// How many barriers the thread has passed.
    pub interval: u32,
    /// [`Kernel::IS_USER_KERNEL`](crate::abi::kernel::Kernel::IS_USER_KERNEL).
    pub is_user_kernel: bool,
    pub unwinding: bool,
    /// Whether the thread has caught a panic or called `end_output`. Its later prints are discarded.
    pub has_output_ended: bool,
    /// Whether it has printed or panicked.
    pub wrote_to_host: bool,
}

device_ops! {
    /// This thread's state.
    pub(crate) pure fn current() -> *mut ThreadState
        = llvm "%r = call ptr @gpu_algos.thread_state() ret ptr %r";
}
