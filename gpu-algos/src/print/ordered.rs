//! Runs chunks of work in parallel, and prints their output as if they ran one after another.
//!
//! Only the calling thread writes, since `cargo test` captures output by thread.

use super::sink::OutputSink;
use super::text::{Stream, Text};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ops::{ControlFlow, Range};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread::{self, ThreadId};

/// The payload that unwinds a closure whose output can no longer be written.
pub(crate) struct OutputFailed;

/// What is known of the work for one index.
pub(crate) enum Granularity {
    Unknown,
    Coarse,
}

/// Calls `body` on chunks that partition `0..len`. A panic in `body`, or in writing, ends the whole call. While
/// `queue_bytes` of text are queued, every chunk but the earliest blocks.
pub(crate) fn run_with_ordered_output(
    len: usize,
    granularity: Granularity,
    queue_bytes: usize,
    body: &(dyn Fn(Range<usize>) + Sync),
) {
    let output = Arc::new(SharedOutput {
        caller: thread::current().id(),
        parent_sink: Mutex::new(OutputSink::default().install()),
        queue: Mutex::default(),
        queue_bytes,
        changed: Condvar::new(),
    });
    let run_chunk = |chunk: Range<usize>| {
        let writer = ChunkWriter {
            output: Arc::clone(&output),
            start: chunk.start,
            text: Text::default(),
            has_ended: false,
        };
        let outer = OutputSink::to_chunk(writer).install();
        let result = panic::catch_unwind(AssertUnwindSafe(|| body(chunk.clone())));
        let mut writer = outer.install().chunk.expect("the sink was installed above");
        if let Err(payload) = result {
            output.fail(payload);
        }
        writer.submit_text(Some(chunk.end))
    };
    let when_idle = || _ = output.wait_until(&mut output.queue.lock(), |queue| queue.next == len);
    match granularity {
        Granularity::Unknown => host_vector::parallel::for_each_chunk(len, &run_chunk, when_idle),
        Granularity::Coarse => host_vector::parallel::for_each_job(len, &run_chunk, when_idle),
    }

    std::mem::take(&mut *output.parent_sink.lock()).install();
    if let Some(payload) = output.queue.lock().failure.take() {
        panic::resume_unwind(payload);
    }
    OutputSink::with_current(OutputSink::flush);
}

struct SharedOutput {
    caller: ThreadId,
    /// The sink that the caller had before the call.
    parent_sink: Mutex<OutputSink>,
    queue: Mutex<Queue>,
    queue_bytes: usize,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The start of the chunk whose text is written next.
    next: usize,
    chunks: BTreeMap<usize, Chunk>,
    bytes: usize,
    /// Whether an earlier chunk has ended the output.
    has_ended: bool,
    failure: Option<Box<dyn Any + Send>>,
}

#[derive(Default)]
struct Chunk {
    texts: VecDeque<Text>,
    /// The end of the chunk, once it is complete.
    end: Option<usize>,
    ends_output: bool,
}

impl Queue {
    /// Removes the next text in order, if it has been submitted.
    fn pop(&mut self) -> Option<Text> {
        loop {
            let chunk = self.chunks.get_mut(&self.next)?;
            if let Some(text) = chunk.texts.pop_front() {
                self.bytes -= text.size_in_memory();
                if !self.has_ended {
                    return Some(text);
                }
                continue;
            }
            self.has_ended |= chunk.ends_output;
            let end = chunk.end?;
            self.chunks.remove(&std::mem::replace(&mut self.next, end));
        }
    }

    /// Returns whether all text that the chunks up to the one at `start` have submitted has been removed.
    fn has_reached(&self, start: usize) -> bool {
        self.next > start
            || self.next == start && self.chunks.get(&start).is_none_or(|chunk| chunk.texts.is_empty())
    }
}

impl SharedOutput {
    fn fail(&self, payload: Box<dyn Any + Send>) {
        self.queue.lock().failure.get_or_insert(payload);
        self.changed.notify_all();
    }

    /// Waits until `condition` holds, or breaks if the call has failed. The calling thread writes meanwhile.
    fn wait_until(
        &self,
        queue: &mut MutexGuard<Queue>,
        condition: impl Fn(&Queue) -> bool,
    ) -> ControlFlow<()> {
        let is_caller = thread::current().id() == self.caller;
        while queue.failure.is_none() {
            if is_caller {
                let text = queue.pop();
                self.changed.notify_all();
                if let Some(text) = text {
                    MutexGuard::unlocked(queue, || self.write(|parent_sink| parent_sink.write_text(&text)));
                    continue;
                }
            }
            if condition(queue) {
                return ControlFlow::Continue(());
            }
            self.changed.wait(queue);
        }
        ControlFlow::Break(())
    }

    fn write(&self, action: impl FnOnce(&mut OutputSink)) {
        let written = crate::catch::catch_panic(false, || action(&mut self.parent_sink.lock()));
        written.unwrap_or_else(|payload| self.fail(payload));
    }
}

/// Collects one chunk's output.
pub(super) struct ChunkWriter {
    output: Arc<SharedOutput>,
    start: usize,
    text: Text,
    has_ended: bool,
}

impl ChunkWriter {
    pub fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if self.has_ended {
            return;
        }
        self.text.push_bytes(stream, bytes);
        self.submit_if_full();
    }

    /// Moves all of `text` to this chunk, without a copy if the chunk holds no text.
    pub fn append(&mut self, text: &mut Text) {
        if self.text.is_empty() {
            self.text = std::mem::replace(text, Text::from_free_list());
            return self.submit_if_full();
        }
        text.runs().for_each(|(stream, bytes)| self.write(stream, bytes));
        text.clear();
    }

    fn submit_if_full(&mut self) {
        if self.text.is_full() && self.submit_text(None).is_break() {
            panic::resume_unwind(Box::new(OutputFailed));
        }
    }

    pub fn end_output(&mut self) {
        self.has_ended = true;
    }

    /// Returns once all output up to this point has been written.
    pub fn flush(&mut self) {
        let _ = self.submit_text(None);
        let _ = self.output.wait_until(&mut self.output.queue.lock(), |queue| queue.has_reached(self.start));
        self.output.write(OutputSink::flush);
    }

    /// Queues the text so far, and blocks while the queue is over its limit. `end` completes the chunk.
    fn submit_text(&mut self, end: Option<usize>) -> ControlFlow<()> {
        let mut queue = self.output.queue.lock();
        let text = std::mem::take(&mut self.text);
        let chunk = queue.chunks.entry(self.start).or_default();
        (chunk.end, chunk.ends_output) = (end, self.has_ended);
        if !text.is_empty() {
            let bytes = text.size_in_memory();
            chunk.texts.push_back(text);
            queue.bytes += bytes;
        }
        self.output.changed.notify_all();
        self.output.wait_until(&mut queue, |queue| {
            queue.bytes < self.output.queue_bytes || queue.has_reached(self.start)
        })
    }
}
