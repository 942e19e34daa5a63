//! The definitions that the compiler, the host and the device share.

#[macro_use]
mod directive;

pub mod address;
pub mod completion;
pub mod control_block;
pub mod image;
pub mod kernel;
pub mod panic_record;
pub mod paths;
pub mod print;
pub(crate) mod thread_state;
