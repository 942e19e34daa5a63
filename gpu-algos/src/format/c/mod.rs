//! C's conversions, with output identical to glibc's. They run on the host.

mod decimal;
mod field;
mod float;
mod integer;
mod text;

pub use field::Field;
pub use float::write_float;
pub use integer::{WideInteger, write_integer, write_pointer};
pub use text::{CharacterValue, TextValue, write_character, write_text};
