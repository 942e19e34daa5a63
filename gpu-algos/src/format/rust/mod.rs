//! Run-time support for prints with Rust format strings.

mod address;
mod referent;

pub use address::{Address, Pointer, WithAddress};
pub use referent::Search;

use std::fmt;
use std::io::Write;

/// Appends `text`, and then `suffix`.
#[inline]
pub fn write(out: &mut Vec<u8>, text: fmt::Arguments, suffix: &str) {
    out.write_fmt(text).expect("a formatting trait returned an error");
    out.extend_from_slice(suffix.as_bytes());
}

/// Displays the string that a closure returns. The closure is zero-sized, so the string stays on the host.
pub struct ConstantText<F>(pub F);

impl<F: Fn() -> &'static str> fmt::Display for ConstantText<F> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0())
    }
}
