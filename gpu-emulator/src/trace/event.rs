//! The events of a trace.

use gpu_kernels::emulation::{Access, SourceLocation};
use std::fmt;

/// Longer prints and panic messages are truncated.
const MAX_TEXT_BYTES: usize = 120;

#[derive(Default)]
pub struct BlockLog {
    pub index: u64,
    /// In execution order.
    pub events: Vec<Event>,
    pub threads: Vec<ThreadLog>,
    pub has_failed: bool,
    /// Whether the launch ended while the block was running.
    pub was_interrupted: bool,
}

#[derive(Clone, Copy, Default)]
pub struct ThreadLog {
    pub recorded_count: usize,
    /// The number of events after the last recorded one.
    pub dropped_count: u64,
}

pub struct Event {
    pub rank: u32,
    /// `None` for a panic.
    pub site: Option<SourceLocation>,
    pub action: Action,
    pub hazard: Option<Box<HazardMark>>,
}

impl Event {
    pub fn access(&self) -> Option<&MemoryAccess> {
        if let Action::Access(access) = &self.action { Some(access) } else { None }
    }
}

pub enum Action {
    Access(MemoryAccess),
    Print(Box<str>),
    Barrier,
    WarpBarrier,
    Vote(bool),
    Shuffle {
        source_lane: u32,
    },
    Panic(Box<str>),
    /// The thread waits at a collective that other threads never reach.
    Deadlock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Shared,
    Device,
}

/// The kind, memory space and size of an access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub access: Access,
    pub memory: Memory,
    pub bytes: usize,
}

/// An access to a cell.
pub struct MemoryAccess {
    pub instruction: Instruction,
    /// For shared memory, the offset within the block's.
    pub address: usize,
    /// The cell's index in its array or vector, if that is known.
    pub element_index: Option<usize>,
    /// The cell's value after the access, if it has a primitive numeric type.
    pub value: Option<Number>,
}

/// Marks an access as a race or an uninitialized read.
pub struct HazardMark {
    pub text: String,
    /// The index of the other access of a race, if it is in the same block.
    pub conflicting_event: Option<usize>,
}

/// At most `MAX_TEXT_BYTES` of `text`, followed by an ellipsis if it is longer.
pub fn truncate_text(text: &[u8]) -> Box<str> {
    // Three extra bytes complete a character that straddles the limit.
    let prefix = String::from_utf8_lossy(&text[..text.len().min(MAX_TEXT_BYTES + 3)]);
    let ellipsis = if prefix.len() > MAX_TEXT_BYTES { "…" } else { "" };
    [&prefix[..prefix.floor_char_boundary(MAX_TEXT_BYTES)], ellipsis].concat().into()
}

#[derive(Clone, Copy)]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    F32(f32),
    F64(f64),
}

impl Number {
    /// The value at `address`, if its type is a primitive number.
    ///
    /// # Safety
    ///
    /// `address` points to an initialized value of the type named `type_name`.
    pub unsafe fn read(address: usize, type_name: &str) -> Option<Self> {
        macro_rules! read_by_type {
            ($($variant:ident: $($number:ident)*;)*) => {
                match type_name {
                    $($(stringify!($number) => {
                        // SAFETY: the caller guarantees that `address` holds a value of this type.
                        let value = unsafe { std::ptr::with_exposed_provenance::<$number>(address).read_volatile() };
                        Some(Self::$variant(value as _))
                    })*)*
                    _ => None,
                }
            };
        }
        read_by_type! { Signed: i8 i16 i32 i64 isize; Unsigned: u8 u16 u32 u64 usize; F32: f32; F64: f64; }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `Debug` formats a large float with an exponent, where `Display` would print hundreds of digits.
        match self {
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
        }
    }
}
