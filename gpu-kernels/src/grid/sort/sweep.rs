//! One Onesweep pass of the radix sort, which reads and writes each key once.

use super::look_back::DigitLookBack;
use super::{Bits, Encoding, RadixSortState, cells, read_or_uninit};
use crate::abi::address::Address;
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::block::exclusive_scan;
use crate::block::rank::{DIGITS, DigitCounts, WarpRank, warp_striped};
use crate::cell::{DeviceCell, at};
use crate::thread::Thread;
use crate::tuning::{CONTENTION_THRESHOLD, estimate_occupancy};
use crate::words::in_registers;
use std::mem::MaybeUninit;

const CACHE_LINE_BYTES: usize = 128;

/// Stably sorts keys and values by one digit, with `N` items per thread. The passes of a sort run after its
/// histogram, from the least significant digit.
#[allow(missing_docs)]
pub struct Sweep<B, V, const THREADS: usize, const N: usize> {
    /// The input and the output.
    pub keys: [Address<B>; 2],
    pub values: [Address<V>; 2],
    pub len: usize,
    pub digit_index: u32,
    /// The encoding to apply to input keys, and the one to undo in output keys.
    pub encodings: [Encoding<B>; 2],
    pub state: RadixSortState,
    /// The prefetch distance, in items.
    pub prefetch_items: usize,
}

/// A tile sorted by digit in shared memory, so that the stores to global memory are coalesced.
struct Staging<B, V, const THREADS: usize, const N: usize> {
    keys: [[DeviceCell<B>; N]; THREADS],
    values: [[DeviceCell<MaybeUninit<V>>; N]; THREADS],
    /// For each digit, the output index minus the rank in the tile.
    offsets: [DeviceCell<usize>; DIGITS],
}

impl<B: Bits, V: Copy + Send, const THREADS: usize, const N: usize> Sweep<B, V, THREADS, N> {
    /// The launch configuration.
    #[track_caller]
    pub fn launch_config(&self) -> LaunchConfig {
        LaunchConfig::linear::<Self>(self.state.tiles())
    }

    /// Loads a warp-striped tile. Padding has the largest digit, so it ranks after all valid keys.
    /// # Safety
    /// The block has `THREADS` threads.
    #[inline(always)]
    unsafe fn load(&self, thread: Thread, tile: &[DeviceCell<B>]) -> [B; N] {
        let [encoding, _] = self.encodings;
        let index = |round| warp_striped::<N>(thread, round);
        let mut keys: [B; N] = if tile.len() == THREADS * N {
            // SAFETY: the tile is full.
            std::array::from_fn(|round| unsafe { at(tile, index(round)) }.get())
        } else {
            let padding = encoding.decode(B::max_value());
            std::array::from_fn(|round| tile.get(index(round)).map_or(padding, DeviceCell::get))
        };
        if !encoding.is_identity() {
            keys.iter_mut().for_each(|key| *key = encoding.encode(*key));
        }
        keys
    }

    /// Prefetches a later block's tile into L2, one cache line per thread.
    #[inline(always)]
    fn prefetch<T>(&self, elements: Address<T>, start: usize, thread: Thread) {
        let offset = thread.thread_rank() * CACHE_LINE_BYTES.div_ceil(size_of::<T>().max(1));
        let index = start + self.prefetch_items + offset;
        if size_of::<T>() != 0 && offset < THREADS * N && index < self.len {
            elements.skip(index).prefetch();
        }
    }

    /// Counts the digits of a tile's keys. Keys without values that are equal in all lower bytes need no
    /// stable order. Those bytes are sorted, so comparing a warp's first and last key suffices. Padding must
    /// stay last.
    /// # Safety
    /// All lanes of the warp call this, once per `counts`.
    #[inline(always)]
    unsafe fn count(
        &self,
        thread: Thread,
        counts: &DigitCounts<THREADS>,
        keys: &[B; N],
        is_full: bool,
    ) -> [WarpRank; N] {
        let digit = |round: usize| keys[round].digit(self.digit_index);
        // SAFETY: digits are below `DIGITS`, and the branch is uniform across the warp.
        unsafe {
            let first = counts.count(digit(0));
            if const { size_of::<V>() == 0 } {
                let lower_bytes =
                    !(B::max_value() << (self.digit_index as usize % size_of::<B>() * u8::BITS as usize));
                let is_tied = ((thread.warp_shuffle_idx(keys[0], 0) ^ keys[N - 1]) & lower_bytes).is_zero();
                if thread.warp_vote_all(is_full & is_tied & (first.rank_in_warp() < CONTENTION_THRESHOLD)) {
                    return std::array::from_fn(|round| {
                        if round == 0 { first } else { counts.count_unordered(digit(round)) }
                    });
                }
            }
            std::array::from_fn(|round| if round == 0 { first } else { counts.count(digit(round)) })
        }
    }

    /// Scatters the first `len` staged items to the output.
    /// # Safety
    /// These items and the offsets are initialized, and a barrier follows their writes.
    #[inline(always)]
    unsafe fn store(
        &self,
        thread: Thread,
        staging: &Staging<B, V, THREADS, N>,
        len: usize,
        encoding: Encoding<B>,
    ) {
        // SAFETY: the first `len` items are initialized, and the offsets map each to a distinct output index.
        unsafe {
            let (keys, values) = (cells(self.keys[1], self.len), cells(self.values[1], self.len));
            for round in 0..N {
                let rank = round * THREADS + thread.thread_rank();
                if len == THREADS * N || rank < len {
                    let key = at(staging.keys.as_flattened(), rank).get();
                    let offset = at(&staging.offsets, key.digit(self.digit_index) as usize).get();
                    let terms = [thread.thread_rank(), offset, round * THREADS];
                    at_sum(keys, terms).set(encoding.decode(key));
                    at_sum(values, terms).write(at(staging.values.as_flattened(), rank).read().assume_init());
                }
            }
        }
    }
}

impl<B: Bits, V: Copy + Send, const THREADS: usize, const N: usize> Kernel for Sweep<B, V, THREADS, N> {
    const MAX_THREADS: u32 = THREADS as u32;
    const MIN_BLOCKS: u32 =
        estimate_occupancy(THREADS, N * (1 + (size_of::<B>() + size_of::<V>()).div_ceil(4)));

    #[inline(always)]
    unsafe fn run(&self) {
        const { assert!(THREADS >= DIGITS, "THREADS must be at least DIGITS: one thread per digit") };
        // SAFETY: the ranks are a permutation of the tile, and a barrier separates staging from storing.
        unsafe {
            let thread = Thread::of_library_kernel::<Self>();
            let (tile, digit, digit_index) = (thread.block_idx_x(), thread.thread_rank(), self.digit_index);
            let (look_back, has_digit) =
                (DigitLookBack { state: &self.state, digit_index, tile, digit }, digit < DIGITS);
            let start = tile * THREADS * N;
            let in_tile = start..self.len.min(start + THREADS * N);
            let keys = self.load(thread, cells(self.keys[0], self.len).get_unchecked(in_tile.clone()));
            let values = cells(self.values[0], self.len).get_unchecked(in_tile.clone());
            let values: [_; N] =
                std::array::from_fn(|round| read_or_uninit(values, warp_striped::<N>(thread, round)));
            self.prefetch(self.keys[0], start, thread);
            self.prefetch(self.values[0], start, thread);
            let digit_count = if tile == 0 && has_digit { look_back.histogram_count() } else { 0 };

            let counts = DigitCounts::<THREADS>::new(thread);
            let warp_ranks = self.count(thread, &counts, &keys, in_tile.len() == THREADS * N);
            let ranks = counts.scan(|count| {
                if has_digit {
                    look_back.publish_count(count);
                }
            });

            let staging = thread.shared::<Self, Staging<B, V, THREADS, N>>();
            for round in 0..N {
                let rank = counts.rank(warp_ranks[round]) as usize;
                at(staging.keys.as_flattened(), rank).set(keys[round]);
                at(staging.values.as_flattened(), rank).write(in_registers(values[round]));
            }
            if tile == 0 {
                let base = exclusive_scan(thread, digit_count, 0, u64::wrapping_add);
                if has_digit {
                    look_back.publish_base(0, base);
                }
            }
            if has_digit {
                let first = look_back.look_back(ranks.end - ranks.start) as usize;
                at(&staging.offsets, digit).set(first.wrapping_sub(ranks.start as usize));
            }
            thread.sync_threads();

            if in_tile.len() == THREADS * N && self.encodings[1].is_identity() {
                self.store(thread, staging, THREADS * N, Encoding::none());
            } else {
                self.store(thread, staging, in_tile.len(), self.encodings[1]);
            }
        }
    }
}

/// Indexes by the wrapping sum of three terms. Adding them to the pointer separately lets LLVM hoist `common`
/// and fold `constant` into the instruction's immediate offset.
/// # Safety
/// The sum is below `elements.len()`.
#[inline(always)]
#[track_caller]
unsafe fn at_sum<T>(elements: &[T], [common, variable, constant]: [usize; 3]) -> &T {
    // SAFETY: the caller guarantees that the sum is in bounds, which `at` checks on the emulator.
    unsafe {
        if !on_device!() {
            at(elements, common.wrapping_add(variable).wrapping_add(constant));
        }
        &*elements.as_ptr().wrapping_add(common).wrapping_add(variable).wrapping_add(constant)
    }
}
