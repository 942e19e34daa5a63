//! Copies a kernel, and the values that its closures borrow, into one parameter buffer.

use super::stream::{GpuStream, Scratch};
use crate::backend::LaunchError;
use gpu_kernels::abi::image::{Image, KernelMetadata};
use std::mem::MaybeUninit;
use std::ptr;

/// The second parameter of a kernel.
pub(super) enum Arguments<'a> {
    /// The kernel borrows nothing, and is passed as it is.
    InPlace(*const u8),
    /// The kernel's prologue redirects the references to the copies.
    Packed(Vec<MaybeUninit<u8>>),
    /// The buffer is too large for a parameter, so the parameter is its device address.
    Uploaded(Scratch<'a>),
}

impl<'a> Arguments<'a> {
    /// # Safety
    ///
    /// `kernel` points to a value of the type that `image` was compiled from.
    pub unsafe fn new(stream: &'a GpuStream, image: &Image, kernel: *const u8) -> Result<Self, LaunchError> {
        let KernelMetadata { parameter_bytes, parameter_align, .. } = image.metadata;
        let (bytes, is_in_memory) =
            (parameter_bytes as usize, image.metadata.has(KernelMetadata::PARAMETERS_IN_MEMORY));
        if !is_in_memory && matches!(image.fields, [only] if only.bytes == parameter_bytes) {
            return Ok(Self::InPlace(kernel));
        }

        let memory =
            is_in_memory.then(|| stream.allocate_scratch(bytes, parameter_align as usize)).transpose()?;
        let mut buffer = vec![MaybeUninit::<u8>::uninit(); bytes];
        let start = buffer.as_mut_ptr().cast::<u8>();
        for (index, field) in image.fields.iter().enumerate() {
            // SAFETY: the compiler laid out the fields from the kernel's type. Each reference is in a field
            // that has been copied already, and the kernel borrows its target.
            unsafe {
                let reference = start.add(field.reference as usize);
                let value = if index == 0 { kernel } else { reference.cast::<*const u8>().read_unaligned() };
                ptr::copy_nonoverlapping(value, start.add(field.offset as usize), field.bytes as usize);
                if let (1.., Some(memory)) = (index, &memory) {
                    reference.cast::<usize>().write_unaligned(memory.address + field.offset as usize);
                }
            }
        }
        let Some(memory) = memory else { return Ok(Self::Packed(buffer)) };
        // SAFETY: both buffers have `bytes`, and the source is pageable.
        stream.queue.submit(|stream| unsafe { stream.upload(start, memory.address, bytes) })?;
        Ok(Self::Uploaded(memory))
    }

    pub fn as_parameter(&self) -> *const u8 {
        match self {
            Self::InPlace(kernel) => *kernel,
            Self::Packed(buffer) => buffer.as_ptr().cast(),
            Self::Uploaded(memory) => ptr::from_ref(&memory.address).cast(),
        }
    }
}
