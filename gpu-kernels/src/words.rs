//! Any value as an array of 32-bit words, the unit of shuffles and of tile descriptors.

use std::hint::select_unpredictable;
use std::mem::{MaybeUninit, transmute_copy};

/// A `T`, padded to whole words.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub(crate) struct Words<T: Copy>(MaybeUninit<T>);

impl<T: Copy> Words<T> {
    pub const COUNT: usize = size_of::<T>().div_ceil(size_of::<u32>());

    #[inline(always)]
    pub fn of(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }

    #[inline(always)]
    pub fn from_fn(mut word: impl FnMut(usize) -> u32) -> Self {
        let mut words = MaybeUninit::<Self>::uninit();
        // SAFETY: `Self` is aligned to a word, and so holds `COUNT` of them. Any bytes are a `Self`.
        unsafe {
            for index in 0..Self::COUNT {
                words.as_mut_ptr().cast::<u32>().add(index).write(word(index));
            }
            words.assume_init()
        }
    }

    /// The word at `index`, which is below `COUNT`. Padding has unspecified bits.
    #[inline(always)]
    pub fn word(&self, index: usize) -> u32 {
        assert!(index < Self::COUNT);
        // SAFETY: the assertion checked that `index` is in bounds.
        freeze(unsafe { std::ptr::from_ref(self).cast::<MaybeUninit<u32>>().add(index).read() })
    }

    #[inline(always)]
    pub fn map(&self, transform: impl Fn(u32) -> u32) -> Self {
        Self::from_fn(|index| transform(self.word(index)))
    }

    /// # Safety
    /// The words are a valid `T`.
    #[inline(always)]
    pub unsafe fn value(self) -> T {
        // SAFETY: the caller guarantees that the words are a valid `T`.
        unsafe { self.0.assume_init() }
    }
}

/// Returns `value`, split into scalars. LLVM leaves a struct in local memory if it is only copied as a whole.
#[inline(always)]
pub(crate) fn in_registers<T: Copy>(value: T) -> T {
    if const { matches!(size_of::<T>(), 0 | 1 | 2 | 4 | 8) } {
        value
    } else {
        // SAFETY: the words are unchanged.
        unsafe { Words::of(value).map(|word| word).value() }
    }
}

/// `if condition { a } else { b }` without a branch, on which a warp would diverge. For a struct LLVM would
/// select between two addresses, which forces both values into local memory.
#[inline(always)]
pub fn select<T: Copy>(condition: bool, a: T, b: T) -> T {
    /// # Safety
    /// `T` has the size of `Bits`.
    #[inline(always)]
    unsafe fn select_as<Bits: Copy, T>(condition: bool, a: &T, b: &T) -> T {
        // SAFETY: the sizes are equal, and `MaybeUninit` preserves any bytes.
        unsafe {
            let [a, b]: [MaybeUninit<Bits>; 2] = [transmute_copy(a), transmute_copy(b)];
            transmute_copy(&select_unpredictable(condition, a, b))
        }
    }

    // SAFETY: the sizes match, and all words come from the same value.
    unsafe {
        if const { size_of::<T>() == 4 } {
            select_as::<u32, T>(condition, &a, &b)
        } else if const { size_of::<T>() == 8 } {
            select_as::<u64, T>(condition, &a, &b)
        } else {
            let (a, b) = (Words::of(a), Words::of(b));
            Words::from_fn(|index| select_unpredictable(condition, a.word(index), b.word(index))).value()
        }
    }
}

/// Whether one atomic access moves a whole `T`, so that racing stores cannot tear.
pub const fn is_atomic_sized<T>() -> bool {
    size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8
}

/// A relaxed atomic store of any `T` that fits one access.
/// # Safety
/// `T` satisfies [`is_atomic_sized`], `address` is valid for writes, and all concurrent accesses are such
/// stores.
#[inline(always)]
pub unsafe fn store_relaxed<T: Copy>(address: *mut T, value: T) {
    use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};
    let words = Words::of(value);
    let words = [words.word(0), words.word(Words::<T>::COUNT - 1)];
    // SAFETY: the words start with the value's bytes, and the atomic has its size and alignment.
    unsafe {
        match size_of::<T>() {
            1 => AtomicU8::from_ptr(address.cast()).store(transmute_copy(&words), Relaxed),
            2 => AtomicU16::from_ptr(address.cast()).store(transmute_copy(&words), Relaxed),
            4 => AtomicU32::from_ptr(address.cast()).store(transmute_copy(&words), Relaxed),
            _ => AtomicU64::from_ptr(address.cast()).store(transmute_copy(&words), Relaxed),
        }
    }
}

/// LLVM's `freeze`, which Rust does not expose: gives uninitialized bits an arbitrary, fixed value.
#[inline(always)]
fn freeze(mut word: MaybeUninit<u32>) -> u32 {
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    // SAFETY: assembly may take uninitialised inputs, and its outputs are initialised. On the host
    // this is a comment, which leaves the register as it is.
    unsafe {
        std::arch::asm!(
            "/* gpu-algos:llvm %r = freeze i32 %0 ret i32 %r @@ {:e} */",
            inout(reg) word,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
    std::hint::black_box(&mut word);
    // SAFETY: after the assembly, the optimizer must assume that every bit is initialized.
    unsafe { word.assume_init() }
}
