//! Replaces host-only functions, variables and instructions by their device equivalents.

use crate::analysis::{Inputs, Unsupported, names, paths};
use crate::llvm::{Module, Type, Value};

/// The math intrinsics that NVPTX lacks or approximates. The runtime implements them under their C names.
const MATH_FUNCTIONS: [&str; 19] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10",
    "log", "log2", "log10", "pow", "powi", "ldexp",
];

/// Replaces the uses of `global` in `module` if necessary, and returns the global that they now reference.
pub fn replace_global(module: &Module, inputs: &Inputs, global: Value) -> Value {
    let (symbol, value_type) = (global.name(), global.value_type());
    let path = names::demangle(&symbol);
    let replacement = if global.is_variable() {
        replace_variable(module, global, &path)
    } else if let Some(intrinsic) = find_exact_intrinsic(&path) {
        Some(module.declare(intrinsic, value_type))
    } else if let Some(symbol) = find_runtime_name(&path).and_then(|name| inputs.find_runtime_symbol(&name)) {
        Some(module.declare(symbol, value_type))
    } else {
        Unsupported::for_function(&path).map(|error| error.declare_function(module, value_type))
    };
    replacement.inspect(|&replacement| global.replace_uses(replacement)).unwrap_or(global)
}

fn replace_variable(module: &Module, variable: Value, path: &str) -> Option<Value> {
    if path == "std_detect::detect::cache::CACHE" {
        // CPU feature detection reports no features, so callers take their portable path. The top
        // bit of each word marks the cache as initialized.
        return Some(module.add_constant(bytemuck::cast_slice(&[1u64 << 63; 8])));
    }
    if path == "std::panicking::panic_count::GLOBAL_PANIC_COUNT" {
        // A nonzero count makes an inlined `thread::panicking` call `is_zero_slow_path`.
        return Some(module.add_constant(&1u64.to_ne_bytes()));
    }
    let initializer = variable.initializer();
    if let Some(error) = initializer.and_then(|bytes| Unsupported::for_constant(&bytes.as_bytes()?)) {
        return Some(error.declare_variable(module, variable.value_type()));
    }
    let is_all_ones =
        |byte: Value| byte.as_bytes() == Some(vec![u8::MAX]) || byte.as_integer() == Some(u128::MAX);
    let is_one_byte = || module.size_of(variable.value_type()) == 1;
    if path.ends_with("::STORAGE") && is_one_byte() && initializer.is_some_and(is_all_ones) {
        // The same for the `cpufeatures` crate, where all ones mean "uninitialized".
        variable.make_constant_zero();
    }
    if !variable.is_declaration() && !variable.is_constant_variable() {
        // A use that survives optimization is rejected as undefined. With an initializer, the optimizer
        // could treat the variable as a constant.
        variable.remove_initializer();
    }
    None
}

fn find_runtime_name(path: &str) -> Option<String> {
    if let Some((_, name)) = paths::RUNTIME_REPLACEMENTS.iter().find(|(replaced, _)| *replaced == path) {
        return Some((*name).to_owned());
    }
    match path.split('.').collect::<Vec<_>>()[..] {
        ["llvm", name, "f32", ..] if MATH_FUNCTIONS.contains(&name) => Some(format!("{name}f")),
        ["llvm", name, "f64", ..] if MATH_FUNCTIONS.contains(&name) => Some(name.to_owned()),
        ["llvm", ..] => Some(path["llvm.".len()..].replace('.', "_")).filter(|name| name.contains('_')),
        // An unmangled C function.
        [name] if !name.contains("::") => Some(name.to_owned()),
        _ => None,
    }
}

/// `libm` implements these functions in x86 assembly or in software. The GPU has exact instructions for them.
fn find_exact_intrinsic(path: &str) -> Option<&'static str> {
    Some(match path.strip_prefix("libm::math::")?.rsplit("::").next()? {
        "sqrt" => "llvm.sqrt.f64",
        "sqrtf" => "llvm.sqrt.f32",
        "fma" => "llvm.fma.f64",
        "fmaf" => "llvm.fma.f32",
        _ => return None,
    })
}

/// Returns `instruction`, its replacement, or `None` if nothing remains that references a reachable global.
pub fn rewrite_instruction(module: &Module, inputs: &Inputs, instruction: Value) -> Option<Value> {
    let call_runtime = |name: &str, arguments: &[Value]| {
        let parameters: Vec<Type> = arguments.iter().map(|argument| argument.type_of()).collect();
        let signature = Type::function(instruction.type_of(), &parameters);
        let function = module.declare(inputs.find_runtime_symbol(name)?, signature);
        let call = instruction.insert_call(function, arguments);
        instruction.replace(call);
        Some(call)
    };
    if instruction.is_float_remainder() {
        // The back end's lowering of `frem` is inexact.
        let name = if instruction.type_of().to_string() == "float" { "fmodf" } else { "fmod" };
        return call_runtime(name, &instruction.operands()).or(Some(instruction));
    }
    let name = instruction.callee().filter(|_| instruction.is_call_instruction()).map_or_default(Value::name);
    if name.starts_with("llvm.threadlocal.address") {
        let signature = Type::function(instruction.type_of(), &[]);
        let function = Unsupported::for_thread_local().declare_function(module, signature);
        instruction.replace(instruction.insert_call(function, &[]));
        return None;
    }
    // A dev build's checks of std's `unsafe` preconditions would add a panic path to every kernel.
    if name.starts_with("_R") && name.contains("18precondition_check") && instruction.type_of().is_void() {
        instruction.erase();
        return None;
    }
    Some(instruction)
}
