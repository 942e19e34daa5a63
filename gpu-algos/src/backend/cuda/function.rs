//! Loads a kernel's PTX.

use crate::backend::driver::Function;
use crate::error::Error;
use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::CUjit_option::{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
use gpu_kernels::abi::image::ENTRY;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

/// Assembles `ptx` in the current context, or finds it in the driver's cache. Launches may use all of
/// `shared_limit`. `stack_bytes` is the compiler's bound for a kernel whose stack the driver cannot compute.
pub(super) fn load(ptx: String, shared_limit: usize, stack_bytes: usize) -> Result<Function, Error> {
    let ptx = CString::new(ptx).expect("PTX has no zero bytes");
    let (mut module, mut function, mut log) = (null_mut(), null_mut(), [0u8; 2048]);
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len())];
    let mut loaded = call!(cuModuleLoadDataEx(
        &mut module,
        ptx.as_ptr().cast(),
        2,
        options.as_mut_ptr(),
        values.as_mut_ptr()
    ));
    if let Err(Error::Driver { description, .. }) = &mut loaded {
        *description +=
            &format!("\n{}", CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy());
    }
    loaded?;
    call!(cuModuleGetFunction(&mut function, module, ENTRY.as_ptr()))?;

    let query = |attribute| {
        let mut value = 0;
        call!(cuFuncGetAttribute(&mut value, attribute, function)).map(|()| value as usize)
    };
    let max_shared_bytes = shared_limit - query(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
    call!(cuFuncSetAttribute(
        function,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        max_shared_bytes as i32
    ))?;
    let stack_bytes = stack_bytes.max(query(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?);
    Ok(Function { handle: function.expose_provenance(), max_shared_bytes, stack_bytes })
}
