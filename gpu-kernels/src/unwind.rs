//! Unwinding out of a closure that panicked, without terminating the GPU thread.
//!
//! The compiler lowers [`unwind`] to returns up to the nearest [`catch_panic`].

use crate::abi::control_block::{Control, NO_ELEMENT, OrderKey, Signals};
use crate::abi::thread_state;
use crate::arch;
use crate::emulation::emulator;
use std::mem::offset_of;

device_ops! {
    effect fn begin_unwind() = llvm "call void @gpu_algos.unwind() unreachable";
    pure fn query_may_fail() -> u32 = llvm "%r = call i32 @gpu_algos.may_fail() ret i32 %r";
}

/// Returns from every function up to the nearest [`catch_panic`].
/// # Safety
/// The caller runs on a GPU.
#[inline(always)]
pub(crate) unsafe fn unwind() -> ! {
    // SAFETY: the caller guarantees a GPU, where `begin_unwind` does not return.
    unsafe {
        (*thread_state::current()).unwinding = true;
        begin_unwind();
        // Unlike `unreachable_unchecked`, this does not allow the host's optimizer to remove the path.
        std::process::abort()
    }
}

/// Runs `body` in a kernel, and returns whether it completed without a panic.
#[inline(always)]
pub(crate) fn catch_panic(body: impl FnOnce()) -> bool {
    catch_element_panic(NO_ELEMENT as usize, body)
}

/// Like `catch_panic`, with the element `index` that a panic reports.
#[inline(always)]
pub fn catch_element_panic(index: usize, body: impl FnOnce()) -> bool {
    if on_device!() {
        // SAFETY: this branch runs on a GPU, where every thread has a state.
        unsafe {
            (*thread_state::current()).element = index as u64;
            catch_boundary(body);
            let state = thread_state::current();
            let has_panicked = std::mem::take(&mut (*state).unwinding);
            (*state).has_output_ended |= has_panicked;
            !has_panicked
        }
    } else {
        let mut body = Some(body);
        let element = (index != NO_ELEMENT as usize).then_some(index);
        emulator().catch_panic(element, &mut || body.take().map_or((), |body| body()))
    }
}

#[inline(never)]
fn catch_boundary(body: impl FnOnce()) {
    directive!("catch @@");
    // The branch prevents the host's optimizer from inferring that a panic in `body` never returns.
    if on_device!() {
        body();
    }
}

/// Whether any closure in this kernel can panic, or be cancelled. On a GPU this is a constant.
#[inline(always)]
pub(crate) fn may_fail() -> bool {
    // SAFETY: the operation is evaluated only on a GPU.
    !on_device!() || unsafe { query_may_fail() != 0 }
}

/// Whether the launch has panicked or been cancelled. A thread that spins on other threads must poll this.
#[inline(always)]
pub(crate) fn launch_has_failed() -> bool {
    if !on_device!() {
        return emulator().has_failed();
    }
    // SAFETY: this runs on a GPU, and a kernel that may fail has a control block.
    may_fail()
        && unsafe {
            let control = (*thread_state::current()).context.control;
            arch::load_relaxed(control + offset_of!(Control, output_end)) != OrderKey::END.0
                || arch::load_relaxed(control + offset_of!(Control, is_cancelled)) != 0
        }
}

/// Unwinds without reporting a panic, because another thread's failure will be reported.
#[inline(always)]
pub(crate) fn abort_thread() -> ! {
    // SAFETY: this branch runs on a GPU.
    if on_device!() { unsafe { unwind() } } else { emulator().abort_thread() }
}

/// Precedes each atomic operation on which a thread may spin. In a user's kernel the thread that it waits
/// for may have panicked, so the thread exits once the launch has failed.
/// # Safety
/// The caller runs on a GPU.
#[inline(always)]
pub(crate) unsafe fn exit_if_peer_failed() {
    // SAFETY: the caller guarantees a GPU, where every thread has a state.
    if unsafe { (*thread_state::current()).is_user_kernel } {
        directive!("spin @@");
        if launch_has_failed() {
            abort_thread();
        }
    }
}

/// Discards the output and the panics of everything after this point in element order, as `break` does in
/// a sequential loop. It costs nothing in a kernel that can neither print nor panic.
#[inline(always)]
pub fn end_output() {
    if !on_device!() {
        return emulator().end_output();
    }
    if may_fail() {
        // SAFETY: this runs on a GPU, and a kernel that may fail has a control block.
        unsafe {
            let state = thread_state::current();
            let key = OrderKey::of_this_thread((*state).interval);
            (*state).wrote_to_host |= lower_output_end((*state).context.control, key);
            (*state).has_output_ended = true;
        }
    }
}

/// Lowers [`Control::output_end`] to `key`, and returns whether it was greater.
/// # Safety
/// The caller runs on a GPU, and `control` is the address of the launch's [`Control`].
#[inline(always)]
pub(crate) unsafe fn lower_output_end(control: usize, key: OrderKey) -> bool {
    let output_end = control + offset_of!(Control, output_end);
    // SAFETY: the caller guarantees `control`, which holds the address of the signals.
    unsafe {
        let is_earliest =
            arch::load_relaxed(output_end) > key.0 && arch::fetch_min(output_end, key.0) > key.0;
        if is_earliest {
            let signals = arch::load_relaxed(control + offset_of!(Control, signals)) as usize;
            arch::store_for_host(signals + offset_of!(Signals, has_output_ended), 1);
        }
        is_earliest
    }
}
