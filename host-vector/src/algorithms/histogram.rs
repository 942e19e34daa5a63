//! Histogram.

use super::ChunkExecutor;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Increments `counts[bin]` for the bin of each index in `0..len` that has one.
#[track_caller]
pub fn count_bins(
    executor: impl ChunkExecutor,
    len: usize,
    get_bin: impl Fn(usize) -> Option<usize> + Sync,
    counts: &[AtomicUsize],
) {
    const CHUNK_LEN: usize = 1 << 16;
    executor.run_chunks(len, CHUNK_LEN, &|cursor| {
        // Private counts avoid contention, unless clearing them would cost more than the chunk.
        let mut private_counts = vec![0; if counts.len() <= CHUNK_LEN { counts.len() } else { 0 }];
        while let Some((_, bin)) = cursor.take_item(&get_bin) {
            match bin {
                Some(bin) if bin < private_counts.len() => private_counts[bin] += 1,
                Some(bin) => _ = counts[bin].fetch_add(1, Relaxed),
                None => {}
            }
        }
        for (count, increment) in counts.iter().zip(private_counts).filter(|&(_, increment)| increment != 0) {
            count.fetch_add(increment, Relaxed);
        }
    });
}
