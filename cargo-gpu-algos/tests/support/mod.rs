//! Packages outside the checkout, set up and built as a user would.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const TOOL: &str = env!("CARGO_BIN_EXE_cargo-gpu-algos");
/// A module whose `check()` runs kernels and checks their results and their device code.
pub const CHECKS: &str = include_str!("../fixtures/checks.rs");

pub fn find_checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the manifest line for a path dependency on this checkout's gpu-algos.
pub fn format_dependency() -> String {
    format!("gpu-algos = {{ path = {:?} }}", find_checkout().join("gpu-algos"))
}

pub fn format_manifest(name: &str, edition: u32, dependencies: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '{edition}'\n[dependencies]\n{dependencies}\n"
    )
}

/// Runs `command`, and returns whether it succeeded, and its stdout followed by its stderr.
pub fn capture_output(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[track_caller]
pub fn expect_success(command: &mut Command) -> String {
    let (success, text) = capture_output(command);
    assert!(success, "{:?} {:?} failed:\n{text}", command.get_program(), command.get_args());
    text
}

#[track_caller]
pub fn expect_failure(command: &mut Command) -> String {
    let (success, text) = capture_output(command);
    assert!(!success, "{:?} {:?} succeeded:\n{text}", command.get_program(), command.get_args());
    text
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub struct Project {
    pub name: String,
    pub root: PathBuf,
    /// Shared by all projects, unless one needs a fresh one, so that dependencies are built once.
    pub target: PathBuf,
    /// Searched for programs before the inherited `PATH`.
    pub path: Vec<PathBuf>,
    variables: BTreeMap<String, OsString>,
    _directory: tempfile::TempDir,
}

impl Project {
    /// A package that depends on gpu-algos and has no source yet. Its path has spaces.
    pub fn without_init(name: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Self {
            name: name.to_owned(),
            root: directory.path().join("my project"),
            target: Path::new(env!("CARGO_TARGET_TMPDIR")).join("shared target"),
            path: vec![Path::new(TOOL).parent().unwrap().to_owned()],
            variables: BTreeMap::new(),
            _directory: directory,
        };
        project.write("Cargo.toml", format_manifest(name, 2024, &format_dependency()));
        project.write("Cargo.lock", fs::read(find_checkout().join("Cargo.lock")).unwrap());
        project.write("src/checks.rs", CHECKS);
        project.write("src/main.rs", "mod checks;\n\nfn main() {\n    checks::check();\n}\n");
        project
    }

    /// A package whose program runs [`CHECKS`].
    pub fn new(name: &str) -> Self {
        let project = Self::without_init(name);
        project.init();
        project
    }

    pub fn init(&self) -> String {
        expect_success(&mut self.cargo("gpu-algos init"))
    }

    pub fn with_fresh_target(self) -> Self {
        Self { target: self.root.join("target"), ..self }
    }

    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text + "\n");
    }

    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        assert_contains(&self.read(file), from);
        self.write(file, self.read(file).replace(from, to));
    }

    /// Returns a command that runs in the package, without the environment of the enclosing build.
    pub fn create_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let settings = [
            "RUSTC",
            "RUSTDOC",
            "RUSTFLAGS",
            "CARGO_BUILD_",
            "CARGO_INCREMENTAL",
            "CARGO_PROFILE_",
            "CARGO_TERM_",
        ];
        for (name, _) in
            env::vars().filter(|(name, _)| settings.iter().any(|prefix| name.starts_with(prefix)))
        {
            command.env_remove(name);
        }
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(self.path.iter().cloned().chain(env::split_paths(&inherited))).unwrap();
        command.env("PATH", path).env("CARGO_TARGET_DIR", &self.target).env_remove("CARGO");
        command.envs(&self.variables).current_dir(&self.root);
        command
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = self.create_command("cargo");
        command.args(arguments.split(' '));
        command
    }

    /// Runs a Cargo command that builds, and returns the executables that it produced.
    #[track_caller]
    pub fn build(&self, arguments: &str) -> Vec<PathBuf> {
        let text = expect_success(self.cargo(arguments).arg("--message-format=json-render-diagnostics"));
        let messages = text.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        messages.filter_map(|message| Some(message["executable"].as_str()?.into())).collect()
    }

    /// The PTX of each kernel in a binary, by file name.
    #[track_caller]
    pub fn extract_ptx(&self, binary: &Path) -> BTreeMap<OsString, String> {
        let out = tempfile::tempdir().unwrap();
        expect_success(self.cargo("gpu-algos ptx").arg(binary).arg("--out").arg(out.path()));
        let files = fs::read_dir(out.path()).unwrap().map(Result::unwrap);
        files.map(|file| (file.file_name(), fs::read_to_string(file.path()).unwrap())).collect()
    }

    /// Runs a program that includes [`CHECKS`], stripped. If `GPU_ALGOS_TEST_BINARIES` names a directory,
    /// the program is saved there as `label`, to be run on a machine with a GPU.
    #[track_caller]
    pub fn run_checks(&self, program: &Path, label: &str, arguments: &[&str]) {
        let directory =
            env::var_os("GPU_ALGOS_TEST_BINARIES").map_or(self.root.join("stripped"), PathBuf::from);
        fs::create_dir_all(&directory).unwrap();
        expect_success(Command::new("strip").arg("-o").arg(directory.join(label)).arg(program));
        assert_contains(
            &expect_success(self.create_command(directory.join(label)).args(arguments)),
            "checks passed",
        );
    }

    /// Builds exactly one executable, runs its checks, and returns their PTX.
    #[track_caller]
    pub fn build_and_check(&self, arguments: &str, label: &str) -> BTreeMap<OsString, String> {
        let [program] = &self.build(arguments)[..] else {
            panic!("`{arguments}` must build exactly one executable")
        };
        self.run_checks(program, label, &[]);
        self.extract_ptx(program)
    }
}
