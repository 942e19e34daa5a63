//! Write a radix sort that takes one bit at a time.

use gpu_algos::prelude::*;

/// Sorts by the lowest `bits` bits alone. Numbers that agree in those keep their order.
fn sort_by_low_bits(numbers: &[u32], bits: u32) -> Vec<u32> {
    let mut sorted = DeviceVec::from(numbers);
    // Each pass is stable, so it preserves the order by the lower bits.
    for bit in 0..bits {
        sorted.partition_in_place(|number| number >> bit & 1 == 0);
    }
    sorted.to_vec()
}

#[test]
fn check() {
    course::checks::sort_by_low_bits(sort_by_low_bits);
}
