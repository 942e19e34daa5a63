//! Inclusive and exclusive scans, plain and keyed.

use super::buffered_output::BufferedOutput;
use super::{prepare, store};
use crate::device::{TileStateBuffer, cpu::InOrder};
use crate::sequence::{Host, Lazy, MemorySpace, Space, UninitVec, Writable, check_copy_len, map_sink};
use crate::{Element, profile};
use gpu_kernels::abi::address::Address;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::grid::{scan::Scan, tile::Tiled};
use gpu_kernels::source::{Sink, Source};
use gpu_kernels::tuning::prefetch_distance;
use std::mem::MaybeUninit;

/// Writes the scan of `input` to all elements of `output`. Panics if their lengths differ.
///
/// `init` is given exactly if the scan is `EXCLUSIVE`. Item `i` may be read from element `i` of `output`.
#[track_caller]
pub fn scan<const EXCLUSIVE: bool, T: Element>(
    input: Lazy<impl Source<Item = T>, impl MemorySpace>,
    mut output: impl Writable<Element = T>,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
) {
    // SAFETY: the lengths and the spaces are checked, and a scan writes every slot.
    unsafe {
        let slots = output.get_slots();
        check_copy_len(input.len, slots.len);
        let input = input.unify_space(slots.space);
        let _span = profile::enter_span("scan", input.space.device(), 0);
        let output = BufferedOutput::new(slots.with_space(input.space), slots.len);
        scan_to_sink::<EXCLUSIVE, _, _, _, _, _>(input, output.get_slots().source, init, operator);
        output.flush(slots.len);
    }
}

/// Like [`scan`], but restarts at each item whose flag is set. In an exclusive scan, the value of such an
/// item is the result for the next one.
#[track_caller]
pub fn scan_by_key<const EXCLUSIVE: bool, T: Element>(
    input: Lazy<impl Source<Item = (bool, T)>, impl MemorySpace>,
    mut output: impl Writable<Element = T>,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
) {
    let operator = move |left: (bool, T), right: (bool, T)| {
        (left.0 | right.0, if right.0 { right.1 } else { operator(left.1, right.1) })
    };
    // SAFETY: the lengths and the spaces are checked, and a scan writes every slot.
    unsafe {
        let slots = output.get_slots();
        check_copy_len(input.len, slots.len);
        let input = input.unify_space(slots.space);
        let _span = profile::enter_span("scan", input.space.device(), 0);
        let output = BufferedOutput::new(slots.with_space(input.space), slots.len);
        let sink = map_sink(output.get_slots(), |(_, value): (bool, T)| value).source;
        scan_to_sink::<EXCLUSIVE, _, _, _, _, _>(input, sink, init.map(|init| (true, init)), operator);
        output.flush(slots.len);
    }
}

/// # Safety
///
/// `output` has `input.len` slots in `input.space`.
#[track_caller]
pub(super) unsafe fn scan_to_sink<const EXCLUSIVE: bool, T, S, K, P, F>(
    mut input: Lazy<S, P>,
    output: K,
    init: Option<T>,
    operator: F,
) where
    T: Element,
    S: Source<Item = T>,
    K: Sink<T>,
    P: MemorySpace,
    F: Fn(T, T) -> T + Sync,
{
    assert_eq!(init.is_some(), EXCLUSIVE, "`init` must be given exactly if the scan is exclusive");
    let device = input.space.device();
    let _span = profile::enter_span("scan", device, input.len.saturating_mul(S::BYTES + K::BYTES));
    // SAFETY: the caller guarantees the slots. There is a block for each tile, and each index is read once.
    unsafe {
        let (_prepared, Lazy { source, len, space }) = (prepare(&mut input), input);
        if const { !P::IS_HOST } && device.runs_kernels() {
            let (rows, tile_count) =
                Scan::<S, K, F, EXCLUSIVE>::rows_and_tiles(len, device.resident_threads());
            let config = LaunchConfig::linear::<Scan<S, K, F, EXCLUSIVE>>(tile_count);
            let (_storage, state) = TileStateBuffer::new(device, tile_count);
            let init = init.map_or(MaybeUninit::uninit(), MaybeUninit::new);
            let prefetch_tiles = prefetch_distance(device.resident_threads());
            let kernel = Scan::<_, _, _, EXCLUSIVE> {
                source,
                len,
                rows,
                output,
                init,
                operator,
                prefetch_tiles,
                state,
            };
            device.launch(&kernel, config);
        } else {
            // The CPU form makes two passes over its results, so they must be readable.
            let scratch = UninitVec::<T, P>::new(space, if K::CONTIGUOUS { 0 } else { len });
            let results = if K::CONTIGUOUS { Address::new(output.address()) } else { scratch.address };
            let get_item = |index| source.item(index);
            host_vector::algorithms::scan(InOrder, len, get_item, results.pointer(), init, operator);
            if const { !K::CONTIGUOUS } {
                store(scratch.as_slice(len).with_space(Host), output);
            }
        }
    }
}
