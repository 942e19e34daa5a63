//! Reductions and sorts of the segments that offsets delimit.

use super::buffered_output::BufferedOutput;
use super::in_place::ContiguousElements;
use super::offsets::{count_segments, find_max_segment_len, make_checked_ranges, make_ranges};
use super::reduce_by_key::reduce_runs;
use super::scan::scan_to_sink;
use super::sort::sort_groups;
use super::{Rollback, for_each, prepare, store, store_items};
use crate::error::OrPanic;
use crate::sequence::{
    Contiguous, Lazy, MemorySpace, Readable, Slice, Space, UninitVec, Writable, check_copy_len,
    count_indices, make_callback_sink, map_sink,
};
use crate::{Element, profile};
use gpu_kernels::source::{Constant, IndexInteger, Sink, Source, WriteSlot};
use gpu_kernels::store_relaxed;
use gpu_kernels::tuning::MAX_SERIAL_SEGMENT;
use std::cmp::Ordering;

/// Writes the reduction of each segment of `values` to `output`. Panics unless that has one element per
/// segment.
#[track_caller]
pub fn reduce_segments<T: Element>(
    values: Lazy<impl Source<Item = T>, impl MemorySpace>,
    offsets: Lazy<impl Source<Item: IndexInteger> + Copy, impl MemorySpace>,
    mut output: impl Writable<Element = T>,
    init: T,
    operator: impl Fn(T, T) -> T + Sync,
) {
    // SAFETY: the lengths and the spaces are checked, and every segment gets a result.
    unsafe {
        let slots = output.get_slots();
        check_copy_len(count_segments(values.len, offsets.len), slots.len);
        let values = values.unify_space(offsets.space).unify_space(slots.space);
        let _span = profile::enter_span("segments", values.space.device(), 0);
        let (offsets, _prepared) = store_items(offsets.with_space(values.space));
        let output = BufferedOutput::new(slots.with_space(values.space), slots.len);
        reduce_to_sink(values, offsets, output.get_slots().source, init, &operator);
        output.flush(slots.len);
    }
}

/// # Safety
///
/// `results` has one slot per segment in `values.space`. Every read of an offset returns the same value.
#[track_caller]
unsafe fn reduce_to_sink<T: Element, S: Source<Item = T>, P: MemorySpace>(
    mut values: Lazy<S, P>,
    offsets: Lazy<impl Source<Item: IndexInteger> + Copy, P>,
    results: impl Sink<T>,
    init: T,
    operator: &(impl Fn(T, T) -> T + Sync),
) {
    let (space, len, segment_count) = (values.space, values.len, offsets.len - 1);
    let (max_len, ranges) = (find_max_segment_len(len, offsets), make_ranges(len, offsets));
    // SAFETY: `_prepared` outlives every use of `values`.
    let _prepared = unsafe { prepare(&mut values) };
    if max_len <= MAX_SERIAL_SEGMENT {
        profile::record_bytes(len.saturating_mul(S::BYTES) + segment_count * size_of::<T>());
        let (values, ranges) = (&values.source, ranges.source);
        // Iterating over indices gives each thread one segment, so that a warp reads few cache lines.
        // SAFETY: the ranges are validated, so they are in bounds and disjoint.
        return for_each(count_indices(space, segment_count).map(move |segment| unsafe {
            let (mut index, end) = ranges.item(segment);
            let mut total = init;
            while index < end {
                (total, index) = (operator(total, values.item(index)), index.wrapping_add(1));
            }
            results.item(segment).put(total);
        }));
    }
    let (heads, totals) =
        (SegmentHeads::from_ranges(len, ranges), UninitVec::new(space, segment_count.min(len)));
    // SAFETY: all operands are in `space`. Each non-empty segment is one run, whose total is written.
    unsafe {
        let tails = heads.as_slice().pair_with_next().map(|(_, next)| next.unwrap_or(true));
        let output = map_sink(totals.as_slots(), |(_, total)| total).into_bounded_sink();
        let run_count = reduce_runs(tails.zip_lazy(values), Constant(()), output, operator);

        let is_non_empty =
            offsets.pair_with_next().slice(..segment_count).map(|(start, end)| Some(start) != end);
        let (totals, flags) = (totals.as_slice(run_count).source, is_non_empty.source);
        let output = make_callback_sink(segment_count, move |segment, run_index| {
            results.item(segment).put(if flags.item(segment) {
                operator(init, totals.item(run_index))
            } else {
                init
            });
        });
        scan_to_sink::<true, _, _, _, _, _>(
            is_non_empty.map(usize::from),
            output.source,
            Some(0),
            usize::wrapping_add,
        );
    }
}

/// Sorts each segment of `elements`, in one sort by segment index and then by `compare`.
#[track_caller]
pub fn sort_segments<E: Readable>(
    elements: &mut E,
    offsets: Lazy<impl Source<Item: IndexInteger> + Copy, impl MemorySpace>,
    compare: impl Fn(&E::Element, &E::Element) -> Ordering + Sync,
) {
    let max_count = u32::MAX as usize - 1;
    assert!(
        offsets.len <= max_count + 1,
        "cannot sort {} segments; the limit is {max_count}",
        offsets.len - 1
    );
    // SAFETY: all operands are in `space`, and the scan initializes every pair.
    unsafe {
        let Lazy { len, space, .. } = elements.get_elements().unify_space(offsets.space);
        let _span = profile::enter_span("segments", space.device(), 0);
        let (offsets, _prepared) = store_items(offsets.with_space(space));
        let max_len = find_max_segment_len(len, offsets);
        let heads = SegmentHeads::from_ranges(len, make_ranges(len, offsets));
        let rollback = Rollback::new(elements);
        let mut pairs = UninitVec::<(u32, E::Element), _>::new(space, len);
        {
            let values = ContiguousElements::new(elements);
            let (slots, values) = (pairs.as_slots().source, values.slice.borrow_elements().source);
            let output = make_callback_sink(len, move |index, segment| {
                slots.item(index).put((segment, values.item(index)))
            });
            scan_to_sink::<false, _, _, _, _, _>(
                heads.as_slice().map(u32::from),
                output.source,
                None,
                u32::wrapping_add,
            );
        }
        sort_groups(pairs.as_slice_mut(len), max_len, &move |a, b| {
            a.0.cmp(&b.0).then_with(|| compare(&a.1, &b.1))
        });
        store(pairs.as_slice(len).map(|(_, element)| element), elements.get_slots().source);
        rollback.commit();
    }
}

/// For each value, whether it starts a segment.
pub struct SegmentHeads<P: MemorySpace> {
    flags: UninitVec<bool, P>,
    _span: Option<profile::Span>,
}

impl<P: MemorySpace> SegmentHeads<P> {
    /// Marks the segments of `len` values. Panics if an offset is invalid.
    #[track_caller]
    pub fn new(len: usize, offsets: Lazy<impl Source<Item: IndexInteger> + Copy, P>) -> Self {
        Self::from_ranges(len, make_checked_ranges(len, offsets.cache()))
    }

    #[track_caller]
    fn from_ranges(len: usize, ranges: Lazy<impl Source<Item = (usize, usize)>, P>) -> Self {
        let device = ranges.space.device();
        let _span = profile::enter_span("segments", device, len);
        let flags = UninitVec::<bool, P>::new(ranges.space, len);
        let address = flags.address;
        if len != 0 {
            // SAFETY: `flags` has `len` bytes on `device`.
            unsafe { device.backend().zero(address.get(), len).or_panic() };
        }
        for_each(ranges.map(move |(start, _)| {
            if start < len {
                // SAFETY: `start` is in bounds, and the store is atomic.
                unsafe { store_relaxed(address.pointer().add(start), true) }
            }
        }));
        Self { flags, _span }
    }

    pub fn as_slice(&self) -> Slice<'_, bool, P> {
        // SAFETY: `from_ranges` initialized all flags.
        unsafe { self.flags.as_slice(self.flags.len) }
    }
}
