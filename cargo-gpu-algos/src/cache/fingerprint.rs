//! The cache key: a hash of everything that determines a kernel's PTX, unaffected by unrelated edits.

use crate::analysis::{KernelRoot, names};
use crate::graph::traverse;
use crate::llvm::{self, Module, Value};
use anyhow::Result;
use std::collections::HashMap;
use std::fmt::Write;

pub fn compute_fingerprint(module: &Module, root: &KernelRoot) -> Result<String> {
    let compiler_time = std::fs::metadata(std::env::current_exe()?)?.modified()?;
    let root_text = format!("{root:?}").replace(&root.symbol, "").replace(&root.id_symbol, "");
    number_variables(module);
    for global in [module.functions(), module.variables()].concat() {
        // This metadata is a hash of the original symbol.
        global.remove_metadata("guid");
    }
    let text = module.to_text();
    let (mut variables, rest): (Vec<_>, Vec<_>) =
        text.lines().filter(|line| !line.starts_with("@unused")).partition(|line| line.starts_with('@'));
    variables.sort_unstable();

    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{compiler_time:?} {} {root_text}", llvm::version()).as_bytes());
    hasher.update(normalize_names(&[variables, rest].concat().join("\n")).as_bytes());
    Ok(hasher.finalize().to_hex()[..32].to_owned())
}

/// Renames the used variables in order of use, and the other defined variables to `unused`.
fn number_variables(module: &Module) {
    let is_defined = |global: &Value| global.is_variable() && !global.is_declaration();
    module.variables().into_iter().filter(is_defined).for_each(|variable| variable.set_name("unused"));
    let used = traverse(module.definitions(), Value::dependencies).into_iter().filter(is_defined);
    used.enumerate().for_each(|(index, variable)| variable.set_name(&format!("constant.{index}")));
}

/// Replaces the symbols and type names in `ir` by numbers, in order of appearance. Those names contain
/// the indices and line numbers of closures.
fn normalize_names(ir: &str) -> String {
    let (mut normalized, mut numbers) = (String::with_capacity(ir.len()), HashMap::new());
    let mut append_number = |normalized: &mut String, name, is_symbol: bool| {
        let next = numbers.len();
        let number = *numbers.entry(name).or_insert(next);
        let _ = write!(normalized, "<{number}>");
        if is_symbol && number == next {
            // Some passes match functions by path, so the path is part of the key.
            *normalized += &names::strip_closure_numbers(&names::demangle(name));
        }
    };
    // Textual IR escapes quotation marks inside strings, so odd segments are the strings.
    for (index, segment) in ir.split('"').enumerate() {
        if index % 2 == 0 {
            let mut rest = segment;
            while let Some(start) = rest.find("@_R") {
                normalized += rest.split_at(start).0;
                rest = &rest[start + 1..];
                let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c));
                let (symbol, after) = rest.split_at(end.unwrap_or(rest.len()));
                append_number(&mut normalized, symbol, true);
                rest = after;
            }
            normalized += rest;
        } else if normalized.ends_with('%') || normalized.ends_with('!') && segment.starts_with("_R") {
            append_number(&mut normalized, segment, false);
        } else {
            normalized.extend(["\"", segment, "\""]);
        }
    }
    normalized
}

#[cfg(test)]
mod tests {
    use super::normalize_names;

    #[test]
    fn closure_indices_and_lines_are_ignored() {
        assert_eq!(
            normalize_names(r#"call @_RNCNvC3app4main0(%"{closure@a.rs:1:2}")"#),
            normalize_names(r#"call @_RNCNvC3app4mains_0.7(%"{closure@a.rs:3:4}")"#)
        );
    }

    #[test]
    fn other_differences_are_preserved() {
        let (first, second) = ("@_RNCNvC3app4main0", "@_RNCNvC3app4mains_0");
        for (left, right) in [
            (format!("{first} {second} {first}"), format!("{first} {second} {second}")),
            ("@_RNvC3app3one".to_owned(), "@_RNvC3app3two".to_owned()),
            (r#"c"5%" 1 c"""#.to_owned(), r#"c"5%" 2 c"""#.to_owned()),
            (format!("c\"{first}\""), format!("c\"{second}\"")),
        ] {
            assert_ne!(normalize_names(&left), normalize_names(&right));
        }
    }
}
