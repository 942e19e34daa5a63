//! Generates the PTX entry point, with its parameters and the thread state.

use crate::analysis::{KernelRoot, captures::Captures, find_entry};
use crate::llvm::{Linkage, Module, Value};
use anyhow::Result;
use gpu_kernels::abi::image::{CaptureField, ENTRY, KernelMetadata};
use std::fmt::Write;

/// Every driver accepts 4 KiB of parameters. The launch context takes up to 128 bytes of that.
const MAX_PARAMETER_BYTES: u64 = 4096 - 128;
const MAX_PARAMETER_ALIGN: u64 = 16;
/// The limit on captures that contain references, which each thread copies in order to patch them.
const MAX_PATCHED_BYTES: u64 = 512;

const ROOT: &str = "gpu_algos.root";
pub const THREAD_STATE: &str = "gpu_algos.thread_state";

/// Adds the entry point, and returns the metadata that describes its parameter buffer.
pub fn add_entry(module: &Module, root: &KernelRoot) -> Result<KernelMetadata> {
    let Captures { ref fields, bytes, align, .. } = root.captures;
    let patched = fields.iter().filter(|capture| find_children(capture, fields).next().is_some());
    let patched_bytes: u64 = patched.map(|capture| capture.bytes).sum();
    let in_memory =
        bytes > MAX_PARAMETER_BYTES || align > MAX_PARAMETER_ALIGN || patched_bytes > MAX_PATCHED_BYTES;
    let format_byval =
        |bytes, align| format!(r#"ptr readonly byval([{bytes} x i8]) align {align} "nvvm.grid_constant""#);
    let (parameter, prologue) = if in_memory {
        let cast = "%capture0 = addrspacecast ptr addrspace(1) %parameters to ptr\n";
        ("ptr addrspace(1) noalias readonly".to_owned(), cast.to_owned())
    } else {
        (format_byval(bytes.max(1), align), patch_references(fields, align)?)
    };

    let body = module.require(&root.symbol)?;
    body.set_name(ROOT);
    body.set_linkage(Linkage::External);
    body.add_attribute("alwaysinline");
    module.link_ir(&format!(
        r#"declare void @{ROOT}(ptr, ptr)
        define ptx_kernel void @{}({} %context, {parameter} %parameters) convergent "nvvm.maxntid"="{}" {{
            {prologue}
            call void @{ROOT}(ptr %context, ptr %capture0)
            ret void
        }}"#,
        ENTRY.to_string_lossy(),
        format_byval(root.context_bytes, 8),
        root.max_threads,
    ))?;
    body.set_linkage(Linkage::Internal);
    Ok(KernelMetadata {
        parameter_bytes: bytes.max(1),
        parameter_align: align,
        max_threads: root.max_threads as u32,
        flags: if in_memory { KernelMetadata::PARAMETERS_IN_MEMORY } else { 0 },
        ..KernelMetadata::default()
    })
}

/// Returns the fields that `parent` references, with their indices.
fn find_children<'a>(
    parent: &CaptureField,
    fields: &'a [CaptureField],
) -> impl Iterator<Item = (usize, &'a CaptureField)> {
    let range = parent.offset..parent.offset + parent.bytes;
    fields.iter().enumerate().skip(1).filter(move |(_, capture)| range.contains(&capture.reference))
}

/// Returns IR that defines `%captureN` as the address of each field, with its references patched to point
/// into the parameter buffer. The optimizer then loads borrowed values directly from that buffer.
fn patch_references(fields: &[CaptureField], align: u64) -> Result<String> {
    let mut ir = String::new();
    for (index, parent @ CaptureField { offset, bytes, .. }) in fields.iter().enumerate().rev() {
        let original = format!("getelementptr inbounds i8, ptr %parameters, i64 {offset}");
        if find_children(parent, fields).next().is_none() {
            writeln!(ir, "%capture{index} = {original}")?;
            continue;
        }
        let source_align = 1 << (offset | align).trailing_zeros();
        writeln!(
            ir,
            "%original{index} = {original}\n%capture{index} = alloca [{bytes} x i8], align {align}"
        )?;
        writeln!(
            ir,
            "call void @llvm.memcpy.p0.p0.i64(ptr align {align} %capture{index}, ptr align {source_align} %original{index}, i64 {bytes}, i1 false)"
        )?;
        for (target, capture) in find_children(parent, fields) {
            let field_offset = capture.reference - offset;
            let field_align = 1 << (field_offset | 8).trailing_zeros();
            let field = format!("getelementptr inbounds i8, ptr %capture{index}, i64 {field_offset}");
            writeln!(ir, "%reference{target} = {field}")?;
            writeln!(ir, "store ptr %capture{target}, ptr %reference{target}, align {field_align}")?;
        }
    }
    Ok(ir)
}

/// Allocates the thread state and marks global pointers. Must run after inlining.
pub fn finalize_entry(module: &Module, state_bytes: u64) -> Result<()> {
    module.link_ir(
        r#"@gpu_algos.state_address = internal addrspace(3) global ptr undef
        define ptr @gpu_algos.load_state() alwaysinline {
            %state = load ptr, ptr addrspace(3) @gpu_algos.state_address
            ret ptr %state
        }
        define void @gpu_algos.store_state(ptr %state) alwaysinline {
            store ptr %state, ptr addrspace(3) @gpu_algos.state_address
            ret void
        }
        define ptr @gpu_algos.global(i64 %address) alwaysinline {
            %global = inttoptr i64 %address to ptr addrspace(1)
            %generic = addrspacecast ptr addrspace(1) %global to ptr
            ret ptr %generic
        }"#,
    )?;
    let internalize = |name: &str| module.internalize(&format!("gpu_algos.{name}"));
    let kernel = find_entry(module)?;
    allocate_state(module, kernel, state_bytes, internalize("store_state")?, internalize("load_state")?);
    mark_global_pointers(kernel, internalize("global")?);
    Ok(())
}

/// Allocates the thread state in the frame of `kernel`. Other functions load its address from one word of
/// shared memory, which is valid because a local variable has the same address in every thread.
fn allocate_state(module: &Module, kernel: Value, bytes: u64, store_state: Value, load_state: Value) {
    let first = kernel.instructions()[0];
    let state = first.insert_alloca(bytes);
    let (kernel_calls, other_calls): (Vec<_>, Vec<_>) =
        module.find_calls(THREAD_STATE).into_iter().partition(|call| call.function() == kernel);
    if !other_calls.is_empty() {
        first.insert_call(store_state, &[state]);
    }
    kernel_calls.into_iter().for_each(|call| call.replace(state));
    other_calls.into_iter().for_each(|call| call.replace(call.insert_call(load_state, &[])));
}

/// Casts addresses from the parameter buffer to the global address space, which has faster instructions
/// and cannot alias local memory.
fn mark_global_pointers(kernel: Value, to_global: Value) {
    let is_from_parameters = |address: Value| {
        let bases = std::iter::successors(address.operands().first().copied(), |pointer| {
            pointer.is_gep().then(|| pointer.operands()[0])
        });
        address.is_load() && bases.last() == Some(kernel.parameter(1))
    };
    for cast in kernel.instructions().into_iter().filter(|instruction| instruction.is_int_to_pointer()) {
        let address = cast.operands()[0];
        let has_type = |value: Value, name| value.type_of().to_string() == name;
        if is_from_parameters(address) && has_type(address, "i64") && has_type(cast, "ptr") {
            cast.replace(cast.insert_call(to_global, &[address]));
        }
    }
}
