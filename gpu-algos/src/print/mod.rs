//! The host side of printing.
//!
//! Kernels produce `batch`es, which a `ReorderBuffer` sorts and the `printer` formats. All parallel work
//! that produces text, whether that formatting or a closure on the CPU, runs under `run_with_ordered_output`,
//! which writes to the calling thread's `sink`.

mod batch;
mod emit;
mod emulated;
mod ordered;
mod printer;
mod reorder;
mod sink;
mod spill;
mod text;

pub(crate) use emit::SITES;
pub use emit::emit;
pub(crate) use emulated::{begin_emulated_output, write_emulated_output};
pub(crate) use ordered::{Granularity, OutputFailed, run_with_ordered_output};
pub(crate) use printer::print_segments;
pub(crate) use reorder::ReorderBuffer;
pub use sink::{capture, capture_bytes};
pub(crate) use sink::{end_output, flush_before_abort};
pub use text::Stream;
