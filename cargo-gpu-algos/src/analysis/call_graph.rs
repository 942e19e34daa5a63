//! A conservative call graph.

use crate::llvm::{Module, Value};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct CallGraph {
    /// The defined functions, in module order.
    pub functions: Vec<Value>,
    /// The edges of each function, as pairs of a call instruction and a possible callee.
    calls: HashMap<Value, Vec<(Value, Value)>>,
    pub has_indirect_calls: bool,
}

impl CallGraph {
    /// An indirect call may target any address-taken function with the same number of parameters.
    pub fn new(module: &Module) -> Self {
        let functions = module.definitions();
        let address_taken: Vec<Value> =
            functions.iter().copied().filter(|function| function.is_address_taken()).collect();
        let mut graph = Self { functions: functions.clone(), ..Self::default() };
        for function in functions {
            let calls = graph.calls.entry(function).or_default();
            for call in function.instructions() {
                let Some(callee) = call.callee() else { continue };
                if callee.is_function() {
                    calls.extend((!callee.is_declaration()).then_some((call, callee)));
                } else if !callee.is_inline_assembly() {
                    graph.has_indirect_calls = true;
                    let has_same_arity = |target: &&Value| target.parameter_count() == call.arguments().len();
                    calls.extend(address_taken.iter().filter(has_same_arity).map(|&target| (call, target)));
                }
            }
        }
        graph
    }

    /// The pairs of a call instruction in `function` and a possible callee.
    pub fn calls(&self, function: Value) -> &[(Value, Value)] {
        &self.calls[&function]
    }

    /// Maps each function that is reachable from `start` to the last call of a shortest path to it.
    pub fn find_reachable(&self, start: Value) -> HashMap<Value, Value> {
        let (mut reachable, mut pending) = (HashMap::new(), std::collections::VecDeque::from([start]));
        while let Some(function) = pending.pop_front() {
            for &(call, callee) in self.calls(function) {
                reachable.entry(callee).or_insert_with(|| {
                    pending.push_back(callee);
                    call
                });
            }
        }
        reachable
    }

    /// Returns the functions that are on a cycle.
    pub fn find_recursive(&self) -> HashSet<Value> {
        let is_recursive = |function: &Value| self.find_reachable(*function).contains_key(function);
        self.functions.iter().copied().filter(is_recursive).collect()
    }
}
