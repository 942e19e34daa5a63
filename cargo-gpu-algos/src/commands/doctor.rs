//! `cargo gpu-algos doctor`

use super::init;
use crate::{files, llvm, process};
use anyhow::{Context, Result, anyhow, ensure};
use gpu_algos::Device;
use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// Fails if device code cannot be built. A machine without a GPU can still build it.
pub fn run() -> Result<ExitCode> {
    let checks = [
        ("platform", check_platform()),
        ("rustc", check_rustc()),
        ("LLVM", check_llvm()),
        ("package", check_package()),
        ("environment", check_environment()),
    ];
    let can_build = checks.iter().all(|(_, result)| result.is_ok());
    for (subject, result) in checks.into_iter().chain([("GPU", check_gpu())]) {
        match result {
            Ok(status) => println!("ok       {subject}: {status}"),
            Err(problem) => println!("missing  {subject}: {problem:#}"),
        }
    }
    Ok(if can_build { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_platform() -> Result<String> {
    let platform = format!("{} {}", env::consts::ARCH, env::consts::OS);
    ensure!(
        platform == "x86_64 linux",
        "device code needs x86-64 Linux or WSL; on {platform}, programs run on the CPU"
    );
    Ok(platform)
}

fn check_rustc() -> Result<String> {
    let version =
        process::capture_stdout(Command::new("rustc").arg("-V")).context("install Rust with rustup")?;
    let parse_minor = |version: &str| version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    let minimum_version = env!("CARGO_PKG_RUST_VERSION");
    ensure!(
        parse_minor(&version) >= parse_minor(minimum_version),
        "{} is older than {minimum_version}; run `rustup update`",
        version.trim()
    );
    Ok(version.trim().to_owned())
}

fn check_llvm() -> Result<String> {
    let file = llvm::initialize(&process::find_sysroot()?)?;
    Ok(format!("{} with the NVPTX back end, from {}", llvm::version(), file.display()))
}

fn check_package() -> Result<String> {
    let root = init::find_workspace_root().context("run this in a package")?;
    let config = files::read_text(&init::find_config_path(&root)).unwrap_or_default();
    let has_shims = init::PROGRAMS.iter().all(|program| root.join(init::format_shim_path(program)).is_file());
    ensure!(
        has_shims && init::update_config(&config)? == config,
        "{} is not set up; run `cargo gpu-algos init`",
        root.display()
    );
    for program in init::PROGRAMS {
        init::check_script(&root.join(init::format_shim_path(program)))
            .map_err(|error| anyhow!("{error:#}; run `cargo gpu-algos init` to repair it"))?;
    }
    Ok(format!("{} is set up", root.display()))
}

fn check_environment() -> Result<String> {
    let problems = find_environment_problems();
    ensure!(problems.is_empty(), "{}", problems.join("; "));
    Ok("Cargo will find this tool".to_owned())
}

/// Returns the environment settings that would prevent Cargo from running this tool.
pub fn find_environment_problems() -> Vec<String> {
    let overrides = ["RUSTC", "CARGO_BUILD_RUSTC", "RUSTDOC", "CARGO_BUILD_RUSTDOC"];
    let active_overrides = overrides.into_iter().filter(|name| env::var_os(name).is_some());
    let mut problems: Vec<_> =
        active_overrides.map(|name| format!("{name} overrides the package's settings; unset it")).collect();

    let cargo_home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut directories = env::split_paths(&path).chain(cargo_home.map(|home| home.join("bin")));
    if !directories.any(|directory| directory.join("cargo-gpu-algos").is_file()) {
        problems.push("cargo-gpu-algos is not on PATH; add its directory, or `cargo install` it".to_owned());
    }
    problems
}

fn check_gpu() -> Result<String> {
    let device = Device::try_cuda(0)?;
    Ok(format!("{device} is the {}", device.info().name))
}
