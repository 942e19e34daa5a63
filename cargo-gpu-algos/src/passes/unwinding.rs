//! Lowers unwinding to returns, because PTX has no exceptions.
//!
//! A panic sets a flag in the thread's state and returns. Each caller tests the flag, runs its landing pad
//! if it has one, and returns in turn, up to a function that is marked as catching.

use crate::analysis::{CallGraph, directives::CATCH_MARKER, paths};
use crate::llvm::{Linkage, Module, TargetMachine, Value};
use anyhow::Result;
use std::collections::HashSet;

const UNWIND: &str = "gpu_algos.unwind";

/// Removes the attributes that do not hold for a function or call that may return early.
pub fn remove_invalidated_attributes(value: Value) {
    value.remove_attributes(&["noreturn", "memory", "speculatable", "nosync"]);
    value.remove_result_attributes(&["noundef", "dereferenceable", "dereferenceable_or_null"]);
    value.remove_parameter_attributes(&["initializes"]);
}

pub fn lower_unwinding(machine: &TargetMachine, module: &Module, has_cleanup: bool) -> Result<()> {
    // Inline the stack checks, so that they unwind from the functions that contain them.
    machine.run_passes(module, "always-inline")?;
    let (resume, finish) =
        (module.require(paths::RESUME_UNWINDING)?, module.require(paths::FINISH_UNWINDING)?);
    let (begin_cleanup, end_cleanup) =
        (module.require(paths::BEGIN_CLEANUP)?, module.require(paths::END_CLEANUP)?);

    let graph = CallGraph::new(module);
    let calls: Vec<_> = graph.functions.iter().flat_map(|&function| graph.calls(function)).copied().collect();
    let mut unwinding_calls: HashSet<Value> = module.find_calls(UNWIND).into_iter().collect();
    let mut unwinding_functions: HashSet<Value> =
        unwinding_calls.iter().map(|call| call.function()).collect();
    let mut previous_count = 0;
    while std::mem::replace(&mut previous_count, unwinding_calls.len()) != unwinding_calls.len() {
        for &(call, callee) in &calls {
            if unwinding_functions.contains(&callee) && !callee.has_marker(CATCH_MARKER) {
                unwinding_calls.insert(call);
                unwinding_functions.insert(call.function());
            }
        }
    }
    // A catching function returns early too, and its callers' effects now include the flag.
    let affected_calls = calls.iter().filter(|(_, callee)| unwinding_functions.contains(callee));
    affected_calls.for_each(|&(call, _)| remove_invalidated_attributes(call));
    unwinding_functions.iter().copied().for_each(remove_invalidated_attributes);

    for instruction in module.instructions() {
        let (may_unwind, callee) = (unwinding_calls.contains(&instruction), instruction.callee());
        let starts_unwinding = callee.is_some_and(|callee| callee.name() == UNWIND);
        let catches = callee.is_some_and(|callee| callee.is_function() && callee.has_marker(CATCH_MARKER));
        let insert_after = |call: Value, helper| call.next().map(|next| next.insert_call(helper, &[]));
        let mut call = instruction;
        if instruction.is_invoke() {
            let invoke;
            (call, invoke) = instruction.hoist_call();
            let condition = may_unwind.then(|| invoke.insert_call(begin_cleanup, &[]));
            invoke.replace_by_conditional_branch(condition);
            if starts_unwinding {
                call.erase();
            }
        } else if may_unwind && !starts_unwinding {
            insert_after(call, resume);
        } else if instruction.is_landing_pad() {
            instruction.replace_by_zero();
        } else if instruction.is_resume() {
            instruction.insert_call(end_cleanup, &[]);
            instruction.replace_by_return();
        }
        if catches && has_cleanup {
            insert_after(call, finish);
        }
    }
    module.definitions().into_iter().for_each(|function| function.set_personality(None));

    machine.run_passes(module, "always-inline")?;
    module.find_calls(UNWIND).into_iter().for_each(Value::replace_by_return);
    // An early return skips `llvm.lifetime.end`, which prevents stack slot sharing. The inliner adds new
    // markers to variables that have none.
    let markers = ["llvm.lifetime.start.p0", "llvm.lifetime.end.p0"].map(|name| module.find_calls(name));
    let is_skippable = |marker: &Value| unwinding_functions.contains(&marker.function());
    markers.into_iter().flatten().filter(is_skippable).for_each(Value::erase);
    for function in module.definitions().into_iter().filter(|function| function.has_marker(CATCH_MARKER)) {
        function.set_linkage(Linkage::Internal);
        function.remove_attributes(&["noinline"]);
    }
    Ok(())
}
