//! Replaces the host's target, attributes and calling conventions by those of NVPTX.

use crate::analysis::directives::{CATCH_MARKER, PANIC_MARKER, PRINT_MARKER};
use crate::analysis::names;
use crate::llvm::{Linkage, Module, TargetMachine, Value};

const HOST_ATTRIBUTES: [&str; 11] = [
    "target-cpu",
    "target-features",
    "tune-cpu",
    "probe-stack",
    "frame-pointer",
    "uwtable",
    "nonlazybind",
    "ssp",
    "sspstrong",
    "sspreq",
    "alloc-variant-zeroed",
];
/// These are removed, because a call is far more expensive on a GPU than on a CPU.
const INLINING_HINTS: [&str; 5] = ["noinline", "cold", "optsize", "minsize", "optnone"];
const FORMATTING_PATHS: [&str; 5] =
    ["::fmt::Formatter>", "::fmt::builders::", "::fmt::float::", "::flt2dec::", "::bignum::"];

pub fn retarget_module(machine: &TargetMachine, module: &Module) {
    machine.set_target(module);
    for alias in module.aliases() {
        alias.replace_uses(alias.operands()[0]);
    }
    module.variables().into_iter().for_each(|variable| variable.clear_section());

    for function in module.functions().into_iter().filter(|function| !function.name().starts_with("llvm.")) {
        function.clear_section();
        function.set_c_calling_convention();
        function.remove_attributes(&HOST_ATTRIBUTES);
        if function.is_declaration() {
            continue;
        }
        // Stores that precede a panic must remain visible, as they do with unwinding on the host.
        function.remove_attributes(&["nounwind"]);
        // Any function may contain a barrier. LLVM removes this attribute where it can.
        function.add_attribute("convergent");
        if function.has_marker(CATCH_MARKER) {
            // The body may appear not to return, but lowered unwinding returns from it.
            function.set_linkage(Linkage::WeakAny);
        } else if !function.has_marker(PRINT_MARKER) && !function.has_marker(PANIC_MARKER) {
            function.remove_attributes(&INLINING_HINTS);
            if function.has_attribute("noreturn") {
                // The inliner skips cold paths, but a call would force the thread state into memory.
                function.add_attribute("alwaysinline");
            }
        }
        let instructions = function.instructions();
        // Use device scope, as CUDA's `atomicAdd` does. Rust's atomics have system scope.
        for update in instructions.iter().filter(|instruction| instruction.is_atomic_update()) {
            update.set_sync_scope("device");
        }
        for call in instructions.into_iter().filter(|instruction| instruction.is_call()) {
            call.set_c_calling_convention();
            call.remove_attributes(&INLINING_HINTS);
            if !call.callee().is_some_and(Value::is_inline_assembly) {
                call.remove_attributes(&["nounwind"]);
            }
        }
        if is_formatting(&function.name()) {
            minimize_size(function);
        }
    }
}

/// Whether `symbol` is part of the formatting code of `core`, which panics do not use.
fn is_formatting(symbol: &str) -> bool {
    let path = names::demangle_base(symbol);
    path.trim_start_matches('<').starts_with("core::")
        && FORMATTING_PATHS.iter().any(|part| path.contains(part))
}

/// Disables unrolling and inlining, with which the driver needs a minute to assemble float formatting.
fn minimize_size(function: Value) {
    function.add_attribute("minsize");
    let is_defined = |callee: Value| callee.is_function() && !callee.is_declaration();
    for call in function.instructions().into_iter().filter(|call| call.callee().is_some_and(is_defined)) {
        call.add_attribute("noinline");
    }
}
