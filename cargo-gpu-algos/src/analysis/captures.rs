//! Computes the layout of a kernel's parameter buffer from the debug information of its type.
//!
//! The target of a reference to a sized value is copied into the buffer too. Every other pointer
//! refers to host memory, and is rejected.

use super::capture_diagnostics::{
    CapturedVariable, describe_cell, describe_omitted_members, describe_pointer,
};
use super::names;
use super::paths::{ADDRESS, DEVICE_CELL};
use super::unsupported::Unsupported;
use crate::graph::traverse;
use crate::llvm::{DebugNode, Tag};
use gpu_kernels::abi::image::CaptureField;

/// Bounds the traversal of a recursive type.
const MAX_FIELDS: usize = 1024;

#[derive(Debug, Default)]
pub struct Captures {
    pub fields: Vec<CaptureField>,
    pub bytes: u64,
    pub align: u64,
    /// Whether the kernel captures the address of a [`DEVICE_CELL`].
    pub has_cells: bool,
    /// The rejected captures, each with the path of the capturing closure if there is one.
    pub errors: Vec<(Unsupported, Option<String>)>,
}

pub fn compute_layout(kernel: DebugNode) -> Captures {
    let mut captures = Captures { align: 1, ..Captures::default() };
    captures.add_field(kernel, 0, None);
    captures
}

/// Returns the error for printing a value of the type `printed`, if it contains a pointer.
pub fn check_printed_type(printed: DebugNode) -> Option<Unsupported> {
    let name = contains_pointer(printed).then(|| format_type_name(printed))?;
    let message = format!("the type `{name}` contains a reference or pointer, so a GPU cannot print it");
    let help = "print its fields separately; strings and slices can be separate arguments";
    Some(Unsupported::new(message, help))
}

impl Captures {
    fn add_field(&mut self, node: DebugNode, reference: u64, variable: Option<&CapturedVariable>) {
        let offset = self.bytes.next_multiple_of(node.align());
        (self.bytes, self.align) = (offset + node.size_bytes(), self.align.max(node.align()));
        self.fields.push(CaptureField { offset, bytes: node.size_bytes(), reference });
        self.visit_type(node, Some(offset), variable);
    }

    /// `offset` is the value's offset in the parameter buffer, or `None` inside an array, enum or union.
    fn visit_type(&mut self, node: DebugNode, offset: Option<u64>, variable: Option<&CapturedVariable>) {
        let name = node.name();
        match (node.tag(), offset) {
            _ if node.size_bytes() == 0 && node.tag() != Tag::VariantPart => {}
            (Tag::Pointer, Some(offset)) if name.starts_with('&') && self.fields.len() < MAX_FIELDS => {
                if let Some(target) = node.inner_type().filter(|target| target.size_bytes() != 0) {
                    self.add_field(target, offset, variable);
                }
            }
            (Tag::Pointer, _) => self.reject_pointer(node, variable),
            (Tag::Array, _) => {
                node.inner_type().into_iter().for_each(|element| self.visit_type(element, None, variable))
            }
            // Slices, `str` and `dyn` are structures whose names start like a reference's.
            (Tag::Structure, _) if name.starts_with(['&', '*']) => self.reject_pointer(node, variable),
            (Tag::Structure, _) if node.path() == ADDRESS => self.check_element(node, variable),
            (Tag::Structure, _) if node.path() == "core::cell::UnsafeCell" => {
                self.add_error(describe_cell(variable, &format_type_name(node)), variable);
            }
            _ if may_hide_pointer(node) => {
                self.add_error(describe_omitted_members(variable, &format_type_name(node)), variable);
            }
            (Tag::Structure | Tag::Union | Tag::VariantPart, _) => self.visit_members(node, offset, variable),
            _ => {}
        }
    }

    fn visit_members(&mut self, node: DebugNode, offset: Option<u64>, variable: Option<&CapturedVariable>) {
        let offset = offset.filter(|_| node.tag() == Tag::Structure);
        let is_closure = node.name().starts_with("{closure_env#");
        let closure = is_closure.then(|| node.path().replace("{closure_env#", "{closure#"));
        for member in node.members() {
            let Some(member_type) = resolve_member_type(member) else { continue };
            let member_variable = closure.clone().map(|closure| {
                let (name, borrowed) = (member.name(), member_type.inner_type());
                let (name, displayed_type) = match (name.strip_prefix("_ref__"), borrowed) {
                    (Some(name), Some(borrowed)) if member_type.tag() == Tag::Pointer => (name, borrowed),
                    (stripped, _) => (stripped.unwrap_or(&name), member_type),
                };
                CapturedVariable::new(closure, name.replace("__", "."), format_type_name(displayed_type))
            });
            let enter_field = || Some(variable?.enter_field(node, member, format_type_name(member_type)));
            let offset =
                offset.filter(|_| member.tag() == Tag::Member).map(|offset| offset + member.offset());
            self.visit_type(member_type, offset, member_variable.or_else(enter_field).as_ref());
        }
    }

    fn check_element(&mut self, address: DebugNode, variable: Option<&CapturedVariable>) {
        self.has_cells |= address.generic_argument().is_some_and(|element| element.path() == DEVICE_CELL);
        if let Some(element) = address.generic_argument().filter(|&element| contains_pointer(element)) {
            let message = format!(
                "the element type `{}` contains a reference or pointer, which cannot be copied between host and GPU",
                format_type_name(element)
            );
            let help = "store the value itself, or an index into another vector";
            self.add_error(Unsupported::new(message, help), variable);
        }
    }

    fn reject_pointer(&mut self, pointer: DebugNode, variable: Option<&CapturedVariable>) {
        self.add_error(describe_pointer(variable, pointer, &format_type_name(pointer)), variable);
    }

    fn add_error(&mut self, error: Unsupported, variable: Option<&CapturedVariable>) {
        let closure = variable.map(|variable| variable.closure.clone());
        // Report at most one error for each variable.
        let subject = error.message.split(", which").next().unwrap_or_default();
        let mut errors = self.errors.iter();
        if !errors.any(|(existing, other)| existing.message.starts_with(subject) && *other == closure) {
            self.errors.push((error, closure));
        }
    }
}

/// Returns the type of `member`. A variant part stands for itself.
fn resolve_member_type(member: DebugNode) -> Option<DebugNode> {
    if member.tag() == Tag::Member { member.inner_type() } else { Some(member) }
}

/// Whether the type `node` contains a pointer, or an `Address` of elements that contain one.
fn contains_pointer(node: DebugNode) -> bool {
    let nested_types = traverse(vec![node], |node| match node.tag() {
        Tag::Array if node.size_bytes() != 0 => Vec::from_iter(node.inner_type()),
        Tag::Structure if node.path() == ADDRESS => Vec::from_iter(node.generic_argument()),
        Tag::Structure | Tag::Union | Tag::VariantPart => {
            node.members().into_iter().filter_map(resolve_member_type).collect()
        }
        _ => Vec::new(),
    });
    nested_types
        .into_iter()
        .any(|node| (node.tag() == Tag::Pointer && node.size_bytes() != 0) || may_hide_pointer(node))
}

/// Whether the members of `node` are unknown, and its layout has space for a pointer.
fn may_hide_pointer(node: DebugNode) -> bool {
    node.has_omitted_members() && node.align() >= align_of::<usize>() as u64
}

fn format_type_name(node: DebugNode) -> String {
    match (node.tag(), node.inner_type()) {
        (Tag::Array, Some(element)) => {
            format!("[{}; {}]", format_type_name(element), node.size_bytes() / element.size_bytes().max(1))
        }
        _ => names::strip_modules(&node.name()),
    }
}
