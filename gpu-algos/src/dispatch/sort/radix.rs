//! Launches the radix sort.

use super::{allocate_scratch, copy_elements, indirect};
use crate::device::{Buffer, LaunchOptions};
use crate::error::OrPanic;
use crate::{Device, Element, MemorySpace, SliceMut, profile};
use gpu_kernels::abi::address::Address;
use gpu_kernels::grid::sort::{Bits, DigitHistogram, Encoding, RadixSortState, Sweep};
use gpu_kernels::tuning::{
    MAX_SORTED_BYTES, SMALL_RADIX_BYTES, max_len_of_small_radix_tiles, max_len_without_radix,
    radix_prefetch_distance,
};
use gpu_kernels::with_tile;

/// Sorts `keys` with `values` and returns `true`, unless the merge sort is faster or `K` is not a primitive.
///
/// # Safety
///
/// `values` has one mutably borrowed element per key, in `keys.space`.
#[track_caller]
pub(super) unsafe fn try_sort<K: Element, V: Element, P: MemorySpace>(
    keys: &mut SliceMut<K, P>,
    values: Address<V>,
    descending: bool,
) -> bool {
    let (device, len) = (keys.space.device(), keys.len);
    // All primitives of one size share their kernels.
    macro_rules! try_key_types {
        ($($bits:ty),*) => {$(
            if const { !P::IS_HOST && size_of::<K>() == size_of::<$bits>() && align_of::<K>() == align_of::<$bits>() }
                && device.runs_kernels()
                && len > max_len_without_radix(device.resident_threads(), size_of::<K>())
                && let Some(encoding) = Encoding::<$bits>::of::<K>()
            {
                let encoding = if descending { encoding.reversed() } else { encoding };
                // SAFETY: `keys` is mutably borrowed, and the caller guarantees `values`.
                unsafe { sort_by_radix(Keys { device, address: Address::new(keys.address.get()), len, encoding }, values) };
                return true;
            }
        )*};
    }
    try_key_types!(u8, u16, u32, u64, u128);
    false
}

#[derive(Clone, Copy)]
struct Keys<B> {
    device: Device,
    address: Address<B>,
    len: usize,
    encoding: Encoding<B>,
}

#[track_caller]
unsafe fn sort_by_radix<B: Bits, V: Element>(keys: Keys<B>, values: Address<V>) {
    // SAFETY: the caller guarantees both arrays, and the indirect sort has one address per key.
    unsafe {
        if const { size_of::<B>() + size_of::<V>() <= SMALL_RADIX_BYTES }
            && keys.len <= max_len_of_small_radix_tiles(keys.device.resident_threads())
        {
            with_tile!(small_radix, size_of::<B>() + size_of::<V>(), run_passes::<B, V>(keys, values));
        } else if const { size_of::<B>() + size_of::<V>() <= MAX_SORTED_BYTES } {
            with_tile!(radix, size_of::<B>() + size_of::<V>(), run_passes::<B, V>(keys, values));
        } else {
            indirect::permute_elements(keys.device, values, keys.len, |addresses| {
                with_tile!(
                    radix,
                    size_of::<B>() + size_of::<usize>(),
                    run_passes::<B, usize>(keys, addresses)
                );
            });
        }
    }
}

#[track_caller]
unsafe fn run_passes<B: Bits, V: Element, const THREADS: usize, const N: usize>(
    keys: Keys<B>,
    values: Address<V>,
) {
    let (Keys { device, address, len, encoding }, pass_count) = (keys, size_of::<B>());
    let state = RadixSortState::new(pass_count, len, THREADS * N);
    let state = if device.is_gpu() { state } else { state.with_short_portions() };
    let (scratch_keys, scratch_values) =
        (allocate_scratch::<B>(device, len), allocate_scratch::<V>(device, len));
    let memory = Buffer::zeroed::<u64>(device, state.words()).or_panic();
    profile::record_bytes(len * (size_of::<B>() + 2 * pass_count * (size_of::<B>() + size_of::<V>())));
    let prefetch_items = radix_prefetch_distance(device.resident_threads()) * THREADS * N;
    let state = state.at(memory.address());
    let (mut keys, mut values) = ([address, scratch_keys.address()], [values, scratch_values.address()]);
    // SAFETY: each array has `len` elements, and the histogram precedes the passes, which run in digit order.
    unsafe {
        let histogram = DigitHistogram { keys: address, len, encoding, state };
        device.launch(&histogram, histogram.launch_config(device.resident_threads()));
        for digit_index in 0..pass_count {
            let encodings =
                [0, pass_count - 1].map(|end| if digit_index == end { encoding } else { Encoding::none() });
            let sweep = Sweep::<B, V, THREADS, N> {
                keys,
                values,
                len,
                digit_index: digit_index as u32,
                encodings,
                state,
                prefetch_items,
            };
            device.launch(
                &sweep,
                LaunchOptions::followed_if(digit_index + 1 < pass_count, sweep.launch_config()),
            );
            keys.reverse();
            values.reverse();
        }
        if !pass_count.is_multiple_of(2) {
            copy_elements(device, keys, len);
            copy_elements(device, values, len);
        }
    }
}
