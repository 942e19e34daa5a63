//! The errors of this library, other than a panic in a closure.

use crate::Device;

/// Why a call failed. The `try_` forms return it; the others panic with its text.
///
/// ```
/// use gpu_algos::{DeviceVec, Error};
///
/// let result = DeviceVec::<u64>::try_with_capacity(1 << 50);
/// assert!(matches!(result, Err(Error::OutOfMemory { .. })));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A device is out of memory.
    #[error(
        "out of memory on {device}: cannot allocate {bytes} bytes{}",
        .free_and_total_bytes.map_or_default(|(free, total)| format!(" ({free} of {total} are free)"))
    )]
    OutOfMemory { device: Device, bytes: u128, free_and_total_bytes: Option<(usize, usize)> },

    /// A device name, such as the value of `GPU_ALGOS_DEVICE`, cannot be parsed.
    #[error("{name:?} names no device: GPU_ALGOS_DEVICE may be cuda, cuda:N, cpu, emulator or emulator:SEED")]
    UnknownDevice { name: String },

    /// An environment variable has a value that cannot be parsed.
    #[error("{name} is {value:?}, expected {expected}")]
    InvalidVariable { name: &'static str, value: String, expected: &'static str },

    /// Output that cannot be written yet does not fit in memory, and its temporary file failed.
    #[error("cannot hold a kernel's output in a temporary file in {}: {reason}", .directory.display())]
    OutputSpillFailed { directory: std::path::PathBuf, reason: String },

    /// The standard library's layout of `fmt::Arguments` is not the one that kernels record in a panic.
    #[error("this Rust version has changed the layout of `fmt::Arguments`: update gpu-algos")]
    UnsupportedToolchain,

    /// The machine has no usable GPU.
    #[error("no usable CUDA device: {reason}. To run on the CPU, set GPU_ALGOS_DEVICE=cpu")]
    NoGpu { reason: String },

    /// The index of a GPU is out of range.
    #[error("there is no device cuda:{index}: this machine has {count}, counted from cuda:0")]
    NoSuchGpu { index: usize, count: usize },

    /// The binary has no PTX for a kernel.
    #[error(
        "this binary was built without device code for {kernel}. Run `cargo install cargo-gpu-algos`, \
         then `cargo gpu-algos init` in the package, and build again; or set GPU_ALGOS_DEVICE=cpu"
    )]
    NoDeviceCode { kernel: &'static str },

    /// A size exceeds a limit of the device or of this library.
    #[error("{parameter} is {value}, and the limit is {limit}")]
    LimitExceeded { parameter: &'static str, value: u128, limit: u64 },

    /// A trace was requested on a device that cannot record one.
    #[error("{operation} needs the emulator, but the device is {device}: set GPU_ALGOS_DEVICE=emulator")]
    EmulatorRequired { operation: &'static str, device: Device },

    /// The page of a trace cannot be written.
    #[error("cannot write the trace to {}: {reason}", .path.display())]
    TraceWriteFailed { path: std::path::PathBuf, reason: String },

    /// Another library's stream is not in the primary context of its GPU.
    #[error("the stream is not in the primary context of cuda:{index}, which is the one that gpu-algos uses")]
    ForeignContext { index: usize },

    /// Another library's buffer is not on its stream's GPU.
    #[error("the memory at {address:#x} is not that of cuda:{index}, where the stream runs")]
    ForeignMemory { address: usize, index: usize },

    /// The driver rejected a call, or reported a fault in an earlier kernel.
    #[error("{name} from {call}: {description}")]
    Driver { call: &'static str, name: String, description: String },
}

/// Converts an error to a panic at the caller's location.
pub(crate) trait OrPanic<T> {
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T, Error> {
    #[track_caller]
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }
}

#[inline]
pub(crate) fn check_limit(parameter: &'static str, value: u128, limit: u64) -> Result<(), Error> {
    if value <= limit.into() { Ok(()) } else { Err(Error::LimitExceeded { parameter, value, limit }) }
}

pub(crate) fn check_shared_bytes(bytes: usize, limit: usize) -> Result<(), Error> {
    check_limit("a block's shared memory in bytes", bytes as u128, limit as u64)
}
