//! Zipped sources: a tuple of sources yields tuples of items.

use super::{Evaluator, Misalignment, Source, WriteSlot};
use std::ops::Range;

macro_rules! implement_for_tuples {
    ($(($($source:ident $value:ident $field:tt),*))*) => {$(
        // SAFETY: accesses what its fields access. Each method forwards its caller's guarantees to them.
        #[allow(clippy::undocumented_unsafe_blocks)]
        unsafe impl<$($source: Source),*> Source for ($($source,)*) {
            type Item = ($($source::Item,)*);
            type Staged<const N: usize> = ($($source::Staged<N>,)*);
            const MAX_ELEMENT_BYTES: usize = {
                let mut max_bytes = 0;
                $(if $source::MAX_ELEMENT_BYTES > max_bytes {
                    max_bytes = $source::MAX_ELEMENT_BYTES;
                })*
                max_bytes
            };
            const BYTES: usize = 0 $(+ $source::BYTES)*;
            const HAS_CLOSURES: bool = $($source::HAS_CLOSURES)||*;

            unsafe fn prepare(&mut self, range: Range<usize>, evaluator: &mut impl Evaluator) {
                unsafe { $(self.$field.prepare(range.clone(), evaluator);)* }
            }

            #[inline(always)]
            unsafe fn item(&self, index: usize) -> Self::Item {
                unsafe { ($(self.$field.item(index),)*) }
            }

            fn skip(self, count: usize) -> Self {
                ($(self.$field.skip(count),)*)
            }

            fn misalignment(&self, vector_width: usize) -> Option<Misalignment> {
                [$(self.$field.misalignment(vector_width)),*].into_iter().flatten().max_by_key(|misalignment| misalignment.written)
            }

            #[inline(always)]
            fn is_aligned<const N: usize>(&self, first: usize) -> bool {
                $(self.$field.is_aligned::<N>(first))&*
            }

            #[inline(always)]
            fn prefetch(&self, index: usize) {
                $(self.$field.prefetch(index);)*
            }

            #[inline(always)]
            unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> Self::Staged<N> {
                unsafe { ($(self.$field.stage(first, is_aligned),)*) }
            }

            #[inline(always)]
            unsafe fn staged_item<const N: usize>(
                &self,
                staged: &mut Self::Staged<N>,
                offset: usize,
                index: usize,
            ) -> Self::Item {
                unsafe { ($(self.$field.staged_item(&mut staged.$field, offset, index),)*) }
            }

            #[inline(always)]
            unsafe fn write_back<const N: usize>(&self, staged: &Self::Staged<N>, first: usize, failed: u32) {
                unsafe { $(self.$field.write_back(&staged.$field, first, failed);)* }
            }
        }

        impl<$($value, $source: WriteSlot<$value>),*> WriteSlot<($($value,)*)> for ($($source,)*) {
            #[inline(always)]
            fn put(self, value: ($($value,)*)) {
                $(self.$field.put(value.$field);)*
            }
        }
    )*};
}

crate::for_tuples!(implement_for_tuples);

/// Calls a macro with the names and fields of each size of tuple that can be zipped.
#[doc(hidden)]
#[macro_export]
macro_rules! for_tuples {
    ($call:ident) => {
        $call! {
            (A T 0, B U 1)
            (A T 0, B U 1, C V 2)
            (A T 0, B U 1, C V 2, D W 3)
            (A T 0, B U 1, C V 2, D W 3, E X 4)
            (A T 0, B U 1, C V 2, D W 3, E X 4, F Y 5)
            (A T 0, B U 1, C V 2, D W 3, E X 4, F Y 5, G Z 6)
            (A T 0, B U 1, C V 2, D W 3, E X 4, F Y 5, G Z 6, H Q 7)
        }
    };
}
