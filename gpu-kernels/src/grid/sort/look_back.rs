//! Onesweep's decoupled look-back, with one chain per digit.
//!
//! A tile publishes its count of each digit, sums the counts of its predecessors back to one with an
//! inclusive prefix, and publishes its own inclusive prefix. Counts have 30 bits, so tiles form *portions*,
//! and the last tile of a portion publishes 64-bit base offsets for the next.

use super::cells;
use crate::abi::address::Address;
use crate::arch::disable_unrolling;
use crate::block::rank::DIGITS;
use crate::cell::{DeviceCell, at};
use crate::tuning::RADIX_LOOK_BACK;
use std::sync::atomic::Ordering::Relaxed;

const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;
/// Set in a base offset that has been published.
const READY_BIT: u64 = 1 << 63;

/// The status of a descriptor. Each pass adds two to the tag, so the previous pass's inclusive prefixes read
/// as `INVALID` and the descriptors need no clearing.
const INVALID: u32 = 0;
const AGGREGATE: u32 = 1;
const INCLUSIVE_PREFIX: u32 = 2;

/// The scratch memory of one radix sort: digit histograms, base offsets and look-back descriptors.
#[derive(Clone, Copy)]
pub struct RadixSortState {
    memory: Address<u64>,
    pass_count: usize,
    tiles: usize,
    /// The base 2 logarithm of the tiles per portion.
    portion_shift: u32,
}

impl RadixSortState {
    /// Computes the layout for `len` keys of `pass_count` bytes. [`Self::at`] supplies the memory.
    pub fn new(pass_count: usize, len: usize, tile_len: usize) -> Self {
        let tiles = len.div_ceil(tile_len);
        let portion_shift = (COUNT_MASK as usize / tile_len).ilog2();
        Self { memory: Address::new(0), pass_count, tiles, portion_shift }
    }

    /// Uses portions of two tiles, so that tests cover portion boundaries with short inputs.
    pub fn with_short_portions(self) -> Self {
        Self { portion_shift: 1, ..self }
    }

    /// The number of tiles.
    pub fn tiles(&self) -> usize {
        self.tiles
    }

    /// The size of the scratch memory, in `u64`s.
    pub fn words(&self) -> usize {
        self.descriptors_offset() + self.descriptor_count() / 2
    }

    /// Attaches `memory`, which holds [`Self::words`] zeros.
    pub fn at(self, memory: Address<u64>) -> Self {
        Self { memory, ..self }
    }

    #[inline(always)]
    fn descriptors_offset(&self) -> usize {
        (2 + (self.tiles >> self.portion_shift)) * self.pass_count * DIGITS
    }

    /// Includes padding before tile 0, which a look-back window may read.
    #[inline(always)]
    fn descriptor_count(&self) -> usize {
        (RADIX_LOOK_BACK + self.tiles) * DIGITS
    }

    /// The number of keys for each digit position and digit.
    /// # Safety
    /// The memory has been attached.
    #[inline(always)]
    pub(super) unsafe fn histograms(&self) -> &[DeviceCell<u64>] {
        // SAFETY: the caller guarantees the memory, which starts with the histograms.
        unsafe { cells(self.memory, self.pass_count * DIGITS) }
    }
}

/// The look-back of one digit of one tile, in the pass for `digit_index`.
/// # Safety
/// All methods require that the memory is attached, and that the fields and arguments are within its layout.
pub(super) struct DigitLookBack<'a> {
    pub state: &'a RadixSortState,
    pub digit_index: u32,
    pub tile: usize,
    pub digit: usize,
}

// SAFETY (every block): the caller guarantees that the memory is attached and that the indices are in bounds.
#[allow(clippy::undocumented_unsafe_blocks)]
impl DigitLookBack<'_> {
    /// This digit's descriptors from `tile` on, with a stride of `DIGITS`.
    #[inline(always)]
    unsafe fn descriptors_from(&self, tile: isize) -> &[DeviceCell<u32>] {
        unsafe {
            let first = self.state.memory.pointer().add(self.state.descriptors_offset()).cast();
            let descriptors = std::slice::from_raw_parts(first, self.state.descriptor_count());
            descriptors.get_unchecked(RADIX_LOOK_BACK.wrapping_add_signed(tile) * DIGITS + self.digit..)
        }
    }

    #[inline(always)]
    unsafe fn base(&self, portion: usize) -> &DeviceCell<u64> {
        let row = (1 + portion) * self.state.pass_count + self.digit_index as usize;
        unsafe { at(cells(self.state.memory, self.state.descriptors_offset()), row * DIGITS + self.digit) }
    }

    #[inline(always)]
    unsafe fn publish(&self, tag: u32, count: u32) {
        unsafe {
            at(self.descriptors_from(self.tile as isize), 0)
                .store((tag + 2 * self.digit_index) << COUNT_BITS | count, Relaxed)
        }
    }

    /// The number of keys with this digit in the whole input.
    #[inline(always)]
    pub unsafe fn histogram_count(&self) -> u64 {
        unsafe { at(self.state.histograms(), self.digit_index as usize * DIGITS + self.digit).get() }
    }

    /// Publishes the output offset of the first key with this digit in `portion`.
    #[inline(always)]
    pub unsafe fn publish_base(&self, portion: usize, base: u64) {
        unsafe { self.base(portion).store(base | READY_BIT, Relaxed) }
    }

    /// Publishes the tile's `count` of keys with this digit.
    #[inline(always)]
    pub unsafe fn publish_count(&self, count: u32) {
        unsafe { self.publish(AGGREGATE, count) }
    }

    /// Returns the output offset of the tile's `count` keys with this digit. It polls the predecessors.
    #[inline(always)]
    pub unsafe fn look_back(&self, count: u32) -> u64 {
        let (portion, tiles) = (self.tile >> self.state.portion_shift, 1 << self.state.portion_shift);
        let first = portion << self.state.portion_shift;
        let (mut remaining, mut prefix) = ((self.tile - first) as u32, 0);
        unsafe {
            let mut base = self.base(portion).load(Relaxed);
            while remaining > 0 {
                disable_unrolling();
                // Tiles start faster than the latency of a load, so several descriptors are loaded at once.
                let window =
                    self.descriptors_from((first + remaining as usize) as isize - RADIX_LOOK_BACK as isize);
                let descriptors: [u32; RADIX_LOOK_BACK] = std::array::from_fn(|back| {
                    at(window, (RADIX_LOOK_BACK - 1 - back) * DIGITS).load(Relaxed)
                });
                let mut is_ready = true;
                for descriptor in &descriptors {
                    let tag = descriptor.wrapping_sub((2 * self.digit_index) << COUNT_BITS) >> COUNT_BITS;
                    is_ready &= tag != INVALID && remaining > 0;
                    if is_ready {
                        prefix += descriptor & COUNT_MASK;
                        remaining = if tag == INCLUSIVE_PREFIX { 0 } else { remaining - 1 };
                    }
                }
            }
            self.publish(INCLUSIVE_PREFIX, prefix + count);

            while base == 0 {
                base = self.base(portion).load(Relaxed);
            }
            let start = (base & !READY_BIT) + u64::from(prefix);
            if self.tile + 1 - first == tiles {
                self.publish_base(portion + 1, start + u64::from(count));
            }
            start
        }
    }
}
