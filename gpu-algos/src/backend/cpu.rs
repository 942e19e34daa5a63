//! Runs closures on the CPU's cores, with the output order and the panics of a sequential loop.

use crate::panic::host::Panics;
use crate::print::{Granularity, run_with_ordered_output};
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::source::Source;
use host_vector::algorithms::{ChunkExecutor, Cursor};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The limit on text that waits for the output of earlier elements.
pub(crate) const QUEUE_BYTES: usize = 32 << 20;

/// Evaluates the first `len` items of `source`, whose memory must be the host's.
#[track_caller]
pub(crate) unsafe fn for_each<S: Source<Item = ()>>(source: S, len: usize) {
    /// As a separate function, its reference parameters tell LLVM that writing an item changes neither of them.
    #[inline(never)]
    unsafe fn evaluate<S: Source<Item = ()>>(source: &S, indices: &mut Range<usize>) {
        for index in indices {
            // SAFETY: the chunks partition `0..len`, so each index is evaluated once.
            unsafe { source.item(index) }
        }
    }
    // SAFETY: the caller guarantees the length and the memory of `source`.
    run_chunks(len, &|indices| unsafe { evaluate(&source, indices) });
}

/// After a panic, `body` continues with the next element, as the other threads of a GPU do.
#[track_caller]
fn run_chunks(len: usize, body: &(dyn Fn(&mut Range<usize>) + Sync)) {
    let panics = Panics::new();
    run_with_ordered_output(len, Granularity::Unknown, QUEUE_BYTES, &|mut indices| {
        while !panics.catch_panic(&mut indices, body, &|remaining| Some(remaining.start - 1)) {}
    });
    panics.finish(None);
}

/// Returns the first index below `len` for which `predicate` holds. Output and panics are those of a
/// sequential loop that breaks there, although `predicate` may also run on later indices.
#[track_caller]
pub(crate) fn find(len: usize, predicate: &(impl Fn(usize) -> bool + Sync)) -> Option<usize> {
    let (panics, first_match) = (Panics::new(), AtomicUsize::new(len));
    let search = |indices: &mut Range<usize>| {
        if indices.start < first_match.load(Relaxed)
            && let Some(index) = indices.find(|&index| predicate(index))
        {
            first_match.fetch_min(index, Relaxed);
            crate::print::end_output();
            panics.add_end(OrderKey(0), Some(index));
        }
    };
    run_with_ordered_output(len, Granularity::Unknown, QUEUE_BYTES, &|mut indices| {
        while !panics.catch_panic(&mut indices, &search, &|remaining| Some(remaining.start - 1)) {}
    });
    panics.finish(None);
    Some(first_match.into_inner()).filter(|&index| index < len)
}

/// Runs the chunks of [`host_vector::algorithms`] with output and panics as in [`for_each`].
#[derive(Clone, Copy)]
pub(crate) struct InOrder;

impl ChunkExecutor for InOrder {
    fn run_chunks(self, len: usize, chunk_len: usize, body: &(dyn Fn(&mut Cursor) + Sync)) {
        let panics = Panics::new();
        run_with_ordered_output(
            len.div_ceil(chunk_len),
            Granularity::Unknown,
            QUEUE_BYTES,
            &|chunk_indices| {
                for chunk_index in chunk_indices {
                    let mut cursor = Cursor::new(chunk_index, chunk_len, len);
                    while !panics.catch_panic(&mut cursor, body, &|cursor| cursor.panic_index) {}
                }
            },
        );
        panics.finish(None);
    }
}
