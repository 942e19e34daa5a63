//! Evaluates the ID under which the host looks up each kernel.
//!
//! The ID is not part of the cached code, because it changes whenever a closure is added earlier in the
//! same function.

use crate::analysis::KernelRoot;
use crate::llvm::{Context, Linkage, TargetMachine, Value};
use crate::passes::{retarget, split};
use anyhow::{Context as _, Result};

/// These passes fold a dev build's computation of a `TypeId`, which includes a virtual call.
const PASSES: &str = "cgscc(devirt<4>(inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg)))";

pub fn evaluate_ids(bitcode: &[u8], roots: &[KernelRoot]) -> Result<Vec<u128>> {
    let (context, machine) = (Context::new(), TargetMachine::new()?);
    let symbols: Vec<&str> = roots.iter().map(|root| root.id_symbol.as_str()).collect();
    let module = split::extract_symbols(&context, bitcode, &symbols)?;
    retarget::retarget_module(&machine, &module);
    module.set_linkages(&symbols, Linkage::External)?;
    machine.run_passes(&module, PASSES)?;
    let read_id = |symbol| {
        let result = module.require(symbol)?.instructions().pop().and_then(|exit| exit.operands().pop());
        result.and_then(Value::as_integer).with_context(|| format!("`{symbol}` does not fold to a constant"))
    };
    symbols.iter().copied().map(read_id).collect()
}
