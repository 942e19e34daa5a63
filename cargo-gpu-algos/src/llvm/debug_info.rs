//! Queries on debug information: types and source locations.

use super::sys::*;
use super::{Value, copy_string};
use std::path::PathBuf;

/// The DWARF tags that the compiler distinguishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Array,
    Member,
    Pointer,
    Structure,
    Union,
    VariantPart,
    /// A primitive number, or an enum without fields.
    Scalar,
    TemplateParameter,
    Subprogram,
    Namespace,
    Other,
}

/// A debug metadata node. Its operands are identified by kind, because their order changes
/// between versions of LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugNode {
    raw: LLVMMetadataRef,
    context: LLVMContextRef,
}

/// A source location and the function that contains it.
pub struct SourceFrame {
    pub subprogram: DebugNode,
    pub file: PathBuf,
    pub line: u32,
    /// One-based, or 0 if unknown.
    pub column: u32,
}

impl DebugNode {
    fn is_tuple(self) -> bool {
        // The result is read as `u32`, because a newer LLVM has kinds that the enum of llvm-sys lacks.
        let declared = || unreachable!() as unsafe extern "C" fn(LLVMMetadataRef) -> u32;
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let address = *ADDRESS.get_or_init(|| super::library::find_symbol("LLVMGetMetadataKind"));
        // SAFETY: `declared` has the C signature of `LLVMGetMetadataKind`, and `self.raw` is a valid node.
        unsafe {
            super::library::cast_function(declared, address)(self.raw)
                == LLVMMetadataKind::LLVMMDTupleMetadataKind as u32
        }
    }

    fn raw_operands(self) -> Vec<LLVMValueRef> {
        let node = llvm!(LLVMMetadataAsValue(self.context, self.raw));
        let mut operands = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
        llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
        operands
    }

    fn wrap_operand(self, operand: LLVMValueRef) -> Option<Self> {
        let is_node = !operand.is_null() && !llvm!(LLVMIsAMDNode(operand)).is_null();
        is_node.then(|| Self { raw: llvm!(LLVMValueAsMetadata(operand)), ..self })
    }

    fn operands_from(self, first: usize) -> impl Iterator<Item = Self> {
        self.raw_operands().into_iter().skip(first).filter_map(move |operand| self.wrap_operand(operand))
    }

    fn string_operand(self, index: usize) -> String {
        let operand = self.raw_operands().get(index).copied().filter(|operand| !operand.is_null());
        let mut len = 0;
        operand
            .map(|operand| copy_string(llvm!(LLVMGetMDString(operand, &mut len)), len as usize))
            .unwrap_or_default()
    }

    pub fn tag(self) -> Tag {
        match if self.is_tuple() { 0 } else { llvm!(LLVMGetDINodeTag(self.raw)) } {
            0x01 => Tag::Array,
            0x04 | 0x24 => Tag::Scalar,
            0x0d => Tag::Member,
            0x0f => Tag::Pointer,
            0x13 => Tag::Structure,
            0x17 => Tag::Union,
            0x2e => Tag::Subprogram,
            0x2f => Tag::TemplateParameter,
            0x33 => Tag::VariantPart,
            0x39 => Tag::Namespace,
            _ => Tag::Other,
        }
    }

    /// The name of a type, member, namespace or subprogram.
    pub fn name(self) -> String {
        self.string_operand(2)
    }

    /// A subprogram's symbol.
    pub fn linkage_name(self) -> String {
        self.string_operand(3)
    }

    fn scope(self) -> Option<Self> {
        self.wrap_operand(*self.raw_operands().get(1)?)
    }

    /// The qualified name, without generic arguments: `alloc::vec::Vec`.
    pub fn path(self) -> String {
        let scopes = std::iter::successors(Some(self), |node| node.scope());
        let named = scopes.filter(|node| node.tag() != Tag::Other).map(Self::name);
        let mut names: Vec<String> =
            named.map(|name| name.split('<').next().unwrap_or_default().to_owned()).collect();
        names.reverse();
        names.join("::")
    }

    pub fn size_bytes(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.raw)) / 8
    }

    /// A type's alignment in bytes. Primitive types record none; theirs equals their size.
    pub fn align(self) -> u64 {
        match u64::from(llvm!(LLVMDITypeGetAlignInBits(self.raw))) / 8 {
            0 => self.size_bytes().next_power_of_two().min(16),
            align => align,
        }
    }

    /// A member's offset in bytes.
    pub fn offset(self) -> u64 {
        llvm!(LLVMDITypeGetOffsetInBits(self.raw)) / 8
    }

    /// The type of a member, of an array's elements, or of a pointer's target.
    pub fn inner_type(self) -> Option<Self> {
        self.operands_from(3).find(|node| !node.is_tuple())
    }

    fn list_elements(self) -> impl Iterator<Item = Self> {
        self.operands_from(3).filter(|node| node.is_tuple()).flat_map(|tuple| tuple.operands_from(0))
    }

    /// The members of a structure or union, and the variants of an enum.
    pub fn members(self) -> Vec<Self> {
        self.list_elements().filter(|node| matches!(node.tag(), Tag::Member | Tag::VariantPart)).collect()
    }

    /// Whether this is a structure with a size but no members, other than a variant of an enum. rustc omits the
    /// members of a type that is nested in itself with a larger argument, as an expanding recursive type is.
    pub fn has_omitted_members(self) -> bool {
        self.tag() == Tag::Structure
            && self.size_bytes() != 0
            && self.members().is_empty()
            && self.scope().is_none_or(|scope| scope.tag() != Tag::Structure)
    }

    /// The first generic argument of a type or subprogram.
    pub fn generic_argument(self) -> Option<Self> {
        self.list_elements().find(|node| node.tag() == Tag::TemplateParameter)?.operands_from(1).next()
    }

    fn to_frame(self, line: u32, column: u32) -> Option<SourceFrame> {
        let subprogram = std::iter::successors(Some(self), |node| node.scope())
            .find(|node| node.tag() == Tag::Subprogram)?;
        let file = llvm!(LLVMDIScopeGetFile(self.raw));
        let mut len = 0;
        let name = (!file.is_null())
            .then(|| copy_string(llvm!(LLVMDIFileGetFilename(file, &mut len)), len as usize))?;
        let directory = copy_string(llvm!(LLVMDIFileGetDirectory(file, &mut len)), len as usize);
        Some(SourceFrame { subprogram, file: PathBuf::from(directory).join(name), line, column })
    }

    /// The location of a subprogram's first line.
    pub fn start_frame(self) -> Option<SourceFrame> {
        self.to_frame(llvm!(LLVMDISubprogramGetLine(self.raw)), 0)
    }
}

impl Value {
    fn debug_node(self, raw: LLVMMetadataRef) -> Option<DebugNode> {
        (!raw.is_null()).then(|| DebugNode { raw, context: llvm!(LLVMGetTypeContext(self.type_of().0)) })
    }

    /// The `DISubprogram` of a function.
    pub fn subprogram(self) -> Option<DebugNode> {
        self.debug_node(llvm!(LLVMGetSubprogram(self.0)))
    }

    /// The location of an instruction, followed by those of the calls that it was inlined through.
    pub fn frames(self) -> Vec<SourceFrame> {
        let locations = super::iterate_list(llvm!(LLVMInstructionGetDebugLoc(self.0)), |location| {
            llvm!(LLVMDILocationGetInlinedAt(location))
        });
        let to_frame = |location| {
            let scope = self.debug_node(llvm!(LLVMDILocationGetScope(location)))?;
            scope.to_frame(llvm!(LLVMDILocationGetLine(location)), llvm!(LLVMDILocationGetColumn(location)))
        };
        locations.filter_map(to_frame).collect()
    }
}
