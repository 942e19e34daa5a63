//! Recompiles a rejected kernel with debug information, to locate its errors in the user's source.

use super::call_site;
use super::render::{CallFrame, Diagnostic};
use crate::analysis::{
    CallGraph, Definition, Inputs, Unsupported, find_entry, find_unsupported, names, paths,
};
use crate::llvm::{Context, Module, TargetMachine, Value};
use crate::passes::link::{self, DebugInfo};
use crate::passes::{split, stack};
use crate::target::{Rejection, pipeline};
use anyhow::{Result, ensure};
use std::collections::{HashMap, HashSet};

pub fn explain_rejection(inputs: &Inputs, kernel: &Definition, reason: Rejection) -> Result<Vec<Diagnostic>> {
    let (bitcode, roots) = link::link_reachable(inputs, &[*kernel], DebugInfo::Keep)?;
    let context = Context::new();
    let (module, root) = (split::extract_kernels(&context, &bitcode, &roots)?, &roots[0]);

    // If no frame is in user code, the call that launches the kernel becomes the outermost frame.
    let mut launch_site = None;
    let mut create_diagnostic = |error, mut frames: Vec<CallFrame>| {
        let is_in_library = !frames.iter().any(CallFrame::is_user_code);
        if is_in_library {
            if launch_site.is_none() {
                launch_site = Some(call_site::find_launch_site(inputs, kernel.symbol)?);
            }
            frames.retain(|frame| !paths::LAUNCH_CRATES.contains(&names::parse_crate_name(&frame.function)));
            frames.splice(..0, launch_site.clone().flatten());
        }
        let mut diagnostic = Diagnostic::new(error, frames);
        diagnostic.is_secondary |= is_in_library;
        Ok(diagnostic)
    };

    if !root.captures.errors.is_empty() {
        let starts = list_function_starts(&module);
        let diagnostics = root.captures.errors.iter().map(|(error, closure)| {
            let start = starts.iter().find(|(path, _)| Some(path) == closure.as_ref());
            create_diagnostic(error.clone(), start.map(|(_, frame)| frame.clone()).into_iter().collect())
        });
        return diagnostics.collect();
    }

    let machine = &TargetMachine::new()?;
    let metadata = pipeline::simplify_kernel(machine, &module, root)?;
    pipeline::optimize_kernel(machine, &module, root, metadata, false)?;
    let entry = find_entry(&module)?;
    let callers = CallGraph::new(&module).find_reachable(entry);
    let trace_user = |user| trace_calls(user, entry, &callers);
    if let Rejection::FrameTooLarge { frame_bytes } = reason {
        let instructions = module.instructions();
        let variables = instructions.iter().filter(|instruction| instruction.is_alloca());
        let largest = variables.max_by_key(|variable| module.size_of(variable.allocated_type()));
        // An `alloca` has no source location, so the error points to its first user in user code.
        let users =
            instructions.iter().filter(|user| user.operands().iter().any(|used| Some(used) == largest));
        let frames = users.copied().map(trace_user).find(|frames| frames.iter().any(CallFrame::is_user_code));
        let error = Unsupported::for_frame_size(frame_bytes, stack::MAX_LOCAL_BYTES);
        return Ok(vec![create_diagnostic(error, frames.unwrap_or_default())?]);
    }
    let mut diagnostics = Vec::new();
    for (declaration, error) in find_unsupported(&module) {
        for user in declaration.instruction_users() {
            diagnostics.push(create_diagnostic(error.clone(), trace_user(user))?);
        }
    }
    if diagnostics.iter().any(|diagnostic| !diagnostic.is_secondary) {
        diagnostics.retain(|diagnostic| !diagnostic.is_secondary);
    }
    // Keep the first error of each expression. Functions precede statics, and have the more specific messages.
    let mut locations = HashSet::new();
    diagnostics.retain(|diagnostic| locations.insert(diagnostic.location.clone()));
    let name = names::format_kernel_name(&root.symbol);
    ensure!(!diagnostics.is_empty(), "the kernel `{name}` was rejected, but no cause was found");
    Ok(diagnostics)
}

/// Returns the path and first line of each function in `module`, including inlined functions.
fn list_function_starts(module: &Module) -> Vec<(String, CallFrame)> {
    let mut visited = HashSet::new();
    let frames = module.instructions().into_iter().flat_map(Value::frames);
    let subprograms = frames.map(|frame| frame.subprogram).filter(|&subprogram| visited.insert(subprogram));
    subprograms.filter_map(|subprogram| Some((subprogram.path(), subprogram.start_frame()?.into()))).collect()
}

/// Returns the call chain from `entry` to `instruction`, outermost first.
fn trace_calls(instruction: Value, entry: Value, callers: &HashMap<Value, Value>) -> Vec<CallFrame> {
    let calls = std::iter::successors(Some(instruction), |inner| {
        callers.get(&inner.function()).copied().filter(|_| inner.function() != entry)
    });
    let mut chain = Vec::new();
    for call in calls {
        let frames = call.frames();
        if frames.is_empty() {
            chain.push(CallFrame { function: names::demangle_base(&call.function().name()), location: None });
        }
        chain.extend(frames.into_iter().map(CallFrame::from));
    }
    chain.reverse();
    chain
}
