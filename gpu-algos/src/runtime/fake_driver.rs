//! A driver in host memory whose calls all block, as CUDA's do under `CUDA_LAUNCH_BLOCKING`.

use super::gpu::Gpu;
use super::stream::GpuStream;
use crate::backend::driver::{ALLOCATION_ALIGN, Context, Event, Function, MappedMemory, Stream};
use crate::backend::{Backend, CPU, Capabilities, DeviceInfo};
use crate::error::Error;
use gpu_kernels::abi::image::Image;
use gpu_kernels::abi::kernel::{self, LaunchConfig};
use parking_lot::Mutex;
use std::alloc::{self, Layout};
use std::collections::HashMap;

pub(super) const MEMORY_BYTES: usize = 64 << 20;

/// Opens a new device, whose every launch calls `run_kernel`.
pub(super) fn open_stream(
    run_kernel: impl Fn(&kernel::Context, LaunchConfig) + Sync + 'static,
) -> &'static GpuStream {
    let context =
        Box::leak(Box::new(FakeDevice { run_kernel: Box::new(run_kernel), sizes: Mutex::default() }));
    Box::leak(Box::new(Gpu::new("fake", 0, context).unwrap())).open_stream(0).unwrap()
}

struct FakeDevice {
    run_kernel: Box<dyn Fn(&kernel::Context, LaunchConfig) + Sync>,
    sizes: Mutex<HashMap<usize, usize>>,
}

fn allocate_zeroed(bytes: usize) -> usize {
    // SAFETY: the runtime makes no empty allocation.
    unsafe { alloc::alloc_zeroed(Layout::from_size_align(bytes, ALLOCATION_ALIGN).unwrap()) }
        .expose_provenance()
}

#[rustfmt::skip]
impl Context for FakeDevice {
    fn capabilities(&self) -> Capabilities { Capabilities { memory_bytes: MEMORY_BYTES, ..CPU.capabilities() } }
    fn query_info(&self) -> Result<DeviceInfo, Error> { CPU.query_info() }
    fn query_memory(&self) -> Result<(usize, usize), Error> {
        Ok((MEMORY_BYTES - self.sizes.lock().values().sum::<usize>(), MEMORY_BYTES))
    }
    fn allocate(&self, bytes: usize) -> Result<Option<usize>, Error> {
        let address = (bytes <= self.query_memory()?.0).then(|| allocate_zeroed(bytes));
        Ok(address.inspect(|&address| _ = self.sizes.lock().insert(address, bytes)))
    }
    unsafe fn free(&self, address: usize) -> Result<(), Error> { Ok(_ = self.sizes.lock().remove(&address).unwrap()) }
    fn allocate_pinned(&self, bytes: usize) -> Result<usize, Error> { Ok(allocate_zeroed(bytes)) }
    unsafe fn free_pinned(&self, _: usize) -> Result<(), Error> { Ok(()) }
    fn allocate_mapped(&self, bytes: usize) -> Result<MappedMemory, Error> {
        self.allocate_pinned(bytes).map(|host| MappedMemory { host, device: host })
    }
    fn release_stacks(&self) -> Result<(), Error> { Ok(()) }
    fn create_stream(&'static self) -> Result<Box<dyn Stream>, Error> { Ok(Box::new(self)) }
    fn create_event(&self) -> Result<Event, Error> { Ok(Event(0)) }
    fn is_event_complete(&self, _: Event) -> Result<bool, Error> { Ok(true) }
    fn wait_for_event(&self, _: Event) -> Result<(), Error> { Ok(()) }
    fn load(&self, _: &Image, _: u32) -> Result<Function, Error> { Ok(Function::default()) }
}

// SAFETY (every block): the callers guarantee the addresses, which are all in host memory.
#[rustfmt::skip]
#[allow(clippy::undocumented_unsafe_blocks)]
impl Stream for &'static FakeDevice {
    fn handle(&self) -> usize { 0 }
    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error> {
        unsafe { CPU.upload(source, destination, bytes) }
    }
    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error> {
        unsafe { CPU.download(source, destination, bytes) }
    }
    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error> {
        unsafe { CPU.copy(source, destination, bytes) }
    }
    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error> { unsafe { CPU.zero(address, bytes) } }
    unsafe fn launch(&self, _: Function, config: LaunchConfig, [context, _]: [*const u8; 2]) -> Result<Option<()>, Error> {
        (self.run_kernel)(unsafe { &*context.cast() }, config);
        Ok(Some(()))
    }
    fn record(&self, _: Event) -> Result<(), Error> { Ok(()) }
    unsafe fn order_streams(&self, _: usize, _: usize) -> Result<(), Error> { Ok(()) }
    fn is_idle(&self) -> Result<bool, Error> { Ok(true) }
    fn synchronize(&self) -> Result<(), Error> { Ok(()) }
}
