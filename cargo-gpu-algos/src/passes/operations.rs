//! Translates the device operations of directives into LLVM functions.

use crate::analysis::directives::Operation;
use crate::llvm::{Module, Type, Value};
use std::collections::BTreeMap;

/// The functions that operations may call. Later passes lower them.
const BUILTINS: &str = r#"
declare ptr @gpu_algos.thread_state() nounwind willreturn speculatable memory(none)
declare ptr @gpu_algos.describe(ptr) nounwind willreturn memory(none)
declare i32 @gpu_algos.may_print() nounwind willreturn memory(none)
declare i32 @gpu_algos.may_fail() nounwind willreturn memory(none)
declare i32 @gpu_algos.has_cleanup() nounwind willreturn memory(none)
declare ptr @gpu_algos.shared(i64, i64, i64) nomerge nounwind willreturn memory(none)
declare void @gpu_algos.unwind() noreturn
"#;

/// The textual IR of each operation in use, by function name.
#[derive(Default)]
pub struct Operations(BTreeMap<String, String>);

impl Operations {
    /// Declares in `module` the function that implements `operation`, with the signature of `call`.
    pub fn declare(&mut self, module: &Module, call: Value, operation: &Operation) -> Value {
        let result = call.type_of().to_string();
        let types: Vec<Type> = call.arguments().into_iter().map(Value::type_of).collect();
        let parameters = format_parameters(&types);
        let body = match operation {
            Operation::Llvm(body) => body.clone(),
            Operation::Ptx(text) => {
                let has_effects = call.callee().is_some_and(Value::has_side_effects);
                format_inline_ptx(text, has_effects, &result, &types, &parameters)
            }
        };
        let definition = format!("({parameters}) alwaysinline convergent {{\n{body}\n}}\n");
        let hash = blake3::hash(format!("{result}{definition}").as_bytes()).to_hex();
        let name = format!("gpu_algos.operation.{}", &hash[..16]);
        let function = module.declare(&name, call.called_type());
        self.0.entry(name).or_insert_with_key(|name| format!("define {result} @{name}{definition}"));
        function
    }

    pub fn format_definitions(&self) -> String {
        self.0.values().fold(BUILTINS.to_owned(), |ir, definition| ir + definition)
    }
}

/// Formats the parameter list `TYPE %0, TYPE %1, ...`.
pub fn format_parameters(types: &[Type]) -> String {
    let parameters = types.iter().enumerate().map(|(index, name)| format!("{name} %{index}"));
    parameters.collect::<Vec<_>>().join(", ")
}

fn format_inline_ptx(text: &str, has_effects: bool, result: &str, types: &[Type], arguments: &str) -> String {
    let select_constraint = |name: &str| match name {
        "i16" => "h",
        "i32" => "r",
        "float" => "f",
        "double" => "d",
        _ => "l",
    };
    let output = (result != "void").then(|| format!("={}", select_constraint(result)));
    let inputs = types.iter().map(|name| select_constraint(&name.to_string()).to_owned());
    let clobber = has_effects.then(|| "~{memory}".into());
    let constraints = output.into_iter().chain(inputs).chain(clobber).collect::<Vec<_>>().join(",");
    let (keyword, attributes) =
        if has_effects { ("sideeffect", "convergent") } else { ("", "willreturn memory(none)") };
    let assembly = format!(r#"asm {keyword} "{text}", "{constraints}""#);
    let call = format!("call {result} {assembly}({arguments}) nounwind {attributes}");
    if result == "void" { format!("{call}\nret void") } else { format!("%r = {call}\nret {result} %r") }
}
