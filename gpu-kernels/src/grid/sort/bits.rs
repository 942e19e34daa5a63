//! Order-preserving encoding of keys as unsigned integers, whose bytes are the digits of a radix sort.

use crate::abi::kernel::type_bits;
use crate::arch::pick_bytes;
use num_traits::{AsPrimitive, PrimInt, Unsigned};

/// An unsigned integer.
pub trait Bits: PrimInt + Unsigned + AsPrimitive<u32> + bytemuck::Pod + Send + Sync {
    /// Returns byte `digit_index`, counted from the least significant.
    #[inline(always)]
    fn digit(self, digit_index: u32) -> u32 {
        // The remainder eliminates a dev build's overflow check of the shift.
        let shift = digit_index as usize % size_of::<Self>() / 4 * u32::BITS as usize;
        let word = (self >> shift).as_();
        if on_device!() {
            // SAFETY: this branch runs on a GPU. One `prmt` performs both the shift and the mask.
            unsafe { pick_bytes(word, 0x4440 | (digit_index % 4)) }
        } else {
            word >> (digit_index % 4 * u8::BITS) & 0xff
        }
    }
}

impl<B: PrimInt + Unsigned + AsPrimitive<u32> + bytemuck::Pod + Send + Sync> Bits for B {}

/// The bits of a key to flip so that unsigned order equals key order, like CUB's `TwiddleIn`.
#[derive(Clone, Copy)]
pub struct Encoding<B> {
    flip_mask: B,
    negative_flip_mask: B,
}

impl<B: Bits> Encoding<B> {
    /// The identity encoding.
    pub fn none() -> Self {
        Self { flip_mask: B::zero(), negative_flip_mask: B::zero() }
    }

    /// The encoding of `T`, if it is a primitive of `B`'s size.
    pub fn of<T>() -> Option<Self> {
        macro_rules! is_any_of {
            ($($primitive:ty),*) => { $(type_bits::<T>() == type_bits::<$primitive>())||* };
        }
        let magnitude = B::max_value() >> 1;
        let encoding = if is_any_of!(u8, u16, u32, u64, u128, usize, bool, char) {
            Self::none()
        } else if is_any_of!(i8, i16, i32, i64, i128, isize) {
            Self { flip_mask: !magnitude, negative_flip_mask: B::zero() }
        } else if is_any_of!(f32, f64) {
            Self { flip_mask: !magnitude, negative_flip_mask: magnitude }
        } else {
            return None;
        };
        (size_of::<T>() == size_of::<B>()).then_some(encoding)
    }

    /// The encoding for the opposite order.
    pub fn reversed(self) -> Self {
        Self { flip_mask: !self.flip_mask, ..self }
    }

    #[inline(always)]
    pub(super) fn is_identity(self) -> bool {
        self.flip_mask.is_zero()
    }

    #[inline(always)]
    pub(super) fn encode(self, key: B) -> B {
        self.flip_negative(key) ^ self.flip_mask
    }

    #[inline(always)]
    pub(super) fn decode(self, bits: B) -> B {
        self.flip_negative(bits ^ self.flip_mask)
    }

    #[inline(always)]
    fn flip_negative(self, key: B) -> B {
        key ^ key.signed_shr(size_of::<B>() as u32 * u8::BITS - 1) & self.negative_flip_mask
    }
}
