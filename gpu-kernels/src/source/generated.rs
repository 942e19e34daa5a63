//! Sources without storage.

use super::{Misalignment, Source};
use num_traits::PrimInt;

/// A primitive integer type, used as an index or a counter. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a primitive integer, so it cannot be an index or offset"
)]
pub trait IndexInteger: PrimInt + Send + Sync + std::fmt::Debug + 'static + sealed::Sealed {
    /// This number plus `steps`, in wrapping arithmetic.
    fn forward(self, steps: usize) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! implement_for_integers {
    ($($integer:ty),*) => {$(
        impl sealed::Sealed for $integer {}

        impl IndexInteger for $integer {
            #[inline(always)]
            fn forward(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )*};
}

implement_for_integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

/// The ascending integers, starting at the field.
#[derive(Clone, Copy, Debug)]
pub struct Counting<T>(pub T);

/// The field, at every index.
#[derive(Clone, Copy, Debug)]
pub struct Constant<T>(pub T);

/// The part of [`Source`] that both share.
macro_rules! implement_without_storage {
    () => {
        type Item = T;
        type Staged<const N: usize> = ();
        const MAX_ELEMENT_BYTES: usize = 0;
        const BYTES: usize = 0;

        fn misalignment(&self, _: usize) -> Option<Misalignment> {
            None
        }

        #[inline(always)]
        fn is_aligned<const N: usize>(&self, _: usize) -> bool {
            true
        }

        #[inline(always)]
        unsafe fn stage<const N: usize>(&self, _: usize, _: bool) {}

        #[inline(always)]
        unsafe fn staged_item<const N: usize>(&self, (): &mut (), _: usize, index: usize) -> T {
            // SAFETY: every index is valid.
            unsafe { self.item(index) }
        }
    };
}

// SAFETY: accesses no memory.
unsafe impl<T: IndexInteger> Source for Counting<T> {
    implement_without_storage!();

    #[inline(always)]
    unsafe fn item(&self, index: usize) -> T {
        self.0.forward(index)
    }

    fn skip(self, count: usize) -> Self {
        Self(self.0.forward(count))
    }
}

// SAFETY: accesses no memory.
unsafe impl<T: Copy + Sync> Source for Constant<T> {
    implement_without_storage!();

    #[inline(always)]
    unsafe fn item(&self, _: usize) -> T {
        self.0
    }

    fn skip(self, _: usize) -> Self {
        self
    }
}
