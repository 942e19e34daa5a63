//! Set operations whose kernels contain a panic or print path.

use gpu_algos::SetOperation::{Intersection, Union};
use gpu_algos::prelude::*;
use gpu_algos_tests::{assert_slices_eq, catch_panic_message};

#[test]
fn comparator_may_panic() {
    let compute_union = |first: Vec<f32>, second: Vec<f32>| {
        let (first, second) = (DeviceVec::from(first), DeviceVec::from(second));
        first.set_operation_by(Union, &second, |a, b| a.partial_cmp(b).unwrap()).to_vec()
    };
    assert_eq!(compute_union(vec![1.0, 2.0], vec![2.0, 3.0]), [1.0, 2.0, 3.0]);

    // Three tiles, in which a thread keeps a varying number of items.
    let collect_multiples = |divisors: &[u16]| {
        let multiples = (0..15_000).filter(|value| divisors.iter().any(|divisor| value % divisor == 0));
        multiples.map(f32::from).collect::<Vec<_>>()
    };
    let actual = compute_union(collect_multiples(&[2]), collect_multiples(&[3]));
    assert_slices_eq(&actual, &collect_multiples(&[2, 3]));

    let message = catch_panic_message(|| compute_union(vec![1.0], vec![f32::NAN]));
    assert!(message.contains("called `Option::unwrap()` on a `None` value"), "{message}");
}

#[test]
fn input_may_print() {
    let (first, second) = (DeviceVec::from([1u32, 2, 4]), DeviceVec::from([2u32, 3, 4]));
    let printing_input = first.map(|value| {
        if value == 1 {
            dprintln!("{value}");
        }
        value
    });
    let output = gpu_algos::capture(|| {
        assert_eq!(printing_input.set_operation_by(Intersection, &second, u32::cmp), [2, 4]);
    });
    assert_eq!(output.lines().next(), Some("1"));
}
