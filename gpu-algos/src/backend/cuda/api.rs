//! Calls into the NVIDIA driver, which is loaded at run time.
//!
//! The signatures and types are cudarc's, except for the result. cudarc's `CUresult` is an enum of the codes
//! of one CUDA version, and receiving a newer driver's code as that enum would be undefined behavior.

use crate::error::Error;
use cudarc::driver::sys::CUresult;
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

/// A `CUresult` of any driver version.
pub(super) type Status = u32;

pub(super) const SUCCESS: Status = CUresult::CUDA_SUCCESS as Status;

// SAFETY: the initializers of NVIDIA's library have no preconditions.
pub(super) static LIBRARY: LazyLock<Option<Library>> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

/// Returns the driver's function `name`, which must have the type `F`.
pub(super) unsafe fn load_symbol<F: Copy>(name: &str) -> F {
    let library = LIBRARY.as_ref().expect("a driver call follows `count_devices`");
    // SAFETY: the caller guarantees the type, and the library is never unloaded.
    *unsafe { library.get(name) }.unwrap_or_else(|error| panic!("the NVIDIA driver lacks {name}: {error}"))
}

/// The type of one of cudarc's functions.
pub(super) trait Signature {
    /// The type of the driver's function, with a [`Status`] as its result.
    type Raw: Copy;
}

macro_rules! signatures {
    ($(($($parameter:ident),*))*) => {$(
        impl<$($parameter),*> Signature for unsafe fn($($parameter),*) -> CUresult {
            type Raw = unsafe extern "C" fn($($parameter),*) -> Status;
        }
    )*};
}

signatures!((A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E));

/// `address` must be that of a function whose signature is that of `_template`.
pub(super) unsafe fn cast_function<F: Signature>(_template: F, address: unsafe extern "C" fn()) -> F::Raw {
    // SAFETY: both types are function pointers, and the caller guarantees the signature.
    unsafe { std::mem::transmute_copy(&address) }
}

/// Calls a driver function, and returns its [`Status`].
macro_rules! call_raw {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::OnceLock<unsafe extern "C" fn()> = std::sync::OnceLock::new();
        let template: unsafe fn($(call_raw!(@infer $argument)),*) -> _ = cudarc::driver::sys::$function;
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        // SAFETY: the signature is cudarc's, and the driver validates its handles. Each use passes pointers
        // to its own locals, or is in an `unsafe fn` whose caller guarantees the addresses.
        unsafe {
            let address = *ADDRESS.get_or_init(|| super::api::load_symbol(stringify!($function)));
            super::api::cast_function(template, address)($($argument),*)
        }
    }};
    (@infer $argument:expr) => { _ };
}

/// Calls a driver function, and names it in the error.
macro_rules! call {
    ($function:ident $arguments:tt) => {
        super::api::check_status(stringify!($function), call_raw!($function $arguments))
    };
}

/// Like `call!`, but returns `None` for the status `$status`.
macro_rules! call_unless {
    ($status:ident, $function:ident $arguments:tt) => {
        match call_raw!($function $arguments) {
            status if status == cudarc::driver::sys::CUresult::$status as u32 => Ok(None),
            status => super::api::check_status(stringify!($function), status).map(Some),
        }
    };
}

pub(super) fn check_status(call: &'static str, status: Status) -> Result<(), Error> {
    if status == SUCCESS {
        return Ok(());
    }
    let [name, description] = ["cuGetErrorName", "cuGetErrorString"].map(|function| {
        let mut text = std::ptr::null();
        // SAFETY: both functions have this signature, and on success store the address of a static string.
        unsafe {
            let describe: unsafe extern "C" fn(Status, *mut *const c_char) -> Status = load_symbol(function);
            match describe(status, &mut text) {
                SUCCESS => CStr::from_ptr(text).to_string_lossy().into_owned(),
                _ => format!("error {status}"),
            }
        }
    });
    Err(Error::Driver { call, name, description })
}
