//! The public handle of a device, its buffers, and kernel launches.

mod buffer;
mod current;
mod launch;
pub(crate) mod profile;
mod tile_state;

pub(crate) use crate::backend::{LaunchOptions, cpu};
pub(crate) use buffer::Buffer;
pub(crate) use launch::Effects;
pub(crate) use tile_state::TileStateBuffer;

use crate::backend::{Backend, CPU, Capabilities, DeviceInfo, EMULATOR, MemoryUse};
use crate::error::{Error, OrPanic, check_limit};
use crate::runtime::{CUDA, MAX_STREAMS};
use gpu_kernels::abi::address::Address;
use std::fmt;

/// Where a [`DeviceVec`](crate::DeviceVec) lives and its algorithms run.
///
/// New vectors go to [`Device::current`]. A vector stays on its device, and so do results made from it.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let numbers = Device::cpu().scope(|| DeviceVec::from([1, 2, 3]));
/// assert_eq!(numbers.transform(|n| n * 2).device(), Device::cpu());
/// ```
#[derive(Clone, Copy)]
pub struct Device {
    backend: &'static dyn Backend,
    /// Seeds the emulator's scheduler.
    seed: u64,
}

impl Device {
    /// The CPU's cores, with host memory.
    ///
    /// ```
    /// assert_eq!(gpu_algos::Device::cpu().to_string(), "cpu");
    /// ```
    pub const fn cpu() -> Self {
        Self::from_backend(&CPU)
    }

    /// The CPU, running the GPU's kernels thread by thread. It is slow, and panics on races, reads
    /// of uninitialized shared memory, and barriers that not all threads reach.
    ///
    /// ```should_panic
    /// use gpu_algos::prelude::*;
    ///
    /// Device::emulator().scope(|| {
    ///     let mut total = DeviceVec::from([0]);
    ///     let total = total.cells();
    ///     Grid::new(1, 2).launch(|_| total[0].set(total[0].get() + 1));
    /// });
    /// ```
    pub const fn emulator() -> Self {
        Self::emulator_with_seed(0)
    }

    /// The emulator, with another order of threads. All seeds count as one device.
    ///
    /// ```
    /// assert_eq!(gpu_algos::Device::emulator_with_seed(7), gpu_algos::Device::emulator());
    /// ```
    pub const fn emulator_with_seed(seed: u64) -> Self {
        Self { backend: &EMULATOR, seed }
    }

    /// The NVIDIA GPU with this index. Panics where [`try_cuda`](Self::try_cuda) fails.
    ///
    /// ```no_run
    /// assert!(gpu_algos::Device::cuda(0).is_gpu());
    /// ```
    #[track_caller]
    pub fn cuda(index: usize) -> Self {
        Self::try_cuda(index).or_panic()
    }

    /// The NVIDIA GPU with this index, or why it cannot be used.
    ///
    /// ```
    /// assert!(gpu_algos::Device::try_cuda(1000).is_err());
    /// ```
    pub fn try_cuda(index: usize) -> Result<Self, Error> {
        CUDA.open(index).map(|stream| Self::from_backend(stream))
    }

    /// Every device that can be used: the GPUs, then the CPU and the emulator.
    ///
    /// ```
    /// use gpu_algos::Device;
    ///
    /// assert!(Device::all().contains(&Device::cpu()));
    /// ```
    pub fn all() -> Vec<Self> {
        let gpus = (0..CUDA.count_devices().unwrap_or(0)).filter_map(|index| Self::try_cuda(index).ok());
        gpus.chain([Self::cpu(), Self::emulator()]).collect()
    }

    /// Whether this is a real GPU.
    ///
    /// ```
    /// assert!(!gpu_algos::Device::cpu().is_gpu());
    /// ```
    pub fn is_gpu(self) -> bool {
        self.capabilities().runs_device_code
    }

    /// The device's name, size and versions.
    ///
    /// ```
    /// assert!(gpu_algos::Device::cpu().info().compute_units >= 1);
    /// ```
    pub fn info(self) -> DeviceInfo {
        self.backend.query_info().or_panic()
    }

    /// How much memory this library holds on the device.
    ///
    /// ```
    /// use gpu_algos::prelude::*;
    ///
    /// let bytes = DeviceVec::<u8>::zeroed(1000);
    /// assert!(bytes.device().memory_use().live_bytes >= 1000);
    /// ```
    pub fn memory_use(self) -> MemoryUse {
        self.backend().memory_use()
    }

    /// Returns the pool's unused memory and the threads' stacks to the driver, for other programs. This also
    /// happens before an allocation fails.
    ///
    /// ```
    /// let device = gpu_algos::Device::current();
    /// device.release_cached_memory();
    /// assert_eq!(device.memory_use().cached_bytes, 0);
    /// ```
    #[track_caller]
    pub fn release_cached_memory(self) {
        self.backend().release_cached_memory().or_panic();
    }

    /// Waits until the device has completed all submitted work. See [`synchronize`].
    ///
    /// ```
    /// gpu_algos::Device::cpu().synchronize();
    /// ```
    #[track_caller]
    pub fn synchronize(self) {
        self.backend().synchronize().or_panic();
    }

    /// Stream `index` of this GPU, from 0 to 63. A GPU starts with stream 0. Other devices have only one
    /// stream, and return themselves.
    ///
    /// Copies and kernels of different streams overlap. Each stream counts as a device: a vector belongs
    /// to one, all its work runs there in order, and its memory is reused only there. So nothing can be
    /// freed while another stream uses it. [`DeviceVec::into_device`](crate::DeviceVec::into_device) moves
    /// a vector to another stream without a copy.
    ///
    /// # Examples
    ///
    /// ```
    /// use gpu_algos::prelude::*;
    ///
    /// let mut halves = [vec![1, 2], vec![3, 4]];
    /// std::thread::scope(|threads| {
    ///     for (index, half) in halves.iter_mut().enumerate() {
    ///         let stream = Device::current().stream(index);
    ///         threads.spawn(move || stream.scope(|| DeviceVec::from(&*half).transform(|n| n * n).copy_to_slice(half)));
    ///     }
    /// });
    /// assert_eq!(halves, [[1, 4], [9, 16]]);
    /// ```
    #[doc(alias = "on")]
    #[must_use]
    #[track_caller]
    pub fn stream(self, index: usize) -> Self {
        check_limit("the number of a stream", index as u128, MAX_STREAMS as u64 - 1).or_panic();
        Self { backend: self.backend.open_stream(index).or_panic(), ..self }
    }

    pub(crate) const fn from_backend(backend: &'static dyn Backend) -> Self {
        Self { backend, seed: 0 }
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        self.backend
    }

    pub(crate) fn capabilities(self) -> Capabilities {
        self.backend.capabilities()
    }

    pub(crate) fn require_tracing(self, operation: &'static str) -> Result<(), Error> {
        let error = Error::EmulatorRequired { operation, device: self };
        if self.capabilities().records_traces { Ok(()) } else { Err(error) }
    }

    fn report_out_of_memory(self, bytes: u128) -> Error {
        Error::OutOfMemory { device: self, bytes, free_and_total_bytes: self.backend.query_memory() }
    }

    /// Copies `elements` to `destination`, which must have capacity for them on this device.
    #[track_caller]
    pub(crate) unsafe fn upload<T>(self, elements: &[T], destination: Address<T>) -> Result<(), Error> {
        let _span = crate::profile::enter_span("upload", self, size_of_val(elements));
        match size_of_val(elements) {
            0 => Ok(()),
            // SAFETY: the caller guarantees the capacity of `destination`.
            bytes => unsafe { self.backend().upload(elements.as_ptr().cast(), destination.get(), bytes) },
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.backend, other.backend)
    }
}

impl Eq for Device {}

// Every device remains usable after a panic.
impl std::panic::UnwindSafe for Device {}
impl std::panic::RefUnwindSafe for Device {}

/// The name that `GPU_ALGOS_DEVICE` takes, and the stream if that is not the first.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seed = if self.seed == 0 { String::new() } else { format!(":{}", self.seed) };
        f.pad(&format!("{}{seed}", self.backend))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Waits until every stream of every GPU has completed all submitted work.
///
/// A call whose closures can neither print nor panic may return before the GPU is done. Reading a
/// result waits for it anyway, so only timing needs this.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let mut numbers = DeviceVec::<f32>::zeroed(1000);
/// let start = std::time::Instant::now();
/// numbers.for_each_mut(|n| *n += 1.0);
/// gpu_algos::synchronize();
/// println!("{:?}", start.elapsed());
/// ```
#[track_caller]
pub fn synchronize() {
    for stream in CUDA.list_streams() {
        stream.synchronize().or_panic();
    }
}
