//! The order of the passes on one kernel's module.

use crate::analysis::directives::{PANIC_MARKER, PRINT_MARKER, SPIN_MARKER};
use crate::analysis::{CallGraph, KernelRoot, find_entry, paths::RUNTIME_HELPERS};
use crate::llvm::{Linkage, Module, TargetMachine};
use crate::passes::{
    cleanup, entry, float_signs, formatters, inlining, retarget, shared_memory, stack, unwinding,
};
use anyhow::Result;
use gpu_kernels::abi::image::KernelMetadata;

const MAY_PRINT: &str = "gpu_algos.may_print";
const MAY_FAIL: &str = "gpu_algos.may_fail";
const HAS_CLEANUP: &str = "gpu_algos.has_cleanup";

/// Retargets `module` and runs the first round of optimization, which inlines most functions. Returns the
/// metadata that is known at this point.
pub fn simplify_kernel(
    machine: &TargetMachine,
    module: &Module,
    root: &KernelRoot,
) -> Result<KernelMetadata> {
    formatters::replace_by_descriptors(module, &root.symbol)?;
    retarget::retarget_module(machine, module);
    let mut metadata = entry::add_entry(module, root)?;
    metadata.flags |= if reaches_marker(module, SPIN_MARKER)? { KernelMetadata::SPINS } else { 0 };
    for name in RUNTIME_HELPERS {
        module.require(name)?.add_attribute("alwaysinline");
    }
    module.set_linkages(&RUNTIME_HELPERS, Linkage::External)?;
    module.verify()?;
    cleanup::insert_overflow_markers(module);
    machine.run_passes(module, "globaldce,thinlto-pre-link<O2>")?;
    cleanup::remove_overflow_markers(module);
    Ok(metadata)
}

/// Lowers and optimizes the output of [`simplify_kernel`], with its landing pads if `has_cleanup`, and
/// completes `metadata`.
pub fn optimize_kernel(
    machine: &TargetMachine,
    module: &Module,
    root: &KernelRoot,
    mut metadata: KernelMetadata,
    has_cleanup: bool,
) -> Result<KernelMetadata> {
    if has_cleanup {
        cleanup::enable_cleanup(module)?;
    } else if cleanup::has_landing_pads(module) {
        machine.run_passes(module, "function(lower-invoke,simplifycfg),globaldce")?;
    }
    fold_query(module, HAS_CLEANUP, has_cleanup);
    metadata.shared_bytes = shared_memory::assign_offsets(module)?;
    stack::insert_checks(module)?;
    let may_print = reaches_marker(module, PRINT_MARKER)?;
    fold_query(module, MAY_PRINT, may_print);
    // Otherwise this query is folded after O3, which removes most bounds checks.
    if may_print || !reaches_marker(module, PANIC_MARKER)? {
        fold_query(module, MAY_FAIL, may_print);
    }
    unwinding::lower_unwinding(machine, module, has_cleanup)?;
    module.set_linkages(&RUNTIME_HELPERS, Linkage::Internal)?;
    inlining::inline_state_users(module);
    machine.run_passes(
        module,
        "globaldce,always-inline,cgscc(inline),globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>)",
    )?;
    entry::finalize_entry(module, root.state_bytes + u64::from(has_cleanup))?;
    machine.run_passes(module, "default<O3>")?;
    // Code that depends on this query needs the control block, even if O2 then removes the last panic.
    let may_panic = reaches_marker(module, PANIC_MARKER)?;
    if fold_query(module, MAY_FAIL, may_panic) {
        machine.run_passes(module, "default<O2>")?;
    }
    float_signs::preserve_nan_bits(machine, module)?;

    metadata.stack_bytes = stack::estimate_stack_bytes(module);
    metadata.min_blocks = root.min_blocks[usize::from(may_panic)];
    for (flag, is_set) in [
        (KernelMetadata::COOPERATES, root.cooperates),
        (KernelMetadata::PRINTS, may_print),
        (KernelMetadata::PANICS, may_panic),
        (KernelMetadata::CAPTURES_CELLS, root.captures.has_cells),
    ] {
        metadata.flags |= if is_set { flag } else { 0 };
    }
    Ok(metadata)
}

/// Replaces each call of the function `query` by `result`. Returns whether there was any call.
fn fold_query(module: &Module, query: &str, result: bool) -> bool {
    let calls = module.find_calls(query);
    calls.iter().for_each(|call| call.replace(call.type_of().const_int(result.into())));
    !calls.is_empty()
}

/// Whether the kernel may call a function that has the attribute `marker`.
fn reaches_marker(module: &Module, marker: &str) -> Result<bool> {
    let reachable = CallGraph::new(module).find_reachable(find_entry(module)?);
    Ok(reachable.keys().any(|function| function.has_marker(marker)))
}
