//! The rustdoc hook. rustdoc builds doctests without Cargo's `build.rustc`.

use super::flags::Flags;
use super::linker;
use crate::process::{format_spawn_error, run_command, to_exit_code};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::process::{Command, ExitCode, Stdio};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut flags = Flags::parse(arguments)?;
    if !(flags.contains("--test") && flags.is_supported_target() && flags.may_have_kernels()) {
        return run_command(Command::new("rustdoc").args(arguments));
    }
    flags.embed_bitcode();
    flags.enable_debug_info();
    // rustdoc builds in temporary directories, and removes them with all temporary files of rustc.
    let directory = tempfile::tempdir()?;
    let environment = linker::install_hook(&mut flags, directory.path(), linker::Settings::default())?;
    let (mut command, _response_file) = flags.build_command("rustdoc")?;
    if io::stdout().is_terminal() && !flags.has_value_containing("--test-args", "--color") {
        // The test harness would disable colors, because its stdout is a pipe.
        command.arg("--test-args=--color=always");
    }
    command.envs(environment).stdout(Stdio::piped());
    let mut rustdoc = command.spawn().with_context(|| format_spawn_error(&command))?;
    let copy_result = filter_link_failures(BufReader::new(rustdoc.stdout.take().expect("stdout is piped")));
    let status = rustdoc.wait()?;
    copy_result?;
    to_exit_code(&command, status)
}

/// Copies `output` to stdout, and replaces each failure of the linker hook by the errors that it quotes.
/// Under rustdoc, the hook can report errors only by failing.
fn filter_link_failures(output: impl BufRead) -> io::Result<()> {
    const NOTE: &[u8] = b"  = note: ";
    let failure = format!(" failed: exit status: {}", linker::REJECTED_EXIT_CODE);
    let (mut lines, mut stdout) = (output.split(b'\n').peekable(), io::stdout());
    let mut print_line = |line: &[u8]| stdout.write_all(&[line, b"\n"].concat());
    while let Some(line) = lines.next().transpose()? {
        if memchr::memmem::find(&line, failure.as_bytes()).is_none() {
            print_line(&line)?;
            continue;
        }
        let mut is_in_errors = false;
        let is_indented = |line: &io::Result<Vec<u8>>| {
            line.as_ref().is_ok_and(|line| strip_colors(line).starts_with(b"  "))
        };
        while let Some(line) = lines.next_if(is_indented).transpose()? {
            let line = strip_colors(&line);
            let quoted = line.get(NOTE.len()..).unwrap_or_default();
            is_in_errors |= quoted.starts_with(b"error: ");
            if is_in_errors {
                print_line(quoted)?;
            }
        }
    }
    Ok(())
}

fn strip_colors(line: &[u8]) -> Vec<u8> {
    anstream::adapter::strip_bytes(line).into_vec()
}
