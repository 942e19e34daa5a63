//! The state that the streams of one GPU share, and the registry of open GPUs.

use super::control_block::ControlBlock;
use super::launch::LoadedKernel;
use super::pool::Pool;
use super::print_log::PrintLog;
use super::stream::GpuStream;
use crate::backend::driver::{Context, Driver, MappedMemory};
use crate::backend::{Capabilities, DeviceInfo};
use crate::error::Error;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::num::NonZero;
use std::sync::OnceLock;

/// The maximum number of streams of one GPU.
pub(crate) const MAX_STREAMS: usize = 64;
/// The distance between the completion flags of two streams: one cache line.
pub(super) const FLAG_STRIDE: usize = 64;

/// The GPUs of one driver, each opened on first use. None is ever closed, so vectors may outlive `main`.
pub(crate) struct Registry {
    driver: &'static dyn Driver,
    gpus: OnceLock<Vec<OnceLock<Gpu>>>,
}

impl Registry {
    pub const fn new(driver: &'static dyn Driver) -> Self {
        Self { driver, gpus: OnceLock::new() }
    }

    pub fn count_devices(&self) -> Result<usize, Error> {
        self.driver.count_devices()
    }

    /// Returns stream 0 of the GPU at `index`.
    pub fn open(&'static self, index: usize) -> Result<&'static GpuStream, Error> {
        let count = self.count_devices()?;
        let gpus = self.gpus.get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
        let slot = gpus.get(index).ok_or(Error::NoSuchGpu { index, count })?;
        get_or_try_init(slot, || Gpu::new(self.driver.name(), index, self.driver.open(index)?))?
            .open_stream(0)
    }

    /// Returns every stream that has been opened.
    pub fn list_streams(&'static self) -> impl Iterator<Item = &'static GpuStream> {
        self.gpus.get().into_iter().flatten().filter_map(OnceLock::get).flat_map(Gpu::list_streams)
    }
}

pub(super) struct Gpu {
    pub driver_name: &'static str,
    pub index: usize,
    pub context: &'static dyn Context,
    pub capabilities: Capabilities,
    pub pool: Mutex<Pool>,
    /// By the kernel's identity and its rounded block size.
    pub kernels: RwLock<FxHashMap<(u128, u32), &'static LoadedKernel>>,
    /// The free lists of launches that may panic, and of those that may print.
    pub free_control_blocks: Mutex<Vec<ControlBlock>>,
    pub free_print_logs: Mutex<Vec<PrintLog>>,
    /// The streams' counters of finished blocks, and their completion flags.
    pub block_counters: usize,
    pub completion_flags: MappedMemory,
    info: OnceLock<DeviceInfo>,
    streams: [OnceLock<GpuStream>; MAX_STREAMS],
}

impl Gpu {
    pub fn new(
        driver_name: &'static str,
        index: usize,
        context: &'static dyn Context,
    ) -> Result<Self, Error> {
        let (mut capabilities, bytes) = (context.capabilities(), MAX_STREAMS * FLAG_STRIDE);
        capabilities.max_launch_threads = read_max_launch_threads()?.or(capabilities.max_launch_threads);
        let out_of_memory = || Error::NoGpu { reason: format!("{driver_name}:{index} is out of memory") };
        Ok(Self {
            driver_name,
            index,
            context,
            capabilities,
            pool: Mutex::default(),
            kernels: RwLock::default(),
            free_control_blocks: Mutex::default(),
            free_print_logs: Mutex::default(),
            block_counters: context.allocate(bytes)?.ok_or_else(out_of_memory)?,
            completion_flags: context.allocate_mapped(bytes)?,
            info: OnceLock::new(),
            streams: [const { OnceLock::new() }; MAX_STREAMS],
        })
    }

    /// `index` must be below [`MAX_STREAMS`].
    pub fn open_stream(&'static self, index: usize) -> Result<&'static GpuStream, Error> {
        get_or_try_init(&self.streams[index], || GpuStream::new(self, index))
    }

    fn list_streams(&self) -> impl Iterator<Item = &GpuStream> {
        self.streams.iter().filter_map(OnceLock::get)
    }

    pub fn query_info(&self) -> Result<&DeviceInfo, Error> {
        get_or_try_init(&self.info, || self.context.query_info())
    }

    /// Returns the pool's free allocations and the threads' stacks to the driver.
    pub fn release_cached_memory(&self) -> Result<(), Error> {
        let addresses = self.pool.lock().drain_cached();
        self.list_streams().try_for_each(|stream| stream.queue.synchronize())?;
        // SAFETY: the allocations had been released, and all work that was submitted before is complete.
        addresses.into_iter().try_for_each(|address| unsafe { self.context.free(address) })?;
        self.context.release_stacks()
    }

    /// Runs `request`, which returns `None` if the device is out of memory, and then retries it once after
    /// releasing cached memory.
    pub fn retry_after_trim<T>(
        &self,
        request: impl Fn() -> Result<Option<T>, Error>,
    ) -> Result<Option<T>, Error> {
        match request()? {
            None => self.release_cached_memory().and_then(|()| request()),
            granted => Ok(granted),
        }
    }
}

fn read_max_launch_threads() -> Result<Option<u64>, Error> {
    const NAME: &str = "GPU_ALGOS_MAX_LAUNCH_THREADS";
    let Some(value) = std::env::var_os(NAME).filter(|value| !value.is_empty()) else { return Ok(None) };
    let value = value.to_string_lossy().into_owned();
    match value.trim().parse::<NonZero<u64>>() {
        Ok(thread_count) => Ok(Some(thread_count.get())),
        Err(_) => Err(Error::InvalidVariable { name: NAME, value, expected: "a positive integer" }),
    }
}

/// `OnceLock::get_or_try_init`, which is unstable.
fn get_or_try_init<T>(cell: &OnceLock<T>, create: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    static INITIALIZATION: Mutex<()> = Mutex::new(());
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let _guard = INITIALIZATION.lock();
    cell.get().map_or_else(|| create().map(|value| cell.get_or_init(|| value)), Ok)
}
