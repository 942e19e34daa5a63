//! Vectorized loads and stores of `N` consecutive elements.

use crate::arch::prevent_access_merging;
use std::mem::MaybeUninit;

/// The bytes that a GPU thread moves in one instruction.
pub const VECTOR_BYTES: usize = 16;

pub(super) type Registers<T, const N: usize> = [MaybeUninit<T>; N];

/// The number of elements of `element_bytes` in one vectorized access: 1, 2, 4, 8 or 16.
pub const fn vector_width(element_bytes: usize) -> usize {
    match element_bytes {
        0 | VECTOR_BYTES.. => 1,
        _ => VECTOR_BYTES / element_bytes.next_power_of_two(),
    }
}

/// The size of the largest access that divides `N` elements.
const fn access_bytes<T, const N: usize>() -> usize {
    1 << (size_of::<[T; N]>() | VECTOR_BYTES).trailing_zeros()
}

#[inline(always)]
pub(super) fn is_aligned<T, const N: usize>(first: *const T) -> bool {
    first.addr().is_multiple_of(const { access_bytes::<T, N>() })
}

/// `memory` holds `N` elements, and is aligned if `is_aligned`.
#[inline(always)]
pub(super) unsafe fn load<T, const N: usize>(memory: *const T, is_aligned: bool) -> Registers<T, N> {
    let mut staged = [const { MaybeUninit::<T>::uninit() }; N];
    let registers = staged.as_mut_ptr().cast::<T>();
    // SAFETY: the caller guarantees that `memory` is readable for `N` elements, and its alignment.
    unsafe {
        if is_aligned {
            prevent_access_merging();
            copy_vector::<T, N>(memory, registers, true);
            prevent_access_merging();
        } else {
            (0..N).for_each(|offset| registers.add(offset).copy_from_nonoverlapping(memory.add(offset), 1));
        }
    }
    staged
}

/// `memory` is writable for `N` elements. Those with a bit in `skipped` are not written.
#[inline(always)]
pub(super) unsafe fn store<T, const N: usize>(memory: *mut T, staged: &Registers<T, N>, skipped: u32) {
    let registers = staged.as_ptr().cast::<T>();
    // SAFETY: the caller guarantees that `memory` is writable for `N` elements, and the alignment is tested.
    unsafe {
        if skipped == 0 && is_aligned::<T, N>(memory) {
            copy_vector::<T, N>(registers, memory, false);
            return prevent_access_merging();
        }
        for offset in 0..N {
            if skipped >> offset & 1 == 0 {
                memory.add(offset).copy_from_nonoverlapping(registers.add(offset), 1);
            }
        }
    }
}

/// Copies `N` elements to or from memory that is aligned for a vectorized access.
#[inline(always)]
unsafe fn copy_vector<T, const N: usize>(source: *const T, destination: *mut T, is_load: bool) {
    #[repr(C, align(16))]
    struct Word128([u32; 4]);

    let bytes = size_of::<[T; N]>();
    // SAFETY: the caller guarantees that both sides hold `N` elements, and that the side in memory is aligned.
    unsafe {
        if const { access_bytes::<T, N>() == 16 } {
            copy_words::<T, Word128>(source.cast(), destination.cast(), bytes, is_load);
        } else if const { access_bytes::<T, N>() == 8 } {
            copy_words::<T, u64>(source.cast(), destination.cast(), bytes, is_load);
        } else if const { access_bytes::<T, N>() == 4 } {
            copy_words::<T, u32>(source.cast(), destination.cast(), bytes, is_load);
        } else {
            destination.copy_from_nonoverlapping(source, N);
        }
    }
}

#[inline(always)]
unsafe fn copy_words<T, Word>(
    source: *const MaybeUninit<Word>,
    destination: *mut MaybeUninit<Word>,
    bytes: usize,
    is_load: bool,
) {
    for index in 0..bytes / size_of::<Word>() {
        let mut word = MaybeUninit::uninit();
        // SAFETY: both sides hold `bytes`, and the side in memory is aligned.
        unsafe {
            if is_load {
                word = source.add(index).read();
                copy_in_registers::<T, Word>(&word, destination.add(index));
            } else {
                copy_in_registers::<T, Word>(source.add(index), &mut word);
                destination.add(index).write(word);
            }
        }
    }
}

/// Where `T`s straddle words, LLVM keeps the elements in registers only if it sees single bytes.
#[inline(always)]
unsafe fn copy_in_registers<T, Word>(source: *const MaybeUninit<Word>, destination: *mut MaybeUninit<Word>) {
    // SAFETY: both point to a word, which may be unaligned.
    unsafe {
        if const { size_of::<T>().is_power_of_two() || size_of::<T>().is_multiple_of(4) } {
            destination.write_unaligned(source.read_unaligned());
        } else {
            let (source, destination) =
                (source.cast::<MaybeUninit<u8>>(), destination.cast::<MaybeUninit<u8>>());
            (0..size_of::<Word>()).for_each(|byte| destination.add(byte).write(source.add(byte).read()));
        }
    }
}

/// Calls `$receiver.$method::<N>(...)` with the `N` that `$vector_width`, a result of [`vector_width`], equals.
macro_rules! with_vector_width {
    ($vector_width:expr, $receiver:ident.$method:ident$arguments:tt) => {
        if const { $vector_width == 1 } {
            $receiver.$method::<1>$arguments
        } else if const { $vector_width == 2 } {
            $receiver.$method::<2>$arguments
        } else if const { $vector_width == 4 } {
            $receiver.$method::<4>$arguments
        } else if const { $vector_width == 8 } {
            $receiver.$method::<8>$arguments
        } else {
            $receiver.$method::<16>$arguments
        }
    };
}

pub(crate) use with_vector_width;
