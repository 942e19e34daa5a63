//! Finds the call in user code that launches a kernel, for errors outside the user's closures.

use super::render::CallFrame;
use crate::analysis::Inputs;
use crate::llvm::Context;
use anyhow::Result;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

/// The limit on visited functions. Finding the callers of one function scans all the bitcode.
const MAX_FUNCTIONS: usize = 64;

/// Returns the nearest host call in user code that reaches the symbol `root`.
pub fn find_launch_site(inputs: &Inputs, root: &str) -> Result<Option<CallFrame>> {
    let context = Context::new();
    let mut modules = HashMap::new();
    let (mut pending, mut visited) = (VecDeque::from([root.to_owned()]), HashSet::new());
    while let Some(symbol) = pending.pop_front().filter(|_| visited.len() <= MAX_FUNCTIONS) {
        for unit in inputs.find_referencing_units(&symbol) {
            if let Entry::Vacant(vacant) = modules.entry(unit) {
                let module = vacant.insert(context.load_lazily(inputs.units[unit])?);
                module.definitions().into_iter().for_each(|function| module.materialize(function));
            }
            let users = modules[&unit].find(&symbol).map_or_default(|function| function.users());
            for instruction in users.into_iter().filter(|user| user.is_instruction()) {
                let mut frames = instruction.frames().into_iter().map(CallFrame::from);
                if let Some(frame) = frames.find(CallFrame::is_user_code) {
                    return Ok(Some(frame));
                }
                let caller = instruction.function().name();
                if visited.insert(caller.clone()) {
                    pending.push_back(caller);
                }
            }
        }
    }
    Ok(None)
}
