//! Launches a kernel on any device.

use super::Device;
use crate::backend::{ErasedKernel, LaunchError, LaunchOptions};
use crate::error::OrPanic;
use crate::section::find_linked_image;
use gpu_kernels::abi::image::{Image, KernelMetadata};
use gpu_kernels::abi::kernel::{self, Kernel};

/// What the closures of a kernel may do besides returning values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    pub prints: bool,
    pub panics: bool,
    pub writes: bool,
}

impl Effects {
    /// The effects of closures that the device compiler has not analyzed.
    pub const UNKNOWN: Self = Self { prints: true, panics: true, writes: true };

    /// The effects that the device compiler found in `K`. They are the same on every device.
    pub fn of_kernel<K: Kernel>() -> Self {
        find_linked_image(kernel::compile::<K>()).map_or(Self::UNKNOWN, |Image { metadata, .. }| Self {
            prints: metadata.has(KernelMetadata::PRINTS),
            panics: metadata.has(KernelMetadata::PANICS),
            writes: metadata.has(KernelMetadata::CAPTURES_CELLS),
        })
    }
}

impl Device {
    /// Runs `kernel`, and waits for it only if it may print or panic.
    ///
    /// # Safety
    ///
    /// The grid is the one that the kernel documents, and the kernel's memory is on this device.
    #[track_caller]
    pub(crate) unsafe fn launch<K: Kernel>(self, kernel: &K, options: impl Into<LaunchOptions>) {
        let erased = ErasedKernel {
            id: kernel::compile::<K>(),
            type_name: std::any::type_name::<K>(),
            signals_completion: K::SIGNALS_COMPLETION,
            is_user_kernel: K::IS_USER_KERNEL,
            value: std::ptr::from_ref(kernel).cast(),
            // SAFETY: only the emulator calls this, once for each thread of the grid.
            run_thread: &|| unsafe { kernel::run(kernel) },
        };
        // SAFETY: the caller guarantees the grid and the memory.
        unsafe { self.launch_erased(&erased, LaunchOptions { seed: self.seed, ..options.into() }) }
    }

    #[track_caller]
    unsafe fn launch_erased(self, kernel: &ErasedKernel, options: LaunchOptions) {
        if options.config.blocks() == 0 {
            return;
        }
        // SAFETY: the caller guarantees the conditions of `launch`, and the grid is not empty.
        match unsafe { self.backend.launch(kernel, options) } {
            Ok(()) => Ok(()),
            Err(LaunchError::Panic(panic)) => panic.raise(kernel.is_user_kernel.then_some(options.config)),
            Err(LaunchError::OutOfMemory { bytes }) => Err(self.report_out_of_memory(bytes)),
            Err(LaunchError::Other(error)) => Err(error),
        }
        .or_panic();
    }

    /// The number of threads that are resident at once.
    pub(crate) fn resident_threads(self) -> usize {
        self.capabilities().resident_threads
    }

    /// Returns whether the algorithms use kernels here, rather than their CPU forms.
    pub(crate) fn runs_kernels(self) -> bool {
        self.capabilities().prefers_kernels
    }
}
