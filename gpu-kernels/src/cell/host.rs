//! Access to cells on the host, where several OS threads may race on one cell.

use crate::words::is_atomic_sized;
use atomic_maybe_uninit::AtomicMaybeUninit;
use atomic_maybe_uninit::raw::{AtomicLoad, AtomicStore};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Reads `cell` with relaxed atomic loads. Unless all accesses pass `IS_LOCKED`, the value may be torn.
/// # Safety
/// `cell` is valid for reads, concurrent writes are atomic, and the bytes read are a valid `T`.
#[inline]
pub(super) unsafe fn load<T, const IS_LOCKED: bool>(cell: *mut T) -> T {
    let _guard = lock_cell::<T, IS_LOCKED>(cell);
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller guarantees that `cell` is readable and holds a valid `T`.
    unsafe {
        copy_value::<T, true>(cell, value.as_mut_ptr());
        value.assume_init()
    }
}

/// Writes `value` to `cell` with relaxed atomic stores.
/// # Safety
/// `cell` is valid for writes, and concurrent accesses are atomic.
#[inline]
pub(super) unsafe fn store<T: Copy, const IS_LOCKED: bool>(cell: *mut T, mut value: T) {
    let _guard = lock_cell::<T, IS_LOCKED>(cell);
    // SAFETY: the caller guarantees that `cell` is writable.
    unsafe { copy_value::<T, false>(cell, &raw mut value) }
}

/// Locks `cell` if `IS_LOCKED` and a `T` takes several words. No coroutine switch happens under the lock.
#[inline(always)]
fn lock_cell<T, const IS_LOCKED: bool>(cell: *mut T) -> Option<MutexGuard<'static, ()>> {
    static LOCKS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];
    if const { !IS_LOCKED || is_atomic_sized::<T>() && size_of::<T>() <= size_of::<usize>() } {
        return None;
    }
    let lock = &LOCKS[cell.addr() / size_of::<T>().max(1) % LOCKS.len()];
    Some(lock.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Copies between `cell` and `local`, in the widest words that the alignment of `T` allows.
/// # Safety
/// Both pointers are valid for a `T`, and concurrent accesses to `cell` are atomic.
#[inline(always)]
unsafe fn copy_value<T, const IS_LOAD: bool>(cell: *mut T, local: *mut T) {
    // SAFETY: both pointers are valid for a `T`, whose size and alignment are multiples of the word's.
    unsafe {
        if const { align_of::<T>() >= size_of::<usize>() } {
            copy_words::<usize, IS_LOAD>(cell.cast(), local.cast(), size_of::<T>())
        } else if const { align_of::<T>() == 4 } {
            copy_words::<u32, IS_LOAD>(cell.cast(), local.cast(), size_of::<T>())
        } else if const { align_of::<T>() == 2 } {
            copy_words::<u16, IS_LOAD>(cell.cast(), local.cast(), size_of::<T>())
        } else {
            copy_words::<u8, IS_LOAD>(cell.cast(), local.cast(), size_of::<T>())
        }
    }
}

/// Copies words that may be uninitialized padding, which std's atomics do not allow.
/// # Safety
/// Both pointers are aligned and valid for `bytes`, and concurrent accesses to `cell` are atomic.
#[inline]
unsafe fn copy_words<Word: AtomicLoad + AtomicStore, const IS_LOAD: bool>(
    cell: *mut MaybeUninit<Word>,
    local: *mut MaybeUninit<Word>,
    bytes: usize,
) {
    let mut offset = 0;
    while offset < bytes {
        // SAFETY: the caller guarantees that both pointers are aligned and valid for `bytes`.
        unsafe {
            let (cell, local) = (cell.byte_add(offset), local.byte_add(offset));
            if IS_LOAD {
                *local = AtomicMaybeUninit::from_ptr(cell).load(Relaxed);
            } else {
                AtomicMaybeUninit::from_ptr(cell).store(*local, Relaxed);
            }
        }
        offset += size_of::<Word>();
    }
}
