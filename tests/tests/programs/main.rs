//! Small complete programs. Each has the name of the corresponding Thrust example.

#![forbid(unsafe_code)]

mod compaction;
mod iterators;
mod reductions;
mod scans;
mod sorting;

/// A function item instead of a closure, so that the programs share kernels and compile faster.
fn add<T: std::ops::Add<Output = T>>(a: T, b: T) -> T {
    a + b
}
