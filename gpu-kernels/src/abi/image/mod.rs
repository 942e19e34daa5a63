//! The format of the kernels in a binary. `cargo-gpu-algos` writes it, and a launch reads it.
//!
//! The section is a series of entries, each padded to a whole word: a header, the capture fields,
//! the kernel's name, and its NUL-terminated PTX.

mod specialize;

pub use specialize::PtxTarget;

use bytemuck::{Pod, Zeroable};
use std::ffi::CStr;

/// The name of the section.
pub const SECTION: &str = "gpu_algos_ptx";
/// The name of the entry point in every PTX module.
pub const ENTRY: &CStr = c"kernel";

const WORD: usize = size_of::<u64>();
const MAGIC: u64 = u64::from_le_bytes(*b"gpualgo\0") | (crate::abi::kernel::PROTOCOL_VERSION as u64) << 56;

/// The properties of a compiled kernel that a launch needs.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct KernelMetadata {
    /// The size of the parameter buffer.
    pub parameter_bytes: u64,
    /// Its alignment.
    pub parameter_align: u64,
    /// The stack that each thread needs, if the driver cannot compute it.
    pub stack_bytes: u64,
    /// The shared memory that its code declares.
    pub shared_bytes: u64,
    /// How many blocks should be resident on a multiprocessor, or 0 to let the assembler decide.
    pub min_blocks: u64,
    /// The maximum block size.
    pub max_threads: u32,
    /// Any of the constants below.
    pub flags: u32,
}

impl KernelMetadata {
    /// The kernel may print.
    pub const PRINTS: u32 = 1;
    /// The kernel may panic.
    pub const PANICS: u32 = 2;
    /// The parameter buffer is in device memory, and the parameter is its address.
    pub const PARAMETERS_IN_MEMORY: u32 = 4;
    /// A thread may spin on an atomic cell until another thread changes it.
    pub const SPINS: u32 = 8;
    /// A closure captures `cells()`, and so may write device memory.
    pub const CAPTURES_CELLS: u32 = 16;
    /// The threads of a block synchronize with each other.
    pub const COOPERATES: u32 = 32;

    /// Whether `flag` is set.
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// A value in the parameter buffer. The first is the kernel; each other is a copy of a value
/// that an earlier field borrows.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CaptureField {
    /// The offset of the value in the buffer.
    pub offset: u64,
    /// Its size.
    pub bytes: u64,
    /// The offset of the reference to it. The first field has none.
    pub reference: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: u64,
    id: [u64; 2],
    metadata: KernelMetadata,
    fields: u64,
    name_bytes: u64,
    ptx_bytes: u64,
}

/// One kernel.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    /// What [`crate::abi::kernel::compile`] returns for it.
    pub id: u128,
    /// The properties that a launch needs.
    pub metadata: KernelMetadata,
    /// The layout of its arguments.
    pub fields: &'a [CaptureField],
    /// A name for diagnostics.
    pub name: &'a str,
    /// Its code. UTF-8 validation would read every kernel's at startup, so it is bytes.
    pub ptx: &'a [u8],
}

impl<'a> Image<'a> {
    /// Appends this kernel's entry to a section.
    pub fn write(&self, section: &mut Vec<u8>) {
        let header = Header {
            magic: MAGIC,
            id: bytemuck::cast(self.id),
            metadata: self.metadata,
            fields: self.fields.len() as u64,
            name_bytes: self.name.len() as u64,
            ptx_bytes: self.ptx.len() as u64 + 1,
        };
        for part in [
            bytemuck::bytes_of(&header),
            bytemuck::cast_slice(self.fields),
            self.name.as_bytes(),
            self.ptx,
            b"\0",
        ] {
            section.extend_from_slice(part);
        }
        section.resize(section.len().next_multiple_of(WORD), 0);
    }

    /// The kernels in a section, or `None` if it is corrupt or has another protocol version.
    pub fn read_all(section: &'a [u64]) -> Option<Vec<Self>> {
        let (mut rest, mut images) = (section, Vec::new());
        while let Some(start) = rest.iter().position(|&word| word != 0) {
            let entry: &[u8] = bytemuck::cast_slice(&rest[start..]);
            let mut bytes = entry;
            let mut take = |len: u64| bytes.split_off(..len as usize);
            let header: &Header = bytemuck::from_bytes(take(size_of::<Header>() as u64)?);
            (header.magic == MAGIC).then_some(())?;
            images.push(Self {
                id: bytemuck::cast(header.id),
                metadata: header.metadata,
                fields: bytemuck::cast_slice(take(
                    header.fields.checked_mul(size_of::<CaptureField>() as u64)?,
                )?),
                name: str::from_utf8(take(header.name_bytes)?).ok()?,
                ptx: take(header.ptx_bytes)?.strip_suffix(b"\0")?,
            });
            rest = &rest[start + (entry.len() - bytes.len()).div_ceil(WORD)..];
        }
        Some(images)
    }
}
