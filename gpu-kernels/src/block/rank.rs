use super::exchange::SharedTile;
use crate::arch::opaque_value;
use crate::cell::{DeviceCell, at};
use crate::emulation::Access;
use crate::thread::{Thread, WARP_SIZE};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The radix: the number of distinct digits.
pub(crate) const DIGITS: usize = 1 << u8::BITS;

/// Returns the index of each item of a blocked tile after a stable sort by its digit, as in one pass of a
/// radix sort. The block has `THREADS` threads, a multiple of the warp size.
///
/// ```
/// use gpu_algos::{block, prelude::*};
///
/// // Each thread has a 1 and a 0. All the zeros come first.
/// Grid::new(1, 32).launch(|thread| {
///     let t = thread.thread_idx_x();
///     assert!(block::rank::<32, 2>(thread, [1, 0]) == [32 + t, t]);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn rank<const THREADS: usize, const N: usize>(thread: Thread, digits: [u8; N]) -> [usize; N] {
    const { assert!(THREADS * N <= u16::MAX as usize, "THREADS * N exceeds 65,535 items per tile") };
    let tile = SharedTile::<u16, N>::new::<THREADS>(thread);
    struct Rank<const N: usize>;
    if !thread.converge_block::<Rank<N>>() {
        return [0; N];
    }
    let blocked = |offset| thread.thread_rank() * N + offset;
    let striped = |round| warp_striped::<N>(thread, round);
    // SAFETY: `SharedTile::new` checked the block size, and both arrangements are permutations of the tile.
    unsafe {
        let digits = tile.exchange(thread, digits.map(u16::from), blocked, striped);
        let counts = DigitCounts::<THREADS>::new(thread);
        let warp_ranks = digits.map(|digit| counts.count(digit.into()));
        counts.scan(|_| ());
        let ranks = warp_ranks.map(|item| counts.rank(item) as u16);
        tile.exchange(thread, ranks, striped, blocked).map(usize::from)
    }
}

/// The index of this thread's item `round` in the warp-striped arrangement.
#[inline(always)]
pub(crate) fn warp_striped<const N: usize>(thread: Thread, round: usize) -> usize {
    thread.warp_id() * WARP_SIZE * N + thread.lane_id() + round * WARP_SIZE
}

/// Radix ranking with one counter per warp and digit, like CUB's `BlockRadixRankMatch`. Call
/// [`count`](Self::count) for each round of a [`warp_striped`] tile, [`scan`](Self::scan), and then
/// [`rank`](Self::rank).
pub(crate) struct DigitCounts<'block, const THREADS: usize> {
    thread: Thread<'block>,
    counters: &'block [DeviceCell<u16>],
    warp_counters: &'block [DeviceCell<u16>],
    all_lanes: u32,
}

/// An item's digit, and its rank among its warp's items with that digit, packed into one register.
#[derive(Clone, Copy)]
pub(crate) struct WarpRank(u32);

impl WarpRank {
    #[inline(always)]
    fn new(rank_in_warp: u32, digit: u32) -> Self {
        Self(opaque_value(rank_in_warp * DIGITS as u32 + digit))
    }

    #[inline(always)]
    pub fn rank_in_warp(self) -> u32 {
        self.0 / DIGITS as u32
    }
}

impl<'block, const THREADS: usize> DigitCounts<'block, THREADS> {
    /// # Safety
    /// The block has `THREADS` threads, and a barrier follows any earlier use of the counters.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn new(thread: Thread<'block>) -> Self {
        const { assert!(THREADS.is_multiple_of(WARP_SIZE), "THREADS must be a multiple of WARP_SIZE") };
        const PER_LANE: usize = DIGITS / WARP_SIZE;
        #[repr(C, align(16))]
        struct Row([DeviceCell<u16>; PER_LANE]);
        // SAFETY: any bytes are valid cells, and the rows hold `DIGITS` counters per warp.
        unsafe {
            let rows = thread.shared::<DigitCounts<0>, [Row; THREADS]>();
            at(rows, thread.thread_rank()).0.iter().for_each(|counter| counter.set(0));
            thread.sync_warp();
            let counters: &[DeviceCell<u16>] =
                std::slice::from_raw_parts(rows.as_ptr().cast(), PER_LANE * THREADS);
            let warp_counters =
                std::slice::from_raw_parts(counters.as_ptr().add(thread.warp_id() * DIGITS), DIGITS);
            Self { thread, counters, warp_counters, all_lanes: thread.warp_vote_ballot(true) }
        }
    }

    /// Counts one item per lane, ranking equal digits in lane order.
    /// # Safety
    /// All lanes call this, and `digit` is below [`DIGITS`].
    #[inline(always)]
    #[track_caller]
    pub unsafe fn count(&self, digit: u32) -> WarpRank {
        let (thread, lane) = (self.thread, self.thread.lane_id() as u32);
        let peers = thread.match_byte(digit, self.all_lanes);
        // SAFETY: the caller guarantees that `digit` is below `DIGITS`.
        let counter = unsafe { at(self.warp_counters, digit as usize) };
        let rank_in_warp = u32::from(counter.get()) + (peers & !(u32::MAX << lane)).count_ones();
        thread.sync_warp();
        let is_last_peer = peers & (u32::MAX - 1) << lane == 0;
        if is_last_peer {
            counter.set(rank_in_warp as u16 + 1);
        }
        thread.sync_warp();
        WarpRank::new(rank_in_warp, digit)
    }

    /// Counts with an atomic addition instead of votes, so the order of equal digits is unspecified. It is
    /// faster unless many lanes have the same digit.
    /// # Safety
    /// `digit` is below [`DIGITS`], and no call of [`count`](Self::count) follows.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn count_unordered(&self, digit: u32) -> WarpRank {
        // SAFETY: `digit` is in bounds. The counters are word-aligned, and none overflows into the next.
        let rank_in_warp = unsafe {
            at(self.warp_counters, digit as usize).record_access(Access::AtomicUpdate);
            // GPU atomics operate on 32-bit words, so two counters share one.
            let pair = &*self.warp_counters.as_ptr().cast::<AtomicU32>().add(digit as usize / 2);
            let shift = ((digit % 2) ^ u32::from(cfg!(target_endian = "big"))) * u16::BITS;
            (pair.fetch_add(1 << shift, Relaxed) >> shift) as u16
        };
        WarpRank::new(rank_in_warp.into(), digit)
    }

    /// Replaces the counts by their exclusive prefix sum, ordered by digit and then by warp. Returns the rank
    /// range of this thread's digits; with 256 or more threads, thread `d` has digit `d`. `on_count` receives
    /// the length of that range before the block scan.
    #[inline(always)]
    #[track_caller]
    pub fn scan(&self, on_count: impl FnOnce(u32)) -> Range<u32> {
        let (thread, digits_per_thread, warps) = (self.thread, DIGITS.div_ceil(THREADS), THREADS / WARP_SIZE);
        let for_each_counter = |visit: &mut dyn FnMut(&DeviceCell<u16>)| {
            for offset in 0..digits_per_thread {
                let digit = thread.thread_rank() * digits_per_thread + offset;
                if digit < DIGITS {
                    // SAFETY: each warp has a counter for this digit.
                    (0..warps).for_each(|warp| visit(unsafe { at(self.counters, warp * DIGITS + digit) }));
                }
            }
        };
        thread.sync_threads();
        let mut total = 0;
        for_each_counter(&mut |counter| total += u32::from(counter.get()));
        on_count(total);
        let start = super::exclusive_scan(thread, total, 0, u32::wrapping_add);
        let mut next = start as u16;
        for_each_counter(&mut |counter| {
            let count = counter.get();
            counter.set(next);
            next = next.wrapping_add(count);
        });
        thread.sync_threads();
        start..start + total
    }

    /// Returns the item's rank in the tile. It is valid after [`scan`](Self::scan).
    #[inline(always)]
    #[track_caller]
    pub fn rank(&self, item: WarpRank) -> u32 {
        u32::from(self.warp_counters[item.0 as usize % DIGITS].get()) + item.rank_in_warp()
    }
}
