//! What a kind of device must implement.
//!
//! A [`Backend`] is one stream of one device, as the algorithms see it. The CPU and the emulator implement it
//! directly. An accelerator implements the smaller traits of [`driver`] instead, and `runtime` builds a
//! `Backend` from those.

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod driver;
pub(crate) mod emulator;
mod host;
mod info;

pub(crate) use host::{CPU, EMULATOR};
pub use info::{DeviceInfo, MemoryUse};

use crate::error::Error;
use crate::panic::ClosurePanic;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::view::MemorySpaceId;
use std::alloc::Layout;
use std::any::Any;
use std::fmt;

/// What a device can do. Code outside this module reads these, and never the kind of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// Whether the algorithms use kernels here, rather than their CPU forms.
    pub prefers_kernels: bool,
    /// Whether kernels run as device code, rather than as the host's code in the emulator.
    pub runs_device_code: bool,
    /// Whether launches can be traced.
    pub records_traces: bool,
    /// The number of threads that are resident at once.
    pub resident_threads: usize,
    /// The maximum number of threads in one launch, where a watchdog ends long launches.
    pub max_launch_threads: Option<u64>,
    /// The maximum shared memory of one block.
    pub max_shared_bytes: usize,
    /// The size above which no allocation can succeed.
    pub memory_bytes: usize,
}

/// A kernel without its type, so that the code that launches it is compiled once.
pub(crate) struct ErasedKernel<'a> {
    /// The identity of its device code.
    pub id: u128,
    pub type_name: &'static str,
    pub signals_completion: bool,
    pub is_user_kernel: bool,
    /// The address of the kernel's value.
    pub value: *const u8,
    /// Runs one thread as host code.
    pub run_thread: &'a dyn Fn(),
}

/// How a kernel is launched.
#[derive(Clone, Copy)]
pub(crate) struct LaunchOptions {
    pub config: LaunchConfig,
    /// Whether output is in the order of execution, rather than in thread order.
    pub arrival_order: bool,
    /// Whether another launch follows at once, so that the host is unlikely to wait for this one.
    pub has_successor: bool,
    /// Seeds the emulator's scheduler.
    pub seed: u64,
}

impl LaunchOptions {
    pub fn followed_if(has_successor: bool, config: LaunchConfig) -> Self {
        Self { has_successor, ..config.into() }
    }
}

impl From<LaunchConfig> for LaunchOptions {
    fn from(config: LaunchConfig) -> Self {
        Self { config, arrival_order: false, has_successor: false, seed: 0 }
    }
}

/// Why a launch failed.
#[derive(Debug)]
pub(crate) enum LaunchError {
    /// The launch needs `bytes` of device memory for its own state.
    OutOfMemory {
        bytes: u128,
    },
    Panic(ClosurePanic),
    Other(Error),
}

impl From<Error> for LaunchError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// One stream of one device. Operations take effect in the order of the calls. It displays as the name that
/// `GPU_ALGOS_DEVICE` takes.
///
/// # Safety
///
/// The callers of the `unsafe` methods pass addresses that are valid on this device for `bytes`.
pub(crate) trait Backend: Any + Sync + fmt::Display {
    fn capabilities(&self) -> Capabilities;
    fn query_info(&self) -> Result<DeviceInfo, Error>;
    fn space_id(&self) -> MemorySpaceId;
    fn memory_use(&self) -> MemoryUse;
    /// Returns the free and the total bytes, if the device has memory of its own.
    fn query_memory(&self) -> Option<(usize, usize)>;
    fn release_cached_memory(&self) -> Result<(), Error>;

    /// Returns stream `index` of the same device. A device with one stream returns itself.
    fn open_stream(&'static self, index: usize) -> Result<&'static dyn Backend, Error>;
    /// If `other` is a stream of the same device, orders this stream's later work after the work that `other`
    /// has so far. Returns whether it is.
    fn wait_for(&self, other: &dyn Backend) -> Result<bool, Error>;
    /// Returns whether all submitted work is complete.
    fn is_idle(&self) -> Result<bool, Error>;
    fn synchronize(&self) -> Result<(), Error>;

    /// Returns `None` if the device is out of memory. The size of `layout` is not 0.
    fn allocate(&self, layout: Layout) -> Result<Option<usize>, Error>;
    /// Allocates zeroed `u64`s that have the same address on the host and the device, and are never freed.
    fn allocate_mapped(&self, word_count: usize) -> Result<usize, Error>;
    unsafe fn free(&self, address: usize, layout: Layout);
    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error>;
    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error>;
    /// The two ranges must not overlap.
    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error>;
    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error>;

    /// Runs `kernel`, and waits for it if it may print or panic. The grid must be the one that the kernel
    /// documents and must not be empty, and the kernel's memory must be on this device.
    #[track_caller]
    unsafe fn launch(&self, kernel: &ErasedKernel, options: LaunchOptions) -> Result<(), LaunchError>;
}
