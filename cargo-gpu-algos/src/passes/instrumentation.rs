//! Removes the counters of `-Cinstrument-coverage` and `-Cprofile-generate`, which are in host memory.

use crate::llvm::{Module, Value};

/// The name prefixes of LLVM's counter, function-record and function-name variables.
const PROFILE_PREFIXES: [&str; 3] = ["__profc_", "__profd_", "__profn_"];

/// Erases each counter update: an `llvm.instrprof` intrinsic, which the NVPTX back end cannot select, or the
/// store, atomic update or runtime call that it was lowered to.
pub fn remove_counter_updates(module: &Module) {
    if !module.variables().into_iter().any(is_profile_variable) {
        return;
    }
    // The host's optimizer may have merged several updates into one, whose address is a `phi` or a `select`.
    let points_to_profile_data = |pointer: Value| {
        let bases = pointer.pointer_bases();
        !bases.is_empty() && bases.into_iter().all(is_profile_variable)
    };
    for instruction in module.instructions() {
        if instruction.users().is_empty() && instruction.operands().into_iter().any(points_to_profile_data) {
            instruction.erase();
        }
    }
}

fn is_profile_variable(value: Value) -> bool {
    value.is_variable() && PROFILE_PREFIXES.iter().any(|prefix| value.name().starts_with(prefix))
}
