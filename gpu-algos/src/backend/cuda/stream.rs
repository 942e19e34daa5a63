//! A CUDA stream that does not synchronize with the default stream.

use super::context::CudaContext;
use crate::backend::driver::{Context, Event, Function, Stream};
use crate::error::Error;
use cudarc::driver::sys;
use gpu_kernels::abi::kernel::LaunchConfig;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};

/// The stack size limit of a new context.
const DEFAULT_STACK_BYTES: usize = 1024;

pub(super) struct CudaStream {
    context: &'static CudaContext,
    handle: usize,
}

impl CudaStream {
    pub fn new(context: &'static CudaContext) -> Result<Self, Error> {
        let (_binding, mut stream) = (context.bind()?, null_mut());
        call!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
        Ok(Self { context, handle: stream.expose_provenance() })
    }
}

impl Stream for CudaStream {
    fn handle(&self) -> usize {
        self.handle
    }

    unsafe fn upload(&self, source: *const u8, destination: usize, bytes: usize) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuMemcpyHtoDAsync_v2(destination as u64, source.cast(), bytes, pointer(self.handle)))
    }

    unsafe fn download(&self, source: usize, destination: *mut u8, bytes: usize) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuMemcpyDtoHAsync_v2(destination.cast(), source as u64, bytes, pointer(self.handle)))
    }

    unsafe fn copy(&self, source: usize, destination: usize, bytes: usize) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuMemcpyDtoDAsync_v2(destination as u64, source as u64, bytes, pointer(self.handle)))
    }

    unsafe fn zero(&self, address: usize, bytes: usize) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuMemsetD8Async(address as u64, 0, bytes, pointer(self.handle)))
    }

    unsafe fn launch(
        &self,
        function: Function,
        config: LaunchConfig,
        mut parameters: [*const u8; 2],
    ) -> Result<Option<()>, Error> {
        let mut dependent_launch = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let driver_config = sys::CUlaunchConfig {
            gridDimX: config.grid[0],
            gridDimY: config.grid[1],
            gridDimZ: config.grid[2],
            blockDimX: config.block[0],
            blockDimY: config.block[1],
            blockDimZ: config.block[2],
            sharedMemBytes: config.shared_bytes as u32,
            hStream: pointer(self.handle),
            attrs: &mut dependent_launch,
            numAttrs: self.context.uses_dependent_launch().into(),
        };
        let _binding = self.context.bind()?;
        let needs_stack = function.stack_bytes > DEFAULT_STACK_BYTES;
        let reservation =
            needs_stack.then(|| self.context.reserve_stack(function.stack_bytes)).transpose()?;
        if let Some(None) = reservation {
            return Ok(None);
        }
        call_unless!(
            CUDA_ERROR_OUT_OF_MEMORY,
            cuLaunchKernelEx(
                &driver_config,
                pointer(function.handle),
                parameters.as_mut_ptr().cast(),
                null_mut()
            )
        )
    }

    fn record(&self, event: Event) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuEventRecord(pointer(event.0), pointer(self.handle)))
    }

    unsafe fn order_streams(&self, producer: usize, waiter: usize) -> Result<(), Error> {
        let (_binding, event) = (self.context.bind()?, pointer(self.context.create_event()?.0));
        let ordered = call!(cuEventRecord(event, pointer(producer)))
            .and_then(|()| call!(cuStreamWaitEvent(pointer(waiter), event, 0)));
        ordered.and(call!(cuEventDestroy_v2(event)))
    }

    fn is_idle(&self) -> Result<bool, Error> {
        let _binding = self.context.bind()?;
        Ok(call_unless!(CUDA_ERROR_NOT_READY, cuStreamQuery(pointer(self.handle)))?.is_some())
    }

    fn synchronize(&self) -> Result<(), Error> {
        let _binding = self.context.bind()?;
        call!(cuStreamSynchronize(pointer(self.handle)))
    }
}
