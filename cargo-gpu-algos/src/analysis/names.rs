//! Demangling and abbreviation of symbols and type names.

use super::paths::{KERNEL_ENTRY, LIBRARY_CRATES, RUNTIME_MODULE};
use std::sync::LazyLock;

/// Returns the Rust path of `symbol`, with its generic arguments.
pub fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(strip_clone_suffix(symbol)))
}

/// Returns the Rust path of `symbol`, without its generic arguments.
pub fn demangle_base(symbol: &str) -> String {
    strip_generics(&demangle(symbol))
}

/// Removes the numeric suffix that LLVM appends to copies of a Rust symbol.
pub fn strip_clone_suffix(symbol: &str) -> &str {
    if symbol.starts_with("_R") { symbol.split('.').next().unwrap_or(symbol) } else { symbol }
}

/// Returns the substring that encodes `path` in a v0 symbol. Searching for it is faster than demangling.
fn mangle_segments(path: &str) -> String {
    path.split("::").map(|segment| format!("{}{segment}", segment.len())).collect()
}

/// Whether `symbol` is an instance of [`KERNEL_ENTRY`].
pub fn is_kernel(symbol: &str) -> bool {
    static MANGLED: LazyLock<String> = LazyLock::new(|| mangle_segments(KERNEL_ENTRY));
    symbol.starts_with("_RINv")
        && symbol.contains(&*MANGLED)
        && demangle(symbol).strip_prefix(KERNEL_ENTRY).is_some_and(|arguments| arguments.starts_with("::<"))
}

/// Returns the unqualified name of `symbol`, if it is a function under [`RUNTIME_MODULE`].
pub fn parse_runtime_name(symbol: &str) -> Option<String> {
    static MANGLED: LazyLock<String> = LazyLock::new(|| mangle_segments(RUNTIME_MODULE));
    let path = (symbol.starts_with("_RNvNt") && symbol.contains(&*MANGLED)).then(|| demangle(symbol))?;
    Some(path.strip_prefix(RUNTIME_MODULE)?.rsplit_once("::")?.1.to_owned())
}

/// Replaces each path in `text` by its last segment: `Option<Vec<u8, Global>>`.
pub fn strip_modules(text: &str) -> String {
    let mut stripped = String::new();
    for (index, segment) in text.split("::").enumerate() {
        if segment.starts_with(['{', '<']) || stripped.ends_with(['>', '}']) {
            stripped += if index == 0 { "" } else { "::" };
        } else {
            stripped.truncate(stripped.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        }
        stripped += segment;
    }
    stripped.replace(", Global>", ">")
}

/// Removes the generic arguments that follow the segments of `path`.
pub fn strip_generics(path: &str) -> String {
    let (mut stripped, mut depth) = (String::new(), 0);
    for (index, character) in path.char_indices() {
        let opens_arguments =
            character == '<' && (depth > 0 || stripped.ends_with(|c: char| c.is_alphanumeric() || c == ':'));
        if opens_arguments {
            depth += 1;
            stripped.truncate(stripped.trim_end_matches(':').len());
        } else if depth == 0 {
            stripped.push(character);
        } else if character == '>' && !path[..index].ends_with('-') {
            depth -= 1;
        }
    }
    stripped
}

/// Replaces each `{closure#N}` in `path` by `{closure}`.
pub fn strip_closure_numbers(path: &str) -> String {
    path.split('#').map(|segment| segment.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

/// Returns the suffix of `path` that starts at the first crate name. For a method, that is its type's crate.
pub fn trim_to_crate(path: &str) -> &str {
    let prefix = &path[..path.find("::").unwrap_or(0)];
    &path[prefix.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()..]
}

pub fn parse_crate_name(path: &str) -> &str {
    trim_to_crate(path).split("::").next().unwrap_or_default()
}

/// Whether `path` is in the standard library or in gpu-algos.
pub fn is_library_path(path: &str) -> bool {
    ["std", "core", "alloc"].iter().chain(&LIBRARY_CRATES).any(|&name| name == parse_crate_name(path))
}

/// Returns the abbreviated type argument of the kernel root `symbol`.
pub fn format_kernel_name(symbol: &str) -> String {
    let path = demangle(symbol);
    strip_modules(path.trim_start_matches(KERNEL_ENTRY).strip_circumfix("::<", '>').unwrap_or(&path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strip_modules_keeps_last_segments() {
        assert_eq!(
            strip_modules("&core::option::Option<alloc::vec::Vec<u8, alloc::alloc::Global>>"),
            "&Option<Vec<u8>>"
        );
        assert_eq!(
            strip_modules("a::Map<b::Read<i32>, app::main::{closure#0}>"),
            "Map<Read<i32>, main::{closure#0}>"
        );
    }

    #[test]
    fn strip_generics_keeps_qualified_paths() {
        assert_eq!(
            strip_generics("<a::Vec<fn() -> u8> as b::Drop>::drop::<u8>::{closure#0}"),
            "<a::Vec as b::Drop>::drop::{closure#0}"
        );
    }
}
