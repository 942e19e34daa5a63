//! The device side of the print log.
//!
//! The lanes of a warp that execute the same print share a *batch*, so that their stores are coalesced:
//!
//! ```text
//! lanes << 32 | length    key of lane 0    header    word 0 of each lane    word 1 of each lane ...
//! ```
//!
//! The [`PrintHeader`] is stored last, and marks the batch as complete.
//!
//! The thread whose batch is the first not to fit stores the log's *generation* and length in
//! [`Signals::drain_request`], and polls that word until the host has emptied the log and replied. It then
//! starts the next generation, for which all other threads wait. The host needs no driver call for this.

use super::{MAX_PRINT_BYTES, Writer};
use crate::abi::control_block::{Control, OrderKey, Signals};
use crate::arch;
use std::mem::{MaybeUninit, offset_of};

/// The capacity of the log.
pub const LOG_WORDS: usize = (MAX_PRINT_BYTES + (1 << 20)) / WORD;
/// The number of words in a batch before its arguments.
pub const HEADER_WORDS: usize = 3;
/// Batches are padded to a multiple of this, and the log starts so that their arguments are aligned to it.
/// PCIe transfers a whole sector faster than a part of one.
pub const SECTOR_WORDS: usize = 4;
/// [`Control::cursor`] and a drain request hold the generation above this bit, and a word count below it.
pub const GENERATION_SHIFT: u32 = 48;
/// Set in every drain request, so that none equals a reply.
pub const DRAIN_REQUESTED: u64 = 1 << 32;
/// The reply to a drain request that lets the launch continue.
pub const REPLY_CONTINUE: u64 = 0;
/// The reply to a drain request that cancels the launch.
pub const REPLY_CANCEL: u64 = 1;

const WORD: usize = size_of::<u64>();
/// A longer print gets a batch of its own, since 32 of them might not fit in the log.
const MAX_SHARED_WORDS: u32 = 4096;
/// Marks the number of a generation in which the log is full. No offset has this bit.
const FULL: u32 = 1 << 31;

/// The words reserved for `lanes`. With no lanes, `start` says whether the launch was cancelled.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    start: usize,
    lanes: u32,
}

impl Batch {
    const DISCARDED: Self = Self { start: 0, lanes: 0 };
    const CANCELLED: Self = Self { start: 1, lanes: 0 };

    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.lanes != 0
    }

    #[inline(always)]
    pub fn is_cancelled(self) -> bool {
        self.start == Self::CANCELLED.start
    }

    /// Returns a writer for the column of the calling lane.
    ///
    /// # Safety
    ///
    /// The caller runs on a GPU, and is one of the batch's lanes.
    #[inline(always)]
    pub unsafe fn writer(self) -> Writer {
        // SAFETY: the caller guarantees that the batch has a column for this lane.
        unsafe {
            let column = (self.lanes & ((1 << arch::lane_id()) - 1)).count_ones() as usize;
            let first = (self.start as *mut u64).add(HEADER_WORDS + column);
            Writer::new(first, self.lanes.count_ones() as usize)
        }
    }
}

/// The site of a print and the size of its arguments. Lanes with equal headers can share a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PrintHeader(pub u64);

impl PrintHeader {
    const WORD_COUNT_BITS: u32 = 24;

    /// The header of a print at `site`, a result of [`site_id`](super::site_id).
    #[inline(always)]
    pub fn new(site: u64, word_count: usize) -> Self {
        Self(site << Self::WORD_COUNT_BITS | word_count as u64)
    }

    /// The identity of the print's formatter.
    #[inline(always)]
    pub fn site(self) -> u64 {
        self.0 >> Self::WORD_COUNT_BITS
    }

    /// The size of one lane's arguments.
    #[inline(always)]
    pub fn word_count(self) -> u32 {
        self.0 as u32 & ((1 << Self::WORD_COUNT_BITS) - 1)
    }
}

pub(super) const SHORT_WORDS: usize = 4;
type Word = MaybeUninit<u64>;

/// Logs a print of at most [`SHORT_WORDS`], and returns whether the launch was cancelled.
///
/// # Safety
///
/// As for [`open`].
#[inline(never)]
pub(super) unsafe fn write_short(
    control: usize,
    interval: u32,
    header: PrintHeader,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
) -> bool {
    directive!("print @@");
    // SAFETY: the caller guarantees the conditions of `open`, which reserves `header.word_count()` words.
    unsafe {
        let batch = open(control, interval, header);
        if batch.is_open() {
            let (mut writer, words) = (batch.writer(), [a, b, c, d]);
            for (index, word) in words.iter().enumerate() {
                if (index as u32) < header.word_count() {
                    writer.word(*word);
                }
            }
            close(batch, header);
        }
        batch.is_cancelled()
    }
}

/// [`open`], out of line, for a caller that writes the arguments itself.
///
/// # Safety
///
/// As for [`open`].
#[inline(never)]
pub(super) unsafe fn open_long(control: usize, interval: u32, header: PrintHeader) -> Batch {
    directive!("print @@");
    // SAFETY: the caller guarantees the conditions of `open`.
    unsafe { open(control, interval, header) }
}

/// Reserves a batch for the active lanes that have this `header`, and waits while the log is full.
///
/// # Safety
///
/// The caller runs on a GPU, and `control` is the address of the launch's [`Control`], which has a log.
#[inline(always)]
unsafe fn open(control: usize, interval: u32, header: PrintHeader) -> Batch {
    // SAFETY: the caller guarantees `control`. No lane leaves between `active_mask` and `shuffle`.
    unsafe {
        let (key, word_count) = (OrderKey::of_this_thread(interval), header.word_count());
        loop {
            let is_cancelled = arch::load_relaxed(control + offset_of!(Control, is_cancelled));
            let output_end = arch::load_relaxed(control + offset_of!(Control, output_end));
            if is_cancelled != 0 {
                return Batch::CANCELLED;
            }
            if key.0 > output_end {
                return Batch::DISCARDED;
            }

            let lane = arch::lane_id();
            let peers = arch::match_any(arch::active_mask(), header.0);
            let lanes = if word_count > MAX_SHARED_WORDS { 1 << lane } else { peers };
            let leader = lanes.trailing_zeros();
            let length =
                (HEADER_WORDS as u32 + word_count * lanes.count_ones()).next_multiple_of(SECTOR_WORDS as u32);
            let log = arch::load_relaxed(control + offset_of!(Control, log)) as usize;
            let reserved = if lane == leader { reserve(control, length) } else { 0 };
            let offset = arch::shuffle(lanes, reserved, leader);
            if offset & FULL != 0 {
                wait_for_next_generation(control, offset ^ FULL);
                // The lanes wake at different times. Apart, each would need a batch of its own.
                arch::sync_warp(lanes);
                continue;
            }
            let start = log + offset as usize * WORD;
            if lane == leader {
                arch::store_for_host(start, u64::from(lanes) << 32 | u64::from(length));
                arch::store_for_host(start + WORD, key.0 - u64::from(lane));
            }
            return Batch { start, lanes };
        }
    }
}

/// Returns the offset of `length` free words, or else [`FULL`] and the generation.
#[inline(always)]
unsafe fn reserve(control: usize, length: u32) -> u32 {
    // SAFETY: the caller guarantees the conditions of `open`.
    unsafe {
        let cursor = arch::fetch_add(control + offset_of!(Control, cursor), length.into());
        let offset = cursor & ((1 << GENERATION_SHIFT) - 1);
        if offset + u64::from(length) <= LOG_WORDS as u64 {
            return offset as u32;
        }
        if offset <= LOG_WORDS as u64 {
            drain_log(control, cursor);
        }
        FULL | (cursor >> GENERATION_SHIFT) as u32
    }
}

/// Waits until the host has read the log up to `cursor`, and starts the next generation.
#[inline(always)]
unsafe fn drain_log(control: usize, cursor: u64) {
    // SAFETY: the caller guarantees the conditions of `open`. One thread for each generation calls this.
    unsafe {
        let signals = arch::load_relaxed(control + offset_of!(Control, signals)) as usize;
        let request = signals + offset_of!(Signals, drain_request);
        let mut reply = cursor | DRAIN_REQUESTED;
        arch::store_for_host(request, reply);
        while reply & DRAIN_REQUESTED != 0 {
            arch::sleep(10_000);
            reply = arch::load_from_host(request);
        }
        arch::swap(control + offset_of!(Control, is_cancelled), reply);
        arch::fence_system();
        let next = ((cursor >> GENERATION_SHIFT) + 1) << GENERATION_SHIFT;
        arch::swap(control + offset_of!(Control, cursor), next);
    }
}

/// Polls with exponential backoff, since thousands of warps may wait at once.
#[inline(always)]
unsafe fn wait_for_next_generation(control: usize, generation: u32) {
    let (cursor, mut delay_ns) = (control + offset_of!(Control, cursor), 1_000);
    // SAFETY: the caller guarantees the conditions of `open`.
    unsafe {
        while (arch::load_relaxed(cursor) >> GENERATION_SHIFT) as u32 == generation {
            arch::sleep(delay_ns);
            delay_ns = (delay_ns * 2).min(64_000);
        }
    }
}

/// Marks the batch as complete once all its lanes have written their columns.
///
/// # Safety
///
/// The caller runs on a GPU, and every lane of the open `batch` calls this.
#[inline(always)]
pub(super) unsafe fn close(batch: Batch, header: PrintHeader) {
    // SAFETY: the caller guarantees that all of `batch.lanes` reach the warp barrier.
    unsafe {
        arch::sync_warp(batch.lanes);
        if arch::lane_id() == batch.lanes.trailing_zeros() {
            arch::fence_system();
            arch::store_for_host(batch.start + 2 * WORD, header.0);
        }
    }
}
