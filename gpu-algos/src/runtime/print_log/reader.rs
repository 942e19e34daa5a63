//! Moves batches from the print log to a [`ReorderBuffer`].
//!
//! Each log has a thread that serves the drain requests of [`gpu_kernels::abi::print::log`]. It accesses only mapped
//! memory and never runs a user's code, so it also makes progress while the launching thread is blocked in the
//! driver, as it is under `CUDA_LAUNCH_BLOCKING` or a profiler.

use crate::backend::driver::MappedMemory;
use crate::error::Error;
use crate::print::ReorderBuffer;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::print::log::{
    DRAIN_REQUESTED, GENERATION_SHIFT, HEADER_WORDS, LOG_WORDS, REPLY_CANCEL, REPLY_CONTINUE,
};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, Thread};
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_micros(200);
/// The thread parks after this many polls without a running range. Until then a launch needs no system call.
const IDLE_POLL_LIMIT: u32 = 250;
/// A launch continues behind the previous one's batches up to this position, since a rewind costs a copy.
const MAX_START_POSITION: usize = LOG_WORDS / 64;

pub(super) struct LogReader {
    log: MappedMemory,
    drain_request: &'static AtomicU64,
    state: Mutex<State>,
    /// The number of times that the log has been drained since its last rewind.
    generation: AtomicU64,
    is_running: AtomicBool,
    is_cancelled: AtomicBool,
    is_parked: AtomicBool,
    thread: OnceLock<Thread>,
}

#[derive(Default)]
struct State {
    output: ReorderBuffer,
    /// The offset of the next unread batch, and that of the running range's first batch.
    position: usize,
    start_position: usize,
    /// The number of words that the running range has logged.
    word_count: u64,
    /// Why `output` is incomplete.
    error: Option<Error>,
}

impl LogReader {
    /// Creates a reader and its thread, which last as long as the process.
    ///
    /// # Safety
    ///
    /// `log` has [`LOG_WORDS`] zeroed words, which are never freed and which only kernels and this reader access.
    pub unsafe fn spawn(log: MappedMemory, drain_request: &'static AtomicU64) -> &'static Self {
        let reader: &Self = Box::leak(Box::new(Self {
            log,
            drain_request,
            state: Mutex::default(),
            generation: 0.into(),
            is_running: false.into(),
            is_cancelled: false.into(),
            is_parked: false.into(),
            thread: OnceLock::new(),
        }));
        let spawned =
            thread::Builder::new().name("gpu-algos print log".into()).spawn(|| reader.poll_forever());
        reader.thread.get_or_init(|| spawned.expect("cannot spawn the print log's thread").thread().clone());
        reader
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Acquire)
    }

    /// Returns whether the next range must start at the beginning of the log.
    pub fn needs_rewind(&self) -> bool {
        self.generation() != 0 || self.state.lock().position > MAX_START_POSITION
    }

    /// Precedes the launch of a range. With `rewinds`, the device's cursor has been reset.
    pub fn begin(&self, rewinds: bool, arrival_order: bool) {
        let mut state = self.state.lock();
        let position = if rewinds { 0 } else { state.position };
        let output = ReorderBuffer::new(arrival_order);
        *state = State { output, position, start_position: position, ..State::default() };
        self.generation.store(0, Release);
        self.is_cancelled.store(false, Release);
        self.is_running.store(true, SeqCst);
        if self.is_parked.load(SeqCst) {
            self.thread.get().inspect(|thread| thread.unpark());
        }
    }

    /// Cancels the running range at its next drain request, and returns whether there is such a range.
    pub fn cancel(&self) -> bool {
        self.is_cancelled.store(true, Release);
        self.is_running.load(Acquire)
    }

    /// [`ReorderBuffer::pop_through`], on the output that has been drained so far.
    pub fn pop_through(&self, last: OrderKey) -> Result<Vec<Vec<u64>>, Error> {
        let mut state = self.state.lock();
        state.error.clone().map_or_else(|| state.output.pop_through(last), Err)
    }

    /// Follows the completion of a range. Returns its remaining output, and the size of all its output in words.
    pub fn finish(&self) -> Result<(ReorderBuffer, u64), Error> {
        let mut state = self.state.lock();
        self.read_batches(&mut state, true);
        self.drain_request.store(REPLY_CONTINUE, Release);
        self.is_running.store(false, Release);
        let output = std::mem::take(&mut state.output);
        state.error.take().map_or(Ok((output, state.word_count)), Err)
    }

    fn poll_forever(&self) {
        let mut idle_poll_count = 0;
        loop {
            if self.drain_request.load(Acquire) & DRAIN_REQUESTED != 0 {
                self.serve_request();
            }
            idle_poll_count = if self.is_running.load(Acquire) { 0 } else { idle_poll_count + 1 };
            if idle_poll_count == IDLE_POLL_LIMIT {
                self.is_parked.store(true, SeqCst);
                if !self.is_running.load(SeqCst) {
                    thread::park();
                }
                self.is_parked.store(false, SeqCst);
                idle_poll_count = 0;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Reads the full log, and replies once every batch in it is complete.
    fn serve_request(&self) {
        let state = &mut *self.state.lock();
        let request = self.drain_request.load(Acquire);
        if request & DRAIN_REQUESTED == 0 {
            return;
        }
        if (request >> GENERATION_SHIFT) as u16 != self.generation() as u16 {
            // A profiler has restored the memory and replays the kernel. Only the last pass counts.
            state.output.clear();
            (state.position, state.word_count) = (state.start_position, 0);
            self.generation.store(0, Release);
        }
        self.read_batches(state, false);
        if state.position < request as u32 as usize {
            return;
        }
        state.position = 0;
        self.generation.fetch_add(1, Release);
        let is_cancelled = self.is_cancelled.load(Acquire) || state.error.is_some();
        self.drain_request.store(if is_cancelled { REPLY_CANCEL } else { REPLY_CONTINUE }, Release);
        if is_cancelled {
            state.output.clear();
        } else {
            state.error = state.output.spill_if_full().err();
        }
    }

    /// Moves batches to the output and zeroes them, up to the first incomplete one. Once the kernel
    /// `has_ended`, only a fault can have left such batches, and they are skipped.
    fn read_batches(&self, state: &mut State, has_ended: bool) {
        let words = self.log.as_words();
        // SAFETY: every index below is inside the log, and the GPU stores header words atomically.
        let load = |index: usize| unsafe { AtomicU64::from_ptr(words.add(index)) }.load(Acquire);
        while state.position + HEADER_WORDS <= LOG_WORDS {
            let (is_complete, length) = (load(state.position + 2) != 0, load(state.position) as u32 as usize);
            if length == 0 || !(is_complete || has_ended) {
                return;
            }
            // SAFETY: the batch is inside the log, and the GPU does not write it again in this generation.
            let batch = unsafe { std::slice::from_raw_parts_mut(words.add(state.position), length) };
            if is_complete {
                state.output.push(batch);
            }
            batch.fill(0);
            (state.position, state.word_count) = (state.position + length, state.word_count + length as u64);
        }
    }
}
