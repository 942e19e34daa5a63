//! Loads the LLVM shared library of the user's rustc, whose version matches that rustc's bitcode.

use anyhow::{Context, Result};
use libloading::Library;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static LIBRARY: OnceLock<Library> = OnceLock::new();

/// Calls a function of LLVM's C API, with the signature from `llvm-sys` and the address from the loaded library.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let address = *ADDRESS.get_or_init(|| $crate::llvm::library::find_symbol(stringify!($function)));
        // The closure is never called, so the linker does not need the symbol.
        let declared = || {
            let pointer: unsafe extern "C" fn($(llvm!(@infer $argument)),*) -> _ = $crate::llvm::sys::$function;
            pointer
        };
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        // SAFETY: `address` is that of the declared function. Callers pass valid handles (see `llvm`).
        unsafe { $crate::llvm::library::cast_function(declared, address)($($argument),*) }
    }};
    (@infer $argument:expr) => { _ };
}

pub(super) fn find_symbol(name: &str) -> usize {
    let library = LIBRARY.get().expect("`llvm::initialize` was called");
    // SAFETY: the symbol is not dereferenced.
    match unsafe { library.get::<*const ()>(name) } {
        Ok(symbol) => symbol.expose_provenance(),
        Err(error) => panic!("symbol `{name}` not found in rustc's LLVM: {error}"),
    }
}

/// `address` must be that of a function whose pointer type is `F`.
pub(super) unsafe fn cast_function<F>(_: impl FnOnce() -> F, address: usize) -> F {
    // SAFETY: the caller guarantees that `address` is a valid function pointer of type `F`.
    unsafe { std::mem::transmute_copy(&std::ptr::with_exposed_provenance::<()>(address)) }
}

/// Loads LLVM from the toolchain at `sysroot`, and returns the library's path.
pub fn load(sysroot: &Path) -> Result<PathBuf> {
    let directory = sysroot.join("lib");
    let files = crate::files::list_directory(&directory)?;
    let find_named =
        |part: &'static str| files.iter().filter(move |file| crate::files::file_name(file).contains(part));
    // Distributions link rustc to the system's LLVM, whose symbols are then found through the driver.
    let candidates = find_named("-rust-").filter(|file| crate::files::file_name(file).starts_with("libLLVM"));
    let (library, file) = candidates
        .chain(find_named("librustc_driver"))
        // SAFETY: rustc loads the same library, so its initializers are safe to run.
        .find_map(|file| Some((unsafe { Library::new(file) }.ok()?, file)))
        .with_context(|| format!("no LLVM library found in {}", directory.display()))?;
    // SAFETY: the symbol is not dereferenced.
    unsafe { library.get::<*const ()>("LLVMInitializeNVPTXTarget") }
        .with_context(|| format!("{} has no NVPTX back end; use a toolchain from rustup", file.display()))?;
    LIBRARY.get_or_init(|| library);
    Ok(file.clone())
}
