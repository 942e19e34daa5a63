//! Static and dynamic shared memory.

use super::Thread;
use crate::abi::kernel::type_bits;
use crate::arch;
use crate::cell::DeviceCell;
use crate::emulation::{DYNAMIC_SHARED_ID, emulator};
use std::alloc::Layout;
use std::panic::Location;

/// The largest alignment that an element in shared memory may have.
pub const MAX_SHARED_ALIGN: usize = 128;

/// Declares an array in shared memory: `shared_array![thread, f32; 256]`.
///
/// It is a `&[DeviceCell<T>; N]`, and each macro invocation has its own. Its contents are unspecified until
/// they are set; the emulator reports a read before that.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// Grid::new(4, 64).launch(|thread| {
///     let message = shared_array![thread, u32; 1];
///     if thread.thread_idx_x() == 0 {
///         message[0].set(7);
///     }
///     thread.sync_threads();
///     assert_eq!(message[0].get(), 7);
/// });
/// ```
///
/// The array cannot outlive the closure:
///
/// ```compile_fail,E0521
/// # use gpu_algos::prelude::*;
/// let escaped = std::sync::OnceLock::new();
/// Grid::new(1, 1).launch(|thread| _ = escaped.set(shared_array![thread, u32; 1]));
/// ```
#[doc(alias = "__shared__")]
#[macro_export]
macro_rules! shared_array {
    ($thread:expr, $element:ty; $len:expr) => {
        $crate::thread::Thread::shared_at::<$element, { $len }>($thread, || ())
    };
}

impl<'block> Thread<'block> {
    /// Returns the array of one macro invocation, which the closure type of `_site` identifies.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn shared_at<T: Copy + Send, const N: usize>(self, _site: impl Fn()) -> &'block [DeviceCell<T>; N] {
        #[inline(always)]
        #[track_caller]
        fn get_array<'block, Key, Cells>(thread: Thread<'block>, _: &Key) -> &'block Cells {
            // SAFETY: any bytes are valid cells.
            unsafe { thread.shared::<Key, Cells>() }
        }
        get_array(self, &_site)
    }

    /// Returns the block's static allocation for `Key` and `Cells`.
    /// # Safety
    /// Any bytes are a valid `Cells`.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn shared<Key, Cells>(self) -> &'block Cells {
        const { assert!(align_of::<Cells>() <= MAX_SHARED_ALIGN, "shared memory alignment exceeds 128 bytes") };
        let id = type_bits::<(Key, Cells)>() as u64 | 1;
        // SAFETY: the memory has this layout, and lasts as long as the block.
        unsafe { &*shared_memory(id, Layout::new::<Cells>()).cast() }
    }

    /// Returns the dynamic shared memory of `Grid::with_shared`, as the longest slice of `T` that fits.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let len = 100;
    /// Grid::new(1, 1).with_shared::<f32>(len).launch(|thread| assert_eq!(thread.dynamic_shared::<f32>().len(), len));
    /// ```
    ///
    /// Every call returns the same memory, so `T` must have no padding, which another type could read:
    ///
    /// ```compile_fail,E0277
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 1).with_shared::<u32>(2).launch(|thread| _ = thread.dynamic_shared::<(u8, u32)>());
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn dynamic_shared<T: bytemuck::Pod>(self) -> &'block [DeviceCell<T>] {
        const { assert!(align_of::<T>() <= MAX_SHARED_ALIGN, "shared memory alignment exceeds 128 bytes") };
        let bytes = if on_device!() { 0 } else { self.dynamic_shared_bytes };
        // SAFETY: this identifier names the dynamic allocation, whose size is `dynamic_shared_bytes`.
        unsafe {
            let start =
                shared_memory(DYNAMIC_SHARED_ID, Layout::from_size_align_unchecked(bytes, MAX_SHARED_ALIGN));
            std::slice::from_raw_parts(start.cast(), self.dynamic_shared_bytes / size_of::<T>().max(1))
        }
    }
}

#[inline(always)]
#[track_caller]
fn shared_memory(id: u64, layout: Layout) -> *mut u8 {
    if on_device!() {
        // SAFETY: this branch runs on a GPU.
        unsafe { arch::shared_memory(id, layout.size(), layout.align()) }
    } else {
        emulator().shared_memory(id, layout, Location::caller())
    }
}
