//! Child processes, with errors that name the program.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

/// Returns the root directory of the toolchain that provides `rustc`.
pub fn find_sysroot() -> Result<PathBuf> {
    Ok(capture_stdout(Command::new("rustc").args(["--print", "sysroot"]))?.trim_end().into())
}

/// Runs `command` and returns its stdout. If it fails, its stderr is the error message.
pub fn capture_stdout(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format_spawn_error(command))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", stderr.trim().trim_start_matches("error: "));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs `command` with inherited standard streams, and returns its exit code.
pub fn run_command(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format_spawn_error(command))?;
    to_exit_code(command, status)
}

pub fn to_exit_code(command: &Command, status: ExitStatus) -> Result<ExitCode> {
    let program = command.get_program().display();
    Ok(ExitCode::from(status.code().with_context(|| format!("{program} terminated with {status}"))? as u8))
}

pub fn format_spawn_error(command: &Command) -> String {
    format!("cannot run `{}`", command.get_program().display())
}
