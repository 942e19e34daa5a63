//! Thrust for Rust: ordinary closures, on stable Rust, run on an NVIDIA GPU and may print.
//!
//! ```
//! use gpu_algos::prelude::*;
//!
//! let host: HostVec<i32> = (0..100).collect();
//! DeviceVec::from(host).for_each(|v| dprintf!("Call for value : %d\n", v));
//! ```
//!
//! [`DeviceVec`] and [`HostVec`] hold the elements. The algorithms are the methods of three traits in the
//! [`prelude`]: [`Sequence`] reads, [`Output`] writes, and [`InPlace`] modifies. A package gets device code once
//! `cargo gpu-algos init` has been run in it.

mod algorithms;
#[doc(hidden)]
pub mod audit;
mod backend;
mod catch;
mod device;
mod dispatch;
mod error;
#[doc(hidden)]
pub mod format;
mod grid;
pub mod interop;
mod panic;
#[doc(hidden)]
pub mod print;
pub mod random;
mod runtime;
mod section;
mod sequence;
mod trace;
mod vec;

pub use algorithms::{
    FromLazy, InPlace, IntoIter, Output, RandomAccess, Runs, Sequence, SequenceMut, SetOperation,
};
pub use backend::{DeviceInfo, MemoryUse};
use device::profile;
pub use device::{Device, synchronize};
pub use error::Error;
#[doc(inline)]
pub use format::printf;
pub use gpu_kernels::cell::{Atomic, AtomicBits, DeviceCell};
pub use gpu_kernels::math::fast::FastMath;
pub use gpu_kernels::thread::{Thread, WARP_SIZE};
pub use gpu_kernels::view::View;
pub use gpu_kernels::{block, shared_array, warp};
pub use grid::{Extent, Grid};
pub use host_vector::HostVec;
pub use print::{capture, capture_bytes};
pub use sequence::{
    AnySpace, CommonSpace, CountingRange, Host, Lazy, MapOutput, MemorySpace, Permuted, Reversed, Slice,
    SliceMut, SortKey, Stepped, VecIn, Vector, Writable, counting, discard, output_with, repeat_n,
};
pub use trace::{Traffic, count_traffic, trace};
pub use vec::DeviceVec;
pub use {approx, bytemuck, gpu_kernels::source, num_traits, rand_core};

/// The element types of vectors: plain data, which is copied between host and device byte for byte.
///
/// A type with a pointer or reference inside is rejected when a kernel over it is built.
///
/// ```
/// use gpu_algos::prelude::*;
///
/// fn duplicate<T: Element>(value: T) -> DeviceVec<T> {
///     DeviceVec::filled(2, value)
/// }
/// assert_eq!(duplicate(Some(1u8)), [Some(1), Some(1)]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element of a vector or a result of an algorithm",
    note = "elements must be `Copy + Send + Sync`; in generic code, use the bound `T: Element`"
)]
pub trait Element: Copy + Send + Sync {}

impl<T: Copy + Send + Sync> Element for T {}

/// The vectors, their algorithms and the print macros: `use gpu_algos::prelude::*`.
pub mod prelude {
    pub use crate::{
        Device, DeviceVec, Element, FastMath, Grid, HostVec, Thread, View, counting, discard, repeat_n,
    };
    pub use crate::{InPlace, Output, RandomAccess, Sequence, SequenceMut};
    pub use crate::{ddbg, deprint, deprintln, dprint, dprintf, dprintln, shared_array};
}
