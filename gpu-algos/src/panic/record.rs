//! Converts a GPU's panic record to the message that Rust would print.

use super::ClosurePanic;
use crate::error::Error;
use gpu_kernels::abi::control_block::{NO_ELEMENT, OrderKey};
use gpu_kernels::abi::panic_record::{MAX_TEXT_BYTES, RawArgument, RawMessage, measure_template, tag};
use std::fmt::{self, Binary, Debug, Display, LowerExp, LowerHex, Octal, UpperExp, UpperHex};
use std::hint::black_box;
use std::ops::Range;
use std::ptr;

/// Reads a record in the format of [`gpu_kernels::abi::panic_record`].
pub(crate) fn decode(record: &[u8], key: OrderKey, count: u64) -> ClosurePanic {
    let mut fields = Fields(record);
    let element =
        fields.read_number().filter(|&element| element != NO_ELEMENT).map(|element| element as usize);
    let location = (|| {
        let (line, column) = (fields.read_number()?, fields.read_number()?);
        Some(format!("{}:{line}:{column}", String::from_utf8_lossy(fields.read_bytes()?)))
    })();
    let message = fields.read_message();
    let message = message.unwrap_or_else(|| "a panic whose message is too long to report".to_owned());
    ClosurePanic { message, location, element, key, count }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn read_number(&mut self) -> Option<u64> {
        Some(bytemuck::pod_read_unaligned(self.0.split_off(..size_of::<u64>())?))
    }

    fn read_bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.read_number()? as usize;
        Some(&self.0.split_off(..len.next_multiple_of(size_of::<u64>()))?[..len])
    }

    fn read_message(&mut self) -> Option<String> {
        let (kind, text) = (self.read_number()?, self.read_bytes()?);
        let mut arguments =
            (0..self.read_number()?).map(|_| self.read_argument()).collect::<Option<Vec<_>>>()?;
        if kind == tag::LITERAL {
            return Some(String::from_utf8_lossy(text).into_owned());
        }
        for argument in &mut arguments {
            if let Argument::Message(nested) = argument {
                *nested = self.read_message()?;
            }
        }
        // SAFETY: the GPU copied the template whole from a `fmt::Arguments`, with its arguments.
        Some(unsafe { render(text, &arguments) })
    }

    fn read_argument(&mut self) -> Option<Argument<'a>> {
        Some(match self.read_number()? {
            tag::COUNT => Argument::Count(self.read_number()? as u16),
            tag::VALUE => Argument::Value {
                formatter: str::from_utf8(self.read_bytes()?).ok()?,
                bytes: self.read_bytes()?,
            },
            _ => Argument::Message(String::new()),
        })
    }
}

enum Argument<'a> {
    /// A width or a precision.
    Count(u16),
    /// `formatter` has the form `u32 as Display`.
    Value {
        formatter: &'a str,
        bytes: &'a [u8],
    },
    Message(String),
}

/// Formats `template` with std, so that every flag has the same meaning as on the host.
unsafe fn render(template: &[u8], arguments: &[Argument]) -> String {
    let raw = |argument: &Argument| match argument {
        Argument::Count(count) => {
            RawArgument { value: ptr::null(), formatter: ptr::without_provenance((*count).into()) }
        }
        _ => RawArgument { value: ptr::from_ref(argument).cast(), formatter: Argument::fmt as *const () },
    };
    let arguments: Vec<RawArgument> = arguments.iter().map(raw).collect();
    // SAFETY: the caller passes a valid template, and an argument of the right kind for each of its
    // placeholders. `check_message_layout` has compared `RawMessage` and `RawArgument` with std's layout.
    unsafe {
        debug_assert_eq!(measure_template(template.as_ptr()), (template.len(), arguments.len()));
        let message = RawMessage { template: template.as_ptr(), arguments: arguments.as_ptr() };
        fmt::format(std::mem::transmute::<RawMessage, fmt::Arguments>(message))
    }
}

impl Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (formatter, bytes) = match self {
            Self::Value { formatter, bytes } => (*formatter, *bytes),
            Self::Message(text) => return f.write_str(text),
            Self::Count(count) => return Display::fmt(count, f),
        };
        let (type_name, trait_name) = formatter.rsplit_once(" as ").unwrap_or((formatter, ""));

        macro_rules! with_traits {
            ($value:expr; $($trait:ident)*) => {
                match trait_name {
                    $(stringify!($trait) => return $trait::fmt(&$value, f),)*
                    _ => {}
                }
            };
        }
        macro_rules! with_types {
            ($($type:ident)*; $traits:tt) => {$(
                if let (stringify!($type), Ok(bytes)) = (type_name, bytes.try_into()) {
                    with_types!(@value $type::from_ne_bytes(bytes); $traits);
                }
            )*};
            (@value $value:expr; [$($trait:ident)*]) => { with_traits!($value; $($trait)*) };
        }

        with_types!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
            [Display Debug LowerHex UpperHex Octal Binary LowerExp UpperExp]);
        with_types!(f32 f64; [Display Debug LowerExp UpperExp]);
        match (type_name, bytes.len()) {
            ("bool", 1) => with_traits!(bytes[0] != 0; Display Debug),
            ("char", 4) => {
                let character = char::from_u32(bytemuck::pod_read_unaligned(bytes)).unwrap_or_default();
                with_traits!(character; Display Debug);
            }
            ("()", _) => with_traits!((); Debug),
            ("Range<usize>", 16) => {
                let [start, end]: [usize; 2] = bytemuck::pod_read_unaligned(bytes);
                with_traits!(Range { start, end }; Debug);
            }
            ("str", len) => {
                let text = String::from_utf8_lossy(&bytes[..len.min(MAX_TEXT_BYTES)]);
                with_traits!(text + if len > MAX_TEXT_BYTES { "..." } else { "" }; Display Debug);
            }
            _ => {}
        }
        write!(f, "<{type_name}>")
    }
}

/// Returns an error unless std lays out `fmt::Arguments` as [`gpu_kernels::abi::panic_record`] assumes. Each check
/// follows only pointers that an earlier one has validated.
pub(crate) fn check_message_layout() -> Result<(), Error> {
    // SAFETY: both types are two words, and any two words are a `RawMessage`.
    let split = |message: fmt::Arguments| unsafe { std::mem::transmute::<_, RawMessage>(message) };
    let (integer, float, width) = black_box((-7i32, 2.5f64, 9usize));
    let literal = format_args!("hello");
    let message = format_args!("a {integer:#06x} b {float:*^width$.3} {integer:#x}");
    let raw = split(message);
    let expected_arguments = [
        Argument::Value { formatter: "i32 as LowerHex", bytes: &integer.to_ne_bytes() },
        Argument::Value { formatter: "f64 as Display", bytes: &float.to_ne_bytes() },
        Argument::Count(9),
    ];
    // SAFETY: the first two conditions show which word is the template, and that the other points to arguments
    // of an even address. The argument count and kinds are compared before the template is rendered.
    let is_supported = unsafe {
        Some(split(literal).template) == literal.as_str().map(str::as_ptr)
            && split(literal).arguments.addr() == 5 << 1 | 1
            && raw.template.cast::<[u8; 3]>().read() == *b"\x02a "
            && match measure_template(raw.template) {
                (length, 3) => {
                    let [first, second, count] = raw.arguments.cast::<[RawArgument; 3]>().read();
                    [first.value, second.value, count.value]
                        == [(&raw const integer).cast(), (&raw const float).cast(), ptr::null()]
                        && count.formatter.addr() as u16 == 9
                        && render(std::slice::from_raw_parts(raw.template, length), &expected_arguments)
                            == message.to_string()
                }
                _ => false,
            }
    };
    if is_supported { Ok(()) } else { Err(Error::UnsupportedToolchain) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_has_the_layout_that_kernels_expect() {
        assert_eq!(check_message_layout(), Ok(()));
    }

    #[test]
    fn a_record_that_is_truncated_keeps_its_location() {
        let words: [u64; 7] = [3, 10, 2, 4, u64::from_le_bytes(*b"a.rs\0\0\0\0"), tag::LITERAL, 1 << 20];
        let panic = decode(bytemuck::cast_slice(&words), OrderKey(0), 1);
        assert_eq!((panic.element, panic.location.as_deref()), (Some(3), Some("a.rs:10:2")));
        assert!(panic.message.contains("too long"));
    }
}
