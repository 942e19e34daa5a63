//! Bindings to LLVM's C API. This module contains all `unsafe` calls to LLVM.
//!
//! Handles are raw pointers. A [`Value`] is invalid after it is erased, after its module is linked into
//! another, and after a pass deletes it; lifetimes do not enforce this.

#[macro_use]
mod library;
mod control_flow;
mod debug_info;
mod edit;
mod module;
mod target_machine;
mod value;

pub use debug_info::{DebugNode, SourceFrame, Tag};
pub use module::{Context, Module};
pub use target_machine::{TargetMachine, initialize, set_error_context, version};
pub use value::{Linkage, Type, Value};

use std::ffi::{CStr, CString, c_char};

mod sys {
    pub use llvm_sys::{
        analysis::*, bit_reader::*, bit_writer::*, comdat::*, core::*, debuginfo::*, error::*,
        error_handling::*, ir_reader::*, linker::*, prelude::*, support::*, target::*, target_machine::*,
        transforms::pass_builder::*, *,
    };
}

fn to_c_string(text: &str) -> CString {
    CString::new(text).expect("names and IR contain no NUL byte")
}

/// Borrows `len` bytes that LLVM owns at `start`.
fn borrow_bytes<'a>(start: *const c_char, len: usize) -> &'a [u8] {
    // SAFETY: LLVM returned `start` and `len`, and callers copy the bytes before their owner is freed.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), len) } }
}

fn copy_string(start: *const c_char, len: usize) -> String {
    String::from_utf8_lossy(borrow_bytes(start, len)).into_owned()
}

/// Copies and frees a string that LLVM allocated.
fn take_message(message: *mut c_char) -> String {
    // SAFETY: `message` is a NUL-terminated string that LLVM allocated.
    let copy = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    copy
}

fn collect_values(first: sys::LLVMValueRef, next: fn(sys::LLVMValueRef) -> sys::LLVMValueRef) -> Vec<Value> {
    iterate_list(first, next).map(Value).collect()
}

/// Iterates over a null-terminated linked list.
fn iterate_list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let non_null = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(non_null(first), move |&item| non_null(next(item)))
}
