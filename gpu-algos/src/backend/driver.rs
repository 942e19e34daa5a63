//! The interface of an accelerator's driver. Pooling, staging, printing and panics are built on it in `runtime`.
//!
//! A method that returns an `Option` returns `None` if the device is out of memory.

use super::{Capabilities, DeviceInfo};
use crate::error::Error;
use gpu_kernels::abi::image::Image;
use gpu_kernels::abi::kernel::LaunchConfig;

/// Enumerates and opens devices.
pub(crate) trait Driver: Sync {
    /// The prefix of its devices' names.
    fn name(&self) -> &'static str;
    /// Returns the number of devices, which is at least 1.
    fn count_devices(&self) -> Result<usize, Error>;
    /// Opens the device at `index`, which is below the count. It is never closed.
    fn open(&self, index: usize) -> Result<&'static dyn Context, Error>;
}

/// An open device.
pub(crate) trait Context: Sync {
    fn capabilities(&self) -> Capabilities;
    fn query_info(&self) -> Result<DeviceInfo, Error>;
    /// Returns the free and the total bytes.
    fn query_memory(&self) -> Result<(usize, usize), Error>;

    /// Allocates device memory that is aligned to [`ALLOCATION_ALIGN`].
    fn allocate(&self, bytes: usize) -> Result<Option<usize>, Error>;
    /// `address` must come from `allocate`, and no work may use it afterwards.
    unsafe fn free(&self, address: usize) -> Result<(), Error>;
    /// Allocates page-locked host memory that has the same address on the device.
    fn allocate_pinned(&self, bytes: usize) -> Result<usize, Error>;
    /// `address` must come from `allocate_pinned`, and no work may use it afterwards.
    unsafe fn free_pinned(&self, address: usize) -> Result<(), Error>;
    /// Allocates zeroed host memory that kernels can access, and that is never freed.
    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory, Error>;
    /// Frees the memory that launches have reserved for their threads' stacks.
    fn release_stacks(&self) -> Result<(), Error>;

    fn create_stream(&'static self) -> Result<Box<dyn Stream>, Error>;
    fn create_event(&self) -> Result<Event, Error>;
    /// Returns whether the work before the latest record of `event` is complete.
    fn is_event_complete(&self, event: Event) -> Result<bool, Error>;
    fn wait_for_event(&self, event: Event) -> Result<(), Error>;

    /// Loads `image` for blocks of at most `threads_per_block`.
    fn load(&self, image: &Image, threads_per_block: u32) -> Result<Function, Error>;
}

/// A queue of work on a device. No method but `synchronize` waits for that work.
///
/// # Safety
///
/// The callers of the `unsafe` methods pass addresses that are valid for `bytes` until the work is complete.
pub(crate) trait Stream: Send + Sync {
    /// The driver's handle, which other libraries can use.
    fn handle(&self) -> usize;
    /// A pageable `source` has been read when this returns, but a pinned one may not have been.
    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error>;
    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error>;
    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error>;
    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error>;
    /// `parameters` point to the kernel's two parameters, which are copied before this returns.
    unsafe fn launch(
        &self,
        function: Function,
        config: LaunchConfig,
        parameters: [*const u8; 2],
    ) -> Result<Option<()>, Error>;

    fn record(&self, event: Event) -> Result<(), Error>;
    /// Orders the later work of the stream `waiter` after the work that the stream `producer` has so far. Both
    /// must be valid handles on this stream's device.
    unsafe fn order_streams(&self, producer: usize, waiter: usize) -> Result<(), Error>;
    /// Returns whether all work is complete, and its writes are visible to the host.
    fn is_idle(&self) -> Result<bool, Error>;
    fn synchronize(&self) -> Result<(), Error>;
}

/// The alignment of every device allocation.
pub(crate) const ALLOCATION_ALIGN: usize = 256;

/// The handle of a point in a stream.
#[derive(Clone, Copy)]
pub(crate) struct Event(pub usize);

/// A loaded kernel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Function {
    pub handle: usize,
    /// The dynamic shared memory that a launch may request.
    pub max_shared_bytes: usize,
    /// The stack that each thread needs.
    pub stack_bytes: usize,
}

/// The two addresses of host memory that kernels can access.
#[derive(Clone, Copy)]
pub(crate) struct MappedMemory {
    pub host: usize,
    pub device: usize,
}

impl MappedMemory {
    pub fn offset(self, bytes: usize) -> Self {
        Self { host: self.host + bytes, device: self.device + bytes }
    }

    pub fn as_words(self) -> *mut u64 {
        std::ptr::with_exposed_provenance_mut(self.host)
    }
}
