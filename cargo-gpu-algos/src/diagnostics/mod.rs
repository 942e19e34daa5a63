//! Finds the source location and call chain of each error in a rejected kernel, and renders it as rustc does.

mod call_site;
mod explain;
mod render;

pub use explain::explain_rejection;
pub use render::{Diagnostic, format_json_error};
