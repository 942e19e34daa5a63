//! Calls the CUDA C++ baseline. It is loaded as a shared library, so it uses the same context and buffers.

use crate::peer_build::get_library_path;
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

// SAFETY: the library is built from this package's own sources.
static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new(get_library_path()) }.expect("cannot load the peer's library"));

/// The signature of `call_function` in runtime.cu.
type CallFunction = extern "C" fn(*const c_void, &[usize; 5], bool, &mut *const c_char);

/// Binds the peer's function `name` to `arguments`: up to five sizes and addresses. The closure's first call
/// allocates the function's scratch memory. A call panics if the function throws.
pub fn bind_function(name: &str, arguments: &[usize]) -> impl FnMut() + use<> {
    // SAFETY: `call_function` has this signature. It passes five integers in registers, so the function
    // `name` may declare fewer.
    let (call, function) = unsafe {
        let call = LIBRARY.get::<CallFunction>("call_function").expect("the peer has no `call_function`");
        (*call, *LIBRARY.get::<*const c_void>(name).expect(name))
    };
    let arguments = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    let (name, mut is_first_call) = (name.to_owned(), true);
    move || {
        let mut error = std::ptr::null();
        call(function, &arguments, std::mem::take(&mut is_first_call), &mut error);
        // SAFETY: a non-null `error` points to a C string that is valid until the next call.
        assert!(error.is_null(), "the peer's {name} failed: {:?}", unsafe { CStr::from_ptr(error) });
    }
}

/// Binds the functions `thrust_{name}` and `cub_{name}` to `arguments`.
pub fn bind_thrust_and_cub(name: &str, arguments: &[usize]) -> [impl FnMut() + use<>; 2] {
    ["thrust", "cub"].map(|peer| bind_function(&format!("{peer}_{name}"), arguments))
}

/// Binds each `VARIANT` of `name` to the address of `arguments`, and returns it with its label.
pub fn bind_variants<'a>(name: &str, arguments: &'a [usize]) -> Vec<(String, impl FnMut() + use<'a>)> {
    let bind_variant = |index| {
        // SAFETY: `VARIANT` defines this symbol as a NUL-terminated array.
        let label = unsafe { CStr::from_ptr(*LIBRARY.get(format!("{name}_{index}_label")).ok()?) };
        let function = bind_function(&format!("{name}_{index}"), &[arguments.as_ptr().expose_provenance()]);
        Some((label.to_string_lossy().into_owned(), function))
    };
    let variants: Vec<_> = (0..).map_while(bind_variant).collect();
    assert!(!variants.is_empty(), "the peer has no variant of {name}");
    variants
}
