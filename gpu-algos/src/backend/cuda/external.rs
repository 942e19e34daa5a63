//! Identifies the GPU of another library's stream or memory.

use super::context::{bind_context, get_current_context, retain_primary_context};
use crate::error::Error;
use cudarc::driver::sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};

/// The handle of the default stream, in which blocking copies run.
pub(crate) const DEFAULT_STREAM: usize = 0;
/// `CU_STREAM_PER_THREAD`. The handles up to this denote a default stream of the current context.
const LAST_DEFAULT_STREAM: usize = 2;

/// Returns the index of the GPU in whose primary context `stream` is, or `None` for a default stream on a thread
/// that has no current context.
///
/// # Safety
///
/// The driver is initialized, and `stream` is a valid `CUstream`.
pub(crate) unsafe fn find_stream_device(stream: usize) -> Result<Option<usize>, Error> {
    if stream <= LAST_DEFAULT_STREAM && get_current_context()? == 0 {
        return Ok(None);
    }
    let (mut context, mut device) = (null_mut(), 0);
    call!(cuStreamGetCtx(pointer(stream), &mut context))?;
    let _binding = bind_context(context.expose_provenance())?;
    call!(cuCtxGetDevice(&mut device))?;
    let index = device as usize;
    let is_primary = retain_primary_context(index)?.1 == context.addr();
    if is_primary { Ok(Some(index)) } else { Err(Error::ForeignContext { index }) }
}

/// Returns an error unless the memory at `address` was allocated for the GPU at `index`.
pub(crate) fn validate_pointer(address: usize, index: usize) -> Result<(), Error> {
    let (_binding, mut owner) = (bind_context(retain_primary_context(index)?.1)?, -1i32);
    _ = call!(cuPointerGetAttribute(
        (&raw mut owner).cast(),
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        address as u64
    ));
    if owner == index as i32 { Ok(()) } else { Err(Error::ForeignMemory { address, index }) }
}
