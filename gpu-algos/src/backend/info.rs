//! The properties of a device, and its memory use.

/// A device's name, size and versions. A field is `None` where the device has no such thing.
///
/// ```
/// let info = gpu_algos::Device::current().info();
/// println!("{} has {} compute units", info.name, info.compute_units);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The vendor's name for it.
    pub name: String,
    /// A GPU's multiprocessors, or the CPU's threads.
    pub compute_units: usize,
    /// The size of its own memory.
    pub memory_bytes: Option<usize>,
    /// The bandwidth of its own memory, from the clock rate and the width of the memory bus.
    pub memory_bytes_per_second: Option<u64>,
    /// Its highest clock rate.
    pub clock_mhz: Option<u32>,
    /// The maximum shared memory of one block.
    pub shared_bytes_per_block: Option<usize>,
    /// The architecture's major and minor version.
    pub compute_capability: Option<(u32, u32)>,
    /// The newest CUDA version that the driver supports.
    pub driver_version: Option<(u32, u32)>,
}

/// The memory that this library holds on a device.
///
/// ```
/// let memory = gpu_algos::Device::current().memory_use();
/// println!("{} bytes in use, {} in the pool", memory.live_bytes, memory.cached_bytes);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// In vectors, and in the scratch space of running calls.
    pub live_bytes: usize,
    /// Kept in the pool for later allocations.
    pub cached_bytes: usize,
    /// The number of allocations that the pool has requested from the driver.
    pub driver_allocations: u64,
}
