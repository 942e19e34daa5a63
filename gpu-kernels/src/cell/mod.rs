//! Memory that several threads may write.

mod atomic;
mod host;

pub use atomic::{Atomic, AtomicBits};

use crate::emulation::{self, Access};
use crate::thread::Thread;
use crate::view::View;
use bytemuck::AnyBitPattern;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::panic::Location;

/// An element that any thread may read and write, in a vector's `cells()` or in shared memory.
///
/// Two threads that access one cell need a barrier between them, unless both only read or both use atomic
/// methods. Otherwise they *race*, and the value read is unspecified. The emulator reports races.
///
/// An unspecified value is still valid for numbers, arrays of them and other [`AnyBitPattern`] types, so
/// [`get`](Self::get) and [`set`](Self::set) are safe for these. For other types use [`View::set_own`], the
/// block collectives, or `unsafe`.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let mut squares = DeviceVec::<usize>::zeroed(4);
/// let cells = squares.cells();
/// counting(0..4).for_each(|i| cells[3 - i].set(i * i));
/// assert_eq!(squares, [9, 4, 1, 0]);
/// ```
///
/// The vector stays mutably borrowed while its cells are in use:
///
/// ```compile_fail,E0502
/// # use gpu_algos::prelude::*;
/// let mut numbers = DeviceVec::from([1]);
/// let (cells, view) = (numbers.cells(), numbers.view());
/// Grid::new(1, 2).launch(|_| cells[0].set(view[0]));
/// ```
///
/// A type with invalid bit patterns has no `set`:
///
/// ```compile_fail,E0277
/// # use gpu_algos::prelude::*;
/// let mut options = DeviceVec::from([Some('a')]);
/// let cells = options.cells();
/// Grid::new(1, 2).launch(|_| gpu_algos::DeviceCell::set(&cells[0], None));
/// ```
#[repr(transparent)]
pub struct DeviceCell<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: on the host every safe access is atomic word by word, and a torn value is either valid for its
// type or prevented by a lock.
unsafe impl<T: Send> Sync for DeviceCell<T> {}
impl<T> std::panic::RefUnwindSafe for DeviceCell<T> {}

impl<T: Copy> DeviceCell<T> {
    #[inline(always)]
    fn pointer(&self) -> *mut T {
        self.0.get().cast()
    }

    /// Reports the access to the emulator, if one is running.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn record_access(&self, access: Access) {
        if !on_device!() {
            // SAFETY: cells are in vectors that the launch borrows, or in the block's shared memory.
            unsafe { emulation::record_access(self.pointer(), access, Location::caller()) }
        }
    }

    /// Reads a value of any type.
    /// # Safety
    /// The cell has been set, and no write races with this read.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut options = DeviceVec::from([Some(1)]);
    /// let cells = options.cells();
    /// // SAFETY: nothing writes.
    /// Grid::new(1, 2).launch(|_| assert!(unsafe { cells[0].read() }.is_some()));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(&self) -> T {
        self.record_access(Access::Read);
        // SAFETY: the caller guarantees that the cell is initialized and that no write races.
        unsafe { self.pointer().read() }
    }

    /// Writes a value of any type.
    /// # Safety
    /// No other access races with this one.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut options = DeviceVec::from([None, None]);
    /// let cells = options.cells();
    /// // SAFETY: each thread has a cell of its own.
    /// Grid::new(1, 2).launch(|thread| unsafe { cells[1 - thread.index()].write(Some(thread.index())) });
    /// assert_eq!(options, [Some(1), Some(0)]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(&self, value: T) {
        self.record_access(Access::Write);
        // SAFETY: the caller guarantees that no access races.
        unsafe { self.pointer().write(value) }
    }

    /// Like [`read`](Self::read), but host threads may write concurrently. With `IS_LOCKED` the result is not
    /// torn, provided that the writers lock too.
    /// # Safety
    /// The result is a valid `T`.
    #[inline(always)]
    #[track_caller]
    unsafe fn read_racy<const IS_LOCKED: bool>(&self) -> T {
        // SAFETY: the cell's pointer is valid, and the caller guarantees that the result is a valid `T`.
        unsafe {
            if on_device!() {
                return self.read();
            }
            self.record_access(Access::Read);
            host::load::<T, IS_LOCKED>(self.pointer())
        }
    }

    /// The counterpart of [`read_racy`](Self::read_racy).
    /// # Safety
    /// A torn value is a valid `T`, or else accesses are locked on the host and do not race on a GPU.
    #[inline(always)]
    #[track_caller]
    unsafe fn write_racy<const IS_LOCKED: bool>(&self, value: T) {
        // SAFETY: the cell's pointer is valid, and the caller guarantees that the value stays valid.
        unsafe {
            if on_device!() {
                return self.write(value);
            }
            self.record_access(Access::Write);
            host::store::<T, IS_LOCKED>(self.pointer(), value)
        }
    }
}

impl<T: AnyBitPattern> DeviceCell<T> {
    /// Returns the value.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([5]);
    /// let cells = numbers.cells();
    /// Grid::new(1, 2).launch(|_| assert_eq!(cells[0].get(), 5));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        // SAFETY: any bit pattern is a valid `T`.
        unsafe { self.read_racy::<false>() }
    }

    /// Sets the value.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut numbers = DeviceVec::from([5]);
    /// let cells = numbers.cells();
    /// Grid::new(1, 1).launch(|_| cells[0].set(6));
    /// assert_eq!(numbers, [6]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        // SAFETY: any bit pattern is a valid `T`, so a torn write is too.
        unsafe { self.write_racy::<false>(value) }
    }
}

/// A thread's own element is the one at [`Thread::index`]. No other thread owns it, so `T` may be any type.
impl<T: Copy> View<'_, DeviceCell<T>> {
    /// Returns this thread's own element, or `None` if its index is out of bounds.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut letters = DeviceVec::from(['a']);
    /// let cells = letters.cells();
    /// Grid::new(1, 32).launch(|thread| assert_eq!(cells.own(thread).is_some(), thread.index() == 0));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn own(self, thread: Thread) -> Option<T> {
        // SAFETY: a vector's elements are initialized, and one thread of each launch owns this one. Launches
        // over a view are serialized by its stream on a GPU, and their accesses by the lock on the host.
        Some(unsafe { self.as_slice().get(thread.index())?.read_racy::<true>() })
    }

    /// Sets this thread's own element. It does nothing if the thread's index is out of bounds.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// let mut digits = DeviceVec::filled(3, None);
    /// let cells = digits.cells();
    /// Grid::new(1, 32).launch(|thread| cells.set_own(thread, char::from_digit(thread.index() as u32, 10)));
    /// assert_eq!(digits, [Some('0'), Some('1'), Some('2')]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn set_own(self, thread: Thread, value: T) {
        if let Some(cell) = self.as_slice().get(thread.index()) {
            // SAFETY: one thread of each launch owns this element, and launches are serialized as in `own`.
            unsafe { cell.write_racy::<true>(value) }
        }
    }
}

/// Returns the element at `index`. A GPU does not check the bounds, but the emulator does.
/// # Safety
/// `index` is below `elements.len()`.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn at<T>(elements: &[T], index: usize) -> &T {
    // SAFETY: the caller guarantees that `index` is in bounds.
    if on_device!() { unsafe { elements.get_unchecked(index) } } else { &elements[index] }
}
