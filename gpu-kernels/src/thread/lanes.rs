//! Warp-level barriers, votes and shuffles.

use super::convergence::compute_tag;
use super::{Scope, Thread, WARP_SIZE};
use crate::arch;
use crate::words::Words;
use std::panic::Location;

impl<'block> Thread<'block> {
    /// Waits until every lane arrives. Their earlier writes are then visible to all of them.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|thread| {
    ///     let squares = shared_array![thread, usize; 32];
    ///     squares[thread.lane_id()].set(thread.lane_id().pow(2));
    ///     thread.sync_warp();
    ///     assert_eq!(squares[5].get(), 25);
    /// });
    /// ```
    #[doc(alias = "__syncwarp")]
    #[inline(always)]
    #[track_caller]
    pub fn sync_warp(self) {
        struct WarpBarrier;
        if on_device!() {
            // SAFETY: this branch runs on a GPU.
            unsafe { arch::sync_warp(self.converge_warp::<WarpBarrier>(Scope::Warp)) }
        } else {
            self.prepare_emulator().ballot(true, true, Location::caller());
        }
    }

    /// Returns the mask of the lanes that pass `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|thread| assert_eq!(thread.warp_vote_ballot(thread.lane_id() < 3), 0b111));
    /// ```
    #[doc(alias = "__ballot_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn warp_vote_ballot(self, vote: bool) -> u32 {
        struct Vote;
        if on_device!() {
            // SAFETY: this branch runs on a GPU.
            unsafe { arch::ballot(self.converge_warp::<Vote>(Scope::Warp), vote.into()) }
        } else {
            self.prepare_emulator().ballot(vote, false, Location::caller())
        }
    }

    /// Returns the mask of the lanes with the same `byte`. The warp is full, and `all_lanes` is its ballot of
    /// `true`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn match_byte(self, byte: u32, all_lanes: u32) -> u32 {
        struct MatchByte;
        if on_device!() {
            // SAFETY: this branch runs on a GPU.
            return unsafe {
                arch::match_byte(self.converge_warp::<MatchByte>(Scope::Warp), byte, all_lanes)
            };
        }
        (0..u8::BITS).fold(all_lanes, |peers, bit| {
            let is_set = byte >> bit & 1 != 0;
            let lanes = self.warp_vote_ballot(is_set);
            peers & if is_set { lanes } else { !lanes }
        })
    }

    /// Whether every lane passes `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 5).launch(|thread| assert!(thread.warp_vote_all(thread.lane_id() < 5)));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn warp_vote_all(self, vote: bool) -> bool {
        self.warp_vote_ballot(!vote) == 0
    }

    /// Whether any lane passes `true`.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|thread| assert!(thread.warp_vote_any(thread.lane_id() == 9)));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn warp_vote_any(self, vote: bool) -> bool {
        self.warp_vote_ballot(vote) != 0
    }

    /// Returns the `value` of `lane`, or the caller's own if that lane does not exist.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|thread| assert!(thread.warp_shuffle_idx(Some(thread.lane_id()), 7) == Some(7)));
    /// ```
    ///
    /// A shuffled value cannot borrow, because the lane that owns the referent may exit first:
    ///
    /// ```compile_fail,E0597
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|thread| {
    ///     let local = thread.lane_id();
    ///     assert!(*thread.warp_shuffle_idx(&local, 0) == 0);
    /// });
    /// ```
    #[doc(alias = "__shfl_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn warp_shuffle_idx<T: Copy + Send + 'static>(self, value: T, lane: usize) -> T {
        // SAFETY: `T` is `Send + 'static`.
        unsafe { self.warp() }.shuffle_idx(value, lane)
    }

    /// Returns the `value` of lane `lane_id() - distance`, or the caller's own if that lane does not exist.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|t| assert_eq!(t.warp_shuffle_up(t.lane_id(), 1), t.lane_id().max(1) - 1));
    /// ```
    #[doc(alias = "__shfl_up_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn warp_shuffle_up<T: Copy + Send + 'static>(self, value: T, distance: usize) -> T {
        // SAFETY: `T` is `Send + 'static`.
        unsafe { self.warp() }.shuffle_up(value, distance)
    }

    /// Returns the `value` of lane `lane_id() + distance`, or the caller's own if that lane does not exist.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|t| assert_eq!(t.warp_shuffle_down(t.lane_id(), 1), t.lane_id().min(30) + 1));
    /// ```
    #[doc(alias = "__shfl_down_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn warp_shuffle_down<T: Copy + Send + 'static>(self, value: T, distance: usize) -> T {
        // SAFETY: `T` is `Send + 'static`.
        unsafe { self.warp() }.shuffle_down(value, distance)
    }

    /// Returns the `value` of lane `lane_id() ^ mask`, or the caller's own if that lane does not exist.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// Grid::new(1, 32).launch(|t| assert_eq!(t.warp_shuffle_xor(t.lane_id(), 31), 31 - t.lane_id()));
    /// ```
    #[doc(alias = "__shfl_xor_sync")]
    #[inline(always)]
    #[track_caller]
    pub fn warp_shuffle_xor<T: Copy + Send + 'static>(self, value: T, mask: usize) -> T {
        // SAFETY: `T` is `Send + 'static`.
        unsafe { self.warp() }.shuffle_xor(value, mask)
    }

    /// The warp operations without their bounds on the value's type, for generic library kernels.
    /// # Safety
    /// Every value that is exchanged through the result is `Send + 'static`, or else the kernel is a library
    /// kernel and the value borrows nothing from a thread's stack or from shared memory. The run-time check
    /// of types cannot distinguish lifetimes.
    #[inline(always)]
    pub(crate) unsafe fn warp(self) -> Warp<'block> {
        Warp(self)
    }
}

/// Implements the shuffles of [`Thread`] and the collectives of [`warp`](crate::warp). See [`Thread::warp`].
#[derive(Clone, Copy)]
pub(crate) struct Warp<'block>(Thread<'block>);

impl<'block> Warp<'block> {
    #[inline(always)]
    pub fn thread(self) -> Thread<'block> {
        self.0
    }

    #[inline(always)]
    #[track_caller]
    pub fn shuffle_idx<T: Copy>(self, value: T, lane: usize) -> T {
        struct Index;
        let source_lane = if lane < self.0.warp_size() { lane } else { self.0.lane_id() };
        // SAFETY: `shuffle` calls the closure only on a GPU.
        self.shuffle::<Index, T>(value, source_lane, |lanes, word| unsafe {
            arch::shuffle(lanes, word, source_lane as u32)
        })
    }

    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Copy>(self, value: T, distance: usize) -> T {
        struct Up;
        let (lane, distance) = (self.0.lane_id(), if distance < WARP_SIZE { distance } else { 0 });
        // SAFETY: `shuffle` calls the closure only on a GPU.
        self.shuffle::<Up, T>(value, lane.checked_sub(distance).unwrap_or(lane), |lanes, word| unsafe {
            arch::shuffle_up(lanes, word, distance as u32)
        })
    }

    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Copy>(self, value: T, distance: usize) -> T {
        struct Down;
        let lane = self.0.lane_id();
        if self.0.library_block.is_none() {
            // `shfl.down` assumes a full warp.
            return self.shuffle_idx(value, lane.saturating_add(distance));
        }
        // The instruction uses only the low five bits of `distance`.
        let higher_lane = lane.wrapping_add(distance % WARP_SIZE);
        let source_lane = if higher_lane < WARP_SIZE { higher_lane } else { lane };
        // SAFETY: `shuffle` calls the closure only on a GPU.
        self.shuffle::<Down, T>(value, source_lane, |lanes, word| unsafe {
            arch::shuffle_down(lanes, word, distance as u32)
        })
    }

    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Copy>(self, value: T, mask: usize) -> T {
        self.shuffle_idx(value, self.0.lane_id() ^ mask)
    }

    /// Returns the `value` of `source_lane`. `shuffle_word` is the instruction that `Mode` names, which
    /// moves 32 bits.
    #[inline(always)]
    #[track_caller]
    fn shuffle<Mode, T: Copy>(
        self,
        value: T,
        source_lane: usize,
        shuffle_word: impl Fn(u32, u32) -> u32,
    ) -> T {
        if !on_device!() {
            return self.emulate_shuffle::<Mode, T>(value, source_lane);
        }
        // SAFETY: this branch runs on a GPU. Every lane passes a `T`, and all words come from one lane.
        unsafe {
            let lanes = self.0.converge_warp::<(Mode, T)>(Scope::Warp);
            Words::of(value).map(|word| shuffle_word(lanes, word)).value()
        }
    }

    /// Exchanges all words in one step, which saves a coroutine switch for each.
    #[inline(never)]
    #[track_caller]
    fn emulate_shuffle<Mode, T: Copy>(self, value: T, source_lane: usize) -> T {
        let (words, tag) = (Words::of(value).map(|word| word), compute_tag::<(Mode, T)>());
        let mut result = words;
        let (source, target) = ((&raw const words).cast(), (&raw mut result).cast());
        // SAFETY: both pointers are valid for the words of a `T`, and every lane passes a `T`.
        unsafe {
            let (emulator, bytes) = (self.0.prepare_emulator(), size_of::<Words<T>>());
            emulator.shuffle(source, target, bytes, source_lane as u32, tag, Location::caller());
            result.value()
        }
    }
}
