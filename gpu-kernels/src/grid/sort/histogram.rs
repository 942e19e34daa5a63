//! Onesweep's upfront histogram: counts all digits of the keys in one read, for the offsets of every pass.

use super::{Bits, Encoding, RadixSortState, cells};
use crate::abi::address::Address;
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::arch::disable_unrolling;
use crate::block::rank::DIGITS;
use crate::cell::{DeviceCell, at};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::{HISTOGRAM_ITEMS as N, HISTOGRAM_THREADS as THREADS};
use std::sync::atomic::Ordering::Relaxed;

/// Fills shared memory. Lanes use different replicas of a counter, which avoids bank conflicts.
const COUNTER_COUNT: usize = 16 << 10;

/// Adds the histogram of each digit position to a zeroed [`RadixSortState`].
#[allow(missing_docs)]
pub struct DigitHistogram<B> {
    pub keys: Address<B>,
    pub len: usize,
    pub encoding: Encoding<B>,
    pub state: RadixSortState,
}

impl<B: Bits> DigitHistogram<B> {
    /// The launch configuration for a device that runs `resident_threads` concurrently.
    pub fn launch_config(&self, resident_threads: usize) -> LaunchConfig {
        // A block's 32-bit counters must not overflow.
        let max_blocks = (resident_threads / THREADS).max(self.len.div_ceil(1 << 31));
        LaunchConfig::linear::<Self>(self.len.div_ceil(THREADS * N).min(max_blocks))
    }
}

impl<B: Bits> Kernel for DigitHistogram<B> {
    const MAX_THREADS: u32 = THREADS as u32;
    const SIGNALS_COMPLETION: bool = false;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: the keys are only read, and there is a counter for each digit position and digit.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            let (keys, rank) = (cells(self.keys, self.len), thread.thread_rank());
            let counters = thread.shared::<Self, [DeviceCell<u32>; COUNTER_COUNT]>();
            let replica_count = const { COUNTER_COUNT / DIGITS / size_of::<B>() }.min(WARP_SIZE);
            let counter =
                |index: usize, replica: usize| at(counters, index * replica_count + replica % replica_count);
            for round in 0..(size_of::<B>() * DIGITS * replica_count).div_ceil(THREADS) {
                at(counters, round * THREADS + rank).set(0);
            }
            thread.sync_threads();

            let count_key = |key: B| {
                let bits = self.encoding.encode(key);
                for digit_index in 0..size_of::<B>() {
                    counter(digit_index * DIGITS + bits.digit(digit_index as u32) as usize, rank)
                        .fetch_add(1, Relaxed);
                }
            };
            let mut first = thread.block_idx_x() * THREADS * N + rank;
            while first + (N - 1) * THREADS < self.len {
                disable_unrolling();
                let loaded: [B; N] = std::array::from_fn(|round| at(keys, first + round * THREADS).get());
                loaded.iter().for_each(|&key| count_key(key));
                first += thread.grid_dim_x() * THREADS * N;
            }
            while first < self.len {
                disable_unrolling();
                count_key(at(keys, first).get());
                first += THREADS;
            }
            thread.sync_threads();

            for round in 0..(size_of::<B>() * DIGITS).div_ceil(THREADS) {
                let index = round * THREADS + rank;
                if index < size_of::<B>() * DIGITS {
                    let sum =
                        (0..replica_count).fold(0, |sum, replica| sum + counter(index, rank + replica).get());
                    at(self.state.histograms(), index).fetch_add(sum.into(), Relaxed);
                }
            }
        }
    }
}
