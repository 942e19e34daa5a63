//! Stress test with concurrent host threads. It is the only test of this binary, because another test
//! would change the process-wide memory statistics.

use gpu_algos::prelude::*;
use gpu_algos_tests::catch_panic_message;

const THREAD_COUNT: u32 = 8;

/// Runs and checks algorithms, printing, a caught panic and a failed allocation on `len` elements.
fn run_mixed_workload(len: u32) {
    let numbers = DeviceVec::from_iter(0..len);
    assert_eq!(numbers.map(u64::from).sum(), u64::from(len) * u64::from(len - 1) / 2);
    assert_eq!(numbers.copy_if(|v| v % 3 == 0).len() as u32, len.div_ceil(3));
    let text = gpu_algos::capture(|| {
        numbers.slice(..len as usize / 2).for_each(|v| dprintf!("%c", b'a' + (v % 26) as u8))
    });
    assert!(text.bytes().eq((b'a'..=b'z').cycle().take(len as usize / 2)));
    let message = catch_panic_message(|| numbers.for_each(|v| assert!(v + 1 < len, "the last is {v}")));
    assert!(message.starts_with(&format!("the last is {}\n", len - 1)), "{message}");
    assert!(DeviceVec::<u8>::try_with_capacity(1 << 50).is_err());
    let mut reversed = numbers.rev().collect::<DeviceVec<u32>>();
    reversed.sort();
    assert_eq!(reversed.inclusive_scan(u32::max), numbers);
    assert!(numbers.to_vec().into_iter().eq(0..len));
}

#[test]
fn concurrent_workloads_are_correct_and_leak_no_memory() {
    std::panic::set_hook(Box::new(|info| {
        if !info.to_string().contains("the last is") {
            eprintln!("{info}");
        }
    }));
    let (duration_seconds, max_len) = if Device::current().is_gpu() { (60, 3_000_000) } else { (0, 5000) };
    let start_time = std::time::Instant::now();
    std::thread::scope(|scope| {
        for thread_index in 0..THREAD_COUNT {
            scope.spawn(move || {
                let iterations = (0..).take_while(|&iteration| {
                    iteration < 2 || start_time.elapsed().as_secs() < duration_seconds
                });
                // Two threads share each stream.
                let stream = Device::current().stream(thread_index as usize / 2);
                stream.scope(|| {
                    iterations.for_each(|iteration| {
                        run_mixed_workload(1 + (max_len >> ((thread_index + iteration) % 16)))
                    })
                });
            });
        }
    });
    // The library retains the buffers of the print log, and a small look-back state buffer per thread.
    let live_bytes = Device::current().memory_use().live_bytes;
    assert!(
        live_bytes <= (16 << 20) + THREAD_COUNT as usize * (128 << 10),
        "{live_bytes} bytes are still in use"
    );
}
