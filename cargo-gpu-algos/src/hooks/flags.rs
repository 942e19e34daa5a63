//! A command line of rustc or rustdoc.

use crate::analysis::paths::KERNEL_CRATE;
use crate::files;
use anyhow::{Result, anyhow};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub struct Flags {
    /// The normalized arguments: `-C` is joined to its option, and the inspected long options to their values.
    arguments: Vec<String>,
    /// Whether the arguments came from a response file, because the command line was too long.
    uses_response_file: bool,
}

impl Flags {
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        const OPTIONS_WITH_VALUE: [&str; 9] = [
            "--crate-name",
            "--crate-type",
            "--emit",
            "--error-format",
            "--extern",
            "--json",
            "--out-dir",
            "--target",
            "--test-args",
        ];
        let (mut expanded, mut uses_response_file) = (Vec::new(), false);
        for argument in arguments {
            let argument = argument.to_str().ok_or_else(|| anyhow!("{argument:?} is not valid UTF-8"))?;
            match argument.strip_prefix('@') {
                Some(file) => {
                    uses_response_file = true;
                    expanded.extend(files::read_text(Path::new(file))?.lines().map(str::to_owned));
                }
                None => expanded.push(argument.to_owned()),
            }
        }
        let (mut rest, mut normalized) = (expanded.into_iter(), Vec::new());
        while let Some(argument) = rest.next() {
            normalized.push(match argument.as_str() {
                "-C" | "--codegen" => format!("-C{}", rest.next().unwrap_or_default()),
                option if OPTIONS_WITH_VALUE.contains(&option) => {
                    format!("{option}={}", rest.next().unwrap_or_default())
                }
                _ => argument,
            });
        }
        Ok(Self { arguments: normalized, uses_response_file })
    }

    pub fn contains(&self, argument: &str) -> bool {
        self.arguments.iter().any(|other| other == argument)
    }

    /// Whether any value of `option` contains `text`.
    pub fn has_value_containing(&self, option: &str, text: &str) -> bool {
        self.values(option).any(|value| value.contains(text))
    }

    pub fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(move |argument| argument.strip_prefix(option)?.strip_prefix('='))
    }

    /// The last value of `option`, which is the effective one.
    pub fn value(&self, option: &str) -> Option<&str> {
        self.values(option).last()
    }

    pub fn remove(&mut self, option: &str) {
        self.arguments.retain(|argument| argument.split('=').next() != Some(option));
    }

    pub fn set(&mut self, option: &str, value: &str) {
        self.remove(option);
        self.arguments.push(format!("{option}={value}"));
    }

    /// Whether device code can be built for the target.
    pub fn is_supported_target(&self) -> bool {
        match self.value("--target") {
            Some(target) => target.starts_with("x86_64-") && target.contains("-linux-"),
            None => cfg!(all(target_arch = "x86_64", target_os = "linux")),
        }
    }

    /// Whether the crate may contain kernels. The metadata of a dependency names all its transitive
    /// dependencies.
    pub fn may_have_kernels(&self) -> bool {
        let references_kernel_crate = |dependency: &str| {
            let library =
                dependency.split_once('=').and_then(|(_, path)| files::map_file(Path::new(path)).ok());
            library.is_some_and(|bytes| memchr::memmem::find(&bytes, KERNEL_CRATE.as_bytes()).is_some())
        };
        self.values("--extern").any(references_kernel_crate)
    }

    /// Enables embedded bitcode, which is needed for every crate that device code may call.
    pub fn embed_bitcode(&mut self) {
        self.set("-Cembed-bitcode", "yes");
    }

    /// Enables the debug information for capture types and error locations. Cargo's release profile strips
    /// it from the binary.
    pub fn enable_debug_info(&mut self) {
        self.remove("-g");
        self.set("-Cdebuginfo", "2");
    }

    /// Returns a command that runs `program` with these flags, and the response file that it needs.
    pub fn build_command(&self, program: &str) -> Result<(Command, Option<tempfile::NamedTempFile>)> {
        let mut command = Command::new(program);
        if !self.uses_response_file {
            command.args(&self.arguments);
            return Ok((command, None));
        }
        let file = tempfile::NamedTempFile::new()?;
        files::write_file(file.path(), self.arguments.join("\n"))?;
        command.arg(format!("@{}", file.path().display()));
        Ok((command, Some(file)))
    }
}
