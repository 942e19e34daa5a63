//! The current device, on which a thread's new vectors are allocated.

use super::Device;
use crate::backend::emulator::listeners::{PROGRAM_PAGE, TRACE_VARIABLE, read_program_path};
use crate::error::{Error, OrPanic};
use std::cell::Cell;
use std::str::FromStr;
use std::sync::LazyLock;

thread_local! {
    static SCOPED: Cell<Option<Device>> = const { Cell::new(None) };
}

static DEFAULT: LazyLock<Result<Device, Error>> =
    LazyLock::new(|| open_default().and_then(check_trace_variable));

fn open_default() -> Result<Device, Error> {
    let name = std::env::var_os("GPU_ALGOS_DEVICE").unwrap_or_default();
    if !name.is_empty() {
        return name.to_string_lossy().parse();
    }
    match Device::try_cuda(0) {
        Err(Error::NoGpu { reason }) => {
            eprintln!("gpu-algos: running on the CPU, because {reason}");
            Ok(Device::cpu())
        }
        gpu => gpu,
    }
}

/// Returns an error if `GPU_ALGOS_TRACE` is set and `device` cannot write its page.
fn check_trace_variable(device: Device) -> Result<Device, Error> {
    if read_program_path().is_some() {
        device.require_tracing(TRACE_VARIABLE)?;
        if let Some(Err(error)) = &*PROGRAM_PAGE {
            return Err(error.clone());
        }
    }
    Ok(device)
}

impl Device {
    /// The device for new vectors. Panics where [`try_current`](Self::try_current) fails.
    ///
    /// ```
    /// use gpu_algos::prelude::*;
    ///
    /// assert_eq!(DeviceVec::from([1]).device(), Device::current());
    /// ```
    #[track_caller]
    pub fn current() -> Self {
        Self::try_current().or_panic()
    }

    /// The device of the innermost [`scope`](Self::scope) on this thread, or else the one that
    /// `GPU_ALGOS_DEVICE` names, or else the first GPU. With no GPU it is the CPU, and a line on
    /// stderr says so.
    ///
    /// ```
    /// match gpu_algos::Device::try_current() {
    ///     Ok(device) => println!("running on {device}"),
    ///     Err(error) => println!("{error}"),
    /// }
    /// ```
    pub fn try_current() -> Result<Self, Error> {
        SCOPED.get().map_or_else(|| DEFAULT.clone(), Ok)
    }

    /// The device of the innermost scope on this thread.
    pub(crate) fn scoped() -> Option<Self> {
        SCOPED.get()
    }

    /// Runs `body` with this as the calling thread's current device.
    ///
    /// ```
    /// use gpu_algos::Device;
    ///
    /// assert_eq!(Device::cpu().scope(Device::current), Device::cpu());
    /// ```
    pub fn scope<R>(self, body: impl FnOnce() -> R) -> R {
        let _outer = scopeguard::guard(SCOPED.replace(Some(self)), |outer| SCOPED.set(outer));
        body()
    }
}

/// Opens the device with this name: `cuda`, `cuda:N`, `cpu`, `emulator` or `emulator:SEED`.
impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let lowercase = name.trim().to_ascii_lowercase();
        let (kind, number) = lowercase.split_once(':').unwrap_or((&lowercase, "0"));
        match (kind, number.parse::<u64>()) {
            ("cpu", _) if kind == lowercase => Ok(Self::cpu()),
            ("cuda", Ok(index)) => Self::try_cuda(index.try_into().unwrap_or(usize::MAX)),
            ("emulator", Ok(seed)) => Ok(Self::emulator_with_seed(seed)),
            _ => Err(Error::UnknownDevice { name: name.to_owned() }),
        }
    }
}
