//! The encoding of print arguments as log words, and their decoding on the host.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::{ptr, slice};

const WORD_BYTES: usize = size_of::<u64>();

/// The largest alignment that a printed value may have.
pub const MAX_ALIGN: usize = 4096;

/// Something that can be copied to the log: a value without pointers, a slice of them, or a string.
/// # Safety
/// `encode` writes nothing beyond the position that `end` returns, and `decode` reads what it wrote.
pub unsafe trait Argument {
    /// Whether every value of the type has the same encoded size.
    const FIXED_SIZE: bool = false;

    /// The position after this argument, in words, if it starts at `position`.
    fn end(&self, position: usize) -> usize;

    /// Appends this argument.
    /// # Safety
    /// `writer` is valid for writes up to [`Self::end`].
    unsafe fn encode(&self, writer: &mut Writer);

    /// Reads the next argument.
    /// # Safety
    /// It was encoded from this type, and the reader's words outlive `'a`.
    unsafe fn decode<'a>(reader: &mut Reader) -> &'a Self;
}

// SAFETY: all three methods position the value with `align_position`.
unsafe impl<T> Argument for T {
    const FIXED_SIZE: bool = true;

    #[inline(always)]
    fn end(&self, position: usize) -> usize {
        align_position::<T>(position) + size_of::<T>().div_ceil(WORD_BYTES)
    }

    #[inline(always)]
    unsafe fn encode(&self, writer: &mut Writer) {
        // SAFETY: the caller guarantees the capacity of `writer`.
        unsafe { writer.write_values(slice::from_ref(self)) }
    }

    unsafe fn decode<'a>(reader: &mut Reader) -> &'a Self {
        // SAFETY: the caller guarantees that a `T` is next.
        unsafe { &*reader.read_values(1) }
    }
}

// SAFETY: all three methods put the length first, and position the elements with `align_position`.
unsafe impl<T> Argument for [T] {
    #[inline(always)]
    fn end(&self, position: usize) -> usize {
        align_position::<T>(position + 1) + size_of_val(self).div_ceil(WORD_BYTES)
    }

    #[inline(always)]
    unsafe fn encode(&self, writer: &mut Writer) {
        // SAFETY: the caller guarantees the capacity of `writer`.
        unsafe {
            writer.word(MaybeUninit::new(self.len() as u64));
            writer.write_values(self);
        }
    }

    unsafe fn decode<'a>(reader: &mut Reader) -> &'a Self {
        // SAFETY: the caller guarantees that a slice is next.
        unsafe {
            let len = *reader.read_values::<u64>(1) as usize;
            slice::from_raw_parts(reader.read_values(len), len)
        }
    }
}

macro_rules! impl_strings {
    ($($string:ty: $to_bytes:ident, $from_bytes:ident;)*) => {$(
        // SAFETY: all three methods delegate to the string's bytes.
        unsafe impl Argument for $string {
            #[inline(always)]
            fn end(&self, position: usize) -> usize {
                self.$to_bytes().end(position)
            }

            #[inline(always)]
            unsafe fn encode(&self, writer: &mut Writer) {
                // SAFETY: the caller guarantees the capacity of `writer`.
                unsafe { self.$to_bytes().encode(writer) }
            }

            unsafe fn decode<'a>(reader: &mut Reader) -> &'a Self {
                // SAFETY: the caller guarantees that the next bytes were encoded from this type.
                unsafe { Self::$from_bytes(<[u8]>::decode(reader)) }
            }
        }
    )*};
}

impl_strings! {
    str: as_bytes, from_utf8_unchecked;
    CStr: to_bytes_with_nul, from_bytes_with_nul_unchecked;
}

/// The arguments of one print, as references in nested pairs: `(&a, (&b, ()))` or `((&a, &b), (&c, &d))`.
/// # Safety
/// The methods have the contracts of those of [`Argument`].
#[allow(missing_docs, clippy::missing_safety_doc)]
pub unsafe trait Arguments: Copy {
    const FIXED_SIZE: bool;
    fn end(&self, position: usize) -> usize;
    unsafe fn encode(&self, writer: &mut Writer);
    unsafe fn decode(reader: &mut Reader) -> Self;
}

// SAFETY: there is nothing to write or read.
unsafe impl Arguments for () {
    const FIXED_SIZE: bool = true;

    #[inline(always)]
    fn end(&self, position: usize) -> usize {
        position
    }

    #[inline(always)]
    unsafe fn encode(&self, _: &mut Writer) {}

    unsafe fn decode(_: &mut Reader) -> Self {}
}

// SAFETY: all three methods are those of the referent.
unsafe impl<T: Argument + ?Sized> Arguments for &T {
    const FIXED_SIZE: bool = T::FIXED_SIZE;

    #[inline(always)]
    fn end(&self, position: usize) -> usize {
        T::end(self, position)
    }

    #[inline(always)]
    unsafe fn encode(&self, writer: &mut Writer) {
        // SAFETY: the caller guarantees the capacity of `writer`.
        unsafe { T::encode(self, writer) }
    }

    unsafe fn decode(reader: &mut Reader) -> Self {
        // SAFETY: the caller guarantees that a `T` is next.
        unsafe { T::decode(reader) }
    }
}

// SAFETY: all three methods take the left half, then the right.
unsafe impl<Left: Arguments, Right: Arguments> Arguments for (Left, Right) {
    const FIXED_SIZE: bool = Left::FIXED_SIZE && Right::FIXED_SIZE;

    #[inline(always)]
    fn end(&self, position: usize) -> usize {
        Arguments::end(&self.1, Arguments::end(&self.0, position))
    }

    #[inline(always)]
    unsafe fn encode(&self, writer: &mut Writer) {
        // SAFETY: the caller guarantees the capacity of `writer` for both halves.
        unsafe {
            Arguments::encode(&self.0, writer);
            Arguments::encode(&self.1, writer);
        }
    }

    unsafe fn decode(reader: &mut Reader) -> Self {
        // SAFETY: the caller guarantees that these arguments are next.
        unsafe { (<Left as Arguments>::decode(reader), <Right as Arguments>::decode(reader)) }
    }
}

/// Rounds `position` up to the alignment of `T`.
#[inline(always)]
fn align_position<T>(position: usize) -> usize {
    const { assert!(align_of::<T>() <= MAX_ALIGN, "a printed value's alignment exceeds 4096 bytes") };
    position.next_multiple_of(align_of::<T>().div_ceil(WORD_BYTES))
}

/// Writes words at intervals of `stride`.
pub struct Writer {
    first: *mut u64,
    stride: usize,
    position: usize,
}

impl Writer {
    /// A writer whose first word goes to `first`.
    #[inline(always)]
    pub fn new(first: *mut u64, stride: usize) -> Self {
        Self { first, stride, position: 0 }
    }

    /// # Safety
    /// The word at the current position is valid for writes.
    #[inline(always)]
    pub(super) unsafe fn word(&mut self, word: MaybeUninit<u64>) {
        // SAFETY: the caller guarantees that the word is valid for writes.
        unsafe { self.first.add(self.position * self.stride).cast::<MaybeUninit<u64>>().write(word) };
        self.position += 1;
    }

    /// # Safety
    /// The writer has capacity for `values`.
    #[inline(always)]
    unsafe fn write_values<T>(&mut self, values: &[T]) {
        // The compiler rejects a `T` with pointers, which the host would dereference in its own memory.
        directive!("printed @@ {}", sym crate::abi::kernel::identify::<T>);
        self.position = align_position::<T>(self.position);
        let (bytes, len) = (values.as_ptr().cast::<u8>(), size_of_val(values));
        // SAFETY: the reads are within `values`, and the caller guarantees the capacity.
        unsafe {
            let mut offset = 0;
            while len - offset >= WORD_BYTES {
                self.word(bytes.add(offset).cast::<MaybeUninit<u64>>().read_unaligned());
                offset += WORD_BYTES;
            }
            if offset < len {
                let mut last = MaybeUninit::<u64>::zeroed();
                ptr::copy_nonoverlapping(bytes.add(offset), last.as_mut_ptr().cast(), len - offset);
                self.word(last);
            }
        }
    }
}

/// Reads the words of one print.
pub struct Reader {
    first: *const u64,
    position: usize,
}

impl Reader {
    /// A reader of the words at `first`, which is aligned to [`MAX_ALIGN`].
    pub fn new(first: *const u64) -> Self {
        Self { first, position: 0 }
    }

    /// # Safety
    /// The next words encode `count` values of `T`.
    unsafe fn read_values<T>(&mut self, count: usize) -> *const T {
        let start = align_position::<T>(self.position);
        self.position = start + (count * size_of::<T>()).div_ceil(WORD_BYTES);
        // SAFETY: the caller guarantees that the values are within the print's words.
        unsafe { self.first.add(start).cast() }
    }
}
