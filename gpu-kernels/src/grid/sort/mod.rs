//! Device-wide sorts and merges.
//!
//! The radix sort is Onesweep: one [`DigitHistogram`] of all digits, and then one [`Sweep`] per digit.
//! The merge sort runs [`SortTiles`], and then merges up to 32 runs per [`Pass`]: [`Split`] partitions it
//! into tiles, [`CheckSplits`] validates the partition, and [`MergeRuns`] merges each tile.
//! [`MergeKernel`] implements the merge of two inputs and the set operations.

mod bits;
mod histogram;
mod look_back;
mod merge;
mod pass;
mod path;
mod split;
mod sweep;
mod tiles;
mod two_way;

pub use bits::{Bits, Encoding};
pub use histogram::DigitHistogram;
pub use look_back::RadixSortState;
pub use merge::MergeRuns;
pub use pass::{Pass, SortedRuns};
pub(crate) use path::merge_split;
pub use path::{MergePath, PathIndex, SetOperationMask, partition_point};
pub use split::{CheckSplits, Split};
pub use sweep::Sweep;
pub use tiles::SortTiles;
pub use two_way::{MergeKernel, merge_tile_len};

use crate::abi::address::Address;
use crate::cell::{DeviceCell, at};
use crate::unwind::catch_panic;
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Calls the user's comparator. A panic is caught and counts as a tie, so that the thread continues.
#[inline(always)]
fn is_less<T>(compare: &impl Fn(&T, &T) -> Ordering, a: &T, b: &T) -> bool {
    let mut is_less = false;
    catch_panic(|| is_less = compare(a, b).is_lt());
    is_less
}

/// Returns the elements as cells, so that the emulator checks their accesses.
/// # Safety
/// `address` is valid for `len` elements during `'a`.
#[inline(always)]
unsafe fn cells<'a, T>(address: Address<T>, len: usize) -> &'a [DeviceCell<T>] {
    // SAFETY: the caller guarantees that the memory is valid, and a cell has its element's layout.
    unsafe { std::slice::from_raw_parts(address.pointer().cast(), len) }
}

/// Returns the element at `index`, or an uninitialized value if `index` is out of bounds.
/// # Safety
/// The element is initialized, and no write races with this read.
#[inline(always)]
#[track_caller]
unsafe fn read_or_uninit<T: Copy>(elements: &[DeviceCell<T>], index: usize) -> MaybeUninit<T> {
    if index < elements.len() {
        // SAFETY: `index` is in bounds, and the caller guarantees an initialized element without a race.
        MaybeUninit::new(unsafe { at(elements, index).read() })
    } else {
        MaybeUninit::uninit()
    }
}
