//! The linker hook. It compiles the device code, and passes the result to the real linker.

use super::flags::Flags;
use super::{device_code, errors};
use crate::files;
use crate::process::run_command;
use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const LINKER_VARIABLE: &str = "GPU_ALGOS_LINKER";
const CACHE_VARIABLE: &str = "GPU_ALGOS_KERNEL_CACHE";
const ERRORS_VARIABLE: &str = "GPU_ALGOS_ERRORS";
const INCREMENTAL_VARIABLE: &str = "GPU_ALGOS_INCREMENTAL";

/// The exit code for a rejected kernel if there is no `errors_path`. No real linker uses it.
pub const REJECTED_EXIT_CODE: u8 = 86;

/// The settings that are passed to the linker hook through rustc's environment.
#[derive(Default)]
pub struct Settings {
    /// The directory of this binary's kernel cache.
    pub cache_directory: Option<PathBuf>,
    /// The file that receives errors. If the linker failed instead, rustc would print its whole command line.
    pub errors_path: Option<PathBuf>,
    pub is_incremental: bool,
}

impl Settings {
    pub fn from_environment() -> Self {
        let read_path = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        Self {
            cache_directory: read_path(CACHE_VARIABLE),
            errors_path: read_path(ERRORS_VARIABLE),
            is_incremental: read_path(INCREMENTAL_VARIABLE).is_some(),
        }
    }
}

/// Sets this program as the linker in `flags`, and returns the environment variables for rustc.
pub fn install_hook(
    flags: &mut Flags,
    directory: &Path,
    settings: Settings,
) -> Result<[(&'static str, OsString); 4]> {
    let real_linker = flags.value("-Clinker").map(PathBuf::from);
    let mut hook_path = env::current_exe()?;
    if let Some(name) = real_linker.as_ref().and_then(|real_linker| real_linker.file_name()) {
        // rustc infers the linker flavor from the file name.
        std::fs::create_dir_all(directory)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(&hook_path, directory.join(name))?;
        hook_path = directory.join(name);
    }
    flags.set("-Clinker", &hook_path.to_string_lossy());
    flags.set("-Csave-temps", "yes");
    Ok([
        (LINKER_VARIABLE, real_linker.unwrap_or("cc".into()).into()),
        (CACHE_VARIABLE, settings.cache_directory.unwrap_or_default().into()),
        (ERRORS_VARIABLE, settings.errors_path.unwrap_or_default().into()),
        (INCREMENTAL_VARIABLE, if settings.is_incremental { "yes" } else { "" }.into()),
    ])
}

/// Whether rustc started this program as the linker. A doctest that runs this program inherits the
/// environment, but passes no linker arguments.
pub fn is_requested(arguments: &[OsString]) -> bool {
    let is_for_linker =
        |argument: &OsString| argument == "-o" || argument.as_encoded_bytes().starts_with(b"@");
    env::var_os(LINKER_VARIABLE).is_some() && arguments.iter().any(is_for_linker)
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let inputs = expand_response_files(arguments)?;
    let filter_by_extension = |expected| {
        inputs.iter().filter(move |input| input.extension().is_some_and(|actual| actual == expected))
    };
    let mut linker = Command::new(env::var_os(LINKER_VARIABLE).unwrap_or_default());
    linker.args(arguments);
    let crate_object = filter_by_extension("o").find(|object| files::file_name(object).contains(".rcgu."));
    let Some(work_directory) = crate_object.and_then(|object| object.parent()) else {
        return run_command(&mut linker);
    };

    // A separate process turns a crash in LLVM into an ordinary error.
    let (object, libraries) =
        (work_directory.join("kernels.rcgu.ptx.o"), work_directory.join("libraries.rcgu.txt"));
    let library_lines = filter_by_extension("rlib").map(|path| format!("{}\n", path.display()));
    files::write_file(&libraries, library_lines.collect::<String>())?;
    let mut compiler = Command::new(env::current_exe()?);
    let output = compiler.arg(device_code::COMMAND).args([work_directory, &libraries, &object]).output();
    let output = output.context("cannot start the device compiler")?;
    if output.status.success() {
        return run_command(linker.args(object.exists().then_some(&object)));
    }
    let errors = errors::collect_errors(&output);
    let Some(file) = Settings::from_environment().errors_path else {
        errors::print_errors(&errors, errors::Format::default())?;
        return Ok(ExitCode::from(REJECTED_EXIT_CODE));
    };
    files::write_file(&file, errors)?;
    run_command(&mut linker)
}

/// Expands each `@file` in `arguments`. The file has one argument per line, with backslash escapes.
fn expand_response_files(arguments: &[OsString]) -> Result<Vec<PathBuf>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let Some(file) = argument.to_str().and_then(|argument| argument.strip_prefix('@')) else {
            expanded.push(argument.into());
            continue;
        };
        let unescape =
            |line: &str| line.split("\\\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\");
        expanded.extend(files::read_text(Path::new(file))?.lines().map(|line| PathBuf::from(unescape(line))));
    }
    Ok(expanded)
}
