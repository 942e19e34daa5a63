//! Two-pass scan.

use super::{ChunkExecutor, choose_chunk_len, map_chunks, run_single_chunk};
use std::mem::MaybeUninit;

/// An array that several threads write at disjoint indices.
struct SharedArray<T>(*mut T);

// SAFETY: each element is accessed by one thread at a time.
unsafe impl<T: Send> Sync for SharedArray<T> {}

impl<T> SharedArray<T> {
    /// # Safety
    ///
    /// `index` is in bounds, and no other thread accesses it.
    #[inline(always)]
    unsafe fn get_slot<'a>(&self, index: usize) -> &'a mut MaybeUninit<T> {
        // SAFETY: the caller guarantees that `index` is in bounds and not shared.
        unsafe { &mut *self.0.add(index).cast() }
    }
}

/// Writes the scan of the items at `0..len` to `output`. With an `init`, it is exclusive.
///
/// # Safety
///
/// `output` is writable for `len` elements. `get_item(i)` may read element `i` of it, but no other.
#[track_caller]
pub unsafe fn scan<T: Copy + Send + Sync>(
    executor: impl ChunkExecutor,
    len: usize,
    get_item: impl Fn(usize) -> T + Sync,
    output: *mut T,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
) {
    let output = SharedArray(output);
    // The first pass scans each chunk. An exclusive scan leaves a chunk's first slot to the second pass.
    let totals = map_chunks(executor, len, |cursor| {
        let (first, mut total) = cursor.take_item(&get_item)?;
        // SAFETY: the indices are this chunk's, and each is written after its item was read.
        unsafe {
            output.get_slot(first).write(total);
            if init.is_none() {
                while let Some((index, item)) = cursor.take_item(&get_item) {
                    total = *output.get_slot(index).write(operator(total, item));
                }
                return Some(total);
            }
            while let Some((index, item)) = cursor.take_item(&get_item) {
                output.get_slot(index).write(total);
                // The last item is part of no result, and adding it might overflow.
                total = if index + 1 < len { operator(total, item) } else { total };
            }
        }
        Some(total)
    });
    let prefixes = run_single_chunk(executor, || {
        let mut prefixes = vec![init];
        for &total in &totals[..totals.len().saturating_sub(1)] {
            prefixes.push(Some(prefixes[prefixes.len() - 1].map_or(total, |prefix| operator(prefix, total))));
        }
        prefixes
    });
    executor.run_chunks(len, choose_chunk_len(len), &|cursor| {
        let Some(prefix) = prefixes[cursor.chunk_index] else { return };
        // SAFETY: the indices are this chunk's, and the first pass initialized them all.
        unsafe {
            if init.is_some() && cursor.remaining.start == cursor.chunk_index * choose_chunk_len(len) {
                cursor.remaining.next().map(|first| output.get_slot(first).write(prefix));
            }
            for index in &mut cursor.remaining {
                output.get_slot(index).write(operator(prefix, output.get_slot(index).assume_init()));
            }
        }
    });
}
