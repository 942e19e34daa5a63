//! The atomic methods of a cell, with the names of std's atomics.

use super::DeviceCell;
use crate::arch;
use crate::emulation::{self, Access};
use crate::unwind;
use std::panic::Location;
use std::sync::atomic::{self, Ordering, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Update {
    Swap,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The numbers whose [`DeviceCell`]s have atomic methods: floats, and integers of up to 64 bits.
///
/// A sum of floats depends on the order of the updates, which differs from run to run.
///
/// The trait is sealed:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy)]
/// struct Meters(u32);
/// impl gpu_algos::Atomic for Meters {}
/// ```
pub trait Atomic: RelaxedOperations {}

/// Seals [`Atomic`]. Each method requires a `cell` that is valid and has the alignment of std's atomic.
#[allow(clippy::missing_safety_doc, reason = "the trait's comment states the condition")]
pub trait RelaxedOperations: bytemuck::Pod {
    unsafe fn load(cell: *mut Self) -> Self;
    unsafe fn store(cell: *mut Self, value: Self);
    unsafe fn compare_exchange(cell: *mut Self, current: Self, new: Self) -> Result<Self, Self>;
    unsafe fn update(cell: *mut Self, update: Update, value: Self) -> Self;
}

/// The integers among the [`Atomic`] numbers.
pub trait AtomicBits: Atomic {}

macro_rules! define_updates {
    ($($name:ident = $update:ident, $description:literal, $expected:literal;)*) => {$(
        #[doc = concat!($description, ", and returns the previous value.")]
        ///
        /// ```
        /// # use gpu_algos::prelude::*;
        /// # use std::sync::atomic::Ordering::Relaxed;
        /// let mut numbers = DeviceVec::from([6]);
        /// let cells = numbers.cells();
        #[doc = concat!("Grid::new(1, 1).launch(|_| assert_eq!(cells[0].", stringify!($name), "(3, Relaxed), 6));")]
        #[doc = concat!("assert_eq!(numbers, [", $expected, "]);")]
        /// ```
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, value: T, order: Ordering) -> T {
            self.update(Update::$update, value, order)
        }
    )*};
}

impl<T: Atomic> DeviceCell<T> {
    /// Runs a relaxed atomic `operation` between the fences of `order`. `may_wait` marks an operation on
    /// which the thread may spin until another thread writes.
    #[inline(always)]
    #[track_caller]
    fn atomically<R>(
        &self,
        access: Access,
        order: Ordering,
        operation: impl FnOnce(*mut T) -> R,
        may_wait: bool,
    ) -> R {
        if on_device!() {
            if may_wait {
                // SAFETY: this branch runs on a GPU.
                unsafe { unwind::exit_if_peer_failed() };
            }
        } else if let Some(emulator) = emulation::active() {
            if may_wait {
                emulator.poll(self.pointer().addr(), Location::caller());
            }
            self.record_access(access);
            emulator.fence(order);
        }
        // Fences supply the ordering, which LLVM would give loads and stores at the scope of the whole system.
        if !matches!(order, Relaxed | Ordering::Acquire) {
            insert_fence(matches!(order, Ordering::SeqCst));
        }
        let result = operation(self.pointer());
        if !matches!(order, Relaxed | Ordering::Release) {
            insert_fence(false);
        }
        result
    }

    #[inline(always)]
    #[track_caller]
    fn update(&self, update: Update, value: T, order: Ordering) -> T {
        // SAFETY: `atomically` passes the cell's pointer, which is valid and aligned.
        let operation = |cell| unsafe { T::update(cell, update, value) };
        self.atomically(Access::AtomicUpdate, order, operation, matches!(update, Update::Swap))
    }

    /// Loads the value atomically.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// use std::sync::atomic::Ordering::{Acquire, Release};
    ///
    /// let mut flag = DeviceVec::from([0u32]);
    /// let flag = flag.cells();
    /// Grid::new(2, 1).launch(|thread| match thread.block_idx_x() {
    ///     0 => flag[0].store(1, Release),
    ///     _ => while flag[0].load(Acquire) == 0 {},
    /// });
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        check_load_order(order);
        // SAFETY: `atomically` passes the cell's pointer, which is valid and aligned.
        self.atomically(Access::AtomicRead, order, |cell| unsafe { T::load(cell) }, true)
    }

    /// Sets the value atomically. See [`load`](Self::load) for an example.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        assert!(
            !matches!(order, Ordering::Acquire | Ordering::AcqRel),
            "the ordering of an atomic store cannot be Acquire or AcqRel"
        );
        // SAFETY: `atomically` passes the cell's pointer, which is valid and aligned.
        self.atomically(Access::AtomicWrite, order, |cell| unsafe { T::store(cell, value) }, false);
    }

    /// Stores `new` if the value has the bits of `current`. Returns the previous value, as `Ok` if it was
    /// replaced.
    ///
    /// ```
    /// # use gpu_algos::prelude::*;
    /// # use std::sync::atomic::Ordering::Relaxed;
    /// let mut owner = DeviceVec::from([0u32]);
    /// let cells = owner.cells();
    /// counting(1..9).for_each(|id| _ = cells[0].compare_exchange(0, id, Relaxed, Relaxed));
    /// assert_ne!(owner, [0]);
    /// ```
    #[doc(alias = "atomicCAS")]
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
        check_load_order(failure);
        // SAFETY: `atomically` passes the cell's pointer, which is valid and aligned.
        let operation = |cell| unsafe { T::compare_exchange(cell, current, new) };
        let strongest_order = match (success, failure) {
            (_, Relaxed) | (Ordering::SeqCst, _) => success,
            (_, Ordering::SeqCst) | (Relaxed | Ordering::Acquire, _) => failure,
            _ => Ordering::AcqRel,
        };
        self.atomically(Access::AtomicUpdate, strongest_order, operation, true)
    }

    define_updates! {
        swap = Swap, "Sets the value", 3;
        fetch_add = Add, "Adds to the value (integers wrap around)", 9;
        fetch_sub = Sub, "Subtracts from the value (integers wrap around)", 3;
        fetch_min = Min, "Stores the minimum of the value and `value`", 3;
        fetch_max = Max, "Stores the maximum of the value and `value`", 6;
    }
}

impl<T: AtomicBits> DeviceCell<T> {
    define_updates! {
        fetch_and = And, "Applies bitwise AND with `value`", 2;
        fetch_or = Or, "Applies bitwise OR with `value`", 7;
        fetch_xor = Xor, "Applies bitwise XOR with `value`", 5;
    }
}

#[inline(always)]
#[track_caller]
fn check_load_order(order: Ordering) {
    assert!(
        !matches!(order, Ordering::Release | Ordering::AcqRel),
        "the ordering of an atomic load cannot be Release or AcqRel"
    );
}

/// An acquire-release or sequentially consistent fence, at the scope of the device.
#[inline(always)]
fn insert_fence(is_seq_cst: bool) {
    if on_device!() {
        // SAFETY: this branch runs on a GPU.
        unsafe { if is_seq_cst { arch::fence_seq_cst() } else { arch::fence_device() } }
    } else {
        atomic::fence(if is_seq_cst { Ordering::SeqCst } else { Ordering::AcqRel });
    }
}

/// Implements the operations that need no arithmetic with std's atomic of the same size.
macro_rules! impl_bitwise_operations {
    ($cell:ident) => {
        #[inline(always)]
        unsafe fn load(cell: *mut Self) -> Self {
            // SAFETY: the caller guarantees that `cell` is valid and has the atomic's alignment.
            bytemuck::must_cast(unsafe { atomic::$cell::from_ptr(cell.cast()) }.load(Relaxed))
        }

        #[inline(always)]
        unsafe fn store(cell: *mut Self, value: Self) {
            // SAFETY: the caller guarantees that `cell` is valid and has the atomic's alignment.
            unsafe { atomic::$cell::from_ptr(cell.cast()) }.store(bytemuck::must_cast(value), Relaxed);
        }

        #[inline(always)]
        unsafe fn compare_exchange(cell: *mut Self, current: Self, new: Self) -> Result<Self, Self> {
            // SAFETY: the caller guarantees that `cell` is valid and has the atomic's alignment.
            let cell = unsafe { atomic::$cell::from_ptr(cell.cast()) };
            let result = cell.compare_exchange(
                bytemuck::must_cast(current),
                bytemuck::must_cast(new),
                Relaxed,
                Relaxed,
            );
            result.map(bytemuck::must_cast).map_err(bytemuck::must_cast)
        }
    };
}

macro_rules! impl_integers {
    ($($integer:ident $cell:ident,)*) => {$(
        impl AtomicBits for $integer {}

        impl Atomic for $integer {}

        impl RelaxedOperations for $integer {
            impl_bitwise_operations!($cell);

            #[inline(always)]
            unsafe fn update(cell: *mut Self, update: Update, value: Self) -> Self {
                // SAFETY: the caller guarantees that `cell` is valid and has the atomic's alignment.
                let cell = unsafe { atomic::$cell::from_ptr(cell) };
                match update {
                    Update::Swap => cell.swap(value, Relaxed),
                    Update::Add => cell.fetch_add(value, Relaxed),
                    Update::Sub => cell.fetch_sub(value, Relaxed),
                    Update::Min => cell.fetch_min(value, Relaxed),
                    Update::Max => cell.fetch_max(value, Relaxed),
                    Update::And => cell.fetch_and(value, Relaxed),
                    Update::Or => cell.fetch_or(value, Relaxed),
                    Update::Xor => cell.fetch_xor(value, Relaxed),
                }
            }
        }
    )*};
}

impl_integers! {
    u8 AtomicU8, i8 AtomicI8, u16 AtomicU16, i16 AtomicI16, u32 AtomicU32, i32 AtomicI32,
    u64 AtomicU64, i64 AtomicI64, usize AtomicUsize, isize AtomicIsize,
}

device_ops! {
    effect fn add_f32(cell: *mut f32, value: u32) -> u32 = llvm
        r#"%v = bitcast i32 %1 to float
           %old = atomicrmw fadd ptr %0, float %v syncscope("device") monotonic
           %r = bitcast float %old to i32
           ret i32 %r"#;
    effect fn add_f64(cell: *mut f64, value: u64) -> u64 = llvm
        r#"%v = bitcast i64 %1 to double
           %old = atomicrmw fadd ptr %0, double %v syncscope("device") monotonic
           %r = bitcast double %old to i64
           ret i64 %r"#;
}

macro_rules! float {
    ($float:ident $cell:ident, $add:ident if $is_exact:expr, flushes_subnormals: $flushes:literal) => {
        impl Atomic for $float {}

        impl RelaxedOperations for $float {
            impl_bitwise_operations!($cell);

            #[inline(always)]
            unsafe fn update(cell: *mut Self, update: Update, value: Self) -> Self {
                let value = if matches!(update, Update::Sub) { -value } else { value };
                let uses_hardware_add = matches!(update, Update::Add | Update::Sub) && $is_exact(value);
                if on_device!() && uses_hardware_add {
                    // SAFETY: this branch runs on a GPU, and the caller guarantees that `cell` is valid.
                    return Self::from_bits(unsafe { $add(cell, value.to_bits()) });
                }
                let flush = |x: Self| if $flushes && x.is_subnormal() { Self::copysign(0.0, x) } else { x };
                let apply_update = |bits| {
                    let old = Self::from_bits(bits);
                    let new = match update {
                        // The host's model of the instruction.
                        _ if !on_device!() && uses_hardware_add => flush(flush(old) + flush(value)),
                        Update::Add | Update::Sub => old + value,
                        Update::Min => old.min(value),
                        Update::Max => old.max(value),
                        _ => value,
                    };
                    // Skip the compare-and-swap if the value is unchanged, which reduces contention.
                    (new.to_bits() != bits).then_some(new.to_bits())
                };
                // SAFETY: the caller guarantees that `cell` is valid and has the atomic's alignment.
                let cell = unsafe { atomic::$cell::from_ptr(cell.cast()) };
                let (Ok(old) | Err(old)) = cell.try_update(Relaxed, Relaxed, apply_update);
                Self::from_bits(old)
            }
        }
    };
}

// The hardware's `f32` addition flushes subnormals to zero. Next to an addend of 2^-100 or more, a
// subnormal is lost in rounding anyway, and no sum is subnormal.
float!(f32 AtomicU32, add_f32 if |value: f32| value.abs() >= 7.9e-31, flushes_subnormals: true);
float!(f64 AtomicU64, add_f64 if |_| true, flushes_subnormals: false);
