//! Assigns offsets to shared arrays.
//!
//! All are in dynamic shared memory, because static shared memory is limited to 48 KiB.

use crate::llvm::{Module, Value};
use anyhow::{Context, Result};
use gpu_kernels::thread::MAX_SHARED_ALIGN;

const REQUEST: &str = "gpu_algos.shared";
const AT_OFFSET: &str = "gpu_algos.shared_at";
/// The ID of the array whose size is a launch parameter. It is placed last.
const DYNAMIC_ARRAY_ID: u128 = 0;

/// Replaces each request for an array by its address, and returns the total size in bytes.
pub fn assign_offsets(module: &Module) -> Result<u64> {
    let mut requests = Vec::new();
    for call in module.instructions() {
        if call.callee().is_some_and(|callee| callee.name() == REQUEST) {
            let constants: Option<Vec<u128>> = call.arguments().into_iter().map(Value::as_integer).collect();
            let [id, bytes, align] = constants
                .and_then(|constants| constants.try_into().ok())
                .context("the size of a shared array is not a constant")?;
            requests.push((call, id, bytes as u64, align as u64));
        }
    }
    if requests.is_empty() {
        return Ok(0);
    }
    requests.sort_by_key(|&(_, id, ..)| (id == DYNAMIC_ARRAY_ID, id));

    module.link_ir(&format!(
        "@gpu_algos_shared = external addrspace(3) global [0 x i8], align {MAX_SHARED_ALIGN}
        define ptr @{AT_OFFSET}(i64 %offset) alwaysinline {{
            %shared = getelementptr i8, ptr addrspace(3) @gpu_algos_shared, i64 %offset
            %generic = addrspacecast ptr addrspace(3) %shared to ptr
            ret ptr %generic
        }}"
    ))?;
    let at_offset = module.internalize(AT_OFFSET)?;
    let mut total_bytes = 0u64;
    for array in requests.chunk_by(|a, b| a.1 == b.1) {
        let (_, _, bytes, align) = array[0];
        // Align to at least 16 bytes, so that LLVM can vectorize adjacent accesses.
        let offset = total_bytes.next_multiple_of(align.max(16));
        total_bytes = offset + bytes;
        for &(call, ..) in array {
            call.replace(call.insert_call(at_offset, &[call.arguments()[1].type_of().const_int(offset)]));
        }
    }
    Ok(total_bytes)
}
