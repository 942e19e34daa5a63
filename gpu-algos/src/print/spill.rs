//! Keeps output that cannot be written yet in a temporary file, as the sorted runs of an external merge sort.

use super::batch::{Batch, iterate_lanes};
use crate::error::Error;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::print::log::HEADER_WORDS;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

/// The limit on the file, which stops a kernel that prints without end from filling the disk.
const MAX_FILE_BYTES: u64 = 16 << 30;
/// The size of the batches that are written, and of the segments that are formatted in parallel.
const SEGMENT_WORDS: usize = 4096;
/// The number of segments that are read at once.
const SEGMENTS_PER_POP: usize = 512;

/// Each run is a sequence of batches with one lane each, sorted by the key of that thread.
pub(super) struct SpillFile {
    file: Arc<File>,
    length: u64,
    /// The header of each run's next batch and the rest of the run, by that batch's key and the run's offset.
    runs: BTreeMap<(OrderKey, u64), ([u64; HEADER_WORDS], BufReader<FileSection>)>,
}

struct FileSection(Arc<File>, Range<u64>);

impl Read for FileSection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, range) = self;
        file.seek(SeekFrom::Start(range.start))?;
        let count = (&**file).take(range.end - range.start).read(buffer)?;
        range.start += count as u64;
        Ok(count)
    }
}

fn describe_failure(error: io::Error) -> Error {
    Error::OutputSpillFailed { directory: std::env::temp_dir(), reason: error.to_string() }
}

impl SpillFile {
    pub fn new() -> Result<Self, Error> {
        Ok(Self {
            file: tempfile::tempfile().map_err(describe_failure)?.into(),
            length: 0,
            runs: BTreeMap::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Appends one run, made from the segments of `warps`, which are in the order of their keys.
    pub fn append_run(&mut self, warps: impl Iterator<Item = Vec<u64>>) -> Result<(), Error> {
        let start = self.length;
        self.write_run(warps).map_err(describe_failure)?;
        let what = "the size in bytes of the output that waits for an earlier thread or for stdout";
        crate::error::check_limit(what, self.length.into(), MAX_FILE_BYTES)?;
        let run = BufReader::new(FileSection(Arc::clone(&self.file), start..self.length));
        self.advance_run(start, run).map_err(describe_failure)
    }

    fn write_run(&mut self, warps: impl Iterator<Item = Vec<u64>>) -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 20, &*self.file);
        writer.seek(SeekFrom::Start(self.length))?;
        let mut threads: [ThreadOutput; 32] = Default::default();
        for segment in warps {
            for batch in Batch::split(&segment) {
                iterate_lanes(batch.lanes()).for_each(|lane| threads[lane as usize].push(batch, lane));
            }
            for thread in &mut threads {
                writer.write_all(bytemuck::cast_slice(&thread.words))?;
                thread.words.clear();
            }
        }
        self.length = writer.stream_position()?;
        Ok(())
    }

    /// Reads the next header of the run at `offset`, and keeps the run unless it has ended.
    fn advance_run(&mut self, offset: u64, mut run: BufReader<FileSection>) -> io::Result<()> {
        if !run.buffer().is_empty() || !run.get_ref().1.is_empty() {
            let mut header = [0; HEADER_WORDS];
            run.read_exact(bytemuck::cast_slice_mut(&mut header))?;
            self.runs.insert((Batch(&header).key(), offset), (header, run));
        }
        Ok(())
    }

    /// See [`ReorderBuffer::pop_through`](super::ReorderBuffer::pop_through).
    pub fn pop_through(&mut self, last: OrderKey) -> Result<Vec<Vec<u64>>, Error> {
        let mut segments: Vec<Vec<u64>> = Vec::new();
        while segments.len() < SEGMENTS_PER_POP
            && let Some(first) = self.runs.first_entry().filter(|first| first.key().0 <= last)
        {
            let ((_, offset), (header, mut run)) = first.remove_entry();
            let mut segment = segments.pop_if(|segment| segment.len() < SEGMENT_WORDS).unwrap_or_default();
            let start = segment.len();
            segment.extend(header);
            segment.resize(start + header[0] as u32 as usize, 0);
            let arguments = bytemuck::cast_slice_mut(&mut segment[start + HEADER_WORDS..]);
            run.read_exact(arguments)
                .and_then(|()| self.advance_run(offset, run))
                .map_err(describe_failure)?;
            // A segment that holds one very long print counts as many.
            let is_oversized = segment.len() > 4 * SEGMENT_WORDS;
            segments.push(segment);
            if is_oversized {
                break;
            }
        }
        Ok(segments)
    }
}

/// The batches of one thread, in which it is lane 0.
#[derive(Default)]
struct ThreadOutput {
    words: Vec<u64>,
    last_batch: usize,
}

impl ThreadOutput {
    /// Appends the print of `lane` in `batch`. Consecutive prints of one site share a header.
    #[inline]
    fn push(&mut self, batch: Batch, lane: u32) {
        let print = batch.print_header();
        let extends_last_batch = !self.words.is_empty()
            && Batch(&self.words[self.last_batch..]).print_header() == print
            && print.word_count() != 0
            && self.words.len() - self.last_batch < SEGMENT_WORDS;
        if !extends_last_batch {
            self.last_batch = self.words.len();
            self.words.extend(Batch::make_header(1, OrderKey(batch.key().0 + u64::from(lane)), print, 0));
        }
        self.words[self.last_batch] += u64::from(print.word_count());
        self.words.extend(batch.column(lane));
    }
}
