//! Contexts and modules.

use super::sys::*;
use super::{Linkage, Type, Value, borrow_bytes, collect_values, take_message, to_c_string};
use anyhow::{Context as _, Result, bail, ensure};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

/// Owns types and metadata. It is not thread-safe.
pub struct Context(LLVMContextRef);

impl Context {
    pub fn new() -> Self {
        /// By default the back end continues after an error and emits invalid code. Warnings are ignored.
        extern "C" fn handle_diagnostic(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
            if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
                super::target_machine::exit_with_error(&take_message(llvm!(LLVMGetDiagInfoDescription(
                    diagnostic
                ))));
            }
        }
        let context = llvm!(LLVMContextCreate());
        let handler: LLVMDiagnosticHandler = Some(handle_diagnostic);
        llvm!(LLVMContextSetDiagnosticHandler(context, handler, null_mut()));
        Self(context)
    }

    fn wrap_module(&self, raw: LLVMModuleRef) -> Module<'_> {
        Module { raw, context: PhantomData }
    }

    pub fn create_module(&self) -> Module<'_> {
        self.wrap_module(llvm!(LLVMModuleCreateWithNameInContext(c"".as_ptr(), self.0)))
    }

    /// Parses the globals of `bitcode`. Function bodies are parsed by [`Module::materialize`] or by linking.
    pub fn load_lazily<'a>(&'a self, bitcode: &'a [u8]) -> Result<Module<'a>> {
        let buffer = wrap_buffer(bitcode);
        let mut raw = null_mut();
        ensure!(llvm!(LLVMGetBitcodeModuleInContext2(self.0, buffer, &mut raw)) == 0, "cannot read bitcode");
        Ok(self.wrap_module(raw))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.0));
    }
}

pub struct Module<'a> {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: PhantomData<&'a Context>,
}

impl Module<'_> {
    pub fn functions(&self) -> Vec<Value> {
        collect_values(llvm!(LLVMGetFirstFunction(self.raw)), |item| llvm!(LLVMGetNextFunction(item)))
    }

    /// The functions that have bodies.
    pub fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn variables(&self) -> Vec<Value> {
        collect_values(llvm!(LLVMGetFirstGlobal(self.raw)), |item| llvm!(LLVMGetNextGlobal(item)))
    }

    pub fn aliases(&self) -> Vec<Value> {
        collect_values(llvm!(LLVMGetFirstGlobalAlias(self.raw)), |item| llvm!(LLVMGetNextGlobalAlias(item)))
    }

    /// The instructions of all functions.
    pub fn instructions(&self) -> Vec<Value> {
        self.definitions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn globals(&self) -> Vec<Value> {
        [self.functions(), self.variables(), self.aliases()].concat()
    }

    /// The function, variable or alias called `name`.
    pub fn find(&self, name: &str) -> Option<Value> {
        let (start, len) = (name.as_ptr().cast(), name.len());
        Value::new(llvm!(LLVMGetNamedFunctionWithLength(self.raw, start, len)))
            .or_else(|| Value::new(llvm!(LLVMGetNamedGlobalWithLength(self.raw, start, len))))
            .or_else(|| Value::new(llvm!(LLVMGetNamedGlobalAlias(self.raw, start, len))))
    }

    /// Like [`find`](Self::find), for a symbol that must exist.
    pub fn require(&self, name: &str) -> Result<Value> {
        self.find(name).with_context(|| format!("symbol `{name}` not found in the device code"))
    }

    pub fn set_linkages(&self, names: &[&str], linkage: Linkage) -> Result<()> {
        names.iter().try_for_each(|name| self.require(name).map(|global| global.set_linkage(linkage)))
    }

    /// Returns the definition `name` that generated IR added, and makes it internal.
    pub fn internalize(&self, name: &str) -> Result<Value> {
        self.require(name).inspect(|global| global.set_linkage(Linkage::Internal))
    }

    /// The direct calls of the function `name`.
    pub fn find_calls(&self, name: &str) -> Vec<Value> {
        self.find(name).map_or_default(Value::calls)
    }

    /// Returns the function `name`, declaring it with `signature` if it does not exist.
    pub fn declare(&self, name: &str, signature: Type) -> Value {
        self.find(name).unwrap_or_else(|| {
            Value(llvm!(LLVMAddFunction(self.raw, to_c_string(name).as_ptr(), signature.0)))
        })
    }

    /// Like [`declare`](Self::declare), with the signature `void()`.
    pub fn declare_void_function(&self, name: &str) -> Value {
        let void = Type(llvm!(LLVMVoidTypeInContext(llvm!(LLVMGetModuleContext(self.raw)))));
        self.declare(name, Type::function(void, &[]))
    }

    /// Declares a variable. LLVM appends a suffix if `name` is in use.
    pub fn declare_variable(&self, name: &str, value_type: Type) -> Value {
        Value(llvm!(LLVMAddGlobal(self.raw, value_type.0, to_c_string(name).as_ptr())))
    }

    /// Declares a variable with the type, address space and alignment of `variable`.
    pub fn declare_like(&self, variable: Value, name: &str) -> Value {
        let (value_type, space) =
            (variable.value_type().0, llvm!(LLVMGetPointerAddressSpace(variable.type_of().0)));
        let declared =
            llvm!(LLVMAddGlobalInAddressSpace(self.raw, value_type, to_c_string(name).as_ptr(), space));
        llvm!(LLVMSetAlignment(declared, llvm!(LLVMGetAlignment(variable.0))));
        Value(declared)
    }

    /// Adds an internal constant whose initializer is `bytes`.
    pub fn add_constant(&self, bytes: &[u8]) -> Value {
        let context = llvm!(LLVMGetModuleContext(self.raw));
        let initializer =
            Value(llvm!(LLVMConstStringInContext2(context, bytes.as_ptr().cast(), bytes.len(), 1)));
        let variable = self.declare_variable("bytes", initializer.type_of());
        llvm!(LLVMSetInitializer(variable.0, initializer.0));
        llvm!(LLVMSetGlobalConstant(variable.0, 1));
        if bytes.len().is_multiple_of(8) {
            llvm!(LLVMSetAlignment(variable.0, 8));
        }
        variable.set_linkage(Linkage::Internal);
        variable
    }

    /// Parses the body of `function` in a module from [`Context::load_lazily`].
    pub fn materialize(&self, function: Value) {
        // The C API has no function for this, but an empty pass manager materializes its input.
        let manager = llvm!(LLVMCreateFunctionPassManagerForModule(self.raw));
        llvm!(LLVMRunFunctionPassManager(manager, function.0));
        llvm!(LLVMDisposePassManager(manager));
    }

    /// Links in the external definitions of `other`, and the internal ones that they reference.
    pub fn link(&self, other: Module) -> Result<()> {
        let other = std::mem::ManuallyDrop::new(other);
        ensure!(llvm!(LLVMLinkModules2(self.raw, other.raw)) == 0, "cannot link bitcode");
        Ok(())
    }

    /// Parses the textual IR `ir` and links it in.
    pub fn link_ir(&self, ir: &str) -> Result<()> {
        // The parser requires a NUL byte after the end of the buffer.
        let ir = to_c_string(ir);
        let buffer = wrap_buffer(ir.as_bytes());
        let (mut raw, mut error) = (null_mut(), null_mut());
        let status =
            llvm!(LLVMParseIRInContext2(llvm!(LLVMGetModuleContext(self.raw)), buffer, &mut raw, &mut error));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if status != 0 {
            bail!("cannot parse generated IR: {}", take_message(error));
        }
        llvm!(LLVMSetTarget(raw, llvm!(LLVMGetTarget(self.raw))));
        llvm!(LLVMSetDataLayout(raw, llvm!(LLVMGetDataLayoutStr(self.raw))));
        self.link(Module { raw, context: PhantomData })
    }

    pub fn strip_debug_info(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn remove_inline_assembly(&self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0));
    }

    pub fn verify(&self) -> Result<()> {
        let mut report = null_mut();
        let status =
            llvm!(LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut report));
        let report = take_message(report);
        ensure!(status == 0, "the device code is malformed; this is a bug in gpu-algos\n{report}");
        Ok(())
    }

    /// The ABI size of `value_type` in bytes.
    pub fn size_of(&self, value_type: Type) -> u64 {
        llvm!(LLVMABISizeOfType(llvm!(LLVMGetModuleDataLayout(self.raw)), value_type.0))
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn to_text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.raw)))
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        Self { raw: llvm!(LLVMCloneModule(self.raw)), context: PhantomData }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeModule(self.raw));
    }
}

/// Returns a buffer that borrows `bytes`.
fn wrap_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    llvm!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0))
}

pub(super) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = borrow_bytes(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer))).to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}
