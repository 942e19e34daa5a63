//! Mutation of globals, attributes and instructions.

use super::sys::*;
use super::value::find_attribute_kind;
use super::{Linkage, Type, Value};

impl Value {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.type_of().0))
    }

    pub fn replace_uses(self, replacement: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, replacement.0));
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Removes an instruction or variable that has no uses.
    pub fn erase(self) {
        if self.is_variable() {
            llvm!(LLVMDeleteGlobal(self.0))
        } else {
            llvm!(LLVMInstructionEraseFromParent(self.0))
        }
    }

    /// Removes the metadata `name` from a function, variable or instruction.
    pub fn remove_metadata(self, name: &str) {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32));
        if self.is_function() || self.is_variable() {
            llvm!(LLVMGlobalEraseMetadata(self.0, kind))
        } else {
            llvm!(LLVMSetMetadata(self.0, kind, std::ptr::null_mut()))
        }
    }

    // Globals.

    pub fn set_linkage(self, linkage: Linkage) {
        let linkage = match linkage {
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
            Linkage::External => LLVMLinkage::LLVMExternalLinkage,
            Linkage::WeakOdr => LLVMLinkage::LLVMWeakODRLinkage,
            Linkage::WeakAny => LLVMLinkage::LLVMWeakAnyLinkage,
        };
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    /// Removes the ELF section and the COMDAT of a function or variable.
    pub fn clear_section(self) {
        llvm!(LLVMSetSection(self.0, c"".as_ptr()));
        llvm!(LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    /// Turns a variable into a declaration.
    pub fn remove_initializer(self) {
        llvm!(LLVMSetInitializer(self.0, std::ptr::null_mut()));
        llvm!(LLVMSetComdat(self.0, std::ptr::null_mut()));
        self.set_linkage(Linkage::External);
    }

    pub fn define_as_zero(self) {
        llvm!(LLVMSetInitializer(self.0, llvm!(LLVMConstNull(self.value_type().0))));
    }

    /// Makes a variable a zero-initialized constant.
    pub fn make_constant_zero(self) {
        self.define_as_zero();
        llvm!(LLVMSetGlobalConstant(self.0, 1));
    }

    pub fn set_personality(self, personality: Option<Self>) {
        llvm!(LLVMSetPersonalityFn(self.0, personality.map_or_default(|function| function.0)));
    }

    // Functions and calls.

    pub fn add_attribute(self, name: &str) {
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context(), find_attribute_kind(name), 0));
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute))
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute))
        }
    }

    /// Adds the string attribute `marker` to a function.
    pub fn add_marker(self, marker: &str) {
        let (start, len) = (marker.as_ptr().cast(), marker.len() as u32);
        let attribute = llvm!(LLVMCreateStringAttribute(self.context(), start, len, c"".as_ptr(), 0));
        llvm!(LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    /// Removes enum or string attributes of a function or call.
    pub fn remove_attributes(self, names: &[&str]) {
        self.remove_attributes_at(LLVMAttributeFunctionIndex, names);
    }

    /// Removes attributes of the return value of a function or call.
    pub fn remove_result_attributes(self, names: &[&str]) {
        self.remove_attributes_at(LLVMAttributeReturnIndex, names);
    }

    /// Removes attributes of every parameter of a function, or every argument of a call.
    pub fn remove_parameter_attributes(self, names: &[&str]) {
        let count = if self.is_function() { self.parameter_count() } else { self.arguments().len() };
        (1..=count as u32).for_each(|index| self.remove_attributes_at(index, names));
    }

    fn remove_attributes_at(self, index: u32, names: &[&str]) {
        let is_function = self.is_function();
        for name in names {
            let (start, len) = (name.as_ptr().cast(), name.len() as u32);
            match (find_attribute_kind(name), is_function) {
                (0, true) => llvm!(LLVMRemoveStringAttributeAtIndex(self.0, index, start, len)),
                (0, false) => llvm!(LLVMRemoveCallSiteStringAttribute(self.0, index, start, len)),
                (kind, true) => llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, index, kind)),
                (kind, false) => llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, index, kind)),
            }
        }
    }

    /// Sets the C calling convention, the only one that PTX device functions support.
    pub fn set_c_calling_convention(self) {
        if self.is_function() {
            llvm!(LLVMSetFunctionCallConv(self.0, 0))
        } else {
            llvm!(LLVMSetInstructionCallConv(self.0, 0))
        }
    }

    // Instructions.

    /// Sets the synchronization scope of an atomic instruction.
    pub fn set_sync_scope(self, name: &str) {
        let scope = llvm!(LLVMGetSyncScopeID(self.context(), name.as_ptr().cast(), name.len()));
        llvm!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// Runs `build` with a builder that inserts before this instruction, with its debug location.
    pub(super) fn insert_with(self, build: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef) -> Self {
        let builder = llvm!(LLVMCreateBuilderInContext(self.context()));
        llvm!(LLVMPositionBuilderBefore(builder, self.0));
        let scope = llvm!(LLVMGetSubprogram(self.function().0));
        if !scope.is_null() && llvm!(LLVMInstructionGetDebugLoc(self.0)).is_null() {
            // Inlining a call without a debug location produces malformed debug information.
            let line_zero =
                llvm!(LLVMDIBuilderCreateDebugLocation(self.context(), 0, 0, scope, std::ptr::null_mut()));
            llvm!(LLVMSetCurrentDebugLocation2(builder, line_zero));
        }
        let built = build(builder);
        llvm!(LLVMDisposeBuilder(builder));
        Self(built)
    }

    /// Inserts a call of `function` before this instruction.
    pub fn insert_call(self, function: Self, arguments: &[Self]) -> Self {
        self.insert_typed_call(function.value_type(), function, arguments)
    }

    pub(super) fn insert_typed_call(self, signature: Type, function: Self, arguments: &[Self]) -> Self {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (signature, count) = (signature.0, arguments.len() as u32);
        self.insert_with(|builder| {
            llvm!(LLVMBuildCall2(builder, signature, function.0, arguments.as_mut_ptr(), count, c"".as_ptr()))
        })
    }

    /// Inserts an 8-byte-aligned `alloca` of `bytes` bytes before this instruction.
    pub fn insert_alloca(self, bytes: u64) -> Self {
        let words = llvm!(LLVMArrayType2(llvm!(LLVMInt64TypeInContext(self.context())), bytes.div_ceil(8)));
        self.insert_with(|builder| llvm!(LLVMBuildAlloca(builder, words, c"".as_ptr())))
    }

    /// Replaces this instruction, which must not be a terminator, by `value`.
    pub fn replace(self, value: Self) {
        if !self.type_of().is_void() {
            self.replace_uses(value);
        }
        self.erase();
    }

    /// Replaces this instruction, which must not be a terminator, by a zero of its type.
    pub fn replace_by_zero(self) {
        self.replace(Self(llvm!(LLVMConstNull(self.type_of().0))));
    }
}
