//! The two devices whose memory is the host's: the CPU and the emulator.

use super::emulator::{self, allocations};
use super::{Backend, Capabilities, DeviceInfo, ErasedKernel, LaunchError, LaunchOptions, MemoryUse};
use crate::error::Error;
use gpu_emulator::MAX_SHARED_BYTES;
use gpu_kernels::view::MemorySpaceId;
use host_vector::parallel::for_each_byte_chunk;
use std::alloc::{self, Layout};
use std::fmt;
use std::ptr::{self, with_exposed_provenance_mut as pointer};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) static CPU: HostBackend = HostBackend { is_emulator: false };
pub(crate) static EMULATOR: HostBackend = HostBackend { is_emulator: true };

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct HostBackend {
    /// Both run kernels in the emulator, but the CPU does so only for users' kernels, and without checks.
    is_emulator: bool,
}

impl fmt::Display for HostBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_emulator { "emulator" } else { "cpu" })
    }
}

impl Backend for HostBackend {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            prefers_kernels: self.is_emulator,
            runs_device_code: false,
            records_traces: self.is_emulator,
            // Few threads, so that short inputs take the code paths that a GPU takes for long ones.
            resident_threads: 2048,
            max_launch_threads: None,
            max_shared_bytes: MAX_SHARED_BYTES,
            memory_bytes: usize::MAX,
        }
    }

    fn query_info(&self) -> Result<DeviceInfo, Error> {
        let (name, compute_units) = if self.is_emulator {
            ("GPU emulator".to_owned(), 1)
        } else {
            (format!("{} CPU", std::env::consts::ARCH), rayon::current_num_threads())
        };
        Ok(DeviceInfo {
            name,
            compute_units,
            shared_bytes_per_block: Some(MAX_SHARED_BYTES),
            ..Default::default()
        })
    }

    fn space_id(&self) -> MemorySpaceId {
        MemorySpaceId::HOST
    }

    fn memory_use(&self) -> MemoryUse {
        MemoryUse { live_bytes: LIVE_BYTES.load(Relaxed), ..MemoryUse::default() }
    }

    fn query_memory(&self) -> Option<(usize, usize)> {
        None
    }

    fn release_cached_memory(&self) -> Result<(), Error> {
        Ok(())
    }

    fn open_stream(&'static self, _: usize) -> Result<&'static dyn Backend, Error> {
        Ok(self)
    }

    fn wait_for(&self, other: &dyn Backend) -> Result<bool, Error> {
        Ok(ptr::addr_eq(self, other))
    }

    fn is_idle(&self) -> Result<bool, Error> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(())
    }

    fn allocate(&self, layout: Layout) -> Result<Option<usize>, Error> {
        // SAFETY: the size of `layout` is not 0.
        let Some(memory) = ptr::NonNull::new(unsafe { alloc::alloc(layout) }) else { return Ok(None) };
        let address = memory.as_ptr().expose_provenance();
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        if self.is_emulator {
            allocations::insert(address, layout.size());
        }
        Ok(Some(address))
    }

    fn allocate_mapped(&self, word_count: usize) -> Result<usize, Error> {
        Ok(vec![0u64; word_count].leak().as_mut_ptr().expose_provenance())
    }

    unsafe fn free(&self, address: usize, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        if self.is_emulator {
            allocations::remove(address);
        }
        // SAFETY: the caller guarantees that `address` came from `allocate` with this `layout`.
        unsafe { alloc::dealloc(pointer(address), layout) }
    }

    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and host addresses are valid on this device.
        unsafe { self.copy(source.expose_provenance(), destination, bytes) }
    }

    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and host addresses are valid on this device.
        unsafe { self.copy(source, destination.expose_provenance(), bytes) }
    }

    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees both ranges, and the chunks partition them.
        for_each_byte_chunk(bytes, &|chunk| unsafe {
            pointer::<u8>(destination + chunk.start)
                .copy_from_nonoverlapping(pointer(source + chunk.start), chunk.len());
        });
        Ok(())
    }

    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller guarantees the range, and the chunks partition it.
        for_each_byte_chunk(bytes, &|chunk| unsafe {
            pointer::<u8>(address + chunk.start).write_bytes(0, chunk.len());
        });
        Ok(())
    }

    unsafe fn launch(&self, kernel: &ErasedKernel, options: LaunchOptions) -> Result<(), LaunchError> {
        emulator::launch(kernel, options, self.is_emulator);
        Ok(())
    }
}
