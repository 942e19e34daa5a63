//! Outputs that reorder, convert or consume the values written to them.

use super::sealed::Sealed;
use super::{AnySpace, CommonSpace, Lazy, MemorySpace, Readable, Writable, check_index, count_indices};
use crate::device::Buffer;
use crate::error::OrPanic;
use crate::{Device, DeviceCell, Element};
use gpu_kernels::abi::address::Address;
use gpu_kernels::source::{CallbackSlot, IndexInteger, Sink, Source, WriteSlot};
use gpu_kernels::{is_atomic_sized, store_relaxed};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// The output that [`Output::rev_mut`](crate::Output::rev_mut) returns.
#[must_use]
pub struct Reversed<O>(pub(crate) O);

/// The output that [`Output::step_by_mut`](crate::Output::step_by_mut) returns.
#[must_use]
pub struct Stepped<O>(pub(crate) O, pub(crate) usize);

macro_rules! implement_strided {
    ($($adaptor:ident.$method:ident($($field:tt)?);)*) => {$(
        impl<O> Sealed for $adaptor<O> {}

        impl<O: Writable> Writable for $adaptor<O> {
            type Element = O::Element;
            type Space = O::Space;

            unsafe fn get_slots(&mut self) -> Lazy<impl Sink<O::Element> + use<O>, O::Space> {
                // SAFETY: the caller keeps `self`, and so the inner output, borrowed.
                unsafe { self.0.get_slots() }.$method($(self.$field)?)
            }
        }

        impl<O: Readable> Readable for $adaptor<O> {
            const HAS_CLOSURES: bool = O::HAS_CLOSURES;

            unsafe fn get_elements(&mut self) -> Lazy<impl Source<Item = O::Element> + Copy + use<O>, O::Space> {
                // SAFETY: the caller keeps `self`, and so the inner output, borrowed.
                unsafe { self.0.get_elements() }.$method($(self.$field)?)
            }

            fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>)) {
                self.0.visit_storage(visit);
            }
        }
    )*};
}

implement_strided! {
    Reversed.rev();
    Stepped.step_by(1);
}

/// The output that [`Output::map_output`](crate::Output::map_output) and
/// [`InPlace::map_mut`](crate::InPlace::map_mut) return.
#[must_use]
pub struct MapOutput<O, U, W, R = ()> {
    pub(crate) output: O,
    pub(crate) read: R,
    pub(crate) write: W,
    pub(crate) element: PhantomData<U>,
}

impl<O, U, W, R> Sealed for MapOutput<O, U, W, R> {}

impl<O: Writable, U: Element, W: Fn(U) -> O::Element + Copy + Sync, R> Writable for MapOutput<O, U, W, R> {
    type Element = U;
    type Space = O::Space;

    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<U> + use<O, U, W, R>, O::Space> {
        // SAFETY: the caller keeps `self`, and so the inner output, borrowed.
        map_sink(unsafe { self.output.get_slots() }, self.write)
    }
}

/// Returns slots that pass each value through `convert` before they write it to `slots`.
pub fn map_sink<T, U, K: Sink<T>, P: MemorySpace, W: Fn(U) -> T + Copy + Sync>(
    slots: Lazy<K, P>,
    convert: W,
) -> Lazy<impl Sink<U>, P> {
    slots.map(move |slot| CallbackSlot(move |value| slot.put(convert(value))))
}

impl<O: Readable, U: Element, W, R> Readable for MapOutput<O, U, W, R>
where
    W: Fn(U) -> O::Element + Copy + Sync,
    R: Fn(O::Element) -> U + Copy + Sync,
{
    const HAS_CLOSURES: bool = true;

    unsafe fn get_elements(&mut self) -> Lazy<impl Source<Item = U> + Copy + use<O, U, W, R>, O::Space> {
        // SAFETY: the caller keeps `self`, and so the inner output, borrowed.
        unsafe { self.output.get_elements() }.map(self.read)
    }

    fn visit_storage(&mut self, visit: &mut dyn FnMut(Device, Range<usize>)) {
        self.output.visit_storage(visit);
    }
}

/// The output that [`Output::permuted_mut`](crate::Output::permuted_mut) returns.
#[must_use]
pub struct Permuted<O, I, P> {
    pub(crate) output: O,
    pub(crate) indices: Lazy<I, P>,
    /// One bit per element of `output`. Only the thread that sets a bit writes that element.
    pub(crate) written_bitmap: Option<Buffer>,
}

impl<O, I, P> Sealed for Permuted<O, I, P> {}

impl<O: Writable, I: Source<Item: IndexInteger> + Copy, P: MemorySpace> Writable for Permuted<O, I, P> {
    type Element = O::Element;
    type Space = CommonSpace<O::Space, P>;

    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<O::Element> + use<O, I, P>, Self::Space> {
        // SAFETY: the caller keeps `self` borrowed, which holds the inner output and the bitmap.
        unsafe { permute_slots(self.output.get_slots(), self.indices, &mut self.written_bitmap) }
    }
}

/// # Safety
///
/// `written_bitmap` is not changed or dropped while the result is in use.
#[track_caller]
unsafe fn permute_slots<
    T: Element,
    K: Sink<T>,
    I: Source<Item: IndexInteger> + Copy,
    P: MemorySpace,
    Q: MemorySpace,
>(
    slots: Lazy<K, P>,
    indices: Lazy<I, Q>,
    written_bitmap: &mut Option<Buffer>,
) -> Lazy<impl Sink<T> + use<T, K, I, P, Q>, CommonSpace<P, Q>> {
    let Lazy { source: sink, len, space } = slots;
    let mut bitmap = Address::<DeviceCell<u32>>::new(0);
    if !(P::IS_ANY || K::CONTIGUOUS && is_atomic_sized::<T>()) {
        bitmap = written_bitmap
            .insert(Buffer::zeroed::<u32>(space.device(), len.div_ceil(32)).or_panic())
            .address();
    }
    indices.with_space(space.unify(indices.space)).map(move |index| {
        // SAFETY: `index` is checked. A repeated index is harmless if the store is atomic or the output has
        // no memory; otherwise the bitmap admits one writer.
        CallbackSlot(move |value| unsafe {
            let index = check_index(index, len);
            let bit = 1 << (index % 32);
            if const { K::CONTIGUOUS && is_atomic_sized::<T>() } {
                store_relaxed(Address::<T>::new(sink.address()).pointer().add(index), value);
            } else if const { P::IS_ANY }
                || (*bitmap.pointer().add(index / 32)).fetch_or(bit, Relaxed) & bit == 0
            {
                sink.item(index).put(value);
            }
        })
    })
}

struct CallbackOutput<T, F>(usize, F, PhantomData<T>);

impl<T, F> Sealed for CallbackOutput<T, F> {}

impl<T: Element, F: Fn(usize, T) + Copy + Sync> Writable for CallbackOutput<T, F> {
    type Element = T;
    type Space = AnySpace;

    unsafe fn get_slots(&mut self) -> Lazy<impl Sink<T> + use<T, F>, AnySpace> {
        make_callback_sink(self.0, self.1)
    }
}

pub fn make_callback_sink<T, F: Fn(usize, T) + Copy + Sync>(
    len: usize,
    callback: F,
) -> Lazy<impl Sink<T>, AnySpace> {
    count_indices(AnySpace, len).map(move |index| CallbackSlot(move |value| callback(index, value)))
}

/// An [`Output`](crate::Output) of `len` elements that calls `callback` with each index and value.
///
/// # Examples
///
/// ```
/// use gpu_algos::{output_with, prelude::*};
///
/// let show = output_with(3, |i, sum: i32| dprint!("{i}:{sum} "));
/// let text = gpu_algos::capture(|| DeviceVec::from([1, 2, 3]).inclusive_scan_into(show, |a, b| a + b));
/// assert_eq!(text, "0:1 1:3 2:6 ");
/// ```
#[doc(alias = "tabulate_output_iterator")]
pub fn output_with<T: Element>(
    len: usize,
    callback: impl Fn(usize, T) + Copy + Sync,
) -> impl Writable<Element = T, Space = AnySpace> {
    CallbackOutput(len, callback, PhantomData)
}

/// An [`Output`](crate::Output) of `len` elements that stores nothing.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let mut indices = DeviceVec::zeroed(2);
/// DeviceVec::from([0, 5, 0, 7]).enumerate().copy_if_into((&mut indices, discard(2)), |(_, n)| n != 0);
/// assert_eq!(indices, [1, 3]);
/// ```
#[doc(alias = "discard_iterator")]
pub fn discard<T: Element>(len: usize) -> impl Writable<Element = T, Space = AnySpace> {
    output_with(len, |_, _| ())
}
