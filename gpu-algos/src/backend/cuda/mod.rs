//! NVIDIA GPUs. No other module calls the CUDA driver.

#[macro_use]
mod api;
mod context;
pub(crate) mod external;
mod function;
mod stream;

use super::driver::{Context, Driver};
use crate::error::Error;
use context::CudaContext;
use std::sync::LazyLock;

/// The oldest CUDA version whose driver can load the compiler's PTX.
const OLDEST_DRIVER: (u32, u32) = (12, 0);

pub(crate) struct CudaDriver;

impl Driver for CudaDriver {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn count_devices(&self) -> Result<usize, Error> {
        static DEVICE_COUNT: LazyLock<Result<usize, String>> = LazyLock::new(initialize_driver);
        DEVICE_COUNT.clone().map_err(|reason| Error::NoGpu { reason })
    }

    fn open(&self, index: usize) -> Result<&'static dyn Context, Error> {
        Ok(Box::leak(Box::new(CudaContext::open(index)?)))
    }
}

/// Returns the number of GPUs, or the reason why none is usable.
fn initialize_driver() -> Result<usize, String> {
    if cfg!(not(all(target_arch = "x86_64", target_os = "linux"))) {
        return Err("device code can be built only on x86-64 Linux".to_owned());
    }
    if api::LIBRARY.is_none() {
        return Err("no NVIDIA driver is installed (libcuda.so.1 was not found)".to_owned());
    }
    match context::count_devices().map_err(|error| format!("the NVIDIA driver returned {error}"))? {
        (_, (major, minor)) if (major, minor) < OLDEST_DRIVER => {
            Err(format!("the NVIDIA driver supports CUDA {major}.{minor}, and 12.0 (driver 525) is needed"))
        }
        (0, _) => Err("the NVIDIA driver finds no GPU".to_owned()),
        (count, _) => Ok(count),
    }
}
