//! The data model of the algorithms: memory spaces, lazy sequences, slices and outputs.
//!
//! Nothing here launches a kernel.

mod generated;
mod key;
mod lazy;
mod output;
mod output_adaptors;
mod permutation;
mod slice_mut;
mod space;
mod tuples;
mod uninit_vec;

pub(crate) use generated::count_indices;
pub use generated::{CountingRange, counting, repeat_n};
pub use key::SortKey;
pub(crate) use key::{compare_extremes, compare_keys};
pub use lazy::{Lazy, Slice};
pub(crate) use lazy::{check_copy_len, check_index};
pub(crate) use output::{Contiguous, Readable};
pub use output::{Vector, Writable};
pub use output_adaptors::{MapOutput, Permuted, Reversed, Stepped, discard, output_with};
pub(crate) use output_adaptors::{make_callback_sink, map_sink};
pub(crate) use permutation::Permutation;
pub use slice_mut::SliceMut;
pub use space::{AnySpace, CommonSpace, Host, MemorySpace, VecIn};
pub(crate) use space::{Space, check_spaces};
pub(crate) use tuples::{common_space, zip_all};
pub(crate) use uninit_vec::UninitVec;

/// Prevents other crates from implementing the traits that `unsafe` code relies on.
mod sealed {
    pub trait Sealed {}
}
