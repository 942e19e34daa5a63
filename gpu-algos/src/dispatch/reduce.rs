//! Reductions, and the search for the first match.

use super::prepare;
use crate::device::{TileStateBuffer, cpu};
use crate::sequence::{Lazy, MemorySpace};
use crate::{Device, Element, profile};
use gpu_kernels::abi::address::Address;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::grid::{reduce::Reduce, tile::Tiled};
use gpu_kernels::source::{Matches, NO_MATCH, Source};
use gpu_kernels::tuning::reduce_tiles_per_block;
use std::ops::Range;

/// Combines `init` and the items of `input`. Returns `None` if there are neither.
#[track_caller]
pub fn reduce<T: Element>(
    input: Lazy<impl Source<Item = T>, impl MemorySpace>,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    // SAFETY: there is no output.
    unsafe { reduce_into(input, init, operator, None) }
}

/// Like [`reduce`], but a kernel writes its result to `output` if that is given, and `None` is returned.
///
/// # Safety
///
/// `output` is writable in `input.space`.
#[track_caller]
pub unsafe fn reduce_into<T: Element, S: Source<Item = T>, P: MemorySpace>(
    mut input: Lazy<S, P>,
    init: Option<T>,
    operator: impl Fn(T, T) -> T + Sync,
    output: Option<Address<T>>,
) -> Option<T> {
    let device = input.space.device();
    let _span = profile::enter_span("reduce", device, input.len.saturating_mul(S::BYTES));
    // SAFETY: the source has `len` items in the memory of `device`, and each index is read once.
    unsafe {
        let (_prepared, Lazy { source, len, .. }) = (prepare(&mut input), input);
        if const { !P::IS_HOST } && device.runs_kernels() && len != 0 {
            launch_reduce(device, source, 0..len, init, operator, output)
        } else {
            host_vector::algorithms::reduce(cpu::InOrder, len, |index| source.item(index), init, operator)
        }
    }
}

/// Returns the index of the first `true` item. Later items neither print nor panic.
#[track_caller]
pub fn find_first<S: Source<Item = bool> + Copy, P: MemorySpace>(mut flags: Lazy<S, P>) -> Option<usize> {
    /// A GPU reads this many items in about the time of a launch.
    const INITIAL_CHUNK_LEN: usize = 1 << 22;
    let device = flags.space.device();
    let _span = profile::enter_span("search", device, 0);
    // SAFETY: the source has `len` items in the memory of `device`, and each chunk is within them.
    unsafe {
        let (_prepared, Lazy { source, len, .. }) = (prepare(&mut flags), flags);
        if const { !P::IS_HOST } && device.runs_kernels() {
            let mut start = 0;
            while start < len {
                let end = len.min(start.saturating_mul(16).max(INITIAL_CHUNK_LEN));
                profile::record_bytes((end - start).saturating_mul(S::BYTES));
                match launch_reduce(device, Matches { source }, start..end, None, Ord::min, None) {
                    Some(NO_MATCH) => start = end,
                    index => return index,
                }
            }
            None
        } else {
            let index = cpu::find(len, &|index| source.item(index));
            profile::record_bytes(index.map_or(len, |index| index + 1).saturating_mul(S::BYTES));
            index
        }
    }
}

/// # Safety
///
/// `range` is not empty and is within `source`. `source` and `output` are in the memory of `device`.
#[track_caller]
unsafe fn launch_reduce<T: Element, S: Source<Item = T>, F: Fn(T, T) -> T + Sync>(
    device: Device,
    source: S,
    range: Range<usize>,
    init: Option<T>,
    operator: F,
    output: Option<Address<T>>,
) -> Option<T> {
    let tile_count = Reduce::<S, F>::tiles(range.len());
    let tiles_per_block = reduce_tiles_per_block(tile_count, device.resident_threads());
    let block_count = tile_count.div_ceil(tiles_per_block as usize);
    let config = LaunchConfig::linear::<Reduce<S, F>>(block_count);
    let (storage, state) = TileStateBuffer::new(device, block_count);
    let kernel =
        Reduce { source, range: [range.start, range.end], tiles_per_block, init, operator, state, output };
    // SAFETY: the blocks cover all tiles, and the caller guarantees that the memory is the device's.
    unsafe { device.launch(&kernel, config) };
    if output.is_some() { None } else { Some(storage.wait(&state)) }
}
