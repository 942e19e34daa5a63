//! An owned allocation on a device.

use super::Device;
use crate::error::Error;
use gpu_kernels::abi::address::Address;
use std::alloc::Layout;

/// Uninitialized device memory, which is freed on drop.
pub(crate) struct Buffer {
    device: Device,
    address: usize,
    layout: Layout,
}

impl Buffer {
    /// Sufficient for vectorized accesses, and for casts to most other types.
    const MIN_ALIGN: usize = 64;

    /// Allocates `len` elements.
    pub fn new<T>(device: Device, len: usize) -> Result<Self, Error> {
        let out_of_memory = || device.report_out_of_memory(len as u128 * size_of::<T>() as u128);
        let layout = Layout::array::<T>(len).and_then(|layout| layout.align_to(Self::MIN_ALIGN));
        let layout = layout.map_err(|_| out_of_memory())?;
        let address = match layout.size() {
            0 => layout.align(),
            _ => device.backend().allocate(layout)?.ok_or_else(out_of_memory)?,
        };
        Ok(Self { device, address, layout })
    }

    /// Allocates `len` elements, and sets every byte to zero.
    pub fn zeroed<T>(device: Device, len: usize) -> Result<Self, Error> {
        let buffer = Self::new::<T>(device, len)?;
        crate::profile::record_bytes(buffer.layout.size());
        buffer.clear().map(|()| buffer)
    }

    /// Sets every byte to zero, after all work that has been submitted to the device.
    pub fn clear(&self) -> Result<(), Error> {
        match self.layout.size() {
            0 => Ok(()),
            // SAFETY: the range is exactly this allocation.
            bytes => unsafe { self.device.backend().zero(self.address, bytes) },
        }
    }

    pub fn device(&self) -> Device {
        self.device
    }

    /// Moves the buffer to `device` if that is a stream of the same device, and returns whether it is.
    pub fn transfer_to_stream(&mut self, device: Device) -> Result<bool, Error> {
        let is_transferred = device.backend().wait_for(self.device.backend())?;
        self.device = if is_transferred { device } else { self.device };
        Ok(is_transferred)
    }

    pub fn address<T>(&self) -> Address<T> {
        Address::new(self.address)
    }

    /// The capacity in elements of type `T`.
    pub fn capacity<T>(&self) -> usize {
        self.layout.size().checked_div(size_of::<T>()).unwrap_or(usize::MAX)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: the address came from `allocate`, and memory is reused only in stream order.
            unsafe { self.device.backend().free(self.address, self.layout) }
        }
    }
}
