//! The rustc hook. Unlike `rustflags` and `rustc-wrapper`, it is not overridden by `RUSTFLAGS` or sccache.

use super::flags::Flags;
use super::{errors, linker};
use crate::analysis::paths::KERNEL_CRATE;
use crate::files;
use crate::process::{capture_stdout, run_command};
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Crates whose debug assertions and overflow checks would add a panic path to every kernel of a dev build.
const UNCHECKED_CRATES: [&str; 2] = [KERNEL_CRATE, "libm"];

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    if arguments.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"+")) {
        // sccache probes with `+toolchain`, and bypasses a compiler that accepts it as rustup's proxy.
        bail!("this is not rustup's rustc, and does not accept a `+toolchain` argument");
    }
    if arguments == ["-vV"] {
        // The extra line makes Cargo and sccache rebuild the crates that were built without bitcode.
        let version = capture_stdout(Command::new("rustc").arg("-vV"))?;
        println!("{version}gpu-algos: {}", env!("CARGO_PKG_VERSION"));
        return Ok(ExitCode::SUCCESS);
    }

    let mut flags = Flags::parse(arguments)?;
    let name = flags.value("--crate-name").unwrap_or_default().to_owned();
    let has_type = |expected: &[&str]| flags.values("--crate-type").any(|kind| expected.contains(&kind));
    // Cargo passes no crate type for a test or a bench, with or without a harness.
    let is_linked = flags.value("--crate-type").is_none() || has_type(&["bin", "cdylib", "dylib"]);
    let is_static_library = has_type(&["staticlib"]);
    let emits_code = flags.values("--emit").any(|kinds| kinds.split(',').any(|kind| kind == "link"));
    if !emits_code || !flags.is_supported_target() || has_type(&["proc-macro"]) {
        return run_command(Command::new("rustc").args(arguments));
    }

    flags.embed_bitcode();
    if UNCHECKED_CRATES.contains(&name.as_str()) {
        flags.set("-Cdebug-assertions", "off");
        flags.set("-Coverflow-checks", "off");
    }
    if flags.may_have_kernels() {
        flags.enable_debug_info();
        if is_static_library {
            eprintln!("warning: a staticlib gets no device code from gpu-algos; build `{name}` as a cdylib");
        }
        if let (true, Some(output_directory)) = (is_linked, flags.value("--out-dir").map(PathBuf::from)) {
            let unit = name + flags.value("-Cextra-filename").unwrap_or_default();
            return link_with_kernels(flags, &output_directory, &unit);
        }
    }
    let (mut command, _response_file) = flags.build_command("rustc")?;
    run_command(&mut command)
}

/// rustc saves a binary's bitcode only together with all other temporary files. It therefore writes to a
/// separate directory for `unit`, and only the artifacts are moved to `output_directory`.
fn link_with_kernels(mut flags: Flags, output_directory: &Path, unit: &str) -> Result<ExitCode> {
    let private_directory = output_directory.join(".gpu-algos").join(unit);
    let work_directory = private_directory.join("work");
    let errors_path = work_directory.join("errors.txt");
    let _ = fs::remove_dir_all(&work_directory);
    fs::create_dir_all(&work_directory)
        .with_context(|| format!("cannot create {}", work_directory.display()))?;
    flags.set("--out-dir", &work_directory.to_string_lossy());
    if flags.contains("-O") || flags.value("-Copt-level").is_some_and(|level| level != "0") {
        // For a reused codegen unit, only the bitcode that was optimized for the host is available.
        flags.remove("-Cincremental");
    }
    let is_incremental = flags.value("-Cincremental").is_some();
    let settings = linker::Settings {
        cache_directory: Some(private_directory.join("kernels")),
        errors_path: Some(errors_path.clone()),
        is_incremental,
    };
    // The name contains a dot, so it cannot collide with the binary's name.
    let environment = linker::install_hook(&mut flags, &work_directory.join("linker.links"), settings)?;

    let (mut command, _response_file) = flags.build_command("rustc")?;
    let mut exit_code = run_command(command.envs(environment))?;
    if errors_path.exists() {
        let format = errors::Format {
            as_json: flags.value("--error-format") == Some("json"),
            has_colors: flags.has_value_containing("--json", "diagnostic-rendered-ansi"),
        };
        errors::print_errors(&files::read_text(&errors_path)?, format)?;
        exit_code = ExitCode::FAILURE;
    }
    for file in files::list_directory(&work_directory)? {
        let name = files::file_name(&file);
        if name.ends_with(".dwo") {
            // The binary's debug information references this path.
        } else if file.is_dir() {
            fs::remove_dir_all(&file)?;
        } else if name.contains(".rcgu.") || exit_code != ExitCode::SUCCESS {
            fs::remove_file(&file)?;
        } else if name.ends_with(".d") {
            files::write_file(&output_directory.join(&*name), add_tool_dependency(&file)?)?;
            fs::remove_file(&file)?;
        } else {
            fs::rename(&file, output_directory.join(&*name))
                .with_context(|| format!("cannot move {name} to {}", output_directory.display()))?;
        }
    }
    // `remove_dir` fails for a directory that is not empty, which is intended.
    let _ = fs::remove_dir(&work_directory).and_then(|()| fs::remove_dir(private_directory));
    Ok(exit_code)
}

/// Returns the dep-info file at `path` with this program added, so that an upgrade rebuilds the device code.
fn add_tool_dependency(path: &Path) -> Result<String> {
    let program = std::env::current_exe()?.to_string_lossy().replace(' ', "\\ ");
    Ok(files::read_text(path)?.replacen('\n', &format!(" {program}\n"), 1))
}
