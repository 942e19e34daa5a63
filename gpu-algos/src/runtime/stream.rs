//! One stream of a GPU, as a [`Backend`].

use super::completion::Queue;
use super::gpu::{FLAG_STRIDE, Gpu};
use super::pool::{Allocation, Pool};
use super::transfer::{self, Direction, StagingRing};
use crate::backend::driver::ALLOCATION_ALIGN;
use crate::backend::{
    Backend, Capabilities, DeviceInfo, ErasedKernel, LaunchError, LaunchOptions, MemoryUse,
};
use crate::error::Error;
use gpu_kernels::view::MemorySpaceId;
use parking_lot::Mutex;
use std::alloc::Layout;
use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fmt, ptr};

pub(crate) struct GpuStream {
    pub(super) gpu: &'static Gpu,
    pub(super) queue: Queue,
    pub(super) staging: Mutex<StagingRing>,
    index: usize,
    space_id: MemorySpaceId,
}

impl GpuStream {
    pub(super) fn new(gpu: &'static Gpu, index: usize) -> Result<Self, Error> {
        static STREAM_COUNT: AtomicU64 = AtomicU64::new(0);
        let (stream, offset) = (gpu.context.create_stream()?, index * FLAG_STRIDE);
        // SAFETY: no other stream has this `index`, and so this counter and this flag.
        let queue =
            unsafe { Queue::new(stream, gpu.block_counters + offset, gpu.completion_flags.offset(offset))? };
        let space_id = MemorySpaceId(STREAM_COUNT.fetch_add(1, Relaxed) + 1);
        Ok(Self { gpu, queue, staging: Mutex::default(), index, space_id })
    }

    pub fn downcast(backend: &dyn Backend) -> Option<&Self> {
        (backend as &dyn Any).downcast_ref()
    }

    /// The index of its GPU among those of the driver.
    pub fn device_index(&self) -> usize {
        self.gpu.index
    }

    /// Orders this stream's later work after the work that the stream `handle` has so far.
    ///
    /// # Safety
    ///
    /// `handle` is a valid stream of this GPU.
    pub unsafe fn wait_for_external(&self, handle: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees `handle`.
        self.queue.submit(|stream| unsafe { stream.order_streams(handle, stream.handle()) })
    }

    /// Orders the later work of the stream `handle` after the work that this stream has so far.
    ///
    /// # Safety
    ///
    /// `handle` is a valid stream of this GPU.
    pub unsafe fn signal_external(&self, handle: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees `handle`.
        unsafe { self.queue.stream.order_streams(self.queue.stream.handle(), handle) }
    }

    /// Allocates pooled memory for the state of one launch.
    pub(super) fn allocate_scratch(&self, bytes: usize, align: usize) -> Result<Scratch<'_>, LaunchError> {
        let out_of_memory = LaunchError::OutOfMemory { bytes: bytes as u128 };
        let layout =
            Layout::from_size_align(bytes, align).expect("a launch's state is far below `isize::MAX`");
        Ok(Scratch { stream: self, address: self.allocate(layout)?.ok_or(out_of_memory)? })
    }
}

/// Device memory that returns to the pool when it is dropped.
pub(super) struct Scratch<'a> {
    stream: &'a GpuStream,
    pub address: usize,
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.stream.gpu.pool.lock().release(self.stream.index, self.address);
    }
}

impl fmt::Display for GpuStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.gpu.driver_name, self.gpu.index)?;
        if self.index == 0 { Ok(()) } else { write!(f, " (stream {})", self.index) }
    }
}

impl Backend for GpuStream {
    fn capabilities(&self) -> Capabilities {
        self.gpu.capabilities
    }

    fn query_info(&self) -> Result<DeviceInfo, Error> {
        self.gpu.query_info().cloned()
    }

    fn space_id(&self) -> MemorySpaceId {
        self.space_id
    }

    fn memory_use(&self) -> MemoryUse {
        self.gpu.pool.lock().memory_use
    }

    fn query_memory(&self) -> Option<(usize, usize)> {
        self.gpu.context.query_memory().ok()
    }

    fn release_cached_memory(&self) -> Result<(), Error> {
        self.gpu.release_cached_memory()
    }

    fn open_stream(&'static self, index: usize) -> Result<&'static dyn Backend, Error> {
        Ok(self.gpu.open_stream(index)?)
    }

    fn wait_for(&self, other: &dyn Backend) -> Result<bool, Error> {
        match Self::downcast(other).filter(|other| ptr::eq(self.gpu, other.gpu)) {
            Some(other) if ptr::eq(self, other) => Ok(true),
            // SAFETY: the handle is that of a stream of this GPU, which is never destroyed.
            Some(other) => unsafe { self.wait_for_external(other.queue.stream.handle()) }.map(|()| true),
            None => Ok(false),
        }
    }

    fn is_idle(&self) -> Result<bool, Error> {
        self.queue.stream.is_idle()
    }

    fn synchronize(&self) -> Result<(), Error> {
        self.queue.synchronize()
    }

    fn allocate(&self, layout: Layout) -> Result<Option<usize>, Error> {
        let bytes = Pool::round_size(layout.size() + layout.align().saturating_sub(ALLOCATION_ALIGN));
        let mut pool = self.gpu.pool.lock();
        if let Some(allocation) = pool.take_cached(self.index, bytes) {
            return Ok(Some(pool.mark_allocated(allocation, layout.align())));
        }
        let must_trim = pool.exceeds_cache_limit();
        drop(pool);
        if bytes > self.gpu.capabilities.memory_bytes {
            return Ok(None);
        }
        if must_trim {
            self.release_cached_memory()?;
        }
        Ok(self.gpu.retry_after_trim(|| self.gpu.context.allocate(bytes))?.map(|address| {
            let mut pool = self.gpu.pool.lock();
            pool.memory_use.driver_allocations += 1;
            pool.mark_allocated(Allocation { address, bytes }, layout.align())
        }))
    }

    fn allocate_mapped(&self, word_count: usize) -> Result<usize, Error> {
        let address = self.gpu.context.allocate_pinned(word_count * size_of::<u64>())?;
        // SAFETY: the allocation has `word_count` words.
        unsafe { ptr::with_exposed_provenance_mut::<u64>(address).write_bytes(0, word_count) };
        Ok(address)
    }

    unsafe fn free(&self, address: usize, _: Layout) {
        drop(Scratch { stream: self, address });
    }

    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and `source` has been read when either path returns.
        unsafe {
            if bytes >= transfer::MIN_UPLOAD_BYTES {
                return transfer::run(
                    self,
                    Direction::HostToDevice,
                    source.expose_provenance(),
                    destination,
                    bytes,
                );
            }
            self.queue.submit(|stream| stream.upload(source, destination, bytes))?;
        }
        // If another library has pinned `source`, the copy is still in flight.
        self.queue.synchronize()
    }

    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and the copy is complete when either path returns.
        unsafe {
            if bytes >= transfer::MIN_DOWNLOAD_BYTES {
                return transfer::run(
                    self,
                    Direction::DeviceToHost,
                    destination.expose_provenance(),
                    source,
                    bytes,
                );
            }
            self.queue.submit(|stream| stream.download(source, destination, bytes))?;
        }
        self.queue.synchronize()
    }

    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and the pool reuses memory only in stream order.
        self.queue.submit(|stream| unsafe { stream.copy(source, destination, bytes) })
    }

    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees the range, and the pool reuses memory only in stream order.
        self.queue.submit(|stream| unsafe { stream.zero(address, bytes) })
    }

    unsafe fn launch(&self, kernel: &ErasedKernel, options: LaunchOptions) -> Result<(), LaunchError> {
        // SAFETY: the caller guarantees the grid and the kernel's memory.
        unsafe { super::launch::run(self, kernel, options) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fake_driver::{self, MEMORY_BYTES};

    #[test]
    fn a_freed_allocation_is_reused_in_its_stream_and_released_before_an_allocation_fails() {
        let first = fake_driver::open_stream(|_, _| ());
        let second = first.gpu.open_stream(1).unwrap();
        let bytes = MEMORY_BYTES * 3 / 4;
        let address = first.allocate_scratch(bytes, 1).unwrap().address;
        let reused = first.allocate_scratch(bytes, 1).unwrap();
        assert_eq!((reused.address, first.memory_use().driver_allocations), (address, 1));
        assert!(second.allocate_scratch(bytes, 1).is_err());
        drop(reused);
        let _other = second.allocate_scratch(bytes, 1).unwrap();
        assert_eq!(
            first.memory_use(),
            MemoryUse { live_bytes: bytes, cached_bytes: 0, driver_allocations: 2 }
        );
    }

    #[test]
    fn transfers_through_the_staging_ring_keep_every_byte() {
        let stream = fake_driver::open_stream(|_, _| ());
        for bytes in [100, transfer::MIN_UPLOAD_BYTES, (3 << 20) + 17, (40 << 20) + 1] {
            let expected = Vec::from_iter(0..bytes as u32 / 4 + 1);
            let expected = &bytemuck::cast_slice::<_, u8>(&expected)[1..=bytes];
            let (device, mut actual) = (stream.allocate_scratch(bytes, 1).unwrap(), vec![0; bytes]);
            // SAFETY: all three buffers have `bytes`.
            unsafe {
                stream.upload(expected.as_ptr(), device.address, bytes).unwrap();
                stream.download(device.address, actual.as_mut_ptr(), bytes).unwrap();
            }
            assert!(actual == expected, "{bytes} bytes");
        }
    }
}
