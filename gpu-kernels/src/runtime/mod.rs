//! Device replacements for host-only functions.
//!
//! The compiler matches each by the last segment of its path, in any submodule. They are `pub` and
//! `#[inline(never)]` so that this crate's bitcode retains them although nothing calls them. The safety
//! condition of every `unsafe` function here is that only compiled device code calls it.

#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod math;
pub mod memory;
pub mod panicking;
#[cfg(target_arch = "x86_64")]
pub mod sse;
pub mod unwinding;
pub mod wide;
