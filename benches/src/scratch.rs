//! Measures the primitives' scratch memory, excluding their inputs and outputs.

use crate::data::generate_words;
use crate::peer;
use gpu_algos::prelude::*;

pub fn run() {
    const LEN: usize = 1 << 28;
    let (mut keys, mut output) = (generate_words(LEN), DeviceVec::<u32>::zeroed(LEN));
    let (device, mut cub) = (keys.device(), [0usize; 5]);
    peer::bind_function("cub_primitive_scratch", &[LEN, cub.as_mut_ptr().expose_provenance()])();
    peer::bind_function("cub_sort_scratch", &[LEN, cub[3..].as_mut_ptr().expose_provenance()])();
    let vector_bytes = device.memory_use().live_bytes;
    let calls: [(&str, fn(&mut DeviceVec<u32>, &mut DeviceVec<u32>)); 5] = [
        ("reduce", |keys, _| _ = keys.reduce(0, u32::wrapping_add)),
        ("inclusive scan", |keys, output| keys.inclusive_scan_into(output, u32::wrapping_add)),
        ("copy_if", |keys, output| _ = keys.copy_if_into(output, |key| key & 1 == 1)),
        ("sort", |keys, _| keys.sort()),
        ("sort_by", |keys, _| keys.sort_by(u32::cmp)),
    ];
    println!(
        "\n| scratch memory, u32 2^28 | ours, KiB | CUB, KiB | driver allocations in a second call |\n|---|--:|--:|--:|"
    );
    for ((name, call), cub) in calls.into_iter().zip(cub) {
        device.release_cached_memory();
        call(&mut keys, &mut output);
        let first_use = device.memory_use();
        call(&mut keys, &mut output);
        let allocation_count = device.memory_use().driver_allocations - first_use.driver_allocations;
        let scratch_bytes = first_use.live_bytes + first_use.cached_bytes - vector_bytes;
        println!("| {name} | {} | {} | {allocation_count} |", scratch_bytes >> 10, cub >> 10);
    }
}
