//! Parses directives: the `asm!` comments with which `gpu-kernels` annotates device code.

/// The attribute of a function at which unwinding stops.
pub const CATCH_MARKER: &str = "gpu-algos-catch";
/// The attribute of the function that every print calls.
pub const PRINT_MARKER: &str = "gpu-algos-print";
/// The attribute of the function that every panic calls.
pub const PANIC_MARKER: &str = "gpu-algos-panic";
/// The attribute of a function with an atomic operation on which a thread may spin.
pub const SPIN_MARKER: &str = "gpu-algos-spin";

pub enum Directive {
    Operation(Operation),
    /// Adds this attribute to the enclosing function.
    Marker(&'static str),
    /// Identifies a kernel root, with the protocol version and the kernel's constants.
    Kernel(Vec<u64>),
    /// Its operand is the type marker of a printed type.
    PrintedType,
    /// `on_device!()`.
    DeviceQuery,
    /// Affects only the host build.
    Ignored,
    /// Ordinary inline assembly for the host.
    HostAssembly,
}

/// A device operation, as inline PTX or as the body of an LLVM function.
pub enum Operation {
    Ptx(String),
    Llvm(String),
}

pub fn parse_directive(template: &str) -> Directive {
    let Some((text, _)) = template.strip_prefix("/* gpu-algos:").and_then(|rest| rest.rsplit_once(" @@"))
    else {
        return translate_host_assembly(template).map_or(Directive::HostAssembly, Directive::Operation);
    };
    let (kind, body) = text.split_once(' ').unwrap_or((text, ""));
    let body = body.replace("$$", "$");
    match kind {
        "ptx" => Directive::Operation(Operation::Ptx(body)),
        "llvm" => Directive::Operation(Operation::Llvm(body)),
        "catch" => Directive::Marker(CATCH_MARKER),
        "print" => Directive::Marker(PRINT_MARKER),
        "panic" => Directive::Marker(PANIC_MARKER),
        "spin" => Directive::Marker(SPIN_MARKER),
        "kernel" => Directive::Kernel(body.split(' ').filter_map(|number| number.parse().ok()).collect()),
        "printed" => Directive::PrintedType,
        "on-device" => Directive::DeviceQuery,
        _ => Directive::Ignored,
    }
}

/// Returns the device equivalent of the host assembly `template`, if it has one.
fn translate_host_assembly(template: &str) -> Option<Operation> {
    let format_sqrt =
        |float, suffix| format!("%r = call {float} @llvm.sqrt.{suffix}({float} %0) ret {float} %r");
    Some(match template {
        // `black_box`
        "" => Operation::Ptx(String::new()),
        // The `libm` crate's square roots.
        "sqrtss ${0:x}, ${0:x}" => Operation::Llvm(format_sqrt("float", "f32")),
        "sqrtsd ${0:x}, ${0:x}" => Operation::Llvm(format_sqrt("double", "f64")),
        _ => return None,
    })
}
