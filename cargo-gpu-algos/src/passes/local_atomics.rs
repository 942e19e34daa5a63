//! PTX has no atomic operations on local memory, so an address that may be local is tested at run time.
//!
//! Only one thread can access a local variable, so the non-atomic form is equivalent there.

use super::operations::format_parameters;
use crate::llvm::{Linkage, Module, TargetMachine, Value};
use anyhow::Result;

pub fn guard_atomics(machine: &TargetMachine, module: &Module) -> Result<()> {
    let instructions = module.instructions();
    if !instructions.iter().any(|instruction| instruction.is_alloca()) {
        return Ok(());
    }
    let mut has_changed = false;
    for (index, instruction) in instructions.into_iter().enumerate() {
        let Some(address) = instruction.atomic_address() else { continue };
        let bases = address.pointer_bases();
        if !bases.iter().copied().any(may_be_local) {
            continue;
        }
        let name = format!("gpu_algos.access.{index}");
        let local_form = instruction.outline(module, &format!("{name}.local"));
        local_form.run_passes("lower-atomic")?;
        let mut forms = vec![local_form];
        if !bases.iter().all(|base| base.is_alloca()) {
            forms.push(instruction.outline(module, &format!("{name}.atomic")));
            module.link_ir(&format_dispatch(&name, instruction, address))?;
            forms.insert(0, module.require(&name)?);
        }
        for form in &forms {
            form.set_linkage(Linkage::Internal);
            form.add_attribute("alwaysinline");
        }
        instruction.replace(instruction.insert_call(forms[0], &instruction.operands()));
        has_changed = true;
    }
    if has_changed { machine.run_passes(module, "always-inline") } else { Ok(()) }
}

/// Constants are global or shared, and so is every address space that the compiler introduces.
fn may_be_local(base: Value) -> bool {
    !base.is_constant() && !base.is_address_space_cast() && base.type_of().to_string() == "ptr"
}

/// The IR of the function `name`, which calls `name.local` or `name.atomic` with the operands of `instruction`.
fn format_dispatch(name: &str, instruction: Value, address: Value) -> String {
    let (result, operands) = (instruction.type_of(), instruction.operands());
    let parameters = format_parameters(&operands.iter().map(|operand| operand.type_of()).collect::<Vec<_>>());
    let address_index = operands.iter().position(|&operand| operand == address).unwrap_or(0);
    let [local, atomic] = ["local", "atomic"].map(|form| {
        let call = format!("call {result} @{name}.{form}({parameters})");
        if result.is_void() {
            format!("{call} ret void")
        } else {
            format!("%{form}.result = {call} ret {result} %{form}.result")
        }
    });
    format!(
        "declare {result} @{name}.local({parameters})
        declare {result} @{name}.atomic({parameters})
        define {result} @{name}({parameters}) {{
            %is_local = call i1 @llvm.nvvm.isspacep.local(ptr %{address_index})
            br i1 %is_local, label %local, label %atomic
            local: {local}
            atomic: {atomic}
        }}"
    )
}
