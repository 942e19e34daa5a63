//! Checks an instance of every library kernel against the limits of GPUs other than the one at hand.
//!
//! The `instantiate_*` functions are never called. Taking their addresses compiles their kernels.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use gpu_algos::SetOperation::Union;
use gpu_algos::audit::image::{Image, KernelMetadata, PtxTarget};
use gpu_algos::prelude::*;
use gpu_algos::{Element, audit, block};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::process::Command;

/// The limits of one compute capability, from the CUDA Programming Guide.
struct Architecture {
    sm_version: u32,
    shared_bytes_per_block: u64,
    threads_per_multiprocessor: u32,
}

const ARCHITECTURES: [Architecture; 4] = [
    Architecture { sm_version: 75, shared_bytes_per_block: 64 << 10, threads_per_multiprocessor: 1024 },
    Architecture { sm_version: 86, shared_bytes_per_block: 99 << 10, threads_per_multiprocessor: 1536 },
    Architecture { sm_version: 90, shared_bytes_per_block: 227 << 10, threads_per_multiprocessor: 2048 },
    Architecture { sm_version: 120, shared_bytes_per_block: 99 << 10, threads_per_multiprocessor: 1536 },
];
const MAX_THREADS_PER_BLOCK: u32 = 1024;
const MAX_REGISTERS_PER_BLOCK: u64 = 64 << 10;

/// Instantiates the kernels that take a closure. Each of the closures calls `effect`.
fn instantiate_algorithms(effect: impl Fn(u32) -> u32 + Copy + Sync + Send) {
    let mut values = DeviceVec::<u32>::new();
    let add = move |a: u32, b: u32| effect(a).wrapping_add(b);
    let is_odd = move |value: u32| effect(value) & 1 == 1;
    let compare = move |a: &u32, b: &u32| effect(*a).cmp(b);
    _ = values.transform(effect);
    _ = values.reduce(0, add);
    _ = values.inclusive_scan(add);
    _ = values.exclusive_scan(0, add);
    _ = values.copy_if(is_odd);
    _ = values.partition(is_odd);
    _ = values.histogram(256, move |value| effect(value) as usize);
    _ = values.merge_by(&values, compare);
    _ = values.set_operation_by(Union, &values, compare);
    _ = values.map(effect).set_union(&values);
    values.sort_by(compare);

    let cells = values.cells();
    Grid::new(1, 256).launch(move |thread| {
        let total = block::reduce(thread, thread.thread_rank() as u32, add);
        let prefix = block::exclusive_scan(thread, total, 0, add);
        let [first, second] = block::sort::<256, 2, _>(thread, [total, prefix], compare);
        cells[thread.thread_rank()].set(first ^ second);
    });
}

/// Instantiates the kernels whose tile depends on the element size, for `(Key, Value)` pairs.
fn instantiate_size_class<Value: Element>() {
    let (mut keys, mut values) = (DeviceVec::<u32>::new(), DeviceVec::<Value>::new());
    keys.sort_pairs(&mut values);
    let pairs = DeviceVec::<(u32, Value)>::new();
    _ = pairs.set_operation_by(Union, &pairs, |a, b| a.0.cmp(&b.0));
    _ = pairs.inclusive_scan(|a, b| (a.0 ^ b.0, b.1));
    _ = pairs.partition(|pair| pair.0 == 0);
}

fn instantiate_all() {
    instantiate_algorithms(|value| value);
    instantiate_algorithms(|value| value.checked_sub(1).unwrap());
    instantiate_algorithms(|value| {
        dprintln!("{value}");
        value
    });
    // The largest element of each row of the tile tables, and one that is processed by its address.
    instantiate_size_class::<()>();
    instantiate_size_class::<u32>();
    instantiate_size_class::<[u32; 3]>();
    instantiate_size_class::<[u32; 5]>();
    instantiate_size_class::<[u32; 7]>();
    instantiate_size_class::<[u32; 32]>();
}

fn collect_kernels() -> Vec<&'static Image<'static>> {
    black_box(instantiate_all as fn());
    let images = audit::kernels().map(|image| image.expect("a kernel has no device code"));
    let images_by_id: BTreeMap<_, _> = images.map(|image| (image.id, image)).collect();
    images_by_id.into_values().collect()
}

#[test]
fn kernels_fit_the_shared_memory_and_thread_limits() {
    let kernels = collect_kernels();
    for flag in [KernelMetadata::PANICS, KernelMetadata::PRINTS] {
        let flagged_count = kernels.iter().filter(|image| image.metadata.has(flag)).count();
        assert!(
            flagged_count >= 12 && kernels.len() - flagged_count >= 12,
            "{flagged_count} have flag {flag}"
        );
    }
    for Image { name, metadata, .. } in kernels {
        assert!(metadata.max_threads <= MAX_THREADS_PER_BLOCK, "{name} has {} threads", metadata.max_threads);
        for Architecture { sm_version, shared_bytes_per_block, .. } in ARCHITECTURES {
            assert!(
                metadata.shared_bytes <= shared_bytes_per_block,
                "{name} needs {} bytes of shared memory, and sm_{sm_version} has {shared_bytes_per_block}",
                metadata.shared_bytes
            );
        }
    }
}

/// Assembles `image` with the loader's launch bounds, and checks its resource usage.
fn check_assembly(image: &Image, architecture: &Architecture) -> Result<(), String> {
    let &Architecture { sm_version, shared_bytes_per_block, threads_per_multiprocessor } = architecture;
    let thread_count = image.metadata.max_threads;
    let ptx = image.specialize_ptx(PtxTarget {
        threads_per_block: PtxTarget::round_block_size(thread_count),
        threads_per_multiprocessor,
        uses_dependent_launch: sm_version >= 90,
    });
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("kernel.ptx"), ptx).unwrap();
    // ptxas only warns of launch bounds that exceed the resident threads or blocks of a multiprocessor.
    let output = Command::new(std::env::var_os("PTXAS").unwrap_or("ptxas".into()))
        .args(["--verbose", "--warning-as-error", &format!("--gpu-name=sm_{sm_version}"), "kernel.ptx"])
        .current_dir(&directory)
        .output()
        .expect("cannot run ptxas; put it on PATH, or set PTXAS to its absolute path");
    let report = String::from_utf8_lossy(&output.stderr);
    let parse_count = |unit: &str| report.split_once(unit)?.0.rsplit(' ').next()?.parse::<u64>().ok();

    let error = if output.status.success() {
        // Registers are allocated in units of 8 for each thread, and of 4 warps for each block.
        let thread_registers = parse_count(" registers").expect("ptxas reports the register count");
        let block_registers =
            thread_registers.next_multiple_of(8) * u64::from(thread_count.next_multiple_of(128));
        let shared_bytes = parse_count(" bytes smem").unwrap_or(0) + image.metadata.shared_bytes;
        if block_registers <= MAX_REGISTERS_PER_BLOCK && shared_bytes <= shared_bytes_per_block {
            return Ok(());
        }
        format!("a block needs {block_registers} registers and {shared_bytes} bytes of shared memory")
    } else {
        report.into_owned()
    };
    Err(format!("{} for sm_{sm_version}: {error}", image.name))
}

#[test]
#[ignore = "needs ptxas"]
fn kernels_assemble_within_the_limits_of_each_architecture() {
    let kernels = collect_kernels();
    let cases =
        kernels.par_iter().flat_map(|image| ARCHITECTURES.par_iter().map(move |target| (image, target)));
    let errors: Vec<_> = cases.filter_map(|(image, target)| check_assembly(image, target).err()).collect();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
    println!("ptxas accepted {} kernels for {} architectures", kernels.len(), ARCHITECTURES.len());
}
