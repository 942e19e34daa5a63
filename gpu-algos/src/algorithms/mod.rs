//! The public algorithms. They validate their operands and call a primitive of `dispatch`.
//!
//! Rust requires a trait's methods in one block, so each family's file defines its methods in a macro, and
//! `traits` expands those into [`Sequence`], [`Output`] and [`InPlace`].

#[macro_use]
mod adaptors;
#[macro_use]
mod collect;
#[macro_use]
mod extrema;
#[macro_use]
mod merge;
#[macro_use]
mod reduce;
#[macro_use]
mod scan;
#[macro_use]
mod search;
#[macro_use]
mod segmented;
#[macro_use]
mod select;
#[macro_use]
mod sort;
#[macro_use]
mod write;
mod runs;
mod sequence_mut;
mod traits;

pub use collect::{FromLazy, IntoIter};
pub use merge::SetOperation;
pub use runs::Runs;
pub use sequence_mut::SequenceMut;
pub use traits::{InPlace, Output, RandomAccess, Sequence};
