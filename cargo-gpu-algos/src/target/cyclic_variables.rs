//! Forward declarations for variables whose initializers refer to each other.
//!
//! PTX requires a declaration before each use. LLVM emits none for variables, and fails on a cycle.

use crate::graph::traverse;
use crate::llvm::{Linkage, Module, Value};

const PREFIX: &str = "gpu_algos_cyclic_";
/// Follows the name of a variable in the name of the declaration that replaces its uses.
const PLACEHOLDER_SUFFIX: &str = "_gpu_algos_placeholder";

/// Redirects all uses of one variable of each cycle to a placeholder declaration.
pub fn break_cycles(module: &Module) {
    for (index, variable) in module.variables().into_iter().enumerate() {
        if is_on_cycle(variable) {
            let name = format!("{PREFIX}{index}");
            variable.replace_uses(module.declare_like(variable, &format!("{name}{PLACEHOLDER_SUFFIX}")));
            variable.set_name(&name);
            variable.set_linkage(Linkage::External);
        }
    }
}

fn is_on_cycle(variable: Value) -> bool {
    let list_references = |global: Value| if global.is_variable() { global.dependencies() } else { vec![] };
    traverse(list_references(variable), list_references).contains(&variable)
}

/// Replaces the placeholders of [`break_cycles`] in `ptx` by declarations of their variables.
pub fn resolve_placeholders(ptx: &str) -> String {
    // A declaration must repeat the type that LLVM chose for the definition.
    let definitions = ptx.lines().filter_map(|line| line.strip_prefix(".visible ")?.split_once(" = "));
    let mut declarations: String = definitions
        .filter(|(header, _)| header.contains(PREFIX))
        .map(|(header, _)| format!(".extern {header};\n"))
        .collect();
    let mut resolved = String::new();
    for line in ptx.split_inclusive('\n') {
        if line.starts_with('.') && line.contains(PREFIX) {
            resolved += &std::mem::take(&mut declarations);
        }
        if !(line.starts_with(".extern ") && line.contains(PLACEHOLDER_SUFFIX)) {
            resolved += &line.replace(PLACEHOLDER_SUFFIX, "");
        }
    }
    resolved
}
