//! Holds the batches of a print log until they can be formatted in order.

use super::batch::{Batch, append_text};
use super::spill::SpillFile;
use super::text::Stream;
use crate::error::Error;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::print::log::HEADER_WORDS;
use parking_lot::Mutex;
use std::collections::BTreeMap;

/// A buffer that holds more than this moves it to a temporary file.
const MAX_RESIDENT_WORDS: usize = if cfg!(test) { 1 << 20 } else { (48 << 20) / size_of::<u64>() };
/// The overhead of one entry of the map, in words.
const ENTRY_WORDS: usize = 12;

/// Segments whose batches have been printed. New memory costs more in page faults than reading the log does.
struct FreeList {
    segments: Vec<Vec<u64>>,
    word_count: usize,
}

static FREE_LIST: Mutex<FreeList> = Mutex::new(FreeList { segments: Vec::new(), word_count: 0 });

fn allocate_segment() -> Vec<u64> {
    let free_list = &mut *FREE_LIST.lock();
    free_list.segments.pop().inspect(|segment| free_list.word_count -= segment.capacity()).unwrap_or_default()
}

pub(super) fn recycle_segments(segments: Vec<Vec<u64>>) {
    let mut free_list = FREE_LIST.lock();
    for mut segment in segments {
        if (32..=1024).contains(&segment.capacity()) && free_list.word_count < 2 << 20 {
            segment.clear();
            free_list.word_count += segment.capacity();
            free_list.segments.push(segment);
        }
    }
}

/// The output of one range of blocks, as *segments*: sequences of batches that are printed lane by lane.
#[derive(Default)]
pub(crate) struct ReorderBuffer {
    /// One segment for each warp and barrier interval, by the key of lane 0. An emulated thread has its own.
    warps: BTreeMap<OrderKey, Vec<u64>>,
    resident_words: usize,
    /// Older output of the same warps.
    spill_file: Option<SpillFile>,
    /// In arrival order, the number of batches so far. Each batch then counts as a warp.
    arrival_count: Option<u64>,
}

impl ReorderBuffer {
    pub fn new(arrival_order: bool) -> Self {
        Self { arrival_count: arrival_order.then_some(0), ..Self::default() }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.arrival_count.is_some());
    }

    /// Adds one complete batch of the log, and removes its padding.
    pub fn push(&mut self, words: &[u64]) {
        let (batch, arrival_index) = (Batch(words), self.arrival_count);
        self.arrival_count = arrival_index.map(|index| index + 1);
        let (key, print) =
            (arrival_index.map_or(batch.key(), |index| OrderKey(index << 5)), batch.print_header());
        let header = Batch::make_header(batch.lanes(), key, print, print.word_count() as usize);
        let segment = self.warps.entry(key).or_insert_with(allocate_segment);
        self.resident_words += header[0] as u32 as usize + if segment.is_empty() { ENTRY_WORDS } else { 0 };
        segment.extend(header);
        segment.extend_from_slice(&words[HEADER_WORDS..header[0] as u32 as usize]);
    }

    /// Adds `text`, which the emulated thread at `key` has printed to `stream`.
    pub fn push_text(&mut self, key: OrderKey, stream: Stream, text: &[u8]) {
        append_text(self.warps.entry(key).or_default(), key, stream, text);
    }

    pub fn spill_if_full(&mut self) -> Result<(), Error> {
        if self.resident_words > MAX_RESIDENT_WORDS { self.spill().map(drop) } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<&mut SpillFile, Error> {
        let file = self.spill_file.take().map_or_else(SpillFile::new, Ok)?;
        let file = self.spill_file.insert(file);
        self.resident_words = 0;
        file.append_run(std::mem::take(&mut self.warps).into_values()).map(|()| file)
    }

    /// Removes and returns the first segments whose keys are at most `last`. It returns none only if no such
    /// output is left.
    pub fn pop_through(&mut self, last: OrderKey) -> Result<Vec<Vec<u64>>, Error> {
        let last = if self.arrival_count.is_some() { OrderKey::END } else { last };
        self.spill_file.take_if(|file| file.is_empty());
        if self.spill_file.is_some() {
            return self.spill()?.pop_through(last);
        }
        let mut popped = Vec::new();
        while let Some(entry) = self.warps.first_entry().filter(|entry| *entry.key() <= last) {
            let (key, segment) = entry.remove_entry();
            self.resident_words = self.resident_words.saturating_sub(segment.len());
            let mask = u32::MAX >> (31 - (last.0 - key.0).min(31));
            if mask == u32::MAX || Batch::split(&segment).all(|batch| batch.lanes() & !mask == 0) {
                self.resident_words = self.resident_words.saturating_sub(ENTRY_WORDS);
                popped.push(segment);
                continue;
            }
            // `last` is inside this warp, so the lanes after it stay.
            let [mut earlier, mut later] = [Vec::new(), Vec::new()];
            for batch in Batch::split(&segment) {
                batch.copy_lanes(mask, &mut earlier);
                batch.copy_lanes(!mask, &mut later);
            }
            self.resident_words += later.len();
            self.warps.insert(key, later);
            popped.extend(Some(earlier).filter(|earlier| !earlier.is_empty()));
            break;
        }
        Ok(popped)
    }
}
