//! The host's view of the batches of [`gpu_kernels::abi::print::log`].

use super::text::Stream;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::print::log::{HEADER_WORDS, PrintHeader};
use gpu_kernels::abi::print::{Arguments, Reader, Writer};

/// The site of text that the host has formatted already. The sites of a kernel's prints are odd.
pub(super) const TEXT_SITE: u64 = 2;

/// Appends to `segment` the batches of one lane that print `text` to `stream`.
pub(super) fn append_text(segment: &mut Vec<u64>, key: OrderKey, stream: Stream, text: &[u8]) {
    for part in text.chunks(1 << 20) {
        let arguments = (&(stream as u64), part);
        let word_count = arguments.end(0);
        segment.extend(Batch::make_header(1, key, PrintHeader::new(TEXT_SITE, word_count), word_count));
        let start = segment.len();
        segment.resize(start + word_count, 0);
        // SAFETY: the segment has `word_count` words from `start` on, and the arguments have no padding.
        unsafe { arguments.encode(&mut Writer::new(segment[start..].as_mut_ptr(), 1)) };
    }
}

/// The formatter of [`TEXT_SITE`]. `reader` must hold arguments from [`append_text`].
pub(super) unsafe fn format_text(reader: &mut Reader, output: &mut Vec<u8>) -> Stream {
    // SAFETY: the caller guarantees that these are the types that were encoded.
    let (&stream, text) = unsafe { <(&u64, &[u8])>::decode(reader) };
    output.extend_from_slice(text);
    if stream == Stream::Out as u64 { Stream::Out } else { Stream::Err }
}

/// A batch without padding. It holds one print of each lane, or any number of consecutive prints of one lane.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a>(pub &'a [u64]);

impl<'a> Batch<'a> {
    /// Splits a segment, which is a sequence of batches.
    pub fn split(mut segment: &'a [u64]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || segment.split_off(..*segment.first()? as u32 as usize).map(Self))
    }

    /// Returns the header of a batch that has `row_count` words for each of `lanes`.
    pub fn make_header(
        lanes: u32,
        key: OrderKey,
        print: PrintHeader,
        row_count: usize,
    ) -> [u64; HEADER_WORDS] {
        let length = HEADER_WORDS + row_count * lanes.count_ones() as usize;
        [u64::from(lanes) << 32 | length as u64, key.0, print.0]
    }

    pub fn lanes(self) -> u32 {
        (self.0[0] >> 32) as u32
    }

    /// The key of lane 0.
    pub fn key(self) -> OrderKey {
        OrderKey(self.0[1])
    }

    pub fn print_header(self) -> PrintHeader {
        PrintHeader(self.0[2])
    }

    /// Returns the words of `lane`, which is one of the batch's lanes.
    pub fn column(self, lane: u32) -> impl ExactSizeIterator<Item = u64> {
        let index = (self.lanes() & ((1 << lane) - 1)).count_ones() as usize;
        let words = self.0.get(HEADER_WORDS + index..).unwrap_or_default();
        words.iter().step_by(self.lanes().count_ones() as usize).copied()
    }

    /// Appends to `segment` the part of this batch that belongs to the lanes in `mask`.
    pub fn copy_lanes(self, mask: u32, segment: &mut Vec<u64>) {
        let (lanes, row_count) = (self.lanes() & mask, self.print_header().word_count() as usize);
        if lanes != 0 {
            segment.extend(Self::make_header(lanes, self.key(), self.print_header(), row_count));
            let lane_of_word = iterate_lanes(self.lanes()).cycle();
            let words = self.0[HEADER_WORDS..].iter().zip(lane_of_word);
            segment.extend(words.filter(|(_, lane)| lanes >> lane & 1 == 1).map(|(word, _)| word));
        }
    }
}

/// Returns the indices of the set bits of `lanes`.
pub(super) fn iterate_lanes(mut lanes: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let lane = lanes.trailing_zeros();
        lanes &= lanes.checked_sub(1)?;
        Some(lane)
    })
}
