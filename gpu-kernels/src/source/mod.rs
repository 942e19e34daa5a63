//! The protocol for the inputs and outputs of every algorithm: an item at an index, and vectorized accesses
//! for contiguous memory. An output is a source of slots, which implement [`WriteSlot`].

/// Implements the part of [`Source`] that describes and loads memory by forwarding to a field of type `$inner`.
macro_rules! forward_layout {
    ($inner:ident) => {
        forward_layout!($inner in source);
    };
    ($inner:ident in $field:tt) => {
        const MAX_ELEMENT_BYTES: usize = $inner::MAX_ELEMENT_BYTES;
        const BYTES: usize = $inner::BYTES;

        fn misalignment(&self, vector_width: usize) -> Option<Misalignment> {
            self.$field.misalignment(vector_width)
        }

        #[inline(always)]
        fn is_aligned<const N: usize>(&self, first: usize) -> bool {
            self.$field.is_aligned::<N>(first)
        }

        #[inline(always)]
        fn prefetch(&self, index: usize) {
            self.$field.prefetch(index);
        }

        #[inline(always)]
        unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> $inner::Staged<N> {
            // SAFETY: the caller guarantees that the items are in bounds, and aligned if `is_aligned`.
            unsafe { self.$field.stage(first, is_aligned) }
        }
    };
}

mod buffered;
mod cached;
mod generated;
mod map;
mod matches;
mod memory;
mod neighbours;
mod sink;
mod strided;
mod tuples;
mod wide;

pub use buffered::Buffered;
pub use cached::{Cached, Evaluator};
pub use generated::{Constant, Counting, IndexInteger};
pub use map::Map;
pub use matches::{Matches, NO_MATCH};
pub use memory::{Read, ReadWrite, Write};
pub use neighbours::Neighbours;
pub(crate) use sink::put_run;
pub use sink::{CallbackSlot, Sink, WriteSlot};
pub use strided::Strided;
pub(crate) use wide::with_vector_width;
pub use wide::{VECTOR_BYTES, vector_width};

/// The offset of a source's memory from the alignment of vectorized accesses.
#[derive(Clone, Copy, Debug)]
pub struct Misalignment {
    /// The number of items between the preceding aligned address and item 0.
    pub items: usize,
    /// Whether the memory is written. Misaligned writes cost more than misaligned reads.
    pub written: bool,
}

/// Items that can be produced in any order, each at most once. The length is stored separately.
/// A `Copy` source of values may yield an item any number of times.
///
/// A kernel reads items in three steps, so that closures run in element order while memory accesses are
/// vectorized: [`stage`](Self::stage) loads `N` consecutive elements into registers,
/// [`staged_item`](Self::staged_item) runs the closures for one item, and
/// [`write_back`](Self::write_back) stores what changed.
///
/// # Safety
///
/// For an index below the length, the methods access only memory that the source has borrowed.
pub unsafe trait Source: Sync + Sized {
    /// The type that it yields.
    type Item;

    /// `N` consecutive elements, held in registers.
    type Staged<const N: usize>;

    /// The size of the largest element that it reads or writes in memory.
    const MAX_ELEMENT_BYTES: usize;

    /// The bytes of memory that it reads and writes for one item.
    const BYTES: usize;

    /// Whether producing an item, or writing to it, calls a closure.
    const HAS_CLOSURES: bool = false;

    /// Whether the items are the elements at [`address`](Self::address), or their slots, and so can
    /// be copied as bytes.
    const CONTIGUOUS: bool = false;

    /// The address of the first element of a [`CONTIGUOUS`](Self::CONTIGUOUS) source.
    fn address(&self) -> usize {
        0
    }

    /// Runs on the host before an algorithm reads the items in `range`. See [`Cached`].
    ///
    /// # Safety
    ///
    /// `range` is in bounds. From now on only items in the first prepared range are read, and only while
    /// `evaluator` lives. The source's memory is in the evaluator's memory space, and outlives it.
    #[track_caller]
    unsafe fn prepare(&mut self, range: std::ops::Range<usize>, evaluator: &mut impl Evaluator) {
        let _ = (range, evaluator);
    }

    /// The item at `index`.
    ///
    /// # Safety
    ///
    /// `index` is below the length and is read once, by code that can access the memory.
    unsafe fn item(&self, index: usize) -> Self::Item;

    /// The same source without its first `count` items.
    fn skip(self, count: usize) -> Self;

    /// The misalignment of vectors of `vector_width` items, if the source has memory.
    fn misalignment(&self, vector_width: usize) -> Option<Misalignment>;

    /// Whether `N` items from `first` on can be loaded with vectorized accesses.
    fn is_aligned<const N: usize>(&self, first: usize) -> bool;

    /// Hints that the memory of the item at `index` will soon be read.
    #[inline(always)]
    fn prefetch(&self, index: usize) {
        let _ = index;
    }

    /// Loads the elements `first..first + N`.
    ///
    /// # Safety
    ///
    /// As for [`item`](Self::item), for all `N` items. With `is_aligned`, their memory is aligned.
    unsafe fn stage<const N: usize>(&self, first: usize, is_aligned: bool) -> Self::Staged<N>;

    /// The item at `index`, which is at `offset` in `staged`.
    ///
    /// # Safety
    ///
    /// `offset` is below `N`, and the item is read once. The item does not outlive `staged`.
    unsafe fn staged_item<const N: usize>(
        &self,
        staged: &mut Self::Staged<N>,
        offset: usize,
        index: usize,
    ) -> Self::Item;

    /// [`stage`](Self::stage), with vectorized accesses if the memory is aligned.
    ///
    /// # Safety
    ///
    /// As for [`item`](Self::item), for all `N` items.
    #[inline(always)]
    unsafe fn stage_any<const N: usize>(&self, first: usize) -> Self::Staged<N> {
        // SAFETY: the caller guarantees that the items are in bounds, and the alignment is tested.
        unsafe {
            if self.is_aligned::<N>(first) {
                return self.stage(first, true);
            }
            let staged = self.stage(first, false);
            // Otherwise a large element would be read after the branch, through a pointer to either copy.
            crate::arch::prevent_access_merging();
            staged
        }
    }

    /// Stores `staged` at `first`. `failed` has a bit for each item whose closure panicked.
    ///
    /// # Safety
    ///
    /// `staged` was loaded from `first`. In an output, every slot without a bit in `failed` was written.
    #[inline(always)]
    unsafe fn write_back<const N: usize>(&self, staged: &Self::Staged<N>, first: usize, failed: u32) {
        let _ = (staged, first, failed);
    }
}
