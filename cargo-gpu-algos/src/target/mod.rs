//! The NVPTX target: the pass pipeline of one kernel, and the emission of its PTX.

mod cyclic_variables;
pub mod identities;
pub mod locations;
pub mod pipeline;

use crate::analysis::{KernelRoot, find_entry, find_unsupported, names};
use crate::llvm::{Module, TargetMachine};
use crate::passes::{cleanup, local_atomics, stack};
use anyhow::Result;
use gpu_kernels::abi::image::KernelMetadata;

pub struct CompiledKernel {
    pub metadata: KernelMetadata,
    pub ptx: String,
}

/// Why a kernel cannot run on a GPU.
#[derive(Clone, Copy)]
pub enum Rejection {
    /// It uses a host-only capture or operation.
    Unsupported,
    /// Its frames exceed [`stack::MAX_LOCAL_BYTES`].
    FrameTooLarge { frame_bytes: u64 },
}

pub type KernelResult = Result<CompiledKernel, Rejection>;

/// Compiles the kernel `root`. [`cleanup`] explains why a kernel with landing pads may be optimized twice.
pub fn compile_kernel(module: &Module, root: &KernelRoot) -> Result<KernelResult> {
    let machine = &TargetMachine::new()?;
    let initial_traits = pipeline::simplify_kernel(machine, module, root)?;
    let optimize =
        |module, has_cleanup| pipeline::optimize_kernel(machine, module, root, initial_traits, has_cleanup);
    let with_cleanup = cleanup::has_landing_pads(module).then(|| module.clone());
    let metadata = optimize(module, false)?;
    if !find_unsupported(module).is_empty() {
        return Ok(Err(Rejection::Unsupported));
    }
    match with_cleanup.as_ref().filter(|_| metadata.has(KernelMetadata::PANICS)) {
        Some(module) => emit_kernel(machine, module, optimize(module, true)?),
        None => emit_kernel(machine, module, metadata),
    }
}

fn emit_kernel(machine: &TargetMachine, module: &Module, metadata: KernelMetadata) -> Result<KernelResult> {
    local_atomics::guard_atomics(machine, module)?;
    assign_ptx_names(module)?;
    cyclic_variables::break_cycles(module);
    module.verify()?;
    // Code generation modifies the module that it runs on.
    let ptx = cyclic_variables::resolve_placeholders(&machine.emit_ptx(&module.clone())?);
    Ok(match stack::measure_frames(module, &ptx) {
        ..=stack::MAX_LOCAL_BYTES => Ok(CompiledKernel { metadata, ptx }),
        frame_bytes => Err(Rejection::FrameTooLarge { frame_bytes }),
    })
}

/// Gives each definition a short, valid PTX identifier. Mangled names would be a large part of the PTX.
fn assign_ptx_names(module: &Module) -> Result<()> {
    let entry = find_entry(module)?;
    let definitions =
        module.globals().into_iter().filter(|&global| !global.is_declaration() && global != entry);
    for (index, global) in definitions.enumerate() {
        let path = names::demangle_base(&global.name());
        let name = if global.is_function() { path.rsplit("::").next().unwrap_or_default() } else { "data" };
        let stem: String = name.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(40).collect();
        global.set_name(&format!("_{stem}_{index}"));
    }
    Ok(())
}
