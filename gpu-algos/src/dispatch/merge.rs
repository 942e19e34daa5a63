//! Merges and set operations.

use super::buffered_output::BufferedOutput;
use super::{evaluate, prepare};
use crate::device::{TileStateBuffer, cpu::InOrder};
use crate::sequence::{Lazy, MemorySpace, Space, count_indices, map_sink};
use crate::{Device, Element, profile};
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::grid::select::BoundedSink;
use gpu_kernels::grid::sort::{MergeKernel, MergePath, SetOperationMask, merge_tile_len};
use gpu_kernels::source::{Counting, Sink, Source};
use gpu_kernels::tuning::MAX_SORTED_BYTES;
use gpu_kernels::with_tile;
use std::cmp::Ordering;

/// Merges two sorted sequences into the start of `slots`, and returns the number of results, including those
/// that do not fit. With `PAIRS`, equal items are paired and `mask` selects among them.
///
/// # Safety
///
/// The output behind `slots` stays borrowed, and `first.len + second.len` does not overflow.
#[track_caller]
pub unsafe fn merge<const PAIRS: bool, T: Element>(
    first: Lazy<impl Source<Item = T> + Copy, impl MemorySpace>,
    second: Lazy<impl Source<Item = T> + Copy, impl MemorySpace>,
    slots: Lazy<impl Sink<T>, impl MemorySpace>,
    compare: impl Fn(&T, &T) -> Ordering + Copy + Sync,
    mask: SetOperationMask,
) -> usize {
    let (space, lens) = (first.space.unify(second.space).unify(slots.space), [first.len, second.len]);
    let _span = profile::enter_span("merge", space.device(), 0);
    let (mut first, mut second) = (first.with_space(space).cache(), second.with_space(space).cache());
    let output = BufferedOutput::new(slots.with_space(space), lens[0] + lens[1]);
    // SAFETY: all operands are in `space`, and `_prepared` outlives the merge.
    unsafe {
        let _prepared = (prepare(&mut first), prepare(&mut second));
        let inputs =
            Inputs::<_, _, _, PAIRS> { first: first.source, second: second.source, lens, compare, mask };
        let count = inputs.merge_into(output.get_slots());
        output.flush(count);
        count
    }
}

/// Two sorted sources in one memory space.
#[derive(Clone, Copy)]
struct Inputs<A, B, F, const PAIRS: bool> {
    first: A,
    second: B,
    lens: [usize; 2],
    compare: F,
    mask: SetOperationMask,
}

impl<T, A, B, F, const PAIRS: bool> Inputs<A, B, F, PAIRS>
where
    T: Element,
    A: Source<Item = T> + Copy,
    B: Source<Item = T> + Copy,
    F: Fn(&T, &T) -> Ordering + Copy + Sync,
{
    /// # Safety
    ///
    /// The sources are in `slots.space`.
    #[track_caller]
    unsafe fn merge_into<K: Sink<T>, P: MemorySpace>(self, slots: Lazy<K, P>) -> usize {
        let (device, Self { first, second, lens, compare, mask }) = (slots.space.device(), self);
        profile::record_bytes(lens[0] * A::BYTES + lens[1] * B::BYTES);
        // SAFETY: the memory is that of `device`. A path reads only indices below `lens`.
        let count = unsafe {
            if const { !P::IS_HOST } && device.runs_kernels() && lens != [0, 0] {
                if const { size_of::<T>() <= MAX_SORTED_BYTES } {
                    self.launch(device, slots.into_bounded_sink())
                } else {
                    // Large items are merged by index, and copied once.
                    let first_len = lens[0];
                    let get_item = move |index: usize| match index.checked_sub(first_len) {
                        None => first.item(index),
                        Some(index) => second.item(index),
                    };
                    let compare = move |&a: &usize, &b: &usize| compare(&get_item(a), &get_item(b));
                    Inputs::<_, _, _, PAIRS> {
                        first: Counting(0),
                        second: Counting(first_len),
                        lens,
                        compare,
                        mask,
                    }
                    .launch(device, map_sink(slots, get_item).into_bounded_sink())
                }
            } else {
                let output = slots.into_bounded_sink();
                let write = move |index, item| output.put(index, item);
                host_vector::algorithms::merge(InOrder, &self.make_path(), mask, write)
            }
        };
        profile::record_bytes(count * K::BYTES);
        count
    }

    /// # Safety
    ///
    /// The result is used only by code that can access the sources.
    unsafe fn make_path(
        self,
    ) -> MergePath<usize, impl Fn(usize) -> T + Sync, impl Fn(usize) -> T + Sync, F, PAIRS> {
        let Self { first, second, lens, compare, .. } = self;
        // SAFETY: a path reads only indices below `lens`.
        unsafe {
            MergePath {
                lens,
                first: move |index| first.item(index),
                second: move |index| second.item(index),
                compare,
            }
        }
    }

    #[track_caller]
    unsafe fn launch<K: Sink<T>>(self, device: Device, output: BoundedSink<K>) -> usize {
        // SAFETY: the caller guarantees that the sources and `output` are on `device`.
        unsafe {
            with_tile!(
                two_way,
                size_of::<T>(),
                launch_tiles::<T, A, B, F, K, { PAIRS }>(self, device, output)
            )
        }
    }
}

#[track_caller]
unsafe fn launch_tiles<T, A, B, F, K, const PAIRS: bool, const THREADS: usize, const N: usize>(
    inputs: Inputs<A, B, F, PAIRS>,
    device: Device,
    output: BoundedSink<K>,
) -> usize
where
    T: Element,
    A: Source<Item = T> + Copy,
    B: Source<Item = T> + Copy,
    F: Fn(&T, &T) -> Ordering + Copy + Sync,
    K: Sink<T>,
{
    let Inputs { first, second, lens, compare, mask } = inputs;
    let (len, tile_len) = (lens[0] + lens[1], const { merge_tile_len(PAIRS, N) });
    let tile_count = len.div_ceil(tile_len);
    let config = LaunchConfig::linear::<MergeKernel<A, B, K, F, PAIRS, N>>(tile_count);
    let (storage, state) = TileStateBuffer::new(device, tile_count);
    // SAFETY: there is a split between each two tiles, and a block for each tile.
    unsafe {
        let path = inputs.make_path();
        let find_split = move |tile: usize| path.find_split(tile.wrapping_add(1).wrapping_mul(tile_len));
        let splits = evaluate(count_indices(device, tile_count - 1).map(find_split));
        let kernel = MergeKernel::<_, _, _, _, PAIRS, N> {
            first,
            second,
            lens,
            splits: splits.address,
            output,
            compare,
            mask,
            state,
        };
        device.launch(&kernel, config);
    }
    if PAIRS { storage.wait(&state) } else { len }
}
