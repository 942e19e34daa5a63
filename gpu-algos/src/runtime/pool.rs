//! The bookkeeping of the memory pool. A released allocation may be reused at once, but only in the stream that
//! released it, where later work runs after all work that used it.

use crate::backend::MemoryUse;
use std::collections::{BTreeMap, HashMap};

/// A cache of at most this size is never trimmed.
const ALWAYS_CACHED_BYTES: usize = 256 << 20;

/// Memory from the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Allocation {
    pub address: usize,
    pub bytes: usize,
}

#[derive(Default)]
pub(super) struct Pool {
    /// The addresses of free allocations, by stream index and size.
    cached: BTreeMap<(usize, usize), Vec<usize>>,
    /// The allocations in use, by their aligned address.
    live: HashMap<usize, Allocation>,
    peak_live_bytes: usize,
    pub memory_use: MemoryUse,
}

impl Pool {
    /// Rounds `bytes` up, so that requests of similar sizes can share allocations.
    pub fn round_size(bytes: usize) -> usize {
        bytes.next_multiple_of((bytes.next_power_of_two() / 32).clamp(512, 2 << 20))
    }

    /// Removes and returns a free allocation of `stream` that exceeds `bytes` by at most an eighth.
    pub fn take_cached(&mut self, stream: usize, bytes: usize) -> Option<Allocation> {
        let candidates = self.cached.range_mut((stream, bytes)..=(stream, bytes.saturating_add(bytes / 8)));
        let allocation = { candidates }
            .find_map(|(&(_, bytes), free)| Some(Allocation { address: free.pop()?, bytes }))?;
        self.memory_use.cached_bytes -= allocation.bytes;
        Some(allocation)
    }

    /// Marks `allocation` as in use, and returns its first address that is a multiple of `align`.
    pub fn mark_allocated(&mut self, allocation: Allocation, align: usize) -> usize {
        let address = allocation.address.next_multiple_of(align);
        self.live.insert(address, allocation);
        self.memory_use.live_bytes += allocation.bytes;
        self.peak_live_bytes = self.peak_live_bytes.max(self.memory_use.live_bytes);
        address
    }

    pub fn release(&mut self, stream: usize, address: usize) {
        let allocation = self.live.remove(&address).expect("the address came from this pool");
        self.memory_use.live_bytes -= allocation.bytes;
        self.memory_use.cached_bytes += allocation.bytes;
        self.cached.entry((stream, allocation.bytes)).or_default().push(allocation.address);
    }

    /// Returns whether the cache exceeds twice the peak use, as it does when sizes keep changing.
    pub fn exceeds_cache_limit(&self) -> bool {
        self.memory_use.cached_bytes > (2 * self.peak_live_bytes).max(ALWAYS_CACHED_BYTES)
    }

    /// Removes the free allocations, and returns their addresses.
    pub fn drain_cached(&mut self) -> Vec<usize> {
        self.memory_use.cached_bytes = 0;
        std::mem::take(&mut self.cached).into_values().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_wastes_little() {
        for bytes in (0..40).flat_map(|shift| [1 << shift, (1 << shift) + 1, 3 << shift]) {
            let allocation = Pool::round_size(bytes);
            assert!(
                allocation >= bytes && allocation - bytes < (bytes / 16).max(512),
                "{bytes} became {allocation}"
            );
        }
    }

    #[test]
    fn an_allocation_is_reused_only_for_a_similar_size_in_its_stream() {
        let (mut pool, allocation) = (Pool::default(), Allocation { address: 256, bytes: 8192 });
        let address = pool.mark_allocated(allocation, 4096);
        assert_eq!((address, pool.take_cached(0, 8192)), (4096, None));
        pool.release(0, address);
        assert_eq!(pool.take_cached(1, 8192), None);
        assert_eq!(
            [4096, 8704, 7680].map(|bytes| pool.take_cached(0, bytes)),
            [None, None, Some(allocation)]
        );
        assert_eq!(pool.memory_use, MemoryUse::default());
    }
}
