//! [`HostVec`], and the parallel primitives that [gpu-algos](https://docs.rs/gpu-algos) uses on the
//! CPU. Nothing here depends on a GPU or its driver.

pub mod algorithms;
mod pages;
pub mod parallel;
mod vec;

pub use pages::prefer_huge_pages;
pub use vec::{HostVec, cast_len};
