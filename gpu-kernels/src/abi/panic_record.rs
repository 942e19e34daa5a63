//! Records a panic on the GPU without formatting it: `core::fmt` is far too large for that.
//!
//! The record holds the parts of the `fmt::Arguments`, from which the host reconstructs them. Every field is
//! a `u64`, or bytes prefixed by their length:
//!
//! ```text
//! record   = element line column file message+
//! message  = LITERAL text 0 | TEMPLATE template count argument*
//! argument = COUNT number | VALUE formatter-name bytes | NESTED
//! ```
//!
//! A message may have one `NESTED` argument, which is the message that follows it.

use crate::abi::control_block::{Control, OrderKey, PANIC_RECORD_BYTES};
use crate::arch;
use crate::unwind::lower_output_end;
use std::fmt;
use std::mem::offset_of;
use std::panic::Location;

/// The tags of the grammar above.
#[allow(missing_docs)]
pub mod tag {
    pub const LITERAL: u64 = 1;
    pub const TEMPLATE: u64 = 2;
    pub const COUNT: u64 = 3;
    pub const VALUE: u64 = 4;
    pub const NESTED: u64 = 5;
}

/// A string argument is truncated to this many bytes.
pub const MAX_TEXT_BYTES: usize = 4096;

/// The layout of `fmt::Arguments`. An odd `arguments` is the length of a plain text, shifted left.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)]
pub struct RawMessage {
    pub template: *const u8,
    pub arguments: *const RawArgument,
}

/// The layout of `core::fmt::rt::Argument`. With a null `value`, `formatter` is a width or precision.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)]
pub struct RawArgument {
    pub value: *const u8,
    pub formatter: *const (),
}

/// The compiler's description of a `fmt` function. The function's name follows it in memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Formatter {
    /// The number of thin references to dereference to reach the value.
    pub references: u8,
    /// The value's size, 0 if it cannot be recorded, or one of the constants below.
    pub size: u8,
    /// The length of the name.
    pub name_len: u8,
}

impl Formatter {
    /// The value is a `&str`.
    pub const TEXT: u8 = 255;
    /// The value is a `fmt::Arguments`.
    pub const MESSAGE: u8 = 254;
    /// The value is a `&dyn Debug` or a `&dyn Display`.
    pub const DYNAMIC: u8 = 253;
}

device_ops! {
    pure fn describe_formatter(function: *const ()) -> *const Formatter
        = llvm "%r = call ptr @gpu_algos.describe(ptr %0) ret ptr %r";
}

/// Counts a panic, and records it if it is the earliest so far in element order.
/// # Safety
/// The caller runs on a GPU, and `control` is the address of the launch's [`Control`].
#[inline(never)]
pub(crate) unsafe fn report(
    control: usize,
    interval: u32,
    element: u64,
    message: fmt::Arguments,
    location: &Location,
) {
    directive!("panic @@");
    let output_end = control + offset_of!(Control, output_end);
    let lock = control + offset_of!(Control, panic_lock);
    // SAFETY: the caller guarantees a GPU and a valid `control`. The lock guards the record. The host
    // verifies that `RawMessage` has std's layout.
    unsafe {
        let key = OrderKey::of_this_thread(interval);
        arch::fetch_add(control + offset_of!(Control, panic_count), 1);
        if !lower_output_end(control, key) {
            return;
        }
        while arch::swap(lock, 1) != 0 {
            arch::sleep(200);
            if arch::load_relaxed(output_end) != key.0 {
                return;
            }
        }
        arch::fence_device();
        if arch::load_relaxed(output_end) == key.0 {
            let mut record = RecordWriter { start: (control + size_of::<Control>()) as *mut u8, used: 0 };
            record.write_u64(element);
            record.write_u64(location.line().into());
            record.write_u64(location.column().into());
            record.write_bytes(location.file().as_ptr(), location.file().len());
            let mut next = Some(std::mem::transmute::<fmt::Arguments, RawMessage>(message));
            while let Some(message) = next {
                next = record.write_message(message);
            }
            arch::swap(control + offset_of!(Control, panic_key), key.0);
        }
        arch::fence_device();
        arch::swap(lock, 0);
    }
}

/// Appends to the record. Writes beyond its capacity are dropped, and the host detects the truncation. `used`
/// has 32 bits because a kernel's register count is the maximum over its functions.
/// # Safety
/// All methods require that `start` is valid for `BYTES`, and that their arguments point to valid data.
struct RecordWriter {
    start: *mut u8,
    used: u32,
}

impl RecordWriter {
    const BYTES: u32 = PANIC_RECORD_BYTES as u32;

    #[inline(always)]
    unsafe fn write_u64(&mut self, number: u64) {
        if self.used < Self::BYTES {
            // SAFETY: `used` is below `BYTES`, and both are multiples of 8.
            unsafe { self.start.add(self.used as usize).cast::<u64>().write(number) };
            self.used += size_of::<u64>() as u32;
        }
    }

    #[inline(always)]
    unsafe fn write_bytes(&mut self, mut bytes: *const u8, len: usize) {
        // SAFETY: the caller guarantees that `bytes` is valid for `len`, and the copy stops at the capacity.
        unsafe {
            self.write_u64(len as u64);
            let end = self.used + len.min((Self::BYTES - self.used) as usize) as u32;
            while self.used < end {
                arch::disable_unrolling();
                self.start.add(self.used as usize).write(bytes.read());
                (self.used, bytes) = (self.used + 1, bytes.add(1));
            }
        }
        self.used = self.used.next_multiple_of(size_of::<u64>() as u32);
    }

    /// Writes `message`, and returns its nested message.
    #[inline(always)]
    unsafe fn write_message(&mut self, message: RawMessage) -> Option<RawMessage> {
        let is_literal = message.arguments.addr() & 1 == 1;
        // SAFETY: `message` is a valid `fmt::Arguments`.
        unsafe {
            let (len, count) = if is_literal {
                (message.arguments.addr() >> 1, 0)
            } else {
                measure_template(message.template)
            };
            self.write_u64(if is_literal { tag::LITERAL } else { tag::TEMPLATE });
            self.write_bytes(message.template, len);
            self.write_u64(count as u64);
            let mut nested: *const RawMessage = std::ptr::null();
            for index in 0..count as u32 {
                arch::disable_unrolling();
                self.write_argument(*message.arguments.add(index as usize), &mut nested);
            }
            nested.as_ref().copied()
        }
    }

    #[inline(always)]
    unsafe fn write_argument(&mut self, argument: RawArgument, nested: &mut *const RawMessage) {
        let RawArgument { mut value, mut formatter } = argument;
        // SAFETY: the compiler describes each formatter's argument, which `value` points to.
        unsafe {
            if value.is_null() {
                self.write_u64(tag::COUNT);
                return self.write_u64(u64::from(formatter.addr() as u16));
            }
            let description = loop {
                let description = describe_formatter(formatter);
                for _ in 0..(*description).references {
                    arch::disable_unrolling();
                    value = *value.cast::<*const u8>();
                }
                if (*description).size != Formatter::DYNAMIC {
                    break description;
                }
                // A vtable starts with the destructor, the size and the alignment.
                let [data, vtable] = *value.cast::<[*const u8; 2]>();
                (value, formatter) = (data, *vtable.cast::<*const ()>().add(3));
            };
            if (*description).size == Formatter::MESSAGE && nested.is_null() {
                *nested = value.cast();
                return self.write_u64(tag::NESTED);
            }
            self.write_u64(tag::VALUE);
            self.write_bytes(description.add(1).cast(), (*description).name_len.into());
            let (bytes, len) = match (*description).size {
                Formatter::MESSAGE => (value, 0),
                Formatter::TEXT => {
                    let text = *value.cast::<&str>();
                    // One additional byte signals the truncation to the host.
                    (text.as_ptr(), text.len().min(MAX_TEXT_BYTES + 1))
                }
                size => (value, size.into()),
            };
            self.write_bytes(bytes, len);
        }
    }
}

/// Returns the length of a `fmt::Arguments` template and its argument count. `core::fmt` defines the
/// encoding.
/// # Safety
/// `template` points to a valid template.
#[inline(always)]
pub unsafe fn measure_template(template: *const u8) -> (usize, usize) {
    let (mut offset, mut next_argument, mut count) = (0, 0, 0);
    // SAFETY: every offset is within the template, according to its own length fields.
    let read_u8 = |offset: u32| u32::from(unsafe { *template.add(offset as usize) });
    let read_u16 = |offset: u32| read_u8(offset) | read_u8(offset + 1) << 8;
    loop {
        let head = read_u8(offset);
        offset += 1;
        match head {
            0 => return (offset as usize, count as usize),
            1..0x80 => offset += head,
            0x80 => offset += 2 + read_u16(offset),
            _ => {
                let has_flag = |bit: u32| head >> bit & 1 == 1;
                offset += if has_flag(0) { 4 } else { 0 };
                for (present, indirect) in [(1, 4), (2, 5)] {
                    if has_flag(present) {
                        count = count.max(if has_flag(indirect) { read_u16(offset) + 1 } else { 0 });
                        offset += 2;
                    } else if has_flag(indirect) {
                        // A field whose value is zero is omitted, so this is argument 0.
                        count = count.max(1);
                    }
                }
                if has_flag(3) {
                    next_argument = read_u16(offset);
                    offset += 2;
                }
                next_argument += 1;
                count = count.max(next_argument);
            }
        }
    }
}
