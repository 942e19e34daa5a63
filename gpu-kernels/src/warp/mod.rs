//! Warp-level collectives, built from shuffles. Every lane must call them.
//!
//! An operator need only be associative: its left argument always comes from lower lanes.

mod reduce;
mod scan;

pub use reduce::{reduce, reduce_first};
pub use scan::{exclusive_scan, inclusive_scan, inclusive_scan_first};

/// The shuffle distances of a warp reduction or scan: 1, 2, 4, 8 and 16.
#[inline(always)]
fn distances() -> impl Iterator<Item = usize> {
    (0..5).map(|step| 1 << step)
}
