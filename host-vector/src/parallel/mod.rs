//! Distributes a range of indices over rayon's threads.

mod workers;

pub use workers::run_on_workers;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Work that takes less time than this runs on the calling thread alone.
const SERIAL_THRESHOLD: Duration = Duration::from_micros(30);
/// Several chunks per thread balance uneven work.
const CHUNKS_PER_THREAD: usize = 16;
/// Scheduling a shorter chunk costs more than load balancing gains.
const MIN_CHUNK_TIME: Duration = Duration::from_micros(50);
const MAX_CHUNK_LEN: usize = 1 << 17;

/// Calls `body` on chunks that partition `0..len`, until one breaks.
///
/// Chunks are started in ascending order, so a chunk may wait for earlier ones. The calling thread
/// participates, and calls `when_idle` once no chunk is left to start. It never runs other rayon jobs
/// and never waits for a busy pool.
///
/// `body` must not panic: on rayon's threads that aborts the process.
///
/// # Examples
///
/// ```
/// use std::ops::ControlFlow;
/// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
///
/// let sum = AtomicUsize::new(0);
/// let add = |chunk: std::ops::Range<usize>| {
///     sum.fetch_add(chunk.sum(), Relaxed);
///     ControlFlow::Continue(())
/// };
/// host_vector::parallel::for_each_chunk(1000, &add, || ());
/// assert_eq!(sum.into_inner(), 499_500);
/// ```
pub fn for_each_chunk(len: usize, body: ChunkBody, when_idle: impl FnOnce()) {
    let chunks = Chunks { len, body, next: 0.into() };
    let (start_time, mut chunk_len) = (Instant::now(), 1);
    while start_time.elapsed() < SERIAL_THRESHOLD && chunks.run_next(chunk_len) {
        chunk_len = (chunk_len * 4).min(MAX_CHUNK_LEN);
    }
    let completed_count = chunks.next.load(Relaxed);
    if completed_count == len {
        return when_idle();
    }

    let (thread_count, remaining_count) = (rayon::current_num_threads(), len - completed_count);
    let min_len = (completed_count as f64 * MIN_CHUNK_TIME.div_duration_f64(start_time.elapsed())) as usize;
    let balanced_len = remaining_count / (thread_count * CHUNKS_PER_THREAD);
    let chunk_len = balanced_len.max(min_len).clamp(1, MAX_CHUNK_LEN);
    run_on_workers(remaining_count.div_ceil(chunk_len), &|| while chunks.run_next(chunk_len) {}, when_idle);
}

/// Like [`for_each_chunk`], for coarse-grained jobs: each index is one chunk.
///
/// # Examples
///
/// ```
/// let body = |chunk: std::ops::Range<usize>| std::ops::ControlFlow::Continue(assert_eq!(chunk.len(), 1));
/// host_vector::parallel::for_each_job(4, &body, || ());
/// ```
pub fn for_each_job(len: usize, body: ChunkBody, when_idle: impl FnOnce()) {
    let chunks = Chunks { len, body, next: 0.into() };
    run_on_workers(len, &|| while chunks.run_next(1) {}, when_idle);
}

type ChunkBody<'a> = &'a (dyn Fn(Range<usize>) -> ControlFlow<()> + Sync);

struct Chunks<'a> {
    len: usize,
    body: ChunkBody<'a>,
    next: AtomicUsize,
}

impl Chunks<'_> {
    /// Runs the next chunk of at most `chunk_len` indices. Returns `false` if none is left.
    fn run_next(&self, chunk_len: usize) -> bool {
        let end = |start: usize| start + chunk_len.min(self.len - start);
        let claim = |start: usize| (start < self.len).then(|| end(start));
        let Ok(start) = self.next.try_update(Relaxed, Relaxed, claim) else { return false };
        if (self.body)(start..end(start)).is_break() {
            self.next.store(self.len, Relaxed);
        }
        true
    }
}

/// Calls `body` on chunks that partition `0..bytes`, sized for copying memory. It must not panic.
///
/// # Examples
///
/// ```
/// host_vector::parallel::for_each_byte_chunk(100, &|chunk| assert_eq!(chunk, 0..100));
/// ```
pub fn for_each_byte_chunk(bytes: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    const UNIT_BYTES: usize = 256 << 10;
    let run_units = |units: Range<usize>| {
        body(units.start * UNIT_BYTES..bytes.min(units.end * UNIT_BYTES));
        ControlFlow::Continue(())
    };
    for_each_chunk(bytes.div_ceil(UNIT_BYTES), &run_units, || ());
}
