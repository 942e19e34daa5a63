//! The device compiler of gpu-algos. It reads the host build's bitcode and embeds PTX in the binary.
//!
//! Each module imports only modules that follow it in this list: [`commands`], [`hooks`], [`compile`],
//! [`diagnostics`], [`cache`], [`target`], [`passes`], [`analysis`], [`llvm`], [`process`], [`files`], [`graph`].

mod analysis;
mod cache;
mod commands;
mod compile;
mod diagnostics;
mod files;
mod graph;
mod hooks;
mod llvm;
mod passes;
mod process;
mod target;

use anyhow::Result;
use clap::Parser;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Compiles the closures of gpu-algos for NVIDIA GPUs.
#[derive(Parser)]
#[command(name = "cargo-gpu-algos", bin_name = "cargo gpu-algos", version)]
enum Command {
    /// Sets up this package or workspace, so that plain `cargo run`, `test` and `bench` build device code
    Init,
    /// Writes one .ptx file for each kernel in a binary
    Ptx {
        /// An executable or shared library
        binary: PathBuf,
        /// The output directory
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Lists the devices
    Devices,
    /// Reports what is missing, and how to fix it
    Doctor,
}

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    // Cargo passes its subcommand's name first.
    if arguments.get(1).is_some_and(|first| first == "gpu-algos") {
        arguments.remove(1);
    }
    hooks::run_hook(&arguments[1..])
        .unwrap_or_else(|| run_subcommand(Command::parse_from(arguments)))
        .unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        })
}

fn run_subcommand(command: Command) -> Result<ExitCode> {
    match command {
        Command::Init => commands::init::run()?,
        Command::Ptx { binary, out } => commands::ptx::run(&binary, &out)?,
        Command::Devices => commands::devices::run()?,
        Command::Doctor => return commands::doctor::run(),
    }
    Ok(ExitCode::SUCCESS)
}
