//! Inlines the functions that use the thread state. One remaining call would force the state into memory.

use super::entry::THREAD_STATE;
use crate::analysis::CallGraph;
use crate::llvm::{Module, Value};
use std::collections::{HashMap, HashSet};

/// The maximum number of instructions that duplicating one function may add.
const MAX_ADDED_INSTRUCTIONS: usize = 20_000;

pub fn inline_state_users(module: &Module) {
    let graph = CallGraph::new(module);
    let mut planner = InlinePlanner {
        direct_users: module.find_calls(THREAD_STATE).into_iter().map(Value::function).collect(),
        recursive: graph.find_recursive(),
        graph: &graph,
        inlined_sizes: HashMap::new(),
    };
    for &function in &graph.functions {
        if planner.compute_inlined_size(function).is_some() && !function.calls().is_empty() {
            function.add_attribute("alwaysinline");
        }
    }
}

struct InlinePlanner<'a> {
    graph: &'a CallGraph,
    direct_users: HashSet<Value>,
    recursive: HashSet<Value>,
    inlined_sizes: HashMap<Value, Option<usize>>,
}

impl InlinePlanner<'_> {
    /// Returns the number of instructions that `function` adds to each caller, or `None` if it is not inlined.
    fn compute_inlined_size(&mut self, function: Value) -> Option<usize> {
        if self.recursive.contains(&function) || function.has_attribute("noinline") {
            return None;
        }
        if let Some(&cached) = self.inlined_sizes.get(&function) {
            return cached;
        }
        let calls = self.graph.calls(function).iter();
        let callee_size: usize = calls.filter_map(|&(_, callee)| self.compute_inlined_size(callee)).sum();
        let size = function.instructions().len() + callee_size;
        let uses_state = callee_size != 0 || self.direct_users.contains(&function);
        let added_size = size * function.calls().len().saturating_sub(1);
        let inlined_size = (uses_state && added_size <= MAX_ADDED_INSTRUCTIONS).then_some(size);
        *self.inlined_sizes.entry(function).or_insert(inlined_size)
    }
}
