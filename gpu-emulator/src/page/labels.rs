//! The labels and tooltips of events.

use crate::trace::cost::{BANK_BYTES, BANK_COUNT};
use crate::trace::event::{Action, Instruction, Memory, MemoryAccess};
use gpu_kernels::emulation::Access;
use maud::{Html, html};

/// Formats `1 block` or `2 blocks`.
pub fn format_count(count: u64, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// A kind of action.
#[derive(Clone, Copy)]
pub struct EventKind {
    /// The CSS class, which sets its color.
    pub class: &'static str,
    name: &'static str,
    memory: Option<Memory>,
}

impl EventKind {
    pub fn from_action(action: &Action) -> Self {
        let (class, name) = match action {
            Action::Access(access) => return Self::from_instruction(access.instruction),
            Action::Print(_) => ("print", "print"),
            Action::Barrier => ("barrier", "barrier"),
            Action::WarpBarrier => ("warp", "warp barrier"),
            Action::Vote(_) => ("warp", "vote"),
            Action::Shuffle { .. } => ("warp", "shuffle"),
            Action::Panic(_) => ("error", "panic"),
            Action::Deadlock => ("error", "deadlock"),
        };
        Self { class, name, memory: None }
    }

    pub fn from_instruction(instruction: Instruction) -> Self {
        let (class, name) = match instruction.access {
            Access::Read => ("read", "read"),
            Access::Write => ("write", "write"),
            Access::AtomicRead => ("atomic", "load"),
            Access::AtomicWrite => ("atomic", "store"),
            Access::AtomicUpdate => ("atomic", "update"),
        };
        Self { class, name, memory: Some(instruction.memory) }
    }

    /// A colored label such as `read shared`.
    pub fn render_badge(self) -> Html {
        html! {
            span class={ "badge " (self.class) } {
                (self.name)
                @match self.memory {
                    Some(Memory::Shared) => " shared",
                    Some(Memory::Device) => " device",
                    None => {}
                }
            }
        }
    }
}

/// The text of an event's box, which is shown if it fits.
pub fn format_caption(action: &Action) -> Option<String> {
    match action {
        Action::Access(access) => access.value.map(|value| value.to_string()),
        Action::Print(text) => Some(text.trim().to_owned()),
        Action::Vote(vote) => Some(u8::from(*vote).to_string()),
        _ => None,
    }
}

/// The tooltip of an event, which follows the thread's name.
pub fn describe_action(action: &Action) -> String {
    match action {
        Action::Access(access) => describe_access(access),
        Action::Print(text) => format!("prints\n{text}"),
        Action::Barrier | Action::WarpBarrier => "waits at a barrier".to_owned(),
        Action::Vote(vote) => format!("votes {vote}"),
        Action::Shuffle { source_lane } => format!("receives the value of lane {source_lane}"),
        Action::Panic(message) => format!("panics\n{message}"),
        Action::Deadlock => "waits at a collective that other threads never reach".to_owned(),
    }
}

fn describe_access(access: &MemoryAccess) -> String {
    let cell = match access.element_index {
        Some(index) => format!("element {index}"),
        None => format!("the cell at {:#x}", access.address),
    };
    let (verb, separator) = match access.instruction.access {
        Access::Read | Access::AtomicRead => ("reads", ":"),
        Access::Write | Access::AtomicWrite => ("writes", ":"),
        Access::AtomicUpdate => ("updates", " to"),
    };
    let value = access.value.map_or_default(|value| format!("{separator} {value}"));
    match access.instruction.memory {
        Memory::Shared => format!("{verb} {cell}{value} (bank {})", access.address / BANK_BYTES % BANK_COUNT),
        Memory::Device => format!("{verb} {cell}{value}"),
    }
}
