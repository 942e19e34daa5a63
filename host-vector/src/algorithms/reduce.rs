//! Reduction.

use super::{ChunkExecutor, map_chunks, run_single_chunk};

/// Combines `init` and the items at `0..len`, in that order.
#[track_caller]
pub fn reduce<T: Copy + Send + Sync>(
    executor: impl ChunkExecutor,
    len: usize,
    get_item: impl Fn(usize) -> T + Sync,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let totals = map_chunks(executor, len, |cursor| {
        let mut total = cursor.take_item(&get_item)?.1;
        while let Some((_, item)) = cursor.take_item(&get_item) {
            total = operator(total, item);
        }
        Some(total)
    });
    run_single_chunk(executor, || init.into_iter().chain(totals.iter().copied()).reduce(&operator))
}
