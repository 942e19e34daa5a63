//! The GPU's memory pool. This is the only test of this binary, because another test would change the
//! process-wide memory statistics.

use gpu_algos::prelude::*;

#[test]
#[ignore = "needs a GPU, and fills its memory"]
fn the_pool_reuses_and_releases_memory() {
    let gpu = Device::cuda(0);
    gpu.scope(|| {
        let ones = DeviceVec::filled(1024, 1u32);
        drop(ones.transform(|v| v + 1));
        let baseline = gpu.memory_use();
        (0..10_000).for_each(|_| drop(ones.transform(|v| v + 1)));
        assert_eq!(gpu.memory_use(), baseline);

        // Each allocation succeeds only after the pool has released the previous one to the driver.
        let total_bytes = gpu.info().memory_bytes.unwrap();
        drop(DeviceVec::<u8>::with_capacity(total_bytes / 2));
        drop(DeviceVec::<u8>::with_capacity(total_bytes / 10 * 6));
        let half_allocation = DeviceVec::<u8>::with_capacity(total_bytes / 2);
        let error = DeviceVec::<u8>::try_with_capacity(total_bytes / 10 * 6).unwrap_err().to_string();
        assert!(error.starts_with("out of memory on cuda:0") && error.contains("are free"), "{error}");
        drop(half_allocation);
        assert_eq!(gpu.memory_use().live_bytes, baseline.live_bytes);

        // The stacks of a recursive kernel, and of a kernel with a 64 KB frame, evict cached allocations.
        // The stack memory is in turn released when a vector needs it.
        let sort_local_array = |seed: u32| {
            let mut numbers: [u32; 256] = std::array::from_fn(|i| (i as u32 * 77 + seed) % 256);
            numbers.sort_unstable();
            numbers[200]
        };
        let fill_local_array = |seed: u32| {
            let numbers: [u32; 16_000] = std::hint::black_box(std::array::from_fn(|i| i as u32));
            numbers[seed as usize * 200]
        };
        let fill_memory = || drop(DeviceVec::<u8>::with_capacity(total_bytes / 100 * 97));
        fill_memory();
        assert_eq!(ones.transform(sort_local_array), [200; 1024]);
        fill_memory();
        assert_eq!(ones.transform(fill_local_array), [200; 1024]);
        fill_memory();

        let len = (1 << 32) + 5;
        let mut bytes: DeviceVec<u8> = counting(0..len).map(|i: usize| (i % 251) as u8).collect();
        bytes.for_each_mut(|byte| *byte += 1);
        let expected: Vec<u8> = (len - 9..len).map(|i| (i % 251) as u8 + 1).collect();
        assert_eq!(bytes.slice(len - 9..).to_vec(), expected);
        let printed_index = gpu_algos::capture(|| {
            bytes.enumerate().for_each(|(i, _)| {
                if i + 1 == len {
                    dprint!("{i}")
                }
            })
        });
        assert_eq!(printed_index, (len - 1).to_string());
    });
}
