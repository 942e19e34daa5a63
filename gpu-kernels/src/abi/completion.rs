//! The completion flag, by which a small launch notifies the host sooner than the driver does.

use crate::arch;
use crate::unwind::may_fail;

/// The flag that the last block of a launch writes. The default value disables it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Completion {
    /// The address of a `u64` counter in device memory, which is zero before and after the launch.
    pub finished_block_count: usize,
    /// The address of a `u64` in host memory.
    pub flag: usize,
    /// The sequence number to write to `flag`.
    pub number: u64,
}

impl Completion {
    /// Counts this block as finished. `wrote_to_host` is whether the thread wrote data that the host reads
    /// after the flag.
    /// # Safety
    /// Every thread of a one-dimensional grid on a GPU calls this as its last operation.
    #[inline(always)]
    pub(crate) unsafe fn signal(&self, wrote_to_host: bool) {
        if self.flag == 0 {
            return;
        }
        // SAFETY: the caller guarantees a GPU and that all threads arrive. Only this launch uses both
        // addresses.
        unsafe {
            let writers = if may_fail() {
                arch::barrier_count(wrote_to_host.into())
            } else {
                arch::barrier();
                0
            };
            if arch::thread_idx_x() != 0 {
                return;
            }
            arch::fence_device();
            // The upper half counts the threads that wrote to the host. With none, no system fence is needed.
            let (blocks, mut counts) = (arch::grid_dim_x(), u64::from(writers) << u32::BITS | 1);
            if blocks != 1 {
                counts = arch::fetch_add(self.finished_block_count, counts).wrapping_add(counts);
            }
            if counts as u32 == blocks {
                if may_fail() && counts >> u32::BITS != 0 {
                    arch::fence_system();
                }
                arch::store_for_host(self.flag, self.number);
                if blocks != 1 {
                    arch::swap(self.finished_block_count, 0);
                }
            }
        }
    }
}
