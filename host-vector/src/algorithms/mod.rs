//! The CPU form of each primitive.
//!
//! Chunk boundaries depend only on the length, so floats give the same bits with any number of threads.
//!
//! # Examples
//!
//! ```
//! use host_vector::algorithms::{self, ChunkExecutor, Cursor};
//!
//! #[derive(Clone, Copy)]
//! struct Sequential;
//!
//! impl ChunkExecutor for Sequential {
//!     fn run_chunks(self, len: usize, chunk_len: usize, body: &(dyn Fn(&mut Cursor) + Sync)) {
//!         (0..len.div_ceil(chunk_len)).for_each(|index| body(&mut Cursor::new(index, chunk_len, len)));
//!     }
//! }
//!
//! assert_eq!(algorithms::reduce(Sequential, 1000, |i| i, None, |a, b| a + b), Some(499_500));
//! let mut sums = [0; 3];
//! // SAFETY: `sums` has three elements.
//! unsafe { algorithms::scan(Sequential, 3, |i| i + 1, sums.as_mut_ptr(), None, |a, b| a + b) };
//! assert_eq!(sums, [1, 3, 6]);
//! ```

mod histogram;
mod merge;
mod reduce;
mod scan;
mod select;
mod sort;

pub use histogram::count_bins;
pub use merge::merge;
pub use reduce::reduce;
pub use scan::scan;
pub use select::{Selection, select};
pub use sort::{JobExecutor, sort_by};

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Large enough to amortize the cost of a chunk, and small enough to balance an expensive closure.
fn choose_chunk_len(len: usize) -> usize {
    (len / 64).clamp(256, 1 << 14)
}

/// The progress through one chunk.
pub struct Cursor {
    chunk_index: usize,
    remaining: Range<usize>,
    /// The element to report if a closure panics now.
    pub panic_index: Option<usize>,
}

impl Cursor {
    /// Starts chunk `chunk_index` of `0..len`.
    pub fn new(chunk_index: usize, chunk_len: usize, len: usize) -> Self {
        let remaining = chunk_index * chunk_len..len.min((chunk_index + 1).saturating_mul(chunk_len));
        Self { chunk_index, remaining, panic_index: None }
    }

    /// Returns the next index and its item.
    #[inline(always)]
    fn take_item<T>(&mut self, get_item: impl FnOnce(usize) -> T) -> Option<(usize, T)> {
        let index = self.remaining.next()?;
        self.panic_index = Some(index);
        let item = get_item(index);
        self.panic_index = None;
        Some((index, item))
    }
}

/// Runs chunks in parallel, and delivers their output and panics to the caller.
pub trait ChunkExecutor: Copy {
    /// Calls `body` for each chunk of `0..len`. If `body` panics, it may be called again with the same cursor,
    /// and this method panics at the end.
    #[track_caller]
    fn run_chunks(self, len: usize, chunk_len: usize, body: &(dyn Fn(&mut Cursor) + Sync));
}

/// Returns the result of `body` for each chunk.
#[track_caller]
fn map_chunks<R: Send>(
    executor: impl ChunkExecutor,
    len: usize,
    body: impl Fn(&mut Cursor) -> Option<R> + Sync,
) -> Vec<R> {
    let results: Vec<_> = (0..len.div_ceil(choose_chunk_len(len))).map(|_| Mutex::new(None)).collect();
    executor.run_chunks(len, choose_chunk_len(len), &|cursor| {
        let result = body(cursor);
        *results[cursor.chunk_index].lock().unwrap_or_else(PoisonError::into_inner) = result;
    });
    results
        .into_iter()
        .filter_map(|result| result.into_inner().unwrap_or_else(PoisonError::into_inner))
        .collect()
}

/// Returns the result of `body`, run as a single chunk.
#[track_caller]
fn run_single_chunk<R: Send>(executor: impl ChunkExecutor, body: impl Fn() -> R + Sync) -> R {
    let mut results = map_chunks(executor, 1, |cursor| cursor.remaining.next().map(|_| body()));
    results.pop().expect("the executor returns only if the chunk did")
}
