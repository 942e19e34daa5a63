//! Keeps `core::fmt` out of kernels that use it only for panic messages.
//!
//! The arguments of a panic contain pointers to `fmt` functions. Each becomes a pointer to a descriptor
//! of the formatted type, from which [`gpu_kernels::abi::panic_record`] determines which bytes to record.

use crate::analysis::names;
use crate::graph::traverse;
use crate::llvm::{Module, Value};
use anyhow::Result;
use gpu_kernels::abi::panic_record::Formatter;
use std::collections::HashSet;
use std::fmt::Write;

const DESCRIBE: &str = "gpu_algos.describe";

pub fn replace_by_descriptors(module: &Module, root: &str) -> Result<()> {
    let describe = |function: Value| Some((function, encode_descriptor(&names::demangle(&function.name()))?));
    let formatters: Vec<_> =
        module.functions().into_iter().chain(module.aliases()).filter_map(describe).collect();
    let formatter_set: HashSet<Value> = formatters.iter().map(|(function, _)| *function).collect();
    let is_formatting = formats_on_device(module.require(root)?, &formatter_set);

    // If the kernel calls them, the functions remain, and `DESCRIBE` maps their addresses to descriptors.
    let (mut declarations, mut body, mut result) = (String::new(), String::new(), "%function".to_owned());
    let mut placeholders = Vec::new();
    for (index, (function, descriptor)) in formatters.into_iter().enumerate() {
        let descriptor = module.add_constant(&descriptor);
        if !is_formatting {
            function.replace_uses(descriptor);
        } else if function.is_address_taken() && !function.is_declaration() {
            for (kind, global) in [("formatter", function), ("descriptor", descriptor)] {
                writeln!(declarations, "@gpu_algos.{kind}.{index} = external global i8")?;
                placeholders.push((format!("gpu_algos.{kind}.{index}"), global));
            }
            writeln!(body, "%is{index} = icmp eq ptr %function, @gpu_algos.formatter.{index}")?;
            let selected = format!("ptr @gpu_algos.descriptor.{index}, ptr {result}");
            writeln!(body, "%r{index} = select i1 %is{index}, {selected}")?;
            result = format!("%r{index}");
        }
    }
    let definition = format!("define ptr @{DESCRIBE}(ptr %function) {{\n{body}ret ptr {result}\n}}");
    module.link_ir(&(declarations + &definition))?;
    for (placeholder, global) in placeholders {
        module.require(&placeholder)?.replace_uses(global);
    }
    module.internalize(DESCRIBE)?;
    Ok(())
}

/// Whether `root` reaches a call that formats, such as `write!` into a buffer.
fn formats_on_device(root: Value, formatters: &HashSet<Value>) -> bool {
    let reachable = traverse(vec![root], |global| {
        global.dependencies().into_iter().filter(|used| !formatters.contains(used)).collect()
    });
    let calls_formatter = |call: Value| call.callee().is_some_and(|callee| formatters.contains(&callee));
    reachable.into_iter().filter(|global| global.is_function()).any(|function| {
        function.name().contains("4core3fmt5write")
            || function.instructions().into_iter().any(calls_formatter)
    })
}

/// Returns the bytes of a [`Formatter`] followed by its name, if `path` is a `fmt` function.
fn encode_descriptor(path: &str) -> Option<Vec<u8>> {
    let (mut type_name, trait_name) = path.strip_circumfix('<', ">::fmt")?.rsplit_once(" as core::fmt::")?;
    let mut reference_count = 0u8;
    while let Some(target) = type_name.strip_prefix("&mut ").or_else(|| type_name.strip_prefix('&')) {
        (type_name, reference_count) = (target, reference_count + 1);
    }
    let is_dynamic =
        ["dyn core::fmt::Debug", "dyn core::fmt::Display"].iter().any(|prefix| type_name.starts_with(prefix));
    let (reference_count, size) = match (type_name, reference_count.checked_sub(1)) {
        ("u8" | "i8" | "bool", _) => (reference_count, 1),
        ("u16" | "i16", _) => (reference_count, 2),
        ("u32" | "i32" | "f32" | "char", _) => (reference_count, 4),
        ("u64" | "i64" | "f64" | "usize" | "isize", _) => (reference_count, 8),
        ("u128" | "i128" | "core::ops::range::Range<usize>", _) => (reference_count, 16),
        ("core::fmt::Arguments", _) => (reference_count, Formatter::MESSAGE),
        // The innermost reference to these types is a wide pointer.
        ("str", Some(thin_count)) => (thin_count, Formatter::TEXT),
        (_, Some(thin_count)) if is_dynamic => (thin_count, Formatter::DYNAMIC),
        _ => (0, 0),
    };
    let type_name = names::strip_modules(type_name);
    let name = format!("{} as {trait_name}", &type_name[..type_name.floor_char_boundary(200)]);
    let name = &name[..name.floor_char_boundary(u8::MAX.into())];
    Some([&[reference_count, size, name.len() as u8], name.as_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptors_count_references() {
        let encode = |implementation| encode_descriptor(&format!("<{implementation}>::fmt")).unwrap();
        assert_eq!(encode("&&mut u16 as core::fmt::LowerHex"), b"\x02\x02\x0fu16 as LowerHex");
        assert_eq!(encode("&str as core::fmt::Debug"), b"\x00\xff\x0cstr as Debug");
        assert_eq!(encode("&app::Point as core::fmt::Debug"), b"\x00\x00\x0ePoint as Debug");
        assert_eq!(encode_descriptor("<app::Point as app::Pretty>::fmt"), None);
    }
}
