//! The NVPTX back end and the optimizer.

use super::module::take_buffer;
use super::sys::*;
use super::{Context, Module, Value, library, take_message, to_c_string};
use anyhow::{Result, bail, ensure};
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";
const ARCHITECTURE: &CStr = c"sm_75";
/// The PTX version of CUDA 12.0.
const FEATURES: &CStr = c"+ptx80";

const OPTIONS: [&CStr; 5] = [
    c"cargo-gpu-algos",
    // Loops over a thread's items must be fully unrolled, or the items move to local memory.
    c"-unroll-threshold=2400",
    // NVPTX has no runtime library to convert between floats and 128-bit integers.
    c"-expand-fp-convert-bits=64",
    // In LLVM 22 this pass subtracts indices before it widens them, and so miscompiles `sort_unstable`.
    c"-opt-disable=slsr",
    // With `-opt-disable`, LLVM would otherwise log every pass that it runs.
    c"-opt-bisect-verbose=false",
];

/// Loads the LLVM of the toolchain at `sysroot`, and returns the library's path.
pub fn initialize(sysroot: &Path) -> Result<PathBuf> {
    let file = library::load(sysroot)?;
    llvm!(LLVMInitializeNVPTXTargetInfo());
    llvm!(LLVMInitializeNVPTXTarget());
    llvm!(LLVMInitializeNVPTXTargetMC());
    llvm!(LLVMInitializeNVPTXAsmPrinter());
    let handler: LLVMFatalErrorHandler = Some(handle_fatal_error);
    llvm!(LLVMInstallFatalErrorHandler(handler));
    let options = OPTIONS.map(CStr::as_ptr);
    llvm!(LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr()));
    ensure!(
        is_pass_disabled("slsr")?,
        "LLVM {} ignores `-opt-disable=slsr`, and that pass miscompiles GPU code; update cargo-gpu-algos, or use an older toolchain",
        version()
    );
    Ok(file)
}

/// Whether `pass` exists and leaves unchanged a function that straight-line strength reduction would rewrite.
/// LLVM reports neither an unknown option nor an unknown name in `-opt-disable`.
fn is_pass_disabled(pass: &str) -> Result<bool> {
    let context = Context::new();
    let module = context.create_module();
    module.link_ir(
        "declare void @consume(i32)
        define void @probe(i32 %base, i32 %stride) {
            %first = mul i32 %base, %stride
            call void @consume(i32 %first)
            %next = add i32 %base, 1
            %second = mul i32 %next, %stride
            call void @consume(i32 %second)
            ret void
        }",
    )?;
    let original = module.to_text();
    Ok(TargetMachine::new()?.run_passes(&module, pass).is_ok() && module.to_text() == original)
}

thread_local! {
    static ERROR_CONTEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Sets the kernel name that a fatal LLVM error on this thread reports.
pub fn set_error_context(kernel_name: String) {
    ERROR_CONTEXT.set(kernel_name);
}

extern "C" fn handle_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a NUL-terminated `reason`.
    exit_with_error(&unsafe { CStr::from_ptr(reason) }.to_string_lossy())
}

pub(super) fn exit_with_error(reason: &str) -> ! {
    eprintln!("error: the NVPTX back end cannot compile `{}`", ERROR_CONTEXT.take());
    eprintln!("  = note: {}", reason.lines().next().unwrap_or_default());
    eprintln!("  = help: this is a limitation of gpu-algos; please report it, with the closure");
    // SAFETY: `_exit` has no precondition. `exit` would run LLVM's destructors while other threads use LLVM.
    unsafe { libc::_exit(1) }
}

pub fn version() -> String {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(LLVMGetVersion(&mut major, &mut minor, &mut patch));
    format!("{major}.{minor}.{patch}")
}

/// Optimizes modules for NVPTX and emits PTX.
pub struct TargetMachine(LLVMTargetMachineRef);

impl TargetMachine {
    pub fn new() -> Result<Self> {
        let (mut target, mut error) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut error)) != 0 {
            bail!("{}", take_message(error));
        }
        Ok(Self(llvm!(LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            ARCHITECTURE.as_ptr(),
            FEATURES.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocDefault,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    /// Sets the triple and data layout of `module`. Sizes and alignments are the same as on the host.
    pub fn set_target(&self, module: &Module) {
        let layout = llvm!(LLVMCreateTargetDataLayout(self.0));
        llvm!(LLVMSetTarget(module.raw, TRIPLE.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(module.raw, layout));
        llvm!(LLVMDisposeTargetData(layout));
    }

    /// Runs `passes`, in the syntax of `opt -passes`.
    pub fn run_passes(&self, module: &Module, passes: &str) -> Result<()> {
        run_with_options(|options| {
            llvm!(LLVMRunPasses(module.raw, to_c_string(passes).as_ptr(), self.0, options))
        })
    }

    pub fn emit_ptx(&self, module: &Module) -> Result<String> {
        let (mut error, mut buffer) = (null_mut(), null_mut());
        let assembly = LLVMCodeGenFileType::LLVMAssemblyFile;
        if llvm!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw, assembly, &mut error, &mut buffer))
            != 0
        {
            bail!("{}", take_message(error));
        }
        Ok(String::from_utf8(take_buffer(buffer))?)
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}

impl Value {
    /// Runs target-independent `passes` on this function.
    pub fn run_passes(self, passes: &str) -> Result<()> {
        run_with_options(|options| {
            llvm!(LLVMRunPassesOnFunction(self.0, to_c_string(passes).as_ptr(), null_mut(), options))
        })
    }
}

fn run_with_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<()> {
    let options = llvm!(LLVMCreatePassBuilderOptions());
    llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
    llvm!(LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
    let error = run(options);
    llvm!(LLVMDisposePassBuilderOptions(options));
    if !error.is_null() {
        // SAFETY: `error` is not null, so LLVM returns a NUL-terminated message.
        bail!("{}", unsafe { CStr::from_ptr(llvm!(LLVMGetErrorMessage(error))) }.to_string_lossy());
    }
    Ok(())
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_or_enabled_pass_is_not_reported_as_disabled() {
        initialize(&crate::process::find_sysroot().unwrap()).unwrap();
        assert!(!is_pass_disabled("renamed-slsr").unwrap());
        assert!(!is_pass_disabled("strip").unwrap());
    }
}
