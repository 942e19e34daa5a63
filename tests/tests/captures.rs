//! Closure captures, by value and by reference.

use gpu_algos::prelude::*;

/// Asserts that `closure` returns the same values on the device as on the host, for indices in `0..300`.
#[track_caller]
fn assert_matches_host<U: Element + PartialEq + std::fmt::Debug>(closure: impl Fn(usize) -> U + Sync) {
    let expected: Vec<U> = (0..300).map(&closure).collect();
    assert_eq!(DeviceVec::from_iter(0..300).transform(closure), expected);
}

#[test]
fn values_of_mixed_widths() {
    let (a, b, c) = (1u8, 1u64 << 40, 300u16);
    assert_eq!(
        DeviceVec::from([1u64]).transform(move |x| x + u64::from(a) + b + u64::from(c)),
        [1_099_511_628_078]
    );
    assert_eq!(
        DeviceVec::from([1u64]).transform(|x| x + u64::from(a) + b + u64::from(c)),
        [1_099_511_628_078]
    );
    assert_eq!(DeviceVec::from([1u64]).transform(|x| x), [1]);
}

#[test]
fn each_launch_reads_the_current_value_of_a_capture() {
    let mut numbers = DeviceVec::from([0]);
    for k in 1..=100 {
        numbers.for_each_mut(|n| *n += k);
    }
    assert_eq!(numbers, [5050]);
}

#[test]
fn references_to_references_and_closures() {
    struct Settings<'a> {
        scale: &'a f64,
        unit: &'a (),
        name: String,
        offset: i8,
    }
    let scale = 2.5;
    let settings = Settings { scale: &scale, unit: &(), name: "not captured".into(), offset: -3 };
    let inner = |i: usize| i as f64 * settings.scale + f64::from(settings.offset);
    let (double_reference, unit) = (&&inner, settings.unit);
    assert_matches_host(|i| (double_reference(i) + inner(i + 1), *unit));
    assert_eq!(settings.name, "not captured");
}

#[test]
fn arrays_of_any_size() {
    let small: [u16; 7] = std::array::from_fn(|i| i as u16 * 3);
    let large: Box<[u64; 40_000]> = Box::new(std::array::from_fn(|i| (i * i) as u64));
    let (large, medium) = (&*large, [7u8; 3000]);
    assert_matches_host(|i| small[i % 7]);
    assert_matches_host(move |i| small[i % 7] + u16::from(medium[i * 10]));
    assert_matches_host(|i| large[i * 133] + u64::from(small[i % 7]));
    let (moved, borrowed) = ([9u32; 2000], &small);
    assert_matches_host(move |i| moved[i] + u32::from(borrowed[i % 7]));
}

#[test]
fn over_aligned_values() {
    #[derive(Clone, Copy)]
    #[repr(align(1024))]
    struct Aligned([u8; 3]);

    let (byte, aligned) = (1u8, Aligned([4, 5, 6]));
    let read_byte_and_misalignment = |aligned: &Aligned, i: usize| {
        (aligned.0[i % 3], std::hint::black_box(std::ptr::from_ref(aligned)).addr() % 1024)
    };
    assert_matches_host(|i| (byte, read_byte_and_misalignment(&aligned, i)));
    assert_matches_host(move |i| (byte, read_byte_and_misalignment(&aligned, i)));
}

#[test]
fn views_by_value_by_reference_and_in_elements() {
    let squares: DeviceVec<u64> = counting(0..100u64).map(|i| i * i).collect();
    let (table, tail) = (squares.view(), squares.slice(98..).view());
    let indices = DeviceVec::from([3usize, 99]);
    assert_eq!(indices.transform(move |i| table[i]), [9, 9801]);
    assert_eq!(indices.transform(|i| table[..i].iter().sum::<u64>() + tail[1]), [5 + 9801, 318_549 + 9801]);
    assert_eq!(indices.transform(|i| table.binary_search(&(i as u64))), [Err(2), Err(10)]);
    assert_eq!(
        DeviceVec::from([Some(tail), None]).transform(|view| view.map(|view| view[0])),
        [Some(9604), None]
    );
}
