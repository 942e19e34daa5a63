//! The operations that cannot run on a GPU, with their error messages.
//!
//! Each use becomes a reference to an undefined symbol whose name encodes the message. Only references
//! that survive optimization are errors.

use super::{names, paths};
use crate::llvm::{Module, Type, Value};

const SYMBOL_PREFIX: &str = "gpu_algos.unsupported\t";
const HELP_USE_HOST: &str = "do this on the host, before or after the call";
const HELP_USE_RUST: &str = "write it in plain Rust, or enable the crate's scalar or portable feature";

struct Rule {
    /// Path prefixes of the functions that are rejected.
    rejected: &'static [&'static str],
    /// Path prefixes of accepted functions. An error inside one of them uses this rule's message.
    callers: &'static [&'static str],
    message: &'static str,
    help: &'static str,
}

/// The first matching rule applies.
const RULES: &[Rule] = &[
    Rule {
        rejected: &["std::io::stdio::_print"],
        callers: &[],
        message: "`print!` and `println!` cannot run on a GPU",
        help: "use `dprintln!` or `dprint!`",
    },
    Rule {
        rejected: &["std::io::stdio::_eprint"],
        callers: &[],
        message: "`eprintln!` and `dbg!` cannot run on a GPU",
        help: "use `deprintln!` or `ddbg!`",
    },
    Rule {
        rejected: &["alloc::fmt::"],
        callers: &[],
        message: "`format!` creates a `String`, and heap allocation cannot run on a GPU",
        help: "pass the format string to `dprintln!` or `panic!` directly, or return the values and format them on the host",
    },
    Rule {
        rejected: &[
            "__rustc::__rust_alloc",
            "__rustc::__rust_realloc",
            "__rustc::__rust_dealloc",
            "__rustc::__rust_no_alloc",
            "alloc::alloc::",
            "alloc::raw_vec::",
        ],
        callers: &["std::collections::"],
        message: "heap allocation cannot run on a GPU",
        help: "use an array, or create a `DeviceVec` before the call and capture its `view()`",
    },
    Rule {
        rejected: &["std::io::stdio::", "std::fs::", "std::net::", "std::os::"],
        callers: &[],
        message: "I/O cannot run on a GPU",
        help: "print with `dprintln!`; read input on the host, and pass it in a `DeviceVec`",
    },
    Rule {
        rejected: &["std::thread::local::", "std::sys::thread_local::"],
        callers: &[],
        message: "thread-local storage cannot be used on a GPU",
        help: "use a local variable, or capture the value",
    },
    Rule {
        rejected: &["std::sync::lazy_lock::", "std::sync::once_lock::"],
        callers: &[],
        message: "a `LazyLock` or `OnceLock` is initialized in host memory, which a GPU cannot access",
        help: "copy its value to a local variable or a `DeviceVec` before the call, or compute it in a `const`",
    },
    Rule {
        rejected: &["std::thread::", "std::sync::", "std::sys::sync::", "std::sys::thread::", "rayon_core::"],
        callers: &["rayon::"],
        message: "threads and locks cannot run on a GPU",
        help: "the closure already runs in parallel; share results through a `DeviceVec`'s `cells()`",
    },
    Rule {
        rejected: &["std::panicking::", "std::panic::", "__rustc::rust_panic"],
        callers: &[],
        message: "a GPU supports `panic!` and assertions, but not the functions of `std::panic`",
        help: "panic with a message, and catch it around the call",
    },
    Rule {
        rejected: &["std::time::"],
        callers: &[],
        message: "a GPU cannot read the host's clock",
        help: "measure on the host, around the call and `gpu_algos::synchronize()`",
    },
    Rule {
        rejected: &["std::process::", "std::env::", "std::sys::", "std::rt::"],
        callers: &[],
        message: "a GPU has no operating system to call",
        help: HELP_USE_HOST,
    },
    Rule {
        rejected: paths::HOST_ONLY_MODULES,
        callers: paths::HOST_API_MODULES,
        message: "a closure on a GPU cannot create vectors or run algorithms",
        help: "create the vector before the call, capture its `view()`, and loop over the view",
    },
];

/// An unsupported capture or operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    pub message: String,
    pub help: String,
}

impl Unsupported {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    pub fn for_inline_assembly() -> Self {
        Self::new("the host's inline assembly cannot run on a GPU", HELP_USE_RUST)
    }

    pub fn for_frame_size(frame_bytes: u64, limit: u64) -> Self {
        let size = format!("local variables need {frame_bytes} bytes per thread");
        let help = "use a smaller array, or create a `DeviceVec` before the call and capture its `cells()`";
        Self::new(format!("{size}, and a GPU's limit is {limit} bytes"), help)
    }

    pub fn for_thread_local() -> Self {
        Self::for_function("std::thread::local::").expect("`RULES` contains this path")
    }

    fn for_x86_intrinsic(name: &str) -> Self {
        Self::new(format!("the x86 intrinsic `{name}` cannot run on a GPU"), HELP_USE_RUST)
    }

    /// Returns the error for calling the function `path`, if a rule rejects it.
    pub fn for_function(path: &str) -> Option<Self> {
        match path.strip_prefix("llvm.x86.") {
            Some(name) => Some(Self::for_x86_intrinsic(name)),
            None => Self::match_rule(path.trim_start_matches('<'), |rule| rule.rejected),
        }
    }

    /// Returns the error that replaces any error inside the function `path`, if there is one.
    pub fn for_caller(path: &str) -> Option<Self> {
        let path = names::trim_to_crate(path);
        match path.strip_prefix("core::core_arch::") {
            Some(rest) => rest.rsplit("::").next().map(Self::for_x86_intrinsic),
            None => Self::for_function(path).or_else(|| Self::match_rule(path, |rule| rule.callers)),
        }
    }

    fn match_rule(path: &str, select_prefixes: fn(&Rule) -> &[&str]) -> Option<Self> {
        let rule =
            RULES.iter().find(|rule| select_prefixes(rule).iter().any(|prefix| path.starts_with(prefix)))?;
        Some(Self::new(rule.message, rule.help))
    }

    /// Returns the error for a constant with the initializer `bytes`, if it is the panic message of a
    /// `cuda_std` stub. rustc inlines those stubs, so their paths are not available.
    pub fn for_constant(bytes: &[u8]) -> Option<Self> {
        let end = memchr::memmem::find(bytes, b"` can only be used on the GPU with rustc_codegen_nvvm")?;
        let name = String::from_utf8_lossy(bytes[..end].rsplit(|&byte| byte == b'`').next()?);
        Some(Self::new(
            format!("`cuda_std`'s `{name}` is only a stub outside `rustc_codegen_nvvm`"),
            "take an element's index from `enumerate()` or `counting`, and print with `dprintln!`",
        ))
    }

    /// Returns the error for referencing `declaration`, unless it is an intrinsic or a builtin.
    pub fn for_declaration(declaration: Value) -> Option<Self> {
        let symbol = declaration.name();
        if let Some(encoded) = symbol.strip_prefix(SYMBOL_PREFIX) {
            let mut fields = encoded.split('\t');
            return Some(Self::new(fields.next()?, fields.next()?));
        }
        let path = names::demangle(&symbol);
        if symbol.starts_with("llvm.") || symbol.starts_with("gpu_algos") {
            None
        } else if declaration.is_variable() {
            let message = format!("the static `{path}` is mutable, and a GPU cannot access host memory");
            let help = "read it before the call and capture the value, or use a `DeviceVec`'s `cells()`";
            Some(Self::new(message, help))
        } else if path == symbol {
            let help = format!("use a Rust version of it, or {HELP_USE_HOST}");
            Some(Self::new(format!("the C function `{path}` cannot run on a GPU"), help))
        } else {
            let message = format!("`{}` comes from a library without bitcode", names::strip_generics(&path));
            Some(Self::new(message, "link that library statically, and build it with Cargo in this package"))
        }
    }

    fn encode_symbol(&self) -> String {
        format!("{SYMBOL_PREFIX}{}\t{}\t", self.message, self.help)
    }

    /// Declares a variable whose uses cause this error.
    pub fn declare_variable(&self, module: &Module, value_type: Type) -> Value {
        module.declare_variable(&self.encode_symbol(), value_type)
    }

    /// Declares a function with `signature` whose calls cause this error.
    pub fn declare_function(&self, module: &Module, signature: Type) -> Value {
        let function = module.declare(&format!("{}{signature}\t", self.encode_symbol()), signature);
        // Merged calls would lose their source locations.
        function.add_attribute("nomerge");
        function
    }
}

/// Returns the unsupported declarations that `module` references, each with its error.
pub fn find_unsupported(module: &Module) -> Vec<(Value, Unsupported)> {
    let used =
        module.globals().into_iter().filter(|global| global.is_declaration() && !global.users().is_empty());
    used.filter_map(|global| Some((global, Unsupported::for_declaration(global)?))).collect()
}
