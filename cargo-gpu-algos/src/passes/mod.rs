//! Transformations of LLVM modules. [`link`] and [`split`] produce one module for each kernel, and
//! `target` runs the other passes on it.

pub mod cleanup;
pub mod entry;
pub mod float_signs;
pub mod formatters;
pub mod inlining;
mod instrumentation;
pub mod link;
pub mod local_atomics;
mod operations;
mod replacements;
pub mod retarget;
pub mod shared_memory;
pub mod split;
pub mod stack;
pub mod unwinding;
