//! The print macros, and the functions that their expansions call.
//!
//! At its call site, a print only records its arguments: it does not format, allocate or panic. Its formatter,
//! a closure without captures, converts them to text on the host.

pub mod c;
mod macros;
pub mod printf;
pub mod rust;

pub use gpu_algos_macros::{print_c, print_rust, print_rust_line};
