//! Decides which landing pads a kernel keeps, so that destructors run when it panics.
//!
//! Landing pads stay `invoke` edges through the first round of optimization. The kernel is then compiled
//! without them, which determines whether it is accepted and whether it can panic. Only a kernel that can
//! panic and still has landing pads is compiled a second time, with them.

use super::unwinding;
use crate::analysis::{CallGraph, find_entry, find_unsupported, paths};
use crate::llvm::{Linkage, Module, Value};
use anyhow::Result;
use std::collections::HashSet;

const PERSONALITY: &str = "gpu_algos.personality";
const MAY_OVERFLOW: &str = "gpu_algos.may_overflow";

/// Whether the cleanup code of `function` does more than update drop flags or terminate the process.
pub fn has_destructors(function: Value) -> bool {
    let normal: HashSet<Value> = function.reachable_instructions(false).into_iter().collect();
    let has_effect = |instruction: Value| match instruction.callee() {
        Some(callee) => {
            !callee.name().starts_with("llvm.lifetime.") && !instruction.has_attribute("noreturn")
        }
        None if instruction.is_store() => !instruction.operands()[1].is_alloca(),
        None => instruction.is_atomic_update(),
    };
    let mut cleanup = function.reachable_instructions(true).into_iter().filter(|item| !normal.contains(item));
    cleanup.any(has_effect)
}

/// Turns each `invoke` of `function` into a call. The landing pads become unreachable.
pub fn remove_unwind_edges(function: Value) {
    let invokes = function.instructions().into_iter().filter(|instruction| instruction.is_invoke());
    invokes.for_each(|invoke| invoke.hoist_call().1.replace_by_branch());
}

/// Replaces the host's personality function, and makes calls of the intrinsics that replaced invoked functions.
pub fn normalize_invokes(module: &Module) {
    for function in module.definitions() {
        let invokes: Vec<_> = function.instructions().into_iter().filter(|call| call.is_invoke()).collect();
        function.set_personality((!invokes.is_empty()).then(|| module.declare_void_function(PERSONALITY)));
        for invoke in invokes {
            if invoke.has_callee_prefix("llvm.") {
                invoke.hoist_call();
            }
        }
    }
}

pub fn has_landing_pads(module: &Module) -> bool {
    module.instructions().into_iter().any(Value::is_landing_pad)
}

/// Makes each recursive function appear to unwind. Its stack check is inserted later, and
/// LLVM would otherwise infer `nounwind` and remove the landing pads of its callers.
pub fn insert_overflow_markers(module: &Module) {
    if has_landing_pads(module) {
        let marker = module.declare_void_function(MAY_OVERFLOW);
        // The value 0 of this attribute is `memory(none)`.
        marker.add_attribute("memory");
        for function in CallGraph::new(module).find_recursive() {
            function.first_non_alloca().insert_call(marker, &[]);
        }
    }
}

pub fn remove_overflow_markers(module: &Module) {
    for call in module.find_calls(MAY_OVERFLOW) {
        if call.is_invoke() { call.hoist_call().0 } else { call }.erase();
    }
}

/// Prepares `module`, which is accepted without its landing pads, to be compiled with them.
pub fn enable_cleanup(module: &Module) -> Result<()> {
    let abort = module.require(paths::ABORT_CLEANUP)?;
    // Only cleanup code can reach the remaining host-only operations. It stops at the first one.
    for (global, _) in find_unsupported(module) {
        if global.is_function() {
            global.define_stub().insert_call(abort, &[]);
            for function_or_call in global.calls().into_iter().chain([global]) {
                unwinding::remove_invalidated_attributes(function_or_call);
            }
        } else {
            for user in global.instruction_users().into_iter().filter(|user| !user.is_phi()) {
                user.insert_call(abort, &[]);
            }
            global.define_as_zero();
        }
        global.set_linkage(Linkage::Internal);
    }
    find_entry(module)?.first_non_alloca().insert_call(module.require(paths::CLEAR_CLEANUP)?, &[]);
    Ok(())
}
