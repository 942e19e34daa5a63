//! Finds the first thread of a running kernel that has not finished.

use crate::backend::driver::Stream;
use crate::error::Error;
use crate::runtime::completion::read_values;
use gpu_kernels::abi::control_block::OrderKey;

/// Reads the bits that threads set when they finish. Each warp has one `u32`.
pub(super) struct Progress {
    address: usize,
    block_count: u64,
    threads_per_block: u32,
    /// All warps before this one have finished.
    next_warp: u64,
}

impl Progress {
    pub fn size_in_bytes(block_count: u64, threads_per_block: u32) -> usize {
        block_count as usize * threads_per_block.div_ceil(32) as usize * size_of::<u32>()
    }

    /// # Safety
    ///
    /// `address` has [`size_in_bytes`](Self::size_in_bytes) of device memory while the result is used.
    pub unsafe fn new(address: usize, block_count: u64, threads_per_block: u32) -> Self {
        Self { address, block_count, threads_per_block, next_warp: 0 }
    }

    /// Returns the key of the first unfinished thread. No later print has a smaller key.
    pub fn find_first_unfinished(&mut self, stream: &dyn Stream) -> Result<OrderKey, Error> {
        let warps_per_block = u64::from(self.threads_per_block.div_ceil(32));
        let (warp_count, mut window) = (self.block_count * warps_per_block, 256);
        while self.next_warp < warp_count {
            let mut masks = vec![0u32; window.min(warp_count - self.next_warp) as usize];
            // SAFETY: the window ends at or before the last warp.
            unsafe {
                read_values(stream, self.address + self.next_warp as usize * size_of::<u32>(), &mut masks)?
            };
            for finished in masks {
                let thread = (self.next_warp % warps_per_block) as u32 * 32 + finished.trailing_ones();
                if finished != u32::MAX && thread < self.threads_per_block {
                    return Ok(OrderKey::new(self.next_warp / warps_per_block, 0, thread));
                }
                self.next_warp += 1;
            }
            window = (window * 16).min(1 << 20);
        }
        Ok(OrderKey::END)
    }
}
