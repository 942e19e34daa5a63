//! Element-wise algorithms, and access to items from the host.

use crate::dispatch::{self, Prepared};
use crate::sequence::UninitVec;
use crate::{DeviceVec, Element, Host, HostVec, Lazy, MemorySpace, Sequence, Slice, SliceMut};
use gpu_kernels::source::Source;
use std::fmt;
use std::ops::Range;

macro_rules! collect_methods {
    () => {
        /// Calls `function` with each item. If one call panics, the others still run.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let text = gpu_algos::capture(|| DeviceVec::from([1, 2]).for_each(|n| dprintf!("<%d>", n)));
        /// assert_eq!(text, "<1><2>");
        /// ```
        #[doc(alias = "for_each_n")]
        #[track_caller]
        fn for_each<F: Fn(Self::Item) + Sync>(self, function: F) {
            dispatch::for_each(self.iter().map(function));
        }

        /// A new vector of the results of `function`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let k = 2.5;
        /// assert_eq!(DeviceVec::from([2, 4]).transform(|n: i32| k * n as f32), [5.0, 10.0]);
        /// ```
        #[doc(alias = "transform_n", alias = "replace_copy", alias = "replace_copy_if")]
        #[must_use = "use `for_each` if only the closure's effects matter"]
        #[track_caller]
        fn transform<U: Element, F: Fn(Self::Item) -> U + Sync>(self, function: F) -> VecIn<Self::Space, U> {
            dispatch::materialize(self.iter().map(function))
        }

        /// The items, in a new `DeviceVec`, `HostVec` or `Vec`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let evens: DeviceVec<u32> = counting(0..3).map(|i| 2 * i).collect();
        /// assert_eq!(evens, [0, 2, 4]);
        /// ```
        #[doc(alias = "tabulate")]
        #[must_use]
        #[track_caller]
        fn collect<C: FromLazy<Self::Item>>(self) -> C {
            C::from_lazy(self.iter())
        }

        /// The items, in a `Vec`.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::filled(2, 7).to_vec(), vec![7, 7]);
        /// ```
        #[must_use]
        #[track_caller]
        fn to_vec(self) -> Vec<Self::Item>
        where
            Self::Item: Element,
        {
            collect::copy_to_host(self.iter()).into()
        }

        /// The items, in a [`HostVec`].
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// assert_eq!(DeviceVec::filled(2, 7).to_host(), HostVec::filled(2, 7));
        /// ```
        #[must_use]
        #[track_caller]
        fn to_host(self) -> HostVec<Self::Item>
        where
            Self::Item: Element,
        {
            collect::copy_to_host(self.iter())
        }

        /// Copies the elements to a slice on the host. Panics if the lengths differ.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let mut pair = [0; 2];
        /// DeviceVec::from([1, 2, 3]).slice(1..).copy_to_slice(&mut pair);
        /// assert_eq!(pair, [2, 3]);
        /// ```
        #[track_caller]
        fn copy_to_slice<'a, T: Element + 'a>(self, target: &mut [T])
        where
            Self: Sequence<Source = Read<'a, T>>,
        {
            let input = self.iter();
            check_copy_len(input.len, target.len());
            // SAFETY: `Read` is contiguous, and `target` has `input.len` elements.
            unsafe { dispatch::download(input, target.as_mut_ptr()) }
        }

        /// The item at `index`, or `None` if that is out of bounds. On a GPU each call waits for a copy.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let numbers = DeviceVec::from([4, 5]);
        /// assert_eq!((numbers.get(1), numbers.get(2)), (Some(5), None));
        /// ```
        #[track_caller]
        fn get(self, index: usize) -> Option<Self::Item>
        where
            Self::Item: Element,
        {
            let input = self.iter();
            if index < input.len { input.slice(index..=index).to_vec().pop() } else { None }
        }

        /// The first item, if there is one. See [`get`](Self::get).
        #[doc(alias = "front")]
        #[track_caller]
        fn first(self) -> Option<Self::Item>
        where
            Self::Item: Element,
        {
            self.get(0)
        }

        /// The last item, if there is one. See [`get`](Self::get).
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let numbers = DeviceVec::from([4, 5]);
        /// assert_eq!((numbers.first(), numbers.last()), (Some(4), Some(5)));
        /// ```
        #[doc(alias = "back")]
        #[track_caller]
        fn last(self) -> Option<Self::Item>
        where
            Self::Item: Element,
        {
            let input = self.iter();
            let last_index = input.len.checked_sub(1)?;
            input.get(last_index)
        }

        /// The elements as a [`View`], which a closure can capture and index.
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// let letters = DeviceVec::from(['a', 'b', 'c']);
        /// let table = letters.view();
        /// assert_eq!(counting(0..3).transform(move |i| table[2 - i]), ['c', 'b', 'a']);
        /// ```
        ///
        /// A view borrows its vector, which can be neither dropped nor modified meanwhile:
        ///
        /// ```compile_fail,E0505
        /// # use gpu_algos::prelude::*;
        /// let numbers = DeviceVec::from([1, 2]);
        /// let table = numbers.view();
        /// drop(numbers);
        /// counting(0..2).transform(|i| table[i]);
        /// ```
        ///
        /// ```compile_fail,E0502
        /// # use gpu_algos::prelude::*;
        /// let mut numbers = DeviceVec::from([1, 2]);
        /// let table = numbers.view();
        /// numbers.iter_mut().for_each(|n| *n = table[0]);
        /// ```
        fn view<'a, T: Element>(self) -> View<'a, T>
        where
            Self: Sequence<Source = Read<'a, T>>,
        {
            let Lazy { source, len, space } = self.iter();
            // SAFETY: `source` borrows `len` elements in `space` for `'a`.
            unsafe { View::from_raw_parts(source.start(), len, space.device().backend().space_id()) }
        }
    };
}

/// Evaluates `input` in its own space, and returns the items in host memory.
#[track_caller]
pub(super) fn copy_to_host<S: Source<Item: Element>>(input: Lazy<S, impl MemorySpace>) -> HostVec<S::Item> {
    if const { S::CONTIGUOUS } {
        let (len, buffer) = (input.len, UninitVec::new(Host, input.len));
        // SAFETY: `S` is contiguous, and the download initializes all `len` elements of `buffer`.
        unsafe {
            dispatch::download(input, buffer.address.pointer());
            buffer.assume_init(len)
        }
    } else {
        dispatch::materialize(input).into()
    }
}

/// The results of [`Sequence::collect`]: `DeviceVec`, `HostVec` and `Vec`.
#[diagnostic::on_unimplemented(
    message = "a sequence of `{T}` cannot be collected into `{Self}`",
    note = "collect into a `DeviceVec`, `HostVec` or `Vec`, whose elements must be `Copy + Send + Sync`"
)]
pub trait FromLazy<T> {
    /// Evaluates the items of `input`.
    #[track_caller]
    fn from_lazy<S: Source<Item = T>, P: MemorySpace>(input: Lazy<S, P>) -> Self;
}

impl<T: Element> FromLazy<T> for DeviceVec<T> {
    fn from_lazy<S: Source<Item = T>, P: MemorySpace>(input: Lazy<S, P>) -> Self {
        dispatch::materialize(input).into()
    }
}

impl<T: Element> FromLazy<T> for HostVec<T> {
    fn from_lazy<S: Source<Item = T>, P: MemorySpace>(input: Lazy<S, P>) -> Self {
        if const { P::IS_ANY } { copy_to_host(input.with_space(Host)) } else { copy_to_host(input) }
    }
}

impl<T: Element> FromLazy<T> for Vec<T> {
    fn from_lazy<S: Source<Item = T>, P: MemorySpace>(input: Lazy<S, P>) -> Self {
        HostVec::from_lazy(input).into()
    }
}

impl<T: Element + fmt::Debug, P: MemorySpace> fmt::Debug for Slice<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Bounds the host memory that formatting a large vector uses.
        const CHUNK_BYTES: usize = 16 << 20;
        let chunk_len = (CHUNK_BYTES / size_of::<T>().max(1)).max(1);
        let download_chunk = |start: usize| self.slice(start..self.len.min(start + chunk_len)).to_vec();
        f.debug_list().entries((0..self.len).step_by(chunk_len).flat_map(download_chunk)).finish()
    }
}

impl<T: Element + fmt::Debug, P: MemorySpace> fmt::Debug for SliceMut<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

/// Evaluates the items of a host sequence sequentially, on the calling thread.
impl<S: Source> IntoIterator for Lazy<S, Host> {
    type Item = S::Item;
    type IntoIter = IntoIter<S>;

    #[track_caller]
    fn into_iter(mut self) -> IntoIter<S> {
        // SAFETY: the space is `Host`, and the iterator owns the result.
        let _prepared = unsafe { dispatch::prepare(&mut self) };
        IntoIter { source: self.source, indices: 0..self.len, _prepared }
    }
}

/// An iterator over the items of a lazy sequence in host memory.
pub struct IntoIter<S> {
    source: S,
    indices: Range<usize>,
    _prepared: Prepared<Host>,
}

impl<S: Source> Iterator for IntoIter<S> {
    type Item = S::Item;

    fn next(&mut self) -> Option<S::Item> {
        // SAFETY: each index below the length is read once, and the memory is the host's.
        self.indices.next().map(|index| unsafe { self.source.item(index) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}
