//! The entry points through which a Cargo build calls this program.
//!
//! Cargo calls it as [`rustc`] and [`rustdoc`]. For a binary that links gpu-algos, those hooks install it
//! as the [`linker`] too, which starts it once more to compile the [`device_code`].

mod device_code;
mod errors;
mod flags;
mod linker;
mod rustc;
mod rustdoc;

use anyhow::Result;
use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the hook that `arguments` select, or returns `None` if they select none.
pub fn run_hook(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    match arguments.split_first().and_then(|(first, rest)| Some((first.to_str()?, rest))) {
        Some(("rustc", rest)) => Some(rustc::run(rest)),
        Some(("rustdoc", rest)) => Some(rustdoc::run(rest)),
        Some((device_code::COMMAND, rest)) => Some(device_code::run(rest)),
        _ => linker::is_requested(arguments).then(|| linker::run(arguments)),
    }
}
