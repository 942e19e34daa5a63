//! The total of each run, from one scan that also counts the runs.

use super::buffered_output::{BufferedOutput, check_capacity};
use super::scan::scan_to_sink;
use crate::device::TileStateBuffer;
use crate::sequence::{Lazy, MemorySpace, Space, Writable};
use crate::{Element, profile};
use gpu_kernels::grid::select::BoundedSink;
use gpu_kernels::source::{CallbackSlot, Sink, Source, WriteSlot};
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};

/// The partial result of the scan over consecutive values.
#[derive(Clone, Copy)]
struct RunAggregate<I, T> {
    /// Twice the number of runs that end before the last value, plus one if a run ends at it.
    end_count: I,
    /// The combination of the values in the last run.
    total: T,
}

/// Writes the last key and the total of each run to `output`, and returns the number of runs. Panics if
/// they do not fit. A run continues while `is_equal(previous, next)` holds.
#[track_caller]
pub fn reduce_by_key<K: Element, T: Element>(
    keys: Lazy<impl Source<Item = K> + Copy, impl MemorySpace>,
    is_equal: impl Fn(K, K) -> bool + Sync,
    values: Lazy<impl Source<Item = T>, impl MemorySpace>,
    mut output: impl Writable<Element = (K, T)>,
    operator: impl Fn(T, T) -> T + Sync,
) -> usize {
    // SAFETY: the lengths and the spaces are checked, and `_prepared` outlives both uses of the keys.
    unsafe {
        let slots = output.get_slots();
        let Lazy { source: (keys, values), len, space } = keys.zip_lazy(values).unify_space(slots.space);
        let (_span, mut keys) = (
            profile::enter_span("reduce by key", space.device(), 0),
            Lazy { source: keys, len, space }.cache(),
        );
        let (_prepared, output) =
            (super::prepare(&mut keys), BufferedOutput::new(slots.with_space(space), len));
        let tails =
            keys.pair_with_next().map(move |(key, next)| next.is_none_or(|next| !is_equal(key, next)));
        let input = tails.wrap_source(|tails| (tails, values));
        let run_count = reduce_runs(input, keys.source, output.get_slots().into_bounded_sink(), operator);
        output.flush(run_count);
        check_capacity(run_count, slots.len)
    }
}

/// Like [`reduce_by_key`], but drops the runs that do not fit. Each item of `input` is a value, with a flag
/// that is set if it ends a run.
///
/// # Safety
///
/// `keys` has `input.len` items, it and `output` are in `input.space`, and the last flag is set.
#[track_caller]
pub(super) unsafe fn reduce_runs<K: Element, T: Element>(
    input: Lazy<impl Source<Item = (bool, T)>, impl MemorySpace>,
    keys: impl Source<Item = K> + Copy,
    output: BoundedSink<impl Sink<(K, T)>>,
    operator: impl Fn(T, T) -> T + Sync,
) -> usize {
    // SAFETY: `input` is not empty, twice its length fits the counter, and the caller guarantees the rest.
    let run_count = unsafe {
        match input.len {
            0 => 0,
            // A 32-bit counter lets a thread hold twice as many items.
            len if len <= u32::MAX as usize / 2 => scan_runs::<u32, K, T>(input, keys, output, operator),
            _ => scan_runs::<usize, K, T>(input, keys, output, operator),
        }
    };
    profile::record_bytes(run_count * (size_of::<K>() + size_of::<T>()));
    run_count
}

#[track_caller]
unsafe fn scan_runs<
    I: PrimInt + WrappingAdd + Element + From<bool> + AsPrimitive<usize>,
    K: Element,
    T: Element,
>(
    input: Lazy<impl Source<Item = (bool, T)>, impl MemorySpace>,
    keys: impl Source<Item = K> + Copy,
    output: BoundedSink<impl Sink<(K, T)>>,
    operator: impl Fn(T, T) -> T + Sync,
) -> usize
where
    usize: AsPrimitive<I>,
{
    let Lazy { len, space, .. } = input;
    let (storage, state) = TileStateBuffer::new::<usize, true>(space.device(), 0);
    let (sink, capacity, last_index): (_, I, I) =
        (output.sink, output.capacity.min(len).as_(), (len - 1).as_());
    let is_odd = |count: I| count & I::one() == I::one();
    let combine = move |left: RunAggregate<I, T>, right: RunAggregate<I, T>| RunAggregate {
        end_count: (left.end_count.wrapping_add(&I::one()) & !I::one()).wrapping_add(&right.end_count),
        total: if is_odd(left.end_count) | (right.end_count > I::one()) {
            right.total
        } else {
            operator(left.total, right.total)
        },
    };
    // SAFETY: each run index belongs to one item, and the last item ends a run, so the count is published.
    unsafe {
        let slots = Lazy { source: keys, len, space }.enumerate().map(move |(index, key)| {
            CallbackSlot(move |RunAggregate::<I, T> { end_count, total }| {
                if is_odd(end_count) {
                    let run_index = end_count >> 1;
                    if run_index < capacity {
                        sink.item(run_index.as_()).put((key, total));
                    }
                    if last_index == index.as_() {
                        state.store_result(run_index.as_() + 1);
                    }
                }
            })
        });
        let aggregates =
            input.map(|(is_tail, total): (bool, T)| RunAggregate { end_count: is_tail.into(), total });
        scan_to_sink::<false, _, _, _, _, _>(aggregates, slots.source, None, combine);
    }
    storage.wait(&state)
}
