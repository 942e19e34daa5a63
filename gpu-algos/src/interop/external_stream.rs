//! Orders this library's work with that of another library's stream.

use crate::Device;
use crate::backend::cuda::external::{DEFAULT_STREAM, find_stream_device, validate_pointer};
use crate::error::Error;
use crate::runtime::{CUDA, GpuStream};

/// Another library's stream, and a stream of this library on the same GPU.
pub(super) struct ExternalStream {
    internal: &'static GpuStream,
    handle: usize,
}

impl ExternalStream {
    /// Pairs `handle` with the stream of the innermost device scope if that is on the same GPU, and otherwise
    /// with stream 0. On a thread without a context, a default stream is that of the current device, if it is a
    /// GPU, or else of the first GPU.
    ///
    /// # Safety
    ///
    /// `handle` is a `CUstream` that outlives the result.
    pub unsafe fn new(handle: usize) -> Result<Self, Error> {
        CUDA.count_devices()?;
        let to_gpu = |device: Device| GpuStream::downcast(device.backend());
        // SAFETY: the driver is initialized, and the caller guarantees the handle.
        let index = unsafe { find_stream_device(handle)? }
            .or_else(|| Device::try_current().ok().and_then(to_gpu).map(GpuStream::device_index))
            .unwrap_or(0);
        let scoped = Device::scoped().and_then(to_gpu).filter(|stream| stream.device_index() == index);
        Ok(Self { internal: scoped.map_or_else(|| CUDA.open(index), Ok)?, handle })
    }

    pub fn device(&self) -> Device {
        Device::from_backend(self.internal)
    }

    /// Returns an error unless the memory at `address` belongs to this GPU.
    pub fn validate_pointer(&self, address: usize) -> Result<(), Error> {
        validate_pointer(address, self.internal.device_index())
    }

    /// Orders this library's later work after the work that the external and the default stream have so far.
    pub fn wait_for_external(&self) -> Result<(), Error> {
        // SAFETY: both handles are valid streams of this GPU.
        [self.handle, DEFAULT_STREAM]
            .into_iter()
            .try_for_each(|handle| unsafe { self.internal.wait_for_external(handle) })
    }

    /// Orders the later work of the external and the default stream after this library's work so far.
    pub fn signal_external(&self) -> Result<(), Error> {
        // SAFETY: both handles are valid streams of this GPU.
        [self.handle, DEFAULT_STREAM]
            .into_iter()
            .try_for_each(|handle| unsafe { self.internal.signal_external(handle) })
    }
}
