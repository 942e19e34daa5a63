//! Stable selection and partition.

use super::{ChunkExecutor, map_chunks};
use std::mem::MaybeUninit;

/// The selected values of each chunk.
pub struct Selection<T>(pub(super) Vec<Vec<T>>);

/// Returns the values at `0..len` that `select_item` accepts and, with `keep_rejected`, the others.
///
/// # Safety
///
/// `select_item` initializes every value that is kept.
#[track_caller]
pub unsafe fn select<T: Copy + Send + Sync>(
    executor: impl ChunkExecutor,
    len: usize,
    select_item: impl Fn(usize) -> (MaybeUninit<T>, bool) + Sync,
    keep_rejected: bool,
) -> [Selection<T>; 2] {
    let chunks = map_chunks(executor, len, |cursor| {
        let allocate = |is_kept| Vec::<T>::with_capacity(if is_kept { cursor.remaining.len() } else { 0 });
        let ([mut accepted, mut rejected], mut counts) = ([allocate(true), allocate(keep_rejected)], [0; 2]);
        while let Some((_, (value, is_accepted))) = cursor.take_item(&select_item) {
            // Writing to both and advancing one is faster than an unpredictable branch.
            accepted.spare_capacity_mut()[counts[0]] = value;
            if keep_rejected {
                rejected.spare_capacity_mut()[counts[1]] = value;
            }
            counts = [
                counts[0] + usize::from(is_accepted),
                counts[1] + usize::from(keep_rejected && !is_accepted),
            ];
        }
        for (values, count) in [&mut accepted, &mut rejected].into_iter().zip(counts) {
            // SAFETY: the first `count` values are kept, so they are initialized.
            unsafe { values.set_len(count) };
            values.shrink_to_fit();
        }
        Some((accepted, rejected))
    });
    <[_; 2]>::from(chunks.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()).map(Selection)
}

impl<T: Copy + Send + Sync> Selection<T> {
    /// The number of values.
    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// Calls `write` with each of the first `capacity` values and its index.
    #[track_caller]
    pub fn for_each(&self, executor: impl ChunkExecutor, capacity: usize, write: impl Fn(usize, T) + Sync) {
        let starts: Vec<usize> = self
            .0
            .iter()
            .scan(0, |next, values| Some(std::mem::replace(next, *next + values.len())))
            .collect();
        executor.run_chunks(self.0.len(), 1, &|cursor| {
            for chunk in &mut cursor.remaining {
                (starts[chunk]..capacity).zip(&self.0[chunk]).for_each(|(index, &value)| write(index, value));
            }
        });
    }
}
