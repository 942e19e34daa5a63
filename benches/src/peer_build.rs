//! Compiles the CUDA C++ baseline with nvcc. Each translation unit is cached separately.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;

macro_rules! sources {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../peer/", $name)))),*] };
}

/// File names and contents. Each `.cu` file is a translation unit of the library, except for [`HELLO_SOURCE`].
const SOURCES: &[(&str, &str)] = &sources![
    "common.cuh",
    "loops.cuh",
    "radix_sort.cuh",
    "runtime.cu",
    "applications.cu",
    "applications/breadth_first_search.cuh",
    "applications/conjugate_gradient.cuh",
    "applications/group_by.cuh",
    "applications/heat_equation.cuh",
    "applications/k_means.cuh",
    "applications/linear_bvh.cuh",
    "applications/neighbor_search.cuh",
    "applications/page_rank.cuh",
    "applications/suffix_array.cuh",
    "applications/tile_binning.cuh",
    "distributions.cu",
    "families.cu",
    "sorting.cu",
    "primitives.cu",
    "element_wise.cu",
    "kernels.cu",
    "maths.cu",
    "printing.cu",
    "hello.cu",
];

const HELLO_SOURCE: &str = "hello.cu";

/// The oldest supported value of `CCCL_VERSION`.
const MIN_CCCL_VERSION: u32 = 3_006_000;

const COMPILE_OPTIONS: &[&str] = &[
    "-O3",
    "-std=c++17",
    "--extended-lambda",
    "--compress-mode=size",
    "-Xfatbin=-compress-all",
    "-Xcompiler=-fPIC,-fvisibility=hidden",
];

fn compute_hash(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
}

/// Returns the library's path, in the executable's directory. The file name depends only on the sources, so
/// that a prebuilt library is found on a machine without CCCL.
pub fn get_library_path() -> PathBuf {
    crate::current_program().with_file_name(format!("peer-{}.so", compute_hash(SOURCES)))
}

/// Returns the path of the Thrust version of the README's first program.
pub fn get_hello_path() -> PathBuf {
    get_library_path().with_extension("hello")
}

/// Formats a value of the macro `CCCL_VERSION`.
pub fn format_cccl_version(version: u32) -> String {
    format!("{}.{}.{}", version / 1_000_000, version / 1000 % 1000, version % 1000)
}

fn read_cccl_version(include_directory: &Path) -> Result<u32, String> {
    let path = include_directory.join("cuda/std/__cccl/version.h");
    let header = std::fs::read_to_string(&path)
        .map_err(|error| format!("CCCL_INCLUDE has no CCCL headers: {}: {error}", path.display()))?;
    let version = header
        .lines()
        .find_map(|line| line.strip_prefix("#define CCCL_VERSION ")?.trim().parse().ok())
        .ok_or_else(|| format!("{} does not define CCCL_VERSION", path.display()))?;
    if version < MIN_CCCL_VERSION {
        let [actual, required] = [version, MIN_CCCL_VERSION].map(format_cccl_version);
        let directory = include_directory.display();
        return Err(format!("CCCL_INCLUDE={directory} has CCCL {actual}, expected {required} or newer"));
    }
    Ok(version)
}

/// Returns the contents of the file `name` and of the files that it includes, directly or indirectly.
fn collect_sources(name: &str) -> Vec<&'static str> {
    let (_, text) = SOURCES.iter().find(|source| source.0 == name).expect(name);
    let includes = text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
    includes.flat_map(collect_sources).chain([*text]).collect()
}

/// Runs `nvcc`, and creates `output` only if it succeeds.
fn run_nvcc(nvcc: &mut Command, output: &Path) -> Result<(), String> {
    let partial = output.with_added_extension("partial");
    let status =
        nvcc.arg("-o").arg(&partial).status().map_err(|error| format!("cannot run nvcc: {error}"))?;
    if !status.success() {
        return Err(format!("{nvcc:?} failed with {status}"));
    }
    std::fs::rename(partial, output).map_err(|error| format!("cannot create {}: {error}", output.display()))
}

fn write_sources(directory: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(directory.join("applications"))?;
    SOURCES.iter().try_for_each(|(name, text)| std::fs::write(directory.join(name), text))
}

/// Builds the peer for `architecture`, which is `native` or a name such as `sm_90`, with the headers in the
/// directory `CCCL_INCLUDE`. If that variable is not set, the peer must be prebuilt.
pub fn build_peer(architecture: &str) -> Result<(), String> {
    let Some(include_directory) = std::env::var_os("CCCL_INCLUDE").map(PathBuf::from) else {
        let (library, required) = (get_library_path(), format_cccl_version(MIN_CCCL_VERSION));
        return library.exists().then_some(()).ok_or(format!(
            "{} does not exist. To build it, set CCCL_INCLUDE to the directory that contains cub/, thrust/ \
             and cuda/ of CCCL {required} or newer",
            library.display()
        ));
    };
    let version = read_cccl_version(&include_directory)?;
    let cache_directory = crate::current_program().with_file_name("peer-cache");
    write_sources(&cache_directory)
        .map_err(|error| format!("cannot write to {}: {error}", cache_directory.display()))?;
    // Generates machine code without PTX.
    let target = match architecture.strip_prefix("sm_") {
        Some(number) => format!("-gencode=arch=compute_{number},code=sm_{number}"),
        None => format!("-arch={architecture}"),
    };
    let [mut link_library, mut link_hello] = [(); 2].map(|()| Command::new("nvcc"));
    for &(name, _) in SOURCES.iter().filter(|source| source.0.ends_with(".cu")) {
        let hash = compute_hash((collect_sources(name), version, &target, COMPILE_OPTIONS));
        let object = cache_directory.join(format!("{name}-{hash}.o"));
        if !object.exists() {
            eprintln!("compiling {name} with CCCL {}", format_cccl_version(version));
            let mut nvcc = Command::new("nvcc");
            nvcc.args(COMPILE_OPTIONS).arg(&target).arg("-I").arg(&include_directory);
            run_nvcc(nvcc.arg("-c").arg(cache_directory.join(name)), &object)?;
        }
        if name == HELLO_SOURCE { &mut link_hello } else { &mut link_library }.arg(object);
    }
    let link_options = [&target, "--no-device-link", "-Xlinker=--strip-all,--no-undefined"];
    run_nvcc(link_hello.args(link_options), &get_hello_path())?;
    run_nvcc(link_library.args(link_options).arg("-shared"), &get_library_path())
}
