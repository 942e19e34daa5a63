//! Sorts large elements indirectly: their addresses are sorted, and each element then moves once.

use super::{allocate_scratch, copy_elements};
use crate::dispatch::{evaluate, store};
use crate::sequence::{Lazy, count_indices};
use crate::{Device, Element};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{Source, Write};
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Calls `permute` on an array of the addresses of `len` elements, and permutes the elements likewise.
///
/// # Safety
///
/// The elements are mutably borrowed on `device`, and `permute` leaves a permutation of the addresses.
#[track_caller]
pub(super) unsafe fn permute_elements<T: Element>(
    device: Device,
    elements: Address<T>,
    len: usize,
    permute: impl FnOnce(Address<usize>),
) {
    let (addresses, permuted) =
        (evaluate(list_addresses(device, elements, len)), allocate_scratch::<T>(device, len));
    let (addresses, output) = (addresses.address, permuted.address::<T>());
    permute(addresses);
    // SAFETY: each address is that of an element, `output` has `len` elements, and each word type is at most as
    // aligned as `T`.
    unsafe {
        if const { align_of::<T>() >= 8 } {
            gather_words::<T, u64>(device, addresses, len, output);
        } else if const { align_of::<T>() == 4 } {
            gather_words::<T, u32>(device, addresses, len, output);
        } else {
            gather_words::<T, u8>(device, addresses, len, output);
        }
        copy_elements(device, [output, elements], len);
    }
}

fn list_addresses<T>(device: Device, first: Address<T>, len: usize) -> Lazy<impl Source<Item = usize>> {
    let first = first.get();
    count_indices(device, len).map(move |index| first.wrapping_add(index.wrapping_mul(size_of::<T>())))
}

/// Returns a comparator of the elements at two addresses.
///
/// # Safety
///
/// The result is called only with addresses of `T`s.
pub(super) unsafe fn make_comparator<T>(
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) -> impl Fn(&usize, &usize) -> Ordering + Sync {
    // SAFETY: the caller guarantees that `a` and `b` are addresses of `T`s.
    move |&a, &b| unsafe { compare(&*Address::new(a).pointer(), &*Address::new(b).pointer()) }
}

/// Copies the elements at `len` addresses to `output`. One word per thread keeps the accesses coalesced.
#[track_caller]
unsafe fn gather_words<T, Word: Element>(
    device: Device,
    addresses: Address<usize>,
    len: usize,
    output: Address<T>,
) {
    // SAFETY: each index is that of a word of one of the elements.
    unsafe {
        let load_word = move |index: usize| {
            let words_per_element = const { size_of::<T>() / size_of::<Word>() };
            let element =
                Address::<MaybeUninit<Word>>::new(*addresses.pointer().add(index / words_per_element));
            *element.pointer().add(index % words_per_element)
        };
        let word_count = len * (size_of::<T>() / size_of::<Word>());
        store(count_indices(device, word_count).map(load_word), Write::new(Address::new(output.get())));
    }
}
