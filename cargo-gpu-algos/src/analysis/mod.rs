//! Read-only analyses of bitcode, symbols and debug information.

mod call_graph;
mod capture_diagnostics;
pub mod captures;
pub mod directives;
mod inputs;
pub mod names;
mod symbols;
mod unsupported;

pub use call_graph::CallGraph;
pub use gpu_kernels::abi::paths;
pub use inputs::{Definition, Inputs};
pub use unsupported::{Unsupported, find_unsupported};

use crate::llvm::{Module, Value};
use anyhow::Result;

/// An instance of [`paths::KERNEL_ENTRY`], with the operands of its `kernel` directive.
#[derive(Debug)]
pub struct KernelRoot {
    pub symbol: String,
    /// The symbol of the function that returns the kernel's ID.
    pub id_symbol: String,
    pub context_bytes: u64,
    pub state_bytes: u64,
    pub max_threads: u64,
    /// `Kernel::MIN_BLOCKS` and `Kernel::MIN_BLOCKS_WITH_CHECKS`.
    pub min_blocks: [u64; 2],
    pub cooperates: bool,
    pub captures: captures::Captures,
}

/// Returns the PTX entry point of `module`.
pub fn find_entry(module: &Module) -> Result<Value> {
    module.require(&gpu_kernels::abi::image::ENTRY.to_string_lossy())
}
