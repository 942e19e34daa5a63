use super::Interop;
use crate::{Element, Slice, SliceMut};
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut};

/// Runs `body` in a scope on a stream of `cudarc`'s. The host does not wait at the end: a buffer's own
/// events keep it from being used or freed too soon.
///
/// # Examples
///
/// ```no_run
/// use gpu_algos::{interop::with_cudarc, prelude::*};
///
/// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
/// let mut buffer = stream.clone_htod(&[3, 1, 2])?;
/// with_cudarc(&stream, |scope| scope.slice_mut(&mut buffer).sort());
/// assert_eq!(stream.clone_dtoh(&buffer)?, [1, 2, 3]);
/// # Ok::<(), cudarc::driver::DriverError>(())
/// ```
#[track_caller]
pub fn with_cudarc<'env, R>(
    stream: &'env CudaStream,
    body: impl FnOnce(&Interop<'env, CudaStream>) -> R,
) -> R {
    // The default stream's handle is null, and stands for that of the bound context.
    stream.context().bind_to_thread().unwrap_or_else(|error| panic!("cudarc reports {error}"));
    // SAFETY: the handle is the stream's.
    unsafe { Interop::run(stream, stream.cu_stream().expose_provenance(), false, body) }
}

impl<'env> Interop<'env, CudaStream> {
    /// A buffer or view of `cudarc`'s, as a slice.
    #[track_caller]
    pub fn slice<T: Element>(&self, buffer: &'env impl DevicePtr<T>) -> Slice<'_, T> {
        let (address, guard) = buffer.device_ptr(self.stream);
        self.guards.borrow_mut().push(Box::new(guard));
        // SAFETY: the stream now waits for the buffer's writers, and the guard will record these reads.
        unsafe { self.raw_slice(address as usize, buffer.len()) }
    }

    /// A buffer or view of `cudarc`'s, as a mutable slice.
    #[track_caller]
    pub fn slice_mut<T: Element>(&self, buffer: &'env mut impl DevicePtrMut<T>) -> SliceMut<'_, T> {
        let (len, (address, guard)) = (buffer.len(), buffer.device_ptr_mut(self.stream));
        self.guards.borrow_mut().push(Box::new(guard));
        // SAFETY: the stream now waits for the buffer's readers and writers, and the guard will record these writes.
        unsafe { self.raw_slice_mut(address as usize, len) }
    }
}
