//! Formats the batches of a print log.

use super::batch::{Batch, TEXT_SITE, format_text, iterate_lanes};
use super::emit::{Formatter, find_formatter};
use super::ordered::{Granularity, run_with_ordered_output};
use super::reorder::recycle_segments;
use super::sink::OutputSink;
use super::text::Text;
use gpu_kernels::abi::print::{MAX_ALIGN, Reader};
use std::mem::MaybeUninit;

/// Formats `segments` on several threads, and writes the text to the calling thread's output.
///
/// # Safety
///
/// The batches come from a kernel of this binary, or hold formatted text.
pub(crate) unsafe fn print_segments(segments: Vec<Vec<u64>>) {
    // Formatting is faster than writing, so a short queue costs no time, and its buffers are reused.
    run_with_ordered_output(segments.len(), Granularity::Unknown, Text::FREE_LIST_BYTES / 2, &|chunk| {
        let mut printer = Printer { text: Text::from_free_list(), ..Printer::default() };
        for segment in &segments[chunk] {
            for lane in iterate_lanes(Batch::split(segment).fold(0, |lanes, batch| lanes | batch.lanes())) {
                for batch in Batch::split(segment).filter(|batch| batch.lanes() >> lane & 1 == 1) {
                    // SAFETY: the caller guarantees the origin of the batch.
                    unsafe { printer.print_lane(batch, lane) };
                }
            }
        }
        printer.submit_text();
    });
    recycle_segments(segments);
}

#[derive(Clone, Copy)]
#[repr(C, align(4096))]
struct Page([MaybeUninit<u64>; Page::WORDS]);

impl Page {
    const WORDS: usize = MAX_ALIGN / size_of::<u64>();
}

#[derive(Default)]
struct Printer {
    text: Text,
    /// The arguments of one print, aligned for any printable type.
    arguments: Vec<Page>,
    last_site: Option<(u64, Formatter)>,
}

impl Printer {
    #[inline]
    unsafe fn print_lane(&mut self, batch: Batch, lane: u32) {
        let (site, word_count) = (batch.print_header().site(), batch.print_header().word_count() as usize);
        let format = match self.last_site {
            Some((last, format)) if last == site => format,
            _ => {
                self.last_site
                    .insert((site, if site == TEXT_SITE { format_text } else { find_formatter(site) }))
                    .1
            }
        };
        if self.arguments.len() * Page::WORDS < word_count {
            self.arguments
                .resize(word_count.div_ceil(Page::WORDS), Page([MaybeUninit::uninit(); Page::WORDS]));
        }
        let (arguments, mut words) = (self.arguments.as_mut_ptr().cast::<u64>(), batch.column(lane));
        loop {
            // SAFETY: the pages hold `word_count` words, and the caller guarantees that `site` recorded them.
            unsafe {
                (0..word_count).zip(&mut words).for_each(|(index, word)| arguments.add(index).write(word));
                self.text.push(|text| format(&mut Reader::new(arguments), text));
            }
            if self.text.is_full() {
                self.submit_text();
            }
            if words.len() == 0 {
                return;
            }
        }
    }

    fn submit_text(&mut self) {
        OutputSink::with_current(|sink| {
            sink.chunk
                .as_mut()
                .expect("`run_with_ordered_output` gives each chunk a writer")
                .append(&mut self.text)
        });
    }
}
