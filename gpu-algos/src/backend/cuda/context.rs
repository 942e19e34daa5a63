//! A GPU's primary context, which other CUDA libraries share.

use super::function;
use super::stream::CudaStream;
use crate::backend::driver::{Context, Event, Function, MappedMemory, Stream};
use crate::backend::{Capabilities, DeviceInfo};
use crate::error::Error;
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUlimit::CU_LIMIT_STACK_SIZE};
use gpu_kernels::abi::image::{Image, PtxTarget};
use memmap2::MmapMut;
use parking_lot::Mutex;
use std::ffi::CStr;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};

/// The oldest architecture that can load the compiler's PTX.
const OLDEST_ARCHITECTURE: (u32, u32) = (7, 5);
/// Under a display watchdog, a launch has at most this multiple of the resident threads.
const WATCHDOG_WAVES: u64 = 16;

pub(super) struct CudaContext {
    device: sys::CUdevice,
    handle: usize,
    /// Without the clock rates, whose query takes a millisecond.
    info: DeviceInfo,
    threads_per_multiprocessor: u32,
    has_watchdog: bool,
    /// The stack size limit before a launch raised it.
    original_stack_bytes: Mutex<Option<usize>>,
}

/// Initializes the driver, and returns the number of GPUs and the driver's CUDA version.
pub(super) fn count_devices() -> Result<(usize, (u32, u32)), Error> {
    let (mut count, mut version) = (0, 0);
    call!(cuInit(0))?;
    call!(cuDeviceGetCount(&mut count))?;
    call!(cuDriverGetVersion(&mut version))?;
    Ok((count as usize, (version as u32 / 1000, version as u32 % 1000 / 10)))
}

/// Returns the GPU at `index`, and the handle of its primary context, which is never released.
pub(super) fn retain_primary_context(index: usize) -> Result<(sys::CUdevice, usize), Error> {
    let (mut device, mut context) = (0, null_mut());
    call!(cuDeviceGet(&mut device, index as i32))?;
    call!(cuDevicePrimaryCtxRetain(&mut context, device))?;
    Ok((device, context.expose_provenance()))
}

pub(super) fn get_current_context() -> Result<usize, Error> {
    let mut context = null_mut();
    call!(cuCtxGetCurrent(&mut context)).map(|()| context.expose_provenance())
}

/// Makes `context` current on this thread. Dropping the result restores the previous context.
pub(super) fn bind_context(context: usize) -> Result<Option<impl Drop>, Error> {
    if get_current_context()? == context {
        return Ok(None);
    }
    call!(cuCtxPushCurrent_v2(pointer(context)))?;
    Ok(Some(scopeguard::guard((), |()| _ = call!(cuCtxPopCurrent_v2(&mut null_mut())))))
}

fn query_attribute(device: sys::CUdevice, name: sys::CUdevice_attribute) -> Result<u32, Error> {
    let mut value = 0;
    call!(cuDeviceGetAttribute(&mut value, name, device)).map(|()| value as u32)
}

impl CudaContext {
    pub fn open(index: usize) -> Result<Self, Error> {
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        call!(cuDeviceGet(&mut device, index as i32))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        let query = |name| query_attribute(device, name);
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let major = query(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = query(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if (major, minor) < OLDEST_ARCHITECTURE {
            let reason = format!("the {name} has compute capability {major}.{minor}, and 7.5 is needed");
            return Err(Error::NoGpu { reason });
        }
        let info = DeviceInfo {
            name,
            compute_units: query(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            memory_bytes: Some(memory_bytes),
            shared_bytes_per_block: Some(
                query(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize
            ),
            compute_capability: Some((major, minor)),
            driver_version: Some(count_devices()?.1),
            ..DeviceInfo::default()
        };
        Ok(Self {
            device,
            handle: retain_primary_context(index)?.1,
            info,
            threads_per_multiprocessor: query(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            has_watchdog: query(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            original_stack_bytes: Mutex::new(None),
        })
    }

    pub fn bind(&self) -> Result<Option<impl Drop>, Error> {
        bind_context(self.handle)
    }

    /// Returns whether a kernel's blocks are scheduled while the preceding kernel runs, and then wait for it.
    pub fn uses_dependent_launch(&self) -> bool {
        self.info.compute_capability >= Some((9, 0))
    }

    /// Raises the stack size limit to `bytes` for each thread, and keeps it there until the result is dropped.
    /// The context must be bound.
    pub fn reserve_stack(&self, bytes: usize) -> Result<Option<impl Sized>, Error> {
        let (mut original, mut current) = (self.original_stack_bytes.lock(), 0);
        call!(cuCtxGetLimit(&mut current, CU_LIMIT_STACK_SIZE))?;
        if current >= bytes {
            return Ok(Some(original));
        }
        original.get_or_insert(current);
        let raised = call_unless!(CUDA_ERROR_OUT_OF_MEMORY, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes))?;
        Ok(raised.map(|()| original))
    }
}

impl Context for CudaContext {
    fn capabilities(&self) -> Capabilities {
        let resident_threads = self.info.compute_units * self.threads_per_multiprocessor as usize;
        Capabilities {
            prefers_kernels: true,
            runs_device_code: true,
            records_traces: false,
            resident_threads,
            max_launch_threads: self.has_watchdog.then_some(WATCHDOG_WAVES * resident_threads as u64),
            max_shared_bytes: self.info.shared_bytes_per_block.unwrap_or(0),
            memory_bytes: self.info.memory_bytes.unwrap_or(0),
        }
    }

    fn query_info(&self) -> Result<DeviceInfo, Error> {
        let query = |name| query_attribute(self.device, name);
        let transfers_per_second = 2000 * u64::from(query(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?);
        let bus_bytes = u64::from(query(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8);
        Ok(DeviceInfo {
            memory_bytes_per_second: Some(transfers_per_second * bus_bytes),
            clock_mhz: Some(query(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000),
            ..self.info.clone()
        })
    }

    fn query_memory(&self) -> Result<(usize, usize), Error> {
        let (_binding, mut free, mut total) = (self.bind()?, 0, 0);
        call!(cuMemGetInfo_v2(&mut free, &mut total)).map(|()| (free, total))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<usize>, Error> {
        let (_binding, mut address) = (self.bind()?, 0);
        Ok(call_unless!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut address, bytes))?
            .map(|()| address as usize))
    }

    unsafe fn free(&self, address: usize) -> Result<(), Error> {
        let _binding = self.bind()?;
        call!(cuMemFree_v2(address as u64))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize, Error> {
        let (_binding, mut memory) = (self.bind()?, null_mut());
        call!(cuMemHostAlloc(&mut memory, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
        Ok(memory.expose_provenance())
    }

    unsafe fn free_pinned(&self, address: usize) -> Result<(), Error> {
        let _binding = self.bind()?;
        call!(cuMemFreeHost(pointer(address)))
    }

    /// Registering an anonymous mapping takes a fraction of the time of `cuMemHostAlloc`.
    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory, Error> {
        const HUGE_PAGE: usize = 2 << 20;
        let bytes = if bytes > HUGE_PAGE { bytes.next_multiple_of(HUGE_PAGE) } else { bytes };
        let mut memory = MmapMut::map_anon(bytes).expect("cannot map host memory for the GPU");
        #[cfg(target_os = "linux")]
        {
            // After a fork, copy-on-write could give this process a copy while the GPU keeps the original.
            memory.advise(memmap2::Advice::DontFork).expect("cannot exclude mapped memory from forks");
            _ = memory.advise(memmap2::Advice::HugePage);
        }
        let (_binding, host, mut device) = (self.bind()?, memory.as_mut_ptr(), 0);
        call!(cuMemHostRegister_v2(host.cast(), bytes, sys::CU_MEMHOSTREGISTER_DEVICEMAP))?;
        std::mem::forget(memory);
        call!(cuMemHostGetDevicePointer_v2(&mut device, host.cast(), 0))?;
        Ok(MappedMemory { host: host.expose_provenance(), device: device as usize })
    }

    fn release_stacks(&self) -> Result<(), Error> {
        let (_binding, mut original) = (self.bind()?, self.original_stack_bytes.lock());
        original.take().map_or(Ok(()), |bytes| call!(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes)))
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>, Error> {
        Ok(Box::new(CudaStream::new(self)?))
    }

    fn create_event(&self) -> Result<Event, Error> {
        let (_binding, mut event) = (self.bind()?, null_mut());
        call!(cuEventCreate(&mut event, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?;
        Ok(Event(event.expose_provenance()))
    }

    fn is_event_complete(&self, event: Event) -> Result<bool, Error> {
        let _binding = self.bind()?;
        Ok(call_unless!(CUDA_ERROR_NOT_READY, cuEventQuery(pointer(event.0)))?.is_some())
    }

    fn wait_for_event(&self, event: Event) -> Result<(), Error> {
        let _binding = self.bind()?;
        call!(cuEventSynchronize(pointer(event.0)))
    }

    fn load(&self, image: &Image, threads_per_block: u32) -> Result<Function, Error> {
        let ptx = image.specialize_ptx(PtxTarget {
            threads_per_block,
            threads_per_multiprocessor: self.threads_per_multiprocessor,
            uses_dependent_launch: self.uses_dependent_launch(),
        });
        let _binding = self.bind()?;
        function::load(ptx, self.capabilities().max_shared_bytes, image.metadata.stack_bytes as usize)
    }
}
