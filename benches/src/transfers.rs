//! Benchmarks uploads and downloads against Thrust, and their overlap in several streams.

use crate::data::{LOG_LENS, generate_words};
use crate::peer;
use crate::timing::{measure_medians, print_header, print_row, synchronized};
use gpu_algos::prelude::*;

const DIRECTIONS: [(&str, &str, fn(&Vec<u32>, &DeviceVec<u32>)); 2] = [
    ("new device vector from host", "thrust_upload", |host, _| drop(DeviceVec::from(host))),
    ("new host vector from device", "thrust_download", |_, device| drop(device.to_host())),
];

pub fn run_main_cases() {
    print_header("transfers, u32", &["Thrust"]);
    for (title, name, candidate) in DIRECTIONS {
        for log_len in LOG_LENS {
            let device = generate_words(1 << log_len);
            let host = device.to_vec();
            let uploaded = DeviceVec::from(&host);
            assert!(uploaded == device, "the round trip changed the elements");
            peer::bind_function("set_transfer_source", &[host.len(), host.as_ptr().expose_provenance()])();
            let mut thrust = peer::bind_function(name, &[]);
            let times = measure_medians([&mut synchronized(|| candidate(&host, &device)), &mut thrust]);
            print_row(&format!("{title}, 2^{log_len}"), &times);
        }
    }
}

/// Uploads each chunk, runs a kernel that takes about as long as the transfers, and downloads the result.
pub fn run_streams() {
    const CHUNK_LEN: usize = 1 << 24;
    let input = generate_words(16 * CHUNK_LEN).to_vec();
    let process_chunks = |input: &[u32], output: &mut [u32]| {
        for (input, output) in input.chunks(CHUNK_LEN).zip(output.chunks_mut(CHUNK_LEN)) {
            let scramble = |n: u32| (0..1500).fold(n, |n, _| (n ^ n >> 7).wrapping_mul(40_503));
            DeviceVec::from(input).transform(scramble).copy_to_slice(output);
        }
    };
    let (mut serial, mut overlapped) = (input.clone(), input.clone());
    let mut run_overlapped = || {
        let parts = input.chunks(4 * CHUNK_LEN).zip(overlapped.chunks_mut(4 * CHUNK_LEN));
        std::thread::scope(|threads| {
            for (index, (input, output)) in parts.enumerate() {
                threads.spawn(move || Device::cuda(0).stream(index).scope(|| process_chunks(input, output)));
            }
        });
    };
    print_header("streams", &["one stream"]);
    let times = measure_medians([&mut run_overlapped, &mut || process_chunks(&input, &mut serial)]);
    print_row("1 GiB up, through a kernel and down, in four streams", &times);
    assert!(serial == overlapped, "the results differ");
}
