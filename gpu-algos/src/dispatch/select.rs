//! Stable selection and partition.

use super::buffered_output::{BufferedOutput, check_capacity};
use super::{Rollback, prepare, store};
use crate::device::{TileStateBuffer, cpu::InOrder};
use crate::sequence::{Lazy, MemorySpace, Readable, Space, UninitVec, Writable};
use crate::{Element, profile};
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::grid::select::{BoundedSink, Select};
use gpu_kernels::grid::tile::Tiled;
use gpu_kernels::source::{Sink, Source};
use gpu_kernels::tuning::prefetch_distance;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Writes the value of an item, and returns whether it is accepted.
///
/// A valid selector writes the value before it can panic. Only for [`select`], it may skip the write when
/// it rejects the item.
pub trait Selector<Item, T>: Fn(Item, &mut MaybeUninit<T>) -> bool + Sync {}

impl<Item, T, F: Fn(Item, &mut MaybeUninit<T>) -> bool + Sync> Selector<Item, T> for F {}

/// Writes the accepted values to the start of `output`, and returns their number. Panics if they do not fit.
///
/// # Safety
///
/// `selector` is a valid [`Selector`].
#[track_caller]
pub unsafe fn select<T: Element, S: Source>(
    input: Lazy<S, impl MemorySpace>,
    mut output: impl Writable<Element = T>,
    selector: impl Selector<S::Item, T>,
) -> usize {
    // SAFETY: the spaces are checked, and the caller guarantees the selector.
    unsafe {
        let slots = output.get_slots();
        let input = input.unify_space(slots.space);
        let _span = profile::enter_span("select", input.space.device(), 0);
        let output = BufferedOutput::new(slots.with_space(input.space), input.len);
        let count = select_to_sink(input, output.get_slots().into_bounded_sink(), selector, &mut None);
        output.flush(count);
        check_capacity(count, slots.len)
    }
}

/// Like [`select`], and writes the other values to the start of `rejected`.
///
/// # Safety
///
/// `selector` is a valid [`Selector`].
#[track_caller]
pub unsafe fn partition<T: Element, S: Source>(
    input: Lazy<S, impl MemorySpace>,
    mut accepted: impl Writable<Element = T>,
    mut rejected: impl Writable<Element = T>,
    selector: impl Selector<S::Item, T>,
) -> usize {
    // SAFETY: the spaces are checked, and the caller guarantees the selector.
    unsafe {
        let (first, second) = (accepted.get_slots(), rejected.get_slots());
        let input = input.unify_space(first.space).unify_space(second.space);
        let (len, space, _span) =
            (input.len, input.space, profile::enter_span("select", input.space.device(), 0));
        let accepted = BufferedOutput::new(first.with_space(space), len);
        let rejected = BufferedOutput::new(second.with_space(space), len);
        let sinks = (accepted.get_slots().into_bounded_sink(), rejected.get_slots().into_bounded_sink());
        let count = run_selection::<true, _, _, _, _, _, _>(input, sinks.0, sinks.1, selector, &mut None);
        accepted.flush(count);
        rejected.flush(len - count);
        check_capacity(len - count, second.len);
        check_capacity(count, first.len)
    }
}

/// Calls its function when dropped, so also after a panic, if it holds a value.
struct DropGuard<T: Copy, F: FnMut(T)>(F, Option<T>);

impl<T: Copy, F: FnMut(T)> Drop for DropGuard<T, F> {
    fn drop(&mut self) {
        self.1.map(&mut self.0);
    }
}

/// Moves the accepted values to the start of `elements`, and returns their number. With `KEEP_REJECTED` the
/// others follow them; otherwise vectors are truncated.
///
/// # Safety
///
/// `selector` is a valid [`Selector`], and `input` has one item per element, in a space that can access them.
#[track_caller]
pub unsafe fn select_in_place<const KEEP_REJECTED: bool, O: Readable, S: Source, P: MemorySpace>(
    elements: &mut O,
    input: Lazy<S, P>,
    selector: impl Selector<S::Item, O::Element>,
) -> usize {
    let (len, space, _span) =
        (input.len, input.space, profile::enter_span("select", input.space.device(), 0));
    let rejected = UninitVec::new(space, if KEEP_REJECTED { len } else { 0 });
    // SAFETY: a selection may write where it reads, and the rejected values fill the remaining slots.
    unsafe {
        let (rollback, slots) = (Rollback::new(elements), elements.get_slots().with_space(space));
        let output = BufferedOutput::new(slots, len);
        let complete = |count| {
            if const { KEEP_REJECTED } {
                store(rejected.as_slice(len - count), slots.source.skip(count));
            } else {
                elements.truncate_vectors(count);
            }
        };
        // Closures of the output must not run in a destructor. After a panic, `rollback` restores it instead.
        let mut guard = DropGuard(complete, None);
        let completed_count = if O::HAS_CLOSURES { &mut None } else { &mut guard.1 };
        let accepted = output.get_slots().into_bounded_sink();
        let count = if const { KEEP_REJECTED } {
            let rejected = rejected.as_slots().into_bounded_sink();
            run_selection::<true, _, _, _, _, _, _>(input, accepted, rejected, selector, completed_count)
        } else {
            select_to_sink(input, accepted, selector, completed_count)
        };
        guard.1 = None;
        output.flush(count);
        guard.0(count);
        rollback.commit();
        count
    }
}

/// [`run_selection`] without an output for rejected values.
#[track_caller]
pub(super) unsafe fn select_to_sink<T: Element, S: Source>(
    input: Lazy<S, impl MemorySpace>,
    accepted: BoundedSink<impl Sink<T>>,
    selector: impl Selector<S::Item, T>,
    completed_count: &mut Option<usize>,
) -> usize {
    let rejected = BoundedSink { capacity: 0, ..accepted };
    // SAFETY: the caller gives the guarantees of `run_selection`, and `rejected` is never written.
    unsafe { run_selection::<false, _, _, _, _, _, _>(input, accepted, rejected, selector, completed_count) }
}

/// Returns the number of accepted values. If all were written, it is also stored in `completed_count`, even
/// when the selector panics.
///
/// # Safety
///
/// `selector` is a valid [`Selector`]. `accepted` and `rejected` are in `input.space`. `accepted` may alias
/// `input`; `rejected` must not.
#[track_caller]
unsafe fn run_selection<const BOTH: bool, T, S, P, A, R, F>(
    mut input: Lazy<S, P>,
    accepted: BoundedSink<A>,
    rejected: BoundedSink<R>,
    selector: F,
    completed_count: &mut Option<usize>,
) -> usize
where
    T: Element,
    S: Source,
    P: MemorySpace,
    A: Sink<T>,
    R: Sink<T>,
    F: Selector<S::Item, T>,
{
    let (device, len) = (input.space.device(), input.len);
    let _span = profile::enter_span("select", device, len.saturating_mul(S::BYTES));
    // SAFETY: the caller guarantees the sinks. There is a block for each tile, and each index is read once.
    let count = unsafe {
        let (_prepared, source) = (prepare(&mut input), input.source);
        if const { !P::IS_HOST } && device.runs_kernels() && len != 0 {
            let tile_count = Select::<T, S, A, R, F, BOTH>::tiles(len);
            let config = LaunchConfig::linear::<Select<T, S, A, R, F, BOTH>>(tile_count);
            let (storage, state) = TileStateBuffer::new(device, tile_count);
            let (prefetch_tiles, value) = (prefetch_distance(device.resident_threads()), PhantomData);
            let kernel = Select::<_, _, _, _, _, BOTH> {
                source,
                len,
                accepted,
                rejected,
                selector,
                prefetch_tiles,
                state,
                value,
            };
            let _guard = DropGuard(|()| *completed_count = state.result(), Some(()));
            device.launch(&kernel, config);
            storage.wait(&state)
        } else {
            let select_item = |index| {
                let mut value = MaybeUninit::uninit();
                let is_accepted = selector(source.item(index), &mut value);
                (value, is_accepted)
            };
            let [first, second] = host_vector::algorithms::select(InOrder, len, select_item, BOTH);
            first.for_each(InOrder, accepted.capacity, move |index, value| accepted.put(index, value));
            if const { BOTH } {
                second.for_each(InOrder, rejected.capacity, move |index, value| rejected.put(index, value));
            }
            *completed_count.insert(first.count())
        }
    };
    profile::record_bytes(count * A::BYTES + if BOTH { (len - count) * R::BYTES } else { 0 });
    count
}
