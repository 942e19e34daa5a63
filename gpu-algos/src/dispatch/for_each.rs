//! Element-wise passes and copies.

use super::prepare;
use crate::device::{Effects, cpu};
use crate::error::OrPanic;
use crate::sequence::{Lazy, MemorySpace, UninitVec};
use crate::{Element, profile};
use gpu_kernels::abi::address::Address;
use gpu_kernels::grid::for_each::ForEach;
use gpu_kernels::source::{Map, Sink, Source, WriteSlot};

/// Evaluates every item of `input`.
#[track_caller]
pub fn for_each<S: Source<Item = ()>, P: MemorySpace>(mut input: Lazy<S, P>) {
    let device = input.space.device();
    let _span = profile::enter_span("for_each", device, input.len.saturating_mul(S::BYTES));
    // SAFETY: the source has `len` items in the memory of `device`, and `_prepared` outlives the pass.
    unsafe {
        let _prepared = prepare(&mut input);
        if const { !P::IS_HOST } && device.runs_kernels() {
            let kernel = ForEach::new(input.source, input.len, device.resident_threads());
            device.launch(&kernel, kernel.launch_config());
        } else {
            cpu::for_each(input.source, input.len);
        }
    }
}

fn make_store_source<S: Source, K: Sink<S::Item>>(source: S, sink: K) -> impl Source<Item = ()> {
    #[inline(always)]
    fn store_item<T>((item, slot): (T, impl WriteSlot<T>)) {
        slot.put(item);
    }
    Map(((source, sink), store_item))
}

/// Returns the effects of the closures that [`store`] would run for `input` and `sink`.
pub(super) fn query_effects<S: Source, K: Sink<S::Item>, P: MemorySpace>(
    input: Lazy<S, P>,
    sink: K,
) -> Effects {
    fn query_kernel<S: Source<Item = ()>>(_: S) -> Effects {
        Effects::of_kernel::<ForEach<S>>()
    }
    if const { P::IS_HOST } { Effects::UNKNOWN } else { query_kernel(make_store_source(input.source, sink)) }
}

/// Writes the items of `input` to `sink`.
///
/// # Safety
///
/// `sink` has `input.len` slots in `input.space`. Item `i` may be read from slot `i`, unless both are contiguous.
#[track_caller]
pub unsafe fn store<S: Source<Item: Element>, K: Sink<S::Item>>(input: Lazy<S, impl MemorySpace>, sink: K) {
    // A kernel has less latency than the driver's copy, but reaches its bandwidth only for these sizes.
    if const { S::CONTIGUOUS && K::CONTIGUOUS && !matches!(size_of::<S::Item>(), 4 | 8 | 16) } {
        // SAFETY: both are contiguous, so the caller guarantees that they are disjoint.
        unsafe { copy_bytes(input, Address::new(sink.address())) }
    } else {
        for_each(input.wrap_source(|source| make_store_source(source, sink)));
    }
}

/// Returns a buffer in which all items of `input` are initialized.
#[track_caller]
pub fn evaluate<S: Source<Item: Element>, P: MemorySpace>(input: Lazy<S, P>) -> UninitVec<S::Item, P> {
    let buffer = UninitVec::new(input.space, input.len);
    // SAFETY: the buffer is new, and has the length and the space of `input`.
    unsafe { store(input, buffer.as_slots().source) };
    buffer
}

/// Returns a vector of the items of `input`.
#[track_caller]
pub fn materialize<S: Source<Item: Element>, P: MemorySpace>(input: Lazy<S, P>) -> P::Vec<S::Item> {
    let len = input.len;
    // SAFETY: `evaluate` initializes all `len` elements.
    unsafe { evaluate(input).assume_init(len) }
}

/// Copies the items of `input` to `destination` without a kernel.
///
/// # Safety
///
/// `S` is contiguous. `destination` has capacity for the items in `input.space`, and does not overlap them.
#[track_caller]
pub unsafe fn copy_bytes<S: Source>(input: Lazy<S, impl MemorySpace>, destination: Address<S::Item>) {
    let (device, bytes) = (input.space.device(), input.len * size_of::<S::Item>());
    if bytes != 0 {
        let _span = profile::enter_span("copy", device, 2 * bytes);
        // SAFETY: the caller guarantees that both ranges are valid and disjoint.
        unsafe { device.backend().copy(input.source.address(), destination.get(), bytes).or_panic() }
    }
}

/// Copies the items of `input` to host memory.
///
/// # Safety
///
/// `S` is contiguous, and `destination` is writable for `input.len` elements.
#[track_caller]
pub unsafe fn download<S: Source>(input: Lazy<S, impl MemorySpace>, destination: *mut S::Item) {
    let (device, bytes) = (input.space.device(), input.len * size_of::<S::Item>());
    if bytes != 0 {
        let _span = profile::enter_span("download", device, bytes);
        // SAFETY: the caller guarantees that both ranges are valid.
        unsafe { device.backend().download(input.source.address(), destination.cast(), bytes).or_panic() }
    }
}
