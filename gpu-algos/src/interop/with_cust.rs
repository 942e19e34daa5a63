use super::Interop;
use crate::{DeviceVec, Element, Slice, SliceMut};
use cust::memory::{DeviceCopy, DevicePointer, DeviceSlice};
use cust::stream::Stream;

/// Runs `body` in a scope on a stream of `cust`'s. The end waits for this library's work, since `cust` frees a
/// buffer without regard to streams.
///
/// # Examples
///
/// ```no_run
/// use cust::prelude::{DeviceBuffer, Stream, StreamFlags};
/// use gpu_algos::{interop::with_cust, prelude::*};
///
/// let _context = cust::quick_init()?;
/// let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
/// let mut buffer = DeviceBuffer::from_slice(&[3, 1, 2])?;
/// with_cust(&stream, |scope| scope.slice_mut(&mut buffer).sort());
/// assert_eq!(buffer.as_host_vec()?, [1, 2, 3]);
/// # Ok::<(), cust::error::CudaError>(())
/// ```
#[track_caller]
pub fn with_cust<'env, R>(stream: &'env Stream, body: impl FnOnce(&Interop<'env, Stream>) -> R) -> R {
    // SAFETY: the handle is the stream's.
    unsafe { Interop::run(stream, stream.as_inner().expose_provenance(), true, body) }
}

impl<'env> Interop<'env, Stream> {
    /// A buffer of `cust`'s, as a slice.
    #[track_caller]
    pub fn slice<T: Element + DeviceCopy>(&self, buffer: &'env DeviceSlice<T>) -> Slice<'_, T> {
        // SAFETY: the buffer is borrowed until the scope has synchronized.
        unsafe { self.raw_slice(buffer.as_device_ptr().as_raw() as usize, buffer.len()) }
    }

    /// A buffer of `cust`'s, as a mutable slice.
    #[track_caller]
    pub fn slice_mut<T: Element + DeviceCopy>(&self, buffer: &'env mut DeviceSlice<T>) -> SliceMut<'_, T> {
        // SAFETY: the buffer is borrowed mutably until the scope has synchronized.
        unsafe { self.raw_slice_mut(buffer.as_device_ptr().as_raw() as usize, buffer.len()) }
    }

    /// [`lend`](Self::lend), as the pointer that `cust::launch!` takes.
    #[track_caller]
    pub fn pointer<T: Element + DeviceCopy>(&self, vector: &'env mut DeviceVec<T>) -> DevicePointer<T> {
        DevicePointer::from_raw(self.lend(vector))
    }
}
