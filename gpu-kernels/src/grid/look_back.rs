//! Decoupled look-back: a tile computes its exclusive prefix within one launch.
//!
//! Tile aggregates are the leaves of a tree with fan-out 32. The last tile under a node publishes the node's
//! aggregate. A tile's prefix combines, on each level, the earlier siblings of its ancestor. Its warps poll
//! the levels concurrently. Unlike CUB's look-back, the order of operations is fixed.
//!
//! Each descriptor word holds 32 bits of a value and the launch's *epoch*, so a reader needs no fence and the
//! state is cleared only when the epoch wraps. Blocks start in order, which guarantees forward progress.

use super::Slot;
use crate::abi::address::Address;
use crate::arch;
use crate::cell::DeviceCell;
use crate::thread::{Thread, WARP_SIZE};
use crate::unwind::may_fail;
use crate::words::Words;
use std::sync::atomic::Ordering::Relaxed;

/// The largest epoch. The next higher bit marks the descriptor of a failed tile.
pub const MAX_EPOCH: u32 = u16::MAX as u32 >> 1;
const FAILED_BIT: u32 = MAX_EPOCH + 1;
/// The bits of a descriptor word below its epoch.
const PAYLOAD_BITS: u32 = 48;

const FAN_OUT: u32 = WARP_SIZE as u32;

/// The number of look-back windows. Nearest first, they are: the tile's earlier siblings; the 32 tiles before
/// those, whose node would be published too late; and the remaining earlier siblings on each higher level.
pub(super) const WINDOW_COUNT: u32 = 7;

/// This tile or a predecessor has no aggregate, because a closure of the source panicked.
pub(super) struct Failed;

/// Tile state for item counts. A count is below 2^48, so its descriptor is one word.
pub type CountTileState = TileState<usize, true>;

/// The tile descriptors of one launch, for aggregates of type `T`. CUB's counterpart is `ScanTileState`.
#[derive(Clone, Copy)]
pub struct TileState<T, const COUNTS: bool = false> {
    nodes: Address<T>,
    /// An additional descriptor, in memory that the host can read.
    result: Address<T>,
    epoch: u32,
    tiles: u32,
}

impl<T: Copy + Send, const COUNTS: bool> TileState<T, COUNTS> {
    /// The size of a descriptor in `u64`s. A zero-sized `T` still needs one for the epoch.
    pub const DESCRIPTOR_WORDS: usize = if COUNTS || size_of::<T>() == 0 { 1 } else { Words::<T>::COUNT };

    /// The size of the tree for `tiles` tiles, in `u64`s.
    pub fn node_words(tiles: usize) -> usize {
        (tiles + tiles / (WARP_SIZE - 1)) * Self::DESCRIPTOR_WORDS
    }

    /// Creates the state for `tiles` tiles.
    /// # Safety
    /// `nodes` is valid for [`Self::node_words`] and `result` for one descriptor. `epoch` is in
    /// 1..=[`MAX_EPOCH`] and occurs in none of their words. No other launch uses them concurrently.
    pub unsafe fn new(nodes: usize, result: usize, epoch: u32, tiles: usize) -> Self {
        Self { nodes: Address::new(nodes), result: Address::new(result), epoch, tiles: tiles as u32 }
    }

    /// The number of tiles, which is the grid size.
    pub fn tiles(&self) -> usize {
        self.tiles as usize
    }

    #[inline(always)]
    fn node_address(&self, index: u32) -> usize {
        self.nodes.get() + index as usize * Self::DESCRIPTOR_WORDS * size_of::<u64>()
    }

    #[inline(always)]
    fn store_descriptor(&self, address: usize, value: Slot<T>) {
        let words = Words::of(value);
        for index in 0..Self::DESCRIPTOR_WORDS {
            let low = if size_of::<T>() == 0 { 0 } else { words.word(index) };
            let high = if COUNTS { words.word(1) as u16 } else { 0 };
            // SAFETY: `address` is a descriptor of this state, and `index` is below its size.
            unsafe { store_word(address, index, self.epoch, u64::from(high) << u32::BITS | u64::from(low)) }
        }
    }

    /// Returns the value at `address` if all its words have this epoch, and whether it is marked as failed.
    #[inline(always)]
    fn try_load_descriptor(&self, address: usize) -> (Option<Slot<T>>, bool) {
        let (mut is_ready, mut has_failed) = (true, false);
        let mut word = |index: usize| {
            // SAFETY: `address` is a descriptor of this state, and `index` is below its size.
            let (epoch, word) = unsafe { load_word(address, index) };
            (is_ready, has_failed) =
                (is_ready & (epoch == self.epoch), has_failed | (epoch == self.epoch | FAILED_BIT));
            word
        };
        let first = word(0);
        let words = Words::from_fn(|index| match index {
            0 => first as u32,
            _ if COUNTS => (first >> u32::BITS) as u32,
            _ => word(index) as u32,
        });
        // SAFETY: any bits are a valid `MaybeUninit`.
        let value = unsafe { words.value() };
        (is_ready.then_some(value), has_failed)
    }

    /// Returns the node index of `tile`'s ancestor on `level`, and the number of its earlier siblings.
    #[inline(always)]
    fn find_ancestor(&self, tile: u32, level: u32) -> (u32, u32) {
        let (mut index, mut level_start, mut level_len) = (tile, 0, self.tiles);
        for _ in 0..level {
            arch::disable_unrolling();
            (index, level_start, level_len) = (index / FAN_OUT, level_start + level_len, level_len / FAN_OUT);
        }
        (level_start + index, index % FAN_OUT)
    }

    /// Marks this tile and the nodes that it completes as failed, so that successors stop polling them.
    #[inline(always)]
    pub(crate) fn mark_failed(&self, thread: Thread) {
        let mut level = 0;
        while thread.thread_rank() == 0 {
            let (node, sibling_count) = self.find_ancestor(thread.block_idx_x() as u32, level);
            // SAFETY: `find_ancestor` returns a node of this state.
            unsafe { store_word(self.node_address(node), 0, self.epoch | FAILED_BIT, 0) };
            if sibling_count != FAN_OUT - 1 {
                break;
            }
            level += 1;
        }
    }

    /// Stores the launch's result for the host.
    /// # Safety
    /// A launch calls this at most once.
    #[inline(always)]
    pub unsafe fn store_result(&self, value: T) {
        self.store_descriptor(self.result.get(), Slot::new(value));
    }

    /// On the host, returns the launch's result if it has been stored.
    pub fn result(&self) -> Option<T> {
        // SAFETY: kernels store only initialized values in this descriptor.
        self.try_load_descriptor(self.result.get()).0.map(|value| unsafe { value.assume_init() })
    }

    #[inline(always)]
    pub(crate) fn is_last(&self, thread: Thread) -> bool {
        thread.block_idx_x() as u32 + 1 == self.tiles
    }

    /// Publishes the tile's `aggregate`, and that of each node that the tile completes. Warp 0 calls this
    /// with the value in lane 0. The last tile publishes nothing.
    #[inline(always)]
    pub(super) fn publish(
        &self,
        thread: Thread,
        mut aggregate: Slot<T>,
        operator: impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy,
    ) -> Result<(), Failed> {
        let (is_first_lane, mut level) = (thread.lane_id() == 0, 0);
        while !self.is_last(thread) {
            arch::disable_unrolling();
            let (node, sibling_count) = self.find_ancestor(thread.block_idx_x() as u32, level);
            if is_first_lane {
                self.store_descriptor(self.node_address(node), aggregate);
            }
            if sibling_count != FAN_OUT - 1 {
                break;
            }
            let prefix = self.reduce_nodes(thread, node - sibling_count, sibling_count, operator)?;
            aggregate = if is_first_lane { operator(prefix, aggregate) } else { aggregate };
            level += 1;
        }
        Ok(())
    }

    /// Returns a bit mask of this tile's nonempty look-back windows.
    #[inline(always)]
    pub(super) fn nonempty_windows(&self, thread: Thread) -> u32 {
        let lane = thread.lane_id() as u32;
        thread.warp_vote_ballot(lane < WINDOW_COUNT && window_len(thread.block_idx_x() as u32, lane) != 0)
    }

    /// Returns the aggregate of the nonempty `window` in lane 0. All lanes of one warp call this.
    #[inline(always)]
    pub(super) fn reduce_window(
        &self,
        thread: Thread,
        window: u32,
        operator: impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy,
    ) -> Result<Slot<T>, Failed> {
        let tile = thread.block_idx_x() as u32;
        let (node, sibling_count) = self.find_ancestor(tile, window.saturating_sub(1));
        let first = node - sibling_count - if window == 1 { FAN_OUT } else { 0 };
        self.reduce_nodes(thread, first, window_len(tile, window), operator)
    }

    /// Returns the aggregate of the nodes `first..first + count` in lane 0. `count` is at least 1.
    #[inline(always)]
    fn reduce_nodes(
        &self,
        thread: Thread,
        first: u32,
        count: u32,
        operator: impl Fn(Slot<T>, Slot<T>) -> Slot<T> + Copy,
    ) -> Result<Slot<T>, Failed> {
        let lane_value = self.wait_for_descriptor(
            thread,
            self.node_address(first + (thread.lane_id() as u32).min(count - 1)),
        )?;
        // SAFETY: this is a library kernel, whose items and partial results borrow nothing from a thread.
        Ok(unsafe { thread.warp() }.reduce_first(count as usize, lane_value, operator))
    }

    /// Polls until every lane's `address` holds a value. Propagates the failure of a predecessor.
    #[inline(always)]
    fn wait_for_descriptor(&self, thread: Thread, address: usize) -> Result<Slot<T>, Failed> {
        loop {
            let (value, has_failed) = self.try_load_descriptor(address);
            if thread.warp_vote_all(value.is_some()) {
                return Ok(value.unwrap_or(Slot::uninit()));
            }
            if may_fail() && thread.warp_vote_any(has_failed) {
                self.mark_failed(thread);
                return Err(Failed);
            }
        }
    }
}

/// The number of nodes in `window` of `tile`.
#[inline(always)]
fn window_len(tile: u32, window: u32) -> u32 {
    let sibling_count = (tile >> (FAN_OUT.ilog2() * (window - u32::from(window >= 2)))) % FAN_OUT;
    match window {
        1 => FAN_OUT * sibling_count.min(1),
        2 => sibling_count.saturating_sub(1),
        _ => sibling_count,
    }
}

/// # Safety
/// `index` is a word of the descriptor at `address`, which is valid for `'a`.
#[inline(always)]
unsafe fn word_cell<'a>(address: usize, index: usize) -> &'a DeviceCell<u64> {
    // SAFETY: the caller guarantees that the word is valid.
    unsafe { &*Address::<DeviceCell<u64>>::new(address).pointer().add(index) }
}

/// # Safety
/// `index` is a word of the descriptor at `address`.
#[inline(always)]
unsafe fn store_word(address: usize, index: usize, epoch: u32, payload: u64) {
    let descriptor = u64::from(epoch) << PAYLOAD_BITS | payload;
    // SAFETY: the caller guarantees that the word is valid.
    unsafe {
        if on_device!() {
            arch::store_for_host(address + index * 8, descriptor)
        } else {
            word_cell(address, index).store(descriptor, Relaxed)
        }
    }
}

/// Returns the epoch and the payload. A GPU bypasses `DeviceCell::load`, which may exit after a panic.
/// # Safety
/// `index` is a word of the descriptor at `address`.
#[inline(always)]
unsafe fn load_word(address: usize, index: usize) -> (u32, u64) {
    // SAFETY: the caller guarantees that the word is valid.
    let descriptor = unsafe {
        if on_device!() {
            arch::load_relaxed(address + index * 8)
        } else {
            word_cell(address, index).load(Relaxed)
        }
    };
    ((descriptor >> PAYLOAD_BITS) as u32, descriptor & ((1 << PAYLOAD_BITS) - 1))
}
