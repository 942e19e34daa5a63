//! Rust's `-x` and `x.abs()` change only the sign bit, but PTX's `neg` and `abs` return an unspecified NaN for a NaN.
//!
//! They become integer operations unless all users are arithmetic, into which the assembler folds them.

use crate::llvm::{Module, TargetMachine, Value};
use anyhow::Result;

/// Each float type, its size in bits, and its register constraint.
const FLOATS: [(&str, u32, char); 2] = [("float", 32, 'f'), ("double", 64, 'd')];

pub fn preserve_nan_bits(machine: &TargetMachine, module: &Module) -> Result<()> {
    let mut has_changed = false;
    for instruction in module.instructions() {
        let is_abs = instruction.has_callee_prefix("llvm.fabs.");
        if !(is_abs || instruction.is_float_negation()) || instruction.users().into_iter().all(is_arithmetic)
        {
            continue;
        }
        let float = instruction.type_of();
        let Some(&(name, bits, register)) = FLOATS.iter().find(|(name, ..)| *name == float.to_string())
        else {
            continue;
        };
        let sign = 1u64 << (bits - 1);
        let (operation, mask) = if is_abs { ("and", sign - 1) } else { ("xor", sign) };
        let function = format!("gpu_algos.{operation}.{name}");
        if module.find(&function).is_none() {
            // LLVM would canonicalize plain integer operations back to `fneg` and `fabs`.
            module.link_ir(&format!(
                r#"define {name} @{function}({name} %x) alwaysinline {{
                    %r = call {name} asm "{operation}.b{bits} $0, $1, {mask:#x};", "={register},{register}"({name} %x) nounwind willreturn memory(none)
                    ret {name} %r
                }}"#
            ))?;
        }
        let function = module.internalize(&function)?;
        instruction.replace(instruction.insert_call(function, &instruction.operands()[..1]));
        has_changed = true;
    }
    if has_changed { machine.run_passes(module, "always-inline") } else { Ok(()) }
}

fn is_arithmetic(user: Value) -> bool {
    let prefixes = ["llvm.fma.", "llvm.sqrt.", "llvm.nvvm."];
    user.is_float_arithmetic() || prefixes.iter().any(|prefix| user.has_callee_prefix(prefix))
}
