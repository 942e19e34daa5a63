//! The launch of a kernel that may print.
//!
//! The grid runs as ranges of blocks whose output is expected to fit the log, and the host formats one range
//! while the next runs. If the log fills nevertheless, its [`LogReader`] empties it. A kernel therefore never
//! waits for the calling thread, for a driver call, for formatting code or for the consumer of stdout.

mod progress;
mod reader;
#[cfg(test)]
mod tests;

use super::block_ranges::BlockRange;
use super::control_block::{ControlBlock, LaunchOutcome};
use super::gpu::Gpu;
use super::launch::Launch;
use super::stream::Scratch;
use crate::backend::LaunchError;
use crate::backend::driver::{Event, Stream};
use crate::error::Error;
use crate::print::{ReorderBuffer, print_segments};
use gpu_kernels::abi::control_block::{OrderKey, Signals};
use gpu_kernels::abi::print::log::LOG_WORDS;
use progress::Progress;
use reader::LogReader;
use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

/// The size of the first range of a kernel whose output has not been measured.
pub(super) const INITIAL_BLOCKS: u64 = 64;
/// The maximum ratio between the sizes of consecutive ranges.
const MAX_GROWTH: u64 = 16;
/// The output that a range is sized for. The rest of the log is a margin for uneven output.
const TARGET_WORDS: u64 = LOG_WORDS as u64 / 4;
/// Launches take their progress bits from a zeroed buffer of this size, so that few need a `memset`.
const PROGRESS_BYTES: usize = 4 << 20;

/// The resources of one printing launch at a time. It is never freed.
pub(super) struct PrintLog {
    control: ControlBlock,
    reader: &'static LogReader,
    /// Reads the progress of a running kernel. Only the latency of the output depends on it.
    progress_stream: Box<dyn Stream>,
    used_progress_bytes: usize,
    completion: Event,
}

/// Runs the kernel, and returns once all its output has been written.
pub(super) fn run(launch: &Launch) -> Result<(), LaunchError> {
    let gpu = launch.stream.gpu;
    let free = gpu.free_print_logs.lock().pop();
    let mut log = scopeguard::guard(free.map_or_else(|| PrintLog::new(gpu), Ok)?, |mut log| {
        log.cancel(launch);
        gpu.free_print_logs.lock().push(log);
    });
    let blocks_per_log = &launch.kernel.blocks_per_log;
    let (mut outcome, mut next_block) = (LaunchOutcome::default(), 0);
    let mut pending: Option<(ReorderBuffer, OrderKey)> = None;
    loop {
        let (max_blocks, is_discarded) = (blocks_per_log.load(Relaxed), outcome.has_output_ended);
        let range = launch.find_range(next_block, if is_discarded { u64::MAX } else { max_blocks });
        let started = range.map(|range| log.start(launch, range, &outcome).map(|progress| (range, progress)));
        if let Some((mut output, last)) = pending.take() {
            print_through(last, |last| output.pop_through(last))?;
        }
        let Some((range, (progress, _memory))) = started.transpose()? else { return outcome.into_result() };

        let completed = log.wait_for_range(launch, (!is_discarded).then_some(progress))?;
        let (mut output, word_count) = log.reader.finish()?;
        match completed.and_then(|()| log.control.collect(&*launch.stream.queue.stream, range, &mut outcome))
        {
            Ok(last) => pending = (!is_discarded).then_some((output, last)),
            Err(fault) => {
                return print_through(OrderKey::END, |last| output.pop_through(last)).and(Err(fault.into()));
            }
        }
        next_block = range.end();
        if !outcome.has_output_ended {
            let fitting = (range.block_count() * TARGET_WORDS).checked_div(word_count).unwrap_or(u64::MAX);
            blocks_per_log.store(fitting.min(max_blocks.max(range.block_count() * MAX_GROWTH)), Relaxed);
        }
    }
}

/// Formats and writes the segments that `pop` returns for `last`, until it returns none.
fn print_through(
    last: OrderKey,
    mut pop: impl FnMut(OrderKey) -> Result<Vec<Vec<u64>>, Error>,
) -> Result<(), LaunchError> {
    while let segments = pop(last)?
        && !segments.is_empty()
    {
        // SAFETY: the batches come from a kernel of this binary.
        unsafe { print_segments(segments) };
    }
    Ok(())
}

impl PrintLog {
    fn new(gpu: &Gpu) -> Result<Self, LaunchError> {
        let control = ControlBlock::new(gpu, LOG_WORDS, PROGRESS_BYTES)?;
        Ok(Self {
            // SAFETY: the log has `LOG_WORDS`, is zeroed and is never freed.
            reader: unsafe {
                LogReader::spawn(control.log(), control.signal(offset_of!(Signals, drain_request)))
            },
            control,
            progress_stream: gpu.context.create_stream()?,
            used_progress_bytes: PROGRESS_BYTES,
            completion: gpu.context.create_event()?,
        })
    }

    /// Enqueues `range`. The returned memory, if any, holds its progress bits.
    fn start<'a>(
        &mut self,
        launch: &Launch<'a>,
        range: BlockRange,
        outcome: &LaunchOutcome,
    ) -> Result<(Progress, Option<Scratch<'a>>), LaunchError> {
        let (stream, threads_per_block) = (launch.stream, launch.options.config.threads_per_block());
        let bytes = Progress::size_in_bytes(range.block_count(), threads_per_block);
        let memory = (bytes > PROGRESS_BYTES).then(|| stream.allocate_scratch(bytes, 4)).transpose()?;
        // SAFETY: both calls below pass memory that no running kernel uses.
        let zero = |address, bytes| stream.queue.submit(|stream| unsafe { stream.zero(address, bytes) });
        let address = if let Some(memory) = &memory {
            zero(memory.address, bytes).map(|()| memory.address)?
        } else {
            let buffer = self.control.address + ControlBlock::EXTRA_OFFSET;
            if self.used_progress_bytes + bytes > PROGRESS_BYTES {
                zero(buffer, self.used_progress_bytes)?;
                self.used_progress_bytes = 0;
            }
            self.used_progress_bytes += bytes;
            buffer + self.used_progress_bytes - bytes
        };

        self.control.needs_reset |= self.reader.needs_rewind();
        let rewinds = self.control.needs_reset;
        self.control.prepare(stream, outcome)?;
        self.reader.begin(rewinds, launch.options.arrival_order);
        // SAFETY: no other launch uses the control block, and `address` has a zeroed word for each warp.
        unsafe {
            launch.start(range, self.control.address, address, true)?;
            Ok((Progress::new(address, range.block_count(), threads_per_block), memory))
        }
    }

    /// Waits until the range has completed, and returns the driver's result for it. If it overflows the log, this
    /// writes the output that `progress` shows to be final, so that a long kernel's output is not held to its end.
    fn wait_for_range(
        &self,
        launch: &Launch,
        mut progress: Option<Progress>,
    ) -> Result<Result<(), Error>, LaunchError> {
        let (queue, context) = (&launch.stream.queue, launch.stream.gpu.context);
        if queue.poll_completion() {
            return Ok(Ok(()));
        }
        let mut is_complete = queue.stream.record(self.completion).map(|()| false);
        // The threads before `head` had finished by the end of generation `head_generation`, so all their
        // batches have been read once the reader is past that generation.
        let (mut head, mut head_generation) = (OrderKey::START, 0);
        while is_complete == Ok(false) {
            if let Some(progress) = progress.as_mut().filter(|_| self.reader.generation() > head_generation)
                && let Ok(next_head) = progress.find_first_unfinished(&*self.progress_stream)
                && let Ok(control) = self.control.read(&*self.progress_stream)
            {
                let last = std::mem::replace(&mut head, next_head).min(control.output_end);
                head_generation = self.reader.generation();
                print_through(last, |last| self.reader.pop_through(last))?;
            }
            is_complete = context.is_event_complete(self.completion);
        }
        Ok(is_complete.map(drop))
    }

    /// If a range is still running, as after a panic in formatting or writing, ends it and discards its output.
    fn cancel(&mut self, launch: &Launch) {
        if self.reader.cancel() {
            _ = launch.stream.queue.stream.synchronize();
            _ = self.reader.finish();
            self.control.needs_reset = true;
        }
    }
}
