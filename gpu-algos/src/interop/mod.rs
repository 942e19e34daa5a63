//! Sharing a GPU's memory with other CUDA libraries, without a copy.
//!
//! Everything happens inside a scope that is tied to one of their streams. Algorithms on their buffers
//! run as if in that stream: after the work that it has, and before any that it gets after the scope.
//! The features `cust` and `cudarc` add safe forms for those crates.

mod external_stream;
#[cfg(feature = "cudarc")]
mod with_cudarc;
#[cfg(feature = "cust")]
mod with_cust;

#[cfg(feature = "cudarc")]
pub use with_cudarc::with_cudarc;
#[cfg(feature = "cust")]
pub use with_cust::with_cust;

use crate::error::OrPanic;
use crate::{Device, DeviceVec, Element, Lazy, Slice, SliceMut};
use external_stream::ExternalStream;
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::Read;
use std::cell::RefCell;

/// Any value that is kept only to be dropped at the end of the scope.
trait Guard {}

impl<T> Guard for T {}

/// A scope in which what lives for `'env` can be shared with the library whose stream is an `S`.
/// See [`with_raw_stream`] for an example.
pub struct Interop<'env, S> {
    external: ExternalStream,
    #[allow(dead_code, reason = "only cudarc needs its stream again")]
    stream: &'env S,
    /// Whether the scope synchronizes at its end, because the other library does not order its frees in a stream.
    synchronizes: bool,
    guards: RefCell<Vec<Box<dyn Guard + 'env>>>,
}

/// Runs `body` in a scope on the stream with the handle `stream`, a `CUstream`. Its GPU is the current
/// device meanwhile. The host does not wait at the end.
///
/// # Safety
///
/// The handle is valid until this returns.
///
/// # Panics
///
/// If the stream is not in a GPU's primary context, which the CUDA runtime uses too.
///
/// # Examples
///
/// ```no_run
/// use gpu_algos::{interop::with_raw_stream, prelude::*};
///
/// # let (stream, address, len) = (0, 0, 0);
/// // SAFETY: a C library has made the stream, and has given us `len` floats at `address`.
/// unsafe { with_raw_stream(stream, |scope| scope.raw_slice_mut::<f32>(address, len).sort()) };
/// ```
#[track_caller]
pub unsafe fn with_raw_stream<'env, R>(stream: usize, body: impl FnOnce(&Interop<'env, ()>) -> R) -> R {
    // SAFETY: the caller guarantees that the handle is valid during the call.
    unsafe { Interop::run(&(), stream, false, body) }
}

impl<'env, S> Interop<'env, S> {
    /// `handle` must be that of `stream`.
    #[track_caller]
    unsafe fn run<R>(stream: &'env S, handle: usize, synchronizes: bool, body: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: the stream outlives the scope.
        let external = unsafe { ExternalStream::new(handle) }.or_panic();
        let scope = Self { external, stream, synchronizes, guards: RefCell::default() };
        scope.device().scope(|| body(&scope))
    }

    /// The device on which the other library's buffers are used.
    pub fn device(&self) -> Device {
        self.external.device()
    }

    /// The `len` elements at `address`, as a slice.
    ///
    /// # Safety
    ///
    /// They are initialized. Nothing but the stream's earlier work changes or frees them, until the stream
    /// has passed the end of this scope.
    ///
    /// # Panics
    ///
    /// If the address is misaligned, or is not in the memory of the stream's GPU.
    #[doc(alias = "device_ptr", alias = "device_pointer_cast")]
    #[track_caller]
    pub unsafe fn raw_slice<T: Element>(&self, address: usize, len: usize) -> Slice<'_, T> {
        // SAFETY: the caller guarantees that the elements are initialized and unchanged during the scope.
        Lazy { source: unsafe { Read::new(self.import_pointer(address, len)) }, len, space: self.device() }
    }

    /// Like [`raw_slice`](Self::raw_slice), as a mutable slice.
    ///
    /// # Safety
    ///
    /// As for [`raw_slice`](Self::raw_slice), and nothing else reads the elements either.
    #[track_caller]
    pub unsafe fn raw_slice_mut<T: Element>(&self, address: usize, len: usize) -> SliceMut<'_, T> {
        // SAFETY: the caller guarantees exclusive access to the elements during the scope.
        unsafe { SliceMut::new(self.import_pointer(address, len), len, self.device()) }
    }

    #[track_caller]
    fn import_pointer<T>(&self, address: usize, len: usize) -> Address<T> {
        if len * size_of::<T>() == 0 {
            return Address::new(align_of::<T>());
        }
        assert!(
            address.is_multiple_of(align_of::<T>()),
            "the address {address:#x} is not aligned to {} bytes",
            align_of::<T>()
        );
        self.external.validate_pointer(address).and_then(|()| self.external.wait_for_external()).or_panic();
        Address::new(address)
    }

    /// The address of a vector's elements, for work that is submitted to the external stream within this scope.
    /// That work runs after this library's work so far, and the vector is neither used nor freed until it is complete.
    ///
    /// # Panics
    ///
    /// If the vector is not on this scope's [`device`](Self::device).
    #[track_caller]
    pub fn lend<T: Element>(&self, vector: &'env mut DeviceVec<T>) -> u64 {
        crate::MemorySpace::unify(self.device(), vector.device());
        self.external.signal_external().or_panic();
        vector.raw_address() as u64
    }
}

impl<S> Drop for Interop<'_, S> {
    fn drop(&mut self) {
        let waited = if self.synchronizes { self.device().backend().synchronize() } else { Ok(()) };
        let ordered = waited.and(self.external.signal_external()).and(self.external.wait_for_external());
        self.guards.get_mut().clear();
        if !std::thread::panicking() {
            ordered.or_panic();
        }
    }
}
