//! Error messages for captures that cannot be copied to a GPU.

use super::unsupported::Unsupported;
use super::{names, paths};
use crate::llvm::{DebugNode, Tag};

const HELP_USE_CELLS: &str = "keep the value in a `DeviceVec`, and capture that vector's `cells()`";

/// The captured variable whose type is being visited.
#[derive(Clone)]
pub struct CapturedVariable {
    /// The closure's path.
    pub closure: String,
    root: Binding,
    /// The innermost visited field that the user can name, or else the variable itself.
    field: Binding,
    is_opaque: bool,
}

#[derive(Clone)]
struct Binding {
    name: String,
    type_name: String,
}

impl CapturedVariable {
    pub fn new(closure: String, name: String, type_name: String) -> Self {
        let root = Binding { name, type_name };
        Self { closure, field: root.clone(), root, is_opaque: false }
    }

    /// Returns the state for visiting `member` of the type `parent`.
    pub fn enter_field(&self, parent: DebugNode, member: DebugNode, type_name: String) -> Self {
        if self.is_opaque || member.tag() != Tag::Member || names::is_library_path(&parent.path()) {
            return Self { is_opaque: true, ..self.clone() };
        }
        // A tuple's fields are called `__0` and so on.
        let name = format!("{}.{}", self.field.name, member.name().trim_start_matches("__"));
        Self { field: Binding { name, type_name }, ..self.clone() }
    }
}

/// Formats an error message. `type_name` is the rejected type, which is shown if `variable` is `None`.
fn format_message(variable: Option<&CapturedVariable>, type_name: &str, reason: &str) -> String {
    let Some(CapturedVariable { root, field, .. }) = variable else {
        return format!("this call passes the GPU a value of type `{type_name}`, which {reason}");
    };
    let field_note =
        if field.name == root.name { String::new() } else { format!(" (through `{}`)", field.name) };
    format!("this closure captures `{}` of type `{}`, which {reason}{field_note}", root.name, root.type_name)
}

pub fn describe_cell(variable: Option<&CapturedVariable>, cell: &str) -> Unsupported {
    let reason = "has interior mutability, but the GPU would receive only a copy";
    Unsupported::new(format_message(variable, cell, reason), HELP_USE_CELLS)
}

pub fn describe_omitted_members(variable: Option<&CapturedVariable>, type_name: &str) -> Unsupported {
    let reason = "is nested in its own generic type, so rustc does not describe its fields";
    let help = "wrap the inner value in a non-generic struct, or use a tuple for one of the two levels";
    Unsupported::new(format_message(variable, type_name, reason), help)
}

pub fn describe_pointer(
    variable: Option<&CapturedVariable>,
    pointer: DebugNode,
    type_name: &str,
) -> Unsupported {
    let (name, field_type) =
        variable.map_or(("it", ""), |CapturedVariable { field, .. }| (&field.name, &field.type_name));
    let (field_type, binding) = (field_type.trim_start_matches('&'), name.rsplit('.').next().unwrap_or(name));
    let binding = if binding.starts_with(char::is_numeric) { "value" } else { binding };
    let has_type_prefix = |types: &[&str]| types.iter().any(|prefix| field_type.starts_with(prefix));
    let type_contains = |types: &[&str]| types.iter().any(|name| field_type.contains(name));

    let mut reason = "points into host memory";
    let help = if has_type_prefix(paths::VIEWABLE_TYPES) {
        reason = "only the host can use";
        format!("capture `{name}.view()` instead: `let {binding} = {name}.view();` before the call")
    } else if type_name.contains("fn(") || type_name.contains("dyn ") {
        reason = "points to host code";
        "call the function by name, take it as a generic argument, or choose it inside the closure".to_owned()
    } else if type_name == "&str" || field_type == "String" {
        "make the text a `const` or `static`, or put its bytes in a `DeviceVec` and capture that vector's `view()`".to_owned()
    } else if type_contains(&["Atomic", "Mutex<", "RwLock<"]) {
        HELP_USE_CELLS.to_owned()
    } else if has_type_prefix(&["Box<", "Arc<"]) && !type_contains(&["[", "Vec<", "<str>", "<String>"]) {
        format!("capture the value itself: `let {binding} = *{name};` before the call")
    } else if type_name.starts_with('&') && pointer.tag() == Tag::Pointer {
        "a reference inside an enum or array is not followed; capture the value, as `.copied()` returns it"
            .to_owned()
    } else {
        "copy the data to a `DeviceVec` and capture that vector's `view()`, or capture a plain value or array"
            .to_owned()
    };
    Unsupported::new(format_message(variable, type_name, reason), help)
}
