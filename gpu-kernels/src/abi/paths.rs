//! The names and paths in the gpu-algos crates that the compiler matches as strings.

#![allow(missing_docs, reason = "the names of runtime functions describe themselves")]

/// The crate that defines kernels.
pub const KERNEL_CRATE: &str = "gpu_kernels";
/// The crates whose functions are called between a launch and the user's closure.
pub const LAUNCH_CRATES: [&str; 2] = [KERNEL_CRATE, "gpu_algos"];
/// The crates whose internals diagnostics omit, in addition to the standard library.
pub const LIBRARY_CRATES: [&str; 3] = [KERNEL_CRATE, "gpu_algos", "host_vector"];
/// The source directories of [`LIBRARY_CRATES`] in a checkout.
pub const LIBRARY_DIRECTORIES: [&str; 3] = ["/gpu-kernels/src/", "/gpu-algos/src/", "/host-vector/src/"];

/// The generic function whose instances are the roots of kernels.
pub const KERNEL_ENTRY: &str = "gpu_kernels::abi::kernel::entry";
/// The type through which kernels reference device memory.
pub const ADDRESS: &str = "gpu_kernels::abi::address::Address";
/// The element type through which closures write device memory.
pub const DEVICE_CELL: &str = "gpu_kernels::cell::DeviceCell";

/// Path prefixes of the functions that a kernel must not call.
pub const HOST_ONLY_MODULES: &[&str] =
    &["gpu_algos::device::", "gpu_algos::backend::", "gpu_algos::runtime::", "host_vector::parallel::"];
/// Path prefixes of the public functions that call [`HOST_ONLY_MODULES`].
pub const HOST_API_MODULES: &[&str] = &[
    "gpu_algos::vec::",
    "gpu_algos::algorithms::",
    "gpu_algos::dispatch::",
    "gpu_algos::sequence::",
    "host_vector::",
];
/// Prefixes of the unqualified names of host-only types that have a `view` method.
pub const VIEWABLE_TYPES: &[&str] = &["DeviceVec<", "SliceMut<", "Lazy<"];

/// The module of the device runtime. Its functions are matched by their unqualified names.
pub const RUNTIME_MODULE: &str = "gpu_kernels::runtime";
pub const CHECK_STACK: &str = "check_stack";
pub const RESUME_UNWINDING: &str = "resume_unwinding";
pub const FINISH_UNWINDING: &str = "finish_unwinding";
pub const BEGIN_CLEANUP: &str = "begin_cleanup";
pub const END_CLEANUP: &str = "end_cleanup";
pub const CLEAR_CLEANUP: &str = "clear_cleanup";
pub const ABORT_CLEANUP: &str = "abort_cleanup";
/// The runtime functions that passes insert calls to. Every kernel's module has them, under these names.
pub const RUNTIME_HELPERS: [&str; 7] = [
    CHECK_STACK,
    RESUME_UNWINDING,
    FINISH_UNWINDING,
    BEGIN_CLEANUP,
    END_CLEANUP,
    CLEAR_CLEANUP,
    ABORT_CLEANUP,
];
/// Paths of host functions, each with the runtime function that replaces it.
pub const RUNTIME_REPLACEMENTS: [(&str, &str); 9] = [
    ("core::panicking::panic_fmt", "panic_fmt"),
    ("core::panicking::panic_nounwind_fmt", "panic_nounwind_fmt"),
    ("std::panicking::begin_panic::<&str>", "begin_panic"),
    ("std::thread::functions::panicking", "is_panicking"),
    ("std::thread::panicking", "is_panicking"),
    ("std::panicking::panicking", "is_panicking"),
    ("std::panicking::panic_count::count_is_zero", "is_not_panicking"),
    ("std::panicking::panic_count::is_zero_slow_path", "is_not_panicking"),
    ("bcmp", "memcmp"),
];
