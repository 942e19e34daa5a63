//! Multisequence selection: finds where each tile of a multiway merge starts in each run.

use super::{Pass, is_less, read_or_uninit};
use crate::abi::kernel::{Kernel, LaunchConfig};
use crate::arch::disable_unrolling;
use crate::cell::{DeviceCell, at};
use crate::thread::{Thread, WARP_SIZE};
use crate::tuning::SPLIT_THREADS;
use crate::words::select;
use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;

/// Computes the splits of a pass. Each tile has a group of adjacent lanes, one per run.
///
/// Each lane maintains the range that contains its split. In each round the lanes propose interpolated
/// candidates, one becomes the pivot, and every lane searches its range for it. The sum of the results is the
/// pivot's rank, which determines the side to keep.
#[allow(missing_docs)]
pub struct Split<'a, T, F> {
    pub pass: Pass<T>,
    pub compare: &'a F,
}

/// Flags a pass whose splits are not monotonic, which can happen if the comparator is not a total order.
pub struct CheckSplits<T>(pub Pass<T>);

impl<T: Copy> Pass<T> {
    /// The launch configuration of [`Split`] and [`CheckSplits`].
    #[track_caller]
    pub fn split_launch_config(&self) -> LaunchConfig {
        LaunchConfig::linear::<CheckSplits<T>>((self.tiles * self.ways).div_ceil(SPLIT_THREADS as usize))
    }

    /// Returns the tile and the way of `thread`.
    #[inline(always)]
    fn locate_thread(&self, thread: Thread) -> (usize, usize) {
        let index = thread.block_idx_x() * SPLIT_THREADS as usize + thread.thread_rank();
        (index >> self.ways.trailing_zeros(), index & (self.ways - 1))
    }
}

impl<T: Copy + Send, F: Fn(&T, &T) -> Ordering + Sync> Split<'_, T, F> {
    /// Whether `element` comes before `pivot`, which is from another run.
    #[inline(always)]
    fn precedes(&self, element: T, pivot: T, wins_ties: bool) -> bool {
        let (a, b) = (select(wins_ties, pivot, element), select(wins_ties, element, pivot));
        is_less(self.compare, &a, &b) != wins_ties
    }

    /// Returns the partition point of `pivot` within `low..high`.
    /// # Safety
    /// `low..high` is within `run`, which no thread writes.
    #[inline(always)]
    unsafe fn search(
        &self,
        run: &[DeviceCell<T>],
        [mut low, mut high]: [usize; 2],
        pivot: T,
        wins_ties: bool,
    ) -> usize {
        // Probing only the ends of aligned ranges makes all searches share a few cache lines.
        let mut mask = usize::MAX.unbounded_shr((high - low).saturating_sub(1).leading_zeros());
        while low < high {
            disable_unrolling();
            let probe = low | mask;
            if probe < high {
                // SAFETY: `probe < high`, and the caller guarantees that the range is within `run`.
                let precedes = self.precedes(unsafe { at(run, probe).read() }, pivot, wins_ties);
                (low, high) = if precedes { (probe + 1, high) } else { (low, probe) };
            }
            mask /= 2;
        }
        low
    }

    /// Returns the lane whose candidate is at `quantile` among those of `lanes`.
    /// # Safety
    /// `lanes` are in this lane group, and their candidates are initialized.
    #[inline(always)]
    unsafe fn choose_pivot(
        &self,
        thread: Thread,
        candidate: MaybeUninit<T>,
        lanes: u32,
        quantile: f32,
    ) -> usize {
        /// The number of shuffles in flight.
        const BATCH: u32 = 8;
        let (lane, mut candidate_rank, mut first) = (thread.lane_id() as u32, 0, 0);
        let has_candidate = |lane: u32| lanes >> lane & 1 != 0;
        while first < self.pass.ways as u32 {
            disable_unrolling();
            for distance in 0..BATCH {
                let other = (lane ^ (first + distance)) % WARP_SIZE as u32;
                // SAFETY: this is a library kernel, and `candidate` is a copy of an element in device memory.
                let other_candidate = unsafe { thread.warp() }.shuffle_idx(candidate, other as usize);
                if has_candidate(lane) & has_candidate(other) & (other != lane) {
                    // SAFETY: both lanes are in `lanes`, so their candidates are initialized.
                    candidate_rank += u32::from(unsafe {
                        self.precedes(other_candidate.assume_init(), candidate.assume_init(), other < lane)
                    });
                }
            }
            first += BATCH;
        }
        let chosen =
            lanes & thread.warp_vote_ballot(candidate_rank == (quantile * lanes.count_ones() as f32) as u32);
        // If the comparator is not a total order, no candidate may have that rank.
        (if chosen == 0 { lanes } else { chosen }).trailing_zeros() as usize % WARP_SIZE
    }
}

/// Returns the pivot's quantile in its range, if `fraction` of the `undecided` elements precede the split.
/// Odd rounds overshoot, which shrinks the range from the far side and bounds the number of rounds.
#[inline(always)]
fn choose_quantile(fraction: f32, undecided: usize, round: u32) -> f32 {
    /// With at most this many elements left, an accurate candidate ends the search.
    const SHORT_RANGE_LEN: usize = 2 * WARP_SIZE;
    if round.is_multiple_of(2) | (undecided <= SHORT_RANGE_LEN) {
        return fraction;
    }
    let from_end = (2.0 * fraction.min(1.0 - fraction)).clamp(1.0 / 64.0, 0.5);
    if fraction < 0.5 { from_end } else { 1.0 - from_end }
}

impl<T: Copy + Send, F: Fn(&T, &T) -> Ordering + Sync> Kernel for Split<'_, T, F> {
    const MAX_THREADS: u32 = SPLIT_THREADS;
    const SIGNALS_COMPLETION: bool = false;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: a lane group with a nonempty range has an initialized pivot. Each split has one writer.
        unsafe {
            let (thread, pass) = (Thread::of_library_kernel::<Self>(), &self.pass);
            let (tile, way) = pass.locate_thread(thread);
            let slice = pass.run_slice(tile.min(pass.tiles - 1), way);
            let (run, rank) = (slice.run, if tile < pass.tiles { slice.ranks[0] } else { 0 });
            let (lane, ways) = (thread.lane_id(), pass.ways as u32);
            let lane_group = u32::MAX >> (u32::BITS - ways) << (lane - way);

            // Invariant, even with an inconsistent comparator: `low_sum <= rank <= high_sum`.
            let ([mut low, mut high], [mut low_sum, mut high_sum]) = ([0, run.len()], [0, slice.group_len]);
            let mut round = 0;
            loop {
                disable_unrolling();
                low = if high_sum == rank { high } else { low };
                high = if low_sum == rank { low } else { high };
                let width = high - low;
                let lanes =
                    thread.warp_vote_ballot((width > 0) & (2 * width * pass.ways >= high_sum - low_sum));
                if lanes == 0 {
                    break;
                }
                let (lanes, per_element) = (lanes & lane_group, 1.0 / (high_sum - low_sum) as f32);
                let fraction =
                    choose_quantile((rank - low_sum) as f32 * per_element, high_sum - low_sum, round);
                let guess = low + ((fraction * width as f32) as usize).min(width.saturating_sub(1));
                let candidate = read_or_uninit(run, guess);
                // The median candidate is best, until each range is so short that it has only one candidate.
                let quantile = 0.5 + (fraction - 0.5) * lanes.count_ones() as f32 * per_element;
                let pivot_lane = self.choose_pivot(thread, candidate, lanes, quantile);
                let pivot = thread.warp().shuffle_idx(candidate, pivot_lane);

                let range = if lane == pivot_lane { [guess; 2] } else { [low, high] };
                let bound = if width > 0 {
                    self.search(run, range, pivot.assume_init(), lane < pivot_lane)
                } else {
                    low
                };
                let mut pivot_rank = bound;
                for &distance in &[1, 2, 4, 8, 16] {
                    pivot_rank +=
                        thread.warp_shuffle_xor(pivot_rank, distance) * usize::from(distance < pass.ways);
                }
                if pivot_rank < rank {
                    (low, low_sum) = (bound + usize::from(lane == pivot_lane), pivot_rank + 1);
                } else {
                    (high, high_sum) = (bound, pivot_rank);
                }
                round += 1;
            }
            if tile < pass.tiles {
                pass.split(tile, way).set(low);
            }
            if (tile, way) == (0, 0) {
                pass.inconsistent_flag().set(0);
            }
        }
    }
}

impl<T: Copy> Kernel for CheckSplits<T> {
    const MAX_THREADS: u32 = SPLIT_THREADS;
    const SIGNALS_COMPLETION: bool = false;
    const COOPERATES: bool = false;

    #[inline(always)]
    unsafe fn run(&self) {
        // SAFETY: `Split` has computed the splits, and `tile` is checked.
        unsafe {
            let Self(pass) = self;
            let (tile, way) = pass.locate_thread(Thread::of_library_kernel::<Self>());
            if tile < pass.tiles {
                let [start, end] = pass.load_splits(&pass.run_slice(tile, way), tile, way);
                if end < start {
                    pass.inconsistent_flag().store(1, Relaxed);
                }
            }
        }
    }
}
