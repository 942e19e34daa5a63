//! Benchmarks gpu-algos against Thrust, CUB and CUDA C++ on one GPU, checks the results, and prints Markdown.
//!
//! `compare` runs every group, and `compare GROUP...` the named ones. The peer is compiled with nvcc, against the
//! CCCL headers in the directory that the environment variable `CCCL_INCLUDE` names. If it is not set, a prebuilt
//! peer in the executable's directory is used.
//!
//! These commands need no GPU:
//! - `compare --build-peer sm_90` builds the peer ahead of time, and prints the paths of its files.
//! - `compare check-applications` checks the Rust applications on the device that `GPU_ALGOS_DEVICE` names.

mod applications;
mod cpu;
mod data;
mod distributions;
mod element_wise;
mod emulator;
mod families;
mod isolated_thrust;
mod kernels;
mod maths;
mod peer;
mod peer_build;
mod primitives;
mod printing;
mod rows;
mod scaling;
mod scratch;
mod sorting;
mod startup;
mod table;
mod timing;
mod transfers;

use gpu_algos::Device;
use peer_build::{build_peer, format_cccl_version, get_hello_path, get_library_path};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

const GROUPS: &[(&str, fn())] = &[
    ("table", table::run),
    ("shapes", element_wise::run_shapes),
    ("other-primitives", primitives::run_other_cases),
    ("other-sorts", sorting::run_other_cases),
    ("families", families::run),
    ("distributions", distributions::run),
    ("applications", applications::run),
    ("scaling", scaling::run),
    ("scratch", scratch::run),
    ("streams", transfers::run_streams),
    ("kernels", kernels::run),
    ("cpu", cpu::run),
    ("emulator", emulator::run),
    ("maths", maths::run),
    ("many-lines", printing::run_many_lines),
    ("plain-write", printing::run_plain_write),
    ("few-lines", printing::run_few_lines),
    ("few-threads", printing::run_few_threads),
    ("rare-branch", printing::run_rare_branch),
    ("first-call", printing::run_first_call),
    ("start", startup::run),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = GROUPS.iter().map(|&(name, _)| name).collect();
    let find_group = |name: &str| GROUPS.iter().find(|group| group.0 == name).map(|group| group.1);
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--build-peer", architecture] => {
            build_peer_or_exit(architecture);
            println!("{}\n{}", get_library_path().display(), get_hello_path().display());
        }
        ["check-applications"] => applications::check(),
        ["--thrust-alone"] => isolated_thrust::run(),
        ["--hello"] => startup::run_hello(),
        // These need no GPU.
        [name @ ("cpu" | "emulator")] => find_group(name).expect("unknown group")(),
        ["--alone", name] => Device::cuda(0).scope(find_group(name).expect("unknown group")),
        [] => return run_in_subprocesses(&names),
        ref groups if groups.iter().all(|name| names.contains(name)) => return run_in_subprocesses(groups),
        _ => {
            eprintln!("usage: compare [GROUP...], where the groups are {}", names.join(", "));
            return ExitCode::FAILURE;
        }
    }
    match rows::get_failure_count() {
        0 => ExitCode::SUCCESS,
        failure_count => {
            eprintln!("error: {failure_count} rows failed");
            ExitCode::FAILURE
        }
    }
}

fn build_peer_or_exit(architecture: &str) {
    if let Err(message) = build_peer(architecture) {
        eprintln!("error: {message}");
        std::process::exit(1);
    }
}

fn current_program() -> PathBuf {
    std::env::current_exe().expect("cannot find the benchmark's executable")
}

fn describe_versions() -> String {
    let (info, mut numbers) = (Device::cuda(0).info(), [0u32; 2]);
    peer::bind_function("get_versions", &[numbers.as_mut_ptr().expose_provenance()])();
    let ([cccl, cuda], (major, minor)) = (numbers, info.driver_version.unwrap_or_default());
    let cccl = format_cccl_version(cccl);
    let (name, version) = (info.name, env!("CARGO_PKG_VERSION"));
    let cuda = format!("{}.{}", cuda / 1000, cuda % 1000 / 10);
    format!(
        "{name}, gpu-algos {version}, Thrust and CUB {cccl}, CUDA {cuda}, driver for CUDA {major}.{minor}"
    )
}

/// Runs each group in a subprocess, since a process can configure CUDA's printf buffer and JIT cache only once.
fn run_in_subprocesses(groups: &[&str]) -> ExitCode {
    build_peer_or_exit("native");
    println!("{}", describe_versions());
    let run = |group: &&str| {
        let mut command = Command::new(current_program());
        command
            .args(["--alone", group])
            .envs((*group == "first-call").then_some(("CUDA_CACHE_DISABLE", "1")));
        command.status().expect("cannot start the benchmark's subprocess").success()
    };
    let failure_count = groups.iter().filter(|group| !run(group)).count();
    if failure_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
