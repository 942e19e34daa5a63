//! Inserts stack overflow checks, and computes the stack size of a kernel.

use crate::analysis::{CallGraph, find_entry, paths};
use crate::llvm::{Module, Value};
use anyhow::Result;
use gpu_kernels::runtime::panicking::RECURSION_STACK_BYTES;
use std::collections::HashMap;

/// CUDA's limit on the local memory of one thread.
pub const MAX_LOCAL_BYTES: u64 = 512 << 10;

/// The space in each frame for registers that the assembler spills: the maximum of 255, rounded up.
const SPILL_BYTES: u64 = 1024;

/// Inserts a stack overflow check at the start of each recursive function.
pub fn insert_checks(module: &Module) -> Result<()> {
    let check = module.require(paths::CHECK_STACK)?;
    let graph = CallGraph::new(module);
    let recursive = graph.find_recursive();
    for function in graph.functions.iter().filter(|function| recursive.contains(function)) {
        function.first_non_alloca().insert_call(check, &[]);
    }
    Ok(())
}

/// Returns the stack size of a thread in bytes, or 0 if the driver can compute it.
pub fn estimate_stack_bytes(module: &Module) -> u64 {
    let graph = CallGraph::new(module);
    if graph.find_recursive().is_empty() && !graph.has_indirect_calls {
        return 0;
    }
    let measure_frame = |function: Value| {
        let variables = function.instructions().into_iter().filter(|instruction| instruction.is_alloca());
        let sizes = variables.map(|variable| module.size_of(variable.allocated_type()).next_multiple_of(16));
        sizes.sum::<u64>() + SPILL_BYTES
    };
    // The estimate ignores that variables share stack slots. `measure_frames` is checked against the limit.
    measure_stack(module, &graph, &measure_frame).next_multiple_of(1024).min(MAX_LOCAL_BYTES)
}

/// The local memory that a thread needs for the frames that `ptx` declares.
pub fn measure_frames(module: &Module, ptx: &str) -> u64 {
    let (mut frame_bytes, mut function) = (HashMap::new(), "");
    for line in ptx.lines() {
        if line.starts_with('.') && (line.contains(".func ") || line.contains(".entry ")) {
            function = line.rsplit(' ').next().unwrap_or_default().trim_end_matches(['(', ')']);
        } else if let Some((_, bytes)) = line.strip_prefix("\t.local ").and_then(|rest| rest.split_once('['))
        {
            frame_bytes.insert(function, bytes.trim_end_matches("];").parse().unwrap_or(0));
        }
    }
    let measure_frame = |function: Value| frame_bytes.get(&*function.name()).copied().unwrap_or(0);
    measure_stack(module, &CallGraph::new(module), &measure_frame)
}

/// Returns the size of a function's frame in bytes.
type FrameSize<'a> = &'a dyn Fn(Value) -> u64;

/// The largest sum of `measure` along a call path of the kernel, plus the allowance for recursion.
fn measure_stack(module: &Module, graph: &CallGraph, measure: FrameSize) -> u64 {
    let recursion_bytes = if graph.find_recursive().is_empty() { 0 } else { RECURSION_STACK_BYTES as u64 };
    let entry = find_entry(module);
    recursion_bytes + entry.map_or(0, |entry| measure_path(graph, entry, measure, &mut HashMap::new()))
}

/// The largest sum of `measure` along an acyclic call path that starts at `start`.
fn measure_path(graph: &CallGraph, start: Value, measure: FrameSize, memo: &mut HashMap<Value, u64>) -> u64 {
    if let Some(&bytes) = memo.get(&start) {
        return bytes;
    }
    memo.insert(start, 0);
    let callees = graph.calls(start).iter().map(|&(_, callee)| measure_path(graph, callee, measure, memo));
    let bytes = callees.max().unwrap_or(0) + measure(start);
    memo.insert(start, bytes);
    bytes
}
