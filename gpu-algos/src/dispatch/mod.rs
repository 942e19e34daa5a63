//! One module per primitive. Only this layer chooses between a kernel, its tuning and the CPU form.
//!
//! Each primitive starts with [`prepare`], so that the closures of its input run once per item.

mod buffered_output;
mod for_each;
mod histogram;
mod in_place;
mod merge;
mod offsets;
mod prepare;
mod reduce;
mod reduce_by_key;
mod scan;
mod segmented;
mod select;
mod sort;
mod top_k;

pub use buffered_output::check_capacity;
pub use for_each::{copy_bytes, download, evaluate, for_each, materialize, store};
pub use histogram::count_bins;
pub use in_place::Rollback;
pub use merge::merge;
pub use offsets::count_segments;
pub use prepare::{Prepared, prepare, store_items};
pub use reduce::{find_first, reduce, reduce_into};
pub use reduce_by_key::reduce_by_key;
pub use scan::{scan, scan_by_key};
pub use segmented::{SegmentHeads, reduce_segments, sort_segments};
pub use select::{Selector, partition, select, select_in_place};
pub use sort::{sort_by, sort_keys, sort_pairs};
pub use top_k::find_top_k;
