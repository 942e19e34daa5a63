//! The code that [gpu-algos](https://docs.rs/gpu-algos) runs on the device.
//!
//! rustc compiles all of it for the host. `cargo-gpu-algos` then retargets the code that each [`abi::kernel`]
//! reaches to the GPU. This crate does not depend on the driver.

#[macro_use]
pub mod abi;
#[macro_use]
mod unrolled;

mod arch;
pub mod block;
pub mod cell;
pub mod emulation;
pub mod grid;
pub mod math;
#[doc(hidden)]
pub mod runtime;
pub mod source;
pub mod thread;
pub mod tuning;
mod unwind;
pub mod view;
pub mod warp;
mod words;

pub use unwind::{catch_element_panic, end_output};
pub use words::{is_atomic_sized, select, store_relaxed};
