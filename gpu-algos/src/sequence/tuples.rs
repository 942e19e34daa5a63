//! Tuples of outputs: a struct of arrays, accessed as an array of tuples.

use super::sealed::Sealed;
use super::{Lazy, Readable, Writable};
use crate::Device;
use gpu_kernels::source::{Sink, Source};
use std::ops::Range;

/// The common memory space of the `Space`s of the listed types.
macro_rules! common_space {
    ($last:ident) => { $last::Space };
    ($first:ident $($rest:ident)+) => {
        $crate::CommonSpace<$first::Space, $crate::sequence::common_space!($($rest)+)>
    };
}

/// Zips the listed fields of a tuple of `Lazy`s. Panics if their lengths or devices differ.
macro_rules! zip_all {
    (@unify $parts:ident $last:tt) => { $parts.$last.space };
    (@unify $parts:ident $first:tt $($rest:tt)+) => {
        $crate::MemorySpace::unify($parts.$first.space, $crate::sequence::zip_all!(@unify $parts $($rest)+))
    };
    ($parts:expr, $($field:tt)*) => {{
        let parts = $parts;
        let (len, space) = (parts.0.len, $crate::sequence::zip_all!(@unify parts $($field)*));
        for other_len in [$(parts.$field.len),*] {
            assert!(len == other_len, "cannot zip sequences of lengths {len} and {other_len}");
        }
        Lazy { source: ($(parts.$field.source,)*), len, space }
    }};
}

pub(crate) use {common_space, zip_all};

macro_rules! implement_for_tuples {
    ($(($($part:ident $_value:ident $field:tt),*))*) => {$(
        impl<$($part),*> Sealed for ($($part,)*) {}

        impl<$($part: Writable),*> Writable for ($($part,)*) {
            type Element = ($($part::Element,)*);
            type Space = common_space!($($part)*);

            unsafe fn get_slots(&mut self) -> Lazy<impl Sink<Self::Element> + use<$($part),*>, Self::Space> {
                // SAFETY: the caller keeps `self`, and so each field, borrowed.
                zip_all!(unsafe { ($(self.$field.get_slots(),)*) }, $($field)*)
            }
        }

        impl<$($part: Readable),*> Readable for ($($part,)*) {
            const HAS_CLOSURES: bool = $($part::HAS_CLOSURES)||*;

            unsafe fn get_elements(
                &mut self,
            ) -> Lazy<impl Source<Item = Self::Element> + Copy + use<$($part),*>, Self::Space> {
                // SAFETY: the caller keeps `self`, and so each field, borrowed.
                zip_all!(unsafe { ($(self.$field.get_elements(),)*) }, $($field)*)
            }

            fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>)) {
                $(self.$field.visit_storage(visit);)*
            }

            fn truncate_vectors(&mut self, len: usize) {
                $(self.$field.truncate_vectors(len);)*
            }
        }
    )*};
}

gpu_kernels::for_tuples!(implement_for_tuples);
