//! Queries on values and types.

use super::sys::*;
use super::{borrow_bytes, copy_string, iterate_list, take_message};
use crate::graph::traverse;
use std::collections::HashSet;
use std::fmt;

/// A global, a constant, an argument or an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy)]
pub enum Linkage {
    Internal,
    External,
    /// Linked unless the destination module already has a definition.
    WeakOdr,
    /// Interposable, so the optimizer infers nothing from its body.
    WeakAny,
}

macro_rules! define_predicates {
    ($($method:ident = $test:ident,)*) => {$(
        pub fn $method(self) -> bool {
            !llvm!($test(self.0)).is_null()
        }
    )*};
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    define_predicates! {
        is_function = LLVMIsAFunction,
        is_variable = LLVMIsAGlobalVariable,
        is_global = LLVMIsAGlobalValue,
        is_constant = LLVMIsAConstant,
        is_instruction = LLVMIsAInstruction,
        is_call_instruction = LLVMIsACallInst,
        is_invoke = LLVMIsAInvokeInst,
        is_alloca = LLVMIsAAllocaInst,
        is_landing_pad = LLVMIsALandingPadInst,
        is_resume = LLVMIsAResumeInst,
        is_store = LLVMIsAStoreInst,
        is_address_space_cast = LLVMIsAAddrSpaceCastInst,
        is_phi = LLVMIsAPHINode,
        is_load = LLVMIsALoadInst,
        is_gep = LLVMIsAGetElementPtrInst,
        is_int_to_pointer = LLVMIsAIntToPtrInst,
        is_inline_assembly = LLVMIsAInlineAsm,
    }

    pub fn is_call(self) -> bool {
        self.is_call_instruction() || self.is_invoke() || !llvm!(LLVMIsACallBrInst(self.0)).is_null()
    }

    fn has_opcode(self, opcodes: &[LLVMOpcode]) -> bool {
        self.is_instruction() && opcodes.contains(&llvm!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is_atomic_update(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMAtomicRMW, LLVMOpcode::LLVMAtomicCmpXchg])
    }

    /// The address operand, if this is an atomic load, store or update.
    pub fn atomic_address(self) -> Option<Self> {
        let is_atomic = self.is_atomic_update()
            || (self.is_load() || self.is_store())
                && llvm!(LLVMGetOrdering(self.0)) != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
        is_atomic.then(|| self.operands()[usize::from(self.is_store())])
    }

    pub fn is_float_remainder(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMFRem])
    }

    pub fn is_float_negation(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMFNeg])
    }

    pub fn is_float_arithmetic(self) -> bool {
        use LLVMOpcode::*;
        self.has_opcode(&[LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFDiv, LLVMFCmp])
    }

    pub fn name(self) -> String {
        let mut len = 0;
        copy_string(llvm!(LLVMGetValueName2(self.0, &mut len)), len)
    }

    pub fn type_of(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn operands(self) -> Vec<Self> {
        let count = if llvm!(LLVMIsAUser(self.0)).is_null() { 0 } else { llvm!(LLVMGetNumOperands(self.0)) };
        (0..count as u32).filter_map(|index| Self::new(llvm!(LLVMGetOperand(self.0, index)))).collect()
    }

    pub fn users(self) -> Vec<Self> {
        let uses = iterate_list(llvm!(LLVMGetFirstUse(self.0)), |item| llvm!(LLVMGetNextUse(item)));
        let mut visited = HashSet::new();
        uses.map(|item| Self(llvm!(LLVMGetUser(item)))).filter(|&user| visited.insert(user)).collect()
    }

    /// The instructions that use this value, also through constants and other variables.
    pub fn instruction_users(self) -> Vec<Self> {
        let users = traverse(self.users(), |user| if user.is_instruction() { vec![] } else { user.users() });
        users.into_iter().filter(|user| user.is_instruction()).collect()
    }

    /// The values from which this pointer is derived by offsets, `select` and `phi`.
    pub fn pointer_bases(self) -> Vec<Self> {
        let list_sources = |value: Self| {
            let is_base = value.is_global() || value.is_call() || value.is_load() || value.is_atomic_update();
            let operands = value.operands().into_iter();
            operands.filter(|operand| !is_base && operand.type_of() == self.type_of()).collect::<Vec<_>>()
        };
        traverse(vec![self], list_sources)
            .into_iter()
            .filter(|&value| list_sources(value).is_empty())
            .collect()
    }

    /// The globals that this instruction, variable or alias references, also through constant expressions.
    pub fn referenced_globals(self) -> Vec<Self> {
        let (mut globals, mut pending) = (Vec::new(), self.operands());
        while let Some(operand) = pending.pop() {
            if operand.is_global() {
                globals.push(operand);
            } else if operand.is_constant() {
                pending.extend(operand.operands());
            }
        }
        globals
    }

    /// The value of an integer constant of at most 128 bits, sign-extended.
    pub fn as_integer(self) -> Option<u128> {
        Self::new(llvm!(LLVMIsAConstantInt(self.0)))?;
        let printed = take_message(llvm!(LLVMPrintValueToString(self.0)));
        printed.rsplit(' ').next()?.parse::<i128>().ok().map(|signed| signed as u128)
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        Self::new(llvm!(LLVMIsAConstantDataArray(self.0)))?;
        let mut len = 0;
        (llvm!(LLVMIsConstantString(self.0)) != 0)
            .then(|| borrow_bytes(llvm!(LLVMGetAsString(self.0, &mut len)), len).to_vec())
    }

    // Globals.

    /// The globals that the body of this function, or the initializer of this variable, references.
    pub fn dependencies(self) -> Vec<Self> {
        let users = if self.is_function() { self.instructions() } else { vec![self] };
        users.into_iter().flat_map(Self::referenced_globals).collect()
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn is_local(self) -> bool {
        matches!(
            llvm!(LLVMGetLinkage(self.0)),
            LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
        )
    }

    /// A function's signature, or the type of a variable's initializer.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_variable().then(|| Self::new(llvm!(LLVMGetInitializer(self.0))))?
    }

    pub fn is_constant_variable(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    // Functions.

    pub fn parameter(self, index: u32) -> Self {
        Self(llvm!(LLVMGetParam(self.0, index)))
    }

    pub fn parameter_count(self) -> usize {
        llvm!(LLVMCountParams(self.0)) as usize
    }

    pub fn instructions(self) -> Vec<Self> {
        let blocks =
            iterate_list(llvm!(LLVMGetFirstBasicBlock(self.0)), |block| llvm!(LLVMGetNextBasicBlock(block)));
        blocks.flat_map(list_instructions).collect()
    }

    /// The first instruction of a defined function that is not an `alloca`.
    pub fn first_non_alloca(self) -> Self {
        let mut instructions = list_instructions(llvm!(LLVMGetFirstBasicBlock(self.0)));
        instructions.find(|instruction| !instruction.is_alloca()).expect("a block has a terminator")
    }

    /// The instructions that the entry block reaches, through landing pads only if `follows_unwind_edges`.
    pub fn reachable_instructions(self, follows_unwind_edges: bool) -> Vec<Self> {
        let blocks = traverse(vec![llvm!(LLVMGetFirstBasicBlock(self.0))], |block| {
            let exit = Self(llvm!(LLVMGetBasicBlockTerminator(block)));
            let skips_unwind_edge = exit.is_invoke() && !follows_unwind_edges;
            let count = if skips_unwind_edge { 1 } else { llvm!(LLVMGetNumSuccessors(exit.0)) };
            (0..count).map(|index| llvm!(LLVMGetSuccessor(exit.0, index))).collect()
        });
        blocks.into_iter().flat_map(list_instructions).collect()
    }

    /// The instructions that call this function directly.
    pub fn calls(self) -> Vec<Self> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    pub fn is_address_taken(self) -> bool {
        self.users().iter().any(|user| user.callee() != Some(self) || user.arguments().contains(&self))
    }

    /// Whether a function or call has the enum attribute `name`.
    pub fn has_attribute(self, name: &str) -> bool {
        let (index, kind) = (LLVMAttributeFunctionIndex, find_attribute_kind(name));
        if self.is_function() {
            !llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)).is_null()
        } else {
            !llvm!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
        }
    }

    /// Whether this function has the string attribute `marker`.
    pub fn has_marker(self, marker: &str) -> bool {
        let (start, len) = (marker.as_ptr().cast(), marker.len() as u32);
        !llvm!(LLVMGetStringAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, start, len)).is_null()
    }

    // Instructions.

    /// The function that contains this instruction.
    pub fn function(self) -> Self {
        Self(llvm!(LLVMGetBasicBlockParent(llvm!(LLVMGetInstructionParent(self.0)))))
    }

    pub fn next(self) -> Option<Self> {
        Self::new(llvm!(LLVMGetNextInstruction(self.0)))
    }

    /// The called operand, if this is a call.
    pub fn callee(self) -> Option<Self> {
        self.is_call().then(|| Self(llvm!(LLVMGetCalledValue(self.0))))
    }

    /// Whether this instruction calls a function whose name starts with `prefix`.
    pub fn has_callee_prefix(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.is_function() && callee.name().starts_with(prefix))
    }

    pub fn arguments(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumArgOperands(self.0)))
            .map(|index| Self(llvm!(LLVMGetOperand(self.0, index))))
            .collect()
    }

    /// The function type of a call.
    pub fn called_type(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    // Inline assembly.

    pub fn template(self) -> String {
        let mut len = 0;
        copy_string(llvm!(LLVMGetInlineAsmAsmString(self.0, &mut len)), len)
    }

    pub fn has_side_effects(self) -> bool {
        llvm!(LLVMGetInlineAsmHasSideEffects(self.0)) != 0
    }
}

fn list_instructions(block: LLVMBasicBlockRef) -> impl Iterator<Item = Value> {
    iterate_list(llvm!(LLVMGetFirstInstruction(block)), |item| llvm!(LLVMGetNextInstruction(item))).map(Value)
}

pub(super) fn find_attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Type {
    pub fn function(result: Self, parameters: &[Self]) -> Self {
        let mut parameters: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
        Self(llvm!(LLVMFunctionType(result.0, parameters.as_mut_ptr(), parameters.len() as u32, 0)))
    }

    pub fn result(self) -> Self {
        Self(llvm!(LLVMGetReturnType(self.0)))
    }

    pub fn is_void(self) -> bool {
        self == Self(llvm!(LLVMVoidTypeInContext(llvm!(LLVMGetTypeContext(self.0)))))
    }

    pub fn const_int(self, value: u64) -> Value {
        Value(llvm!(LLVMConstInt(self.0, value, 0)))
    }
}

/// Formats the type in the syntax of textual IR.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}
