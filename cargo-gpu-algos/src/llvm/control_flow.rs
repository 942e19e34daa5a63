//! Edits that change terminators or create function bodies.

use super::sys::*;
use super::{Module, Type, Value};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

impl Value {
    /// Moves the call of this `invoke` into a preceding `call`. An `invoke` of `llvm.donothing` keeps the
    /// edges. Returns the `call` and the new `invoke`.
    pub fn hoist_call(self) -> (Self, Self) {
        let (callee, arguments) = (Self(llvm!(LLVMGetCalledValue(self.0))), self.arguments());
        let call = self.insert_typed_call(self.called_type(), callee, &arguments);
        llvm!(LLVMSetInstructionCallConv(call.0, llvm!(LLVMGetInstructionCallConv(self.0))));
        for index in (0..=arguments.len() as u32).chain([LLVMAttributeFunctionIndex]) {
            let attribute_count = llvm!(LLVMGetCallSiteAttributeCount(self.0, index));
            let mut attributes = vec![null_mut(); attribute_count as usize];
            llvm!(LLVMGetCallSiteAttributes(self.0, index, attributes.as_mut_ptr()));
            for attribute in attributes {
                llvm!(LLVMAddCallSiteAttribute(call.0, index, attribute));
            }
        }
        let raw = llvm!(LLVMGetGlobalParent(self.function().0));
        let no_op =
            ManuallyDrop::new(Module { raw, context: PhantomData }).declare_void_function("llvm.donothing");
        let ([normal, unwind], signature) = (self.destinations(), no_op.value_type().0);
        let invoke = self.insert_with(|builder| {
            llvm!(LLVMBuildInvoke2(builder, signature, no_op.0, null_mut(), 0, normal, unwind, c"".as_ptr()))
        });
        self.replace(call);
        (call, invoke)
    }

    /// The normal and the unwind destination of an `invoke`.
    fn destinations(self) -> [LLVMBasicBlockRef; 2] {
        [llvm!(LLVMGetNormalDest(self.0)), llvm!(LLVMGetUnwindDest(self.0))]
    }

    /// Replaces this `invoke` by a branch to its normal destination. The phis of its unwind destination are not
    /// updated, so that block must become unreachable.
    pub fn replace_by_branch(self) {
        self.insert_with(|builder| llvm!(LLVMBuildBr(builder, self.destinations()[0])));
        self.erase();
    }

    /// Replaces this `invoke` by a branch that takes the unwind edge if `condition` is present and true.
    pub fn replace_by_conditional_branch(self, condition: Option<Self>) {
        let [normal, unwind] = self.destinations();
        let condition = condition.unwrap_or(Type(llvm!(LLVMInt1TypeInContext(self.context()))).const_int(0));
        self.insert_with(|builder| llvm!(LLVMBuildCondBr(builder, condition.0, unwind, normal)));
        self.erase();
    }

    /// Returns zeros from the function instead of running this instruction and the rest of its block.
    pub fn replace_by_return(self) {
        let result = self.function().value_type().result();
        self.insert_with(|builder| match result.is_void() {
            true => llvm!(LLVMBuildRetVoid(builder)),
            false => llvm!(LLVMBuildRet(builder, llvm!(LLVMConstNull(result.0)))),
        });
        let rest: Vec<Self> = std::iter::successors(Some(self), |instruction| instruction.next()).collect();
        rest.into_iter().rev().for_each(Self::erase);
    }

    /// Gives this declaration a body that only returns zeros, and returns the `ret` instruction.
    pub fn define_stub(self) -> Self {
        let block = llvm!(LLVMAppendBasicBlockInContext(self.context(), self.0, c"".as_ptr()));
        let builder = llvm!(LLVMCreateBuilderInContext(self.context()));
        llvm!(LLVMPositionBuilderAtEnd(builder, block));
        Self(llvm!(LLVMBuildUnreachable(builder))).replace_by_return();
        llvm!(LLVMDisposeBuilder(builder));
        Self(llvm!(LLVMGetBasicBlockTerminator(block)))
    }

    /// Defines the function `name`, which executes a copy of this instruction with its parameters as operands.
    pub fn outline(self, module: &Module, name: &str) -> Self {
        let parameters: Vec<_> = self.operands().into_iter().map(Self::type_of).collect();
        let function = module.declare(name, Type::function(self.type_of(), &parameters));
        let (exit, copy) = (function.define_stub(), llvm!(LLVMInstructionClone(self.0)));
        for index in 0..parameters.len() as u32 {
            llvm!(LLVMSetOperand(copy, index, function.parameter(index).0));
        }
        exit.insert_with(|builder| {
            llvm!(LLVMInsertIntoBuilder(builder, copy));
            copy
        });
        if !self.type_of().is_void() {
            llvm!(LLVMSetOperand(exit.0, 0, copy));
        }
        function
    }
}
