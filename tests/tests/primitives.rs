//! Reduce, scan and select, compared with sequential loops.

use gpu_algos::capture;
use gpu_algos::prelude::*;
use gpu_algos_tests::{
    Affine, assert_lines_eq, assert_slices_eq, catch_panic_message, generate_random_words,
};
use std::fmt::Debug;

/// Returns lengths at the boundaries of a vectorized access, a row, a warp's items and a tile of `tile_len`
/// items, and beyond one node of the look-back tree. A scan of a short input uses only some rows per tile.
fn list_test_lengths(tile_len: usize) -> Vec<usize> {
    let mut lengths = vec![
        0,
        1,
        2,
        5,
        tile_len / 64 + 1,
        tile_len / 8,
        tile_len / 8 + 1,
        tile_len - 1,
        tile_len,
        tile_len + 1,
        3 * tile_len + 77,
        33 * tile_len + 1,
    ];
    if Device::current().is_gpu() {
        lengths.extend([12 * tile_len + 5, 32 * tile_len, 1024 * tile_len, 1025 * tile_len + 3]);
    }
    lengths
}

fn check_primitives<T: Element + PartialEq + Debug>(
    tile_len: usize,
    make_element: impl Fn(u64) -> T,
    operator: impl Fn(T, T) -> T + Copy + Sync,
    predicate: impl Fn(T) -> bool + Copy + Sync,
) {
    for (case_index, len) in list_test_lengths(tile_len).into_iter().enumerate() {
        let (offset, elements) = (
            case_index % 2,
            generate_random_words(len as u64, len + 2).into_iter().map(&make_element).collect::<Vec<T>>(),
        );
        let (items, init, device) =
            (&elements[offset..offset + len], elements[len + 1], DeviceVec::from(&elements));
        let input = device.slice(offset..offset + len);
        let mut prefixes = vec![init];
        items.iter().for_each(|&item| prefixes.push(operator(prefixes[prefixes.len() - 1], item)));

        assert_eq!(input.reduce(init, operator), prefixes[len], "len = {len}");
        assert_slices_eq(&input.exclusive_scan(init, operator).to_vec(), &prefixes[..len]);
        let mut scanned = DeviceVec::from([&[init; 2], items].concat());
        scanned.slice_mut(1..).inclusive_scan_in_place(operator);
        assert_slices_eq(&scanned.slice(1..).to_vec(), &prefixes);

        let (accepted, rejected): (Vec<T>, Vec<T>) = items.iter().partition(|&&item| predicate(item));
        let mut partitioned: DeviceVec<T> = input.collect();
        assert_slices_eq(&input.copy_if(predicate).to_vec(), &accepted);
        assert_eq!(partitioned.partition_in_place(predicate), accepted.len());
        assert_slices_eq(&partitioned.to_vec(), &[accepted, rejected].concat());
    }
}

#[test]
fn elements_of_1_byte() {
    check_primitives(8192, |word| word as u8, u8::wrapping_add, |byte| byte < 100);
}

#[test]
fn elements_of_4_bytes() {
    check_primitives(8192, |word| word as u32, u32::wrapping_add, |word| word % 2 == 0);
}

#[test]
fn a_non_commutative_operator() {
    check_primitives(4096, Affine::from, Affine::then, |map| map.shift % 16 != 0);
}

#[test]
fn elements_with_padding_and_a_niche() {
    let make_element = |word: u64| (word.is_multiple_of(5), (!word.is_multiple_of(3)).then_some(word));
    check_primitives(1024, make_element, |a, b| (a.0 ^ b.0, b.1.or(a.1)), |item| item.0);
}

#[test]
fn elements_of_1024_bytes() {
    let combine_halves =
        |a: [u64; 128], b: [u64; 128]| std::array::from_fn(|i| if i < 64 { a[i] } else { b[i] });
    let (input, mut expected) = (generate_random_words(1, 600), Vec::new());
    let device = DeviceVec::from(&input).transform(|word| [word; 128]);
    input.iter().for_each(|&word| expected.push(combine_halves([input[0]; 128], [word; 128])));
    assert!(
        device.inclusive_scan(combine_halves) == expected
            && device.reduce(expected[0], combine_halves) == expected[599]
    );
    assert!(
        device.copy_if(|item| item[7] % 2 == 0)
            == input.iter().filter(|&&word| word % 2 == 0).map(|&word| [word; 128]).collect::<Vec<_>>()
    );
}

#[test]
fn a_pipeline_runs_on_device_and_host_vectors() {
    macro_rules! check_pipeline {
        ($vector:ident) => {
            let integers: $vector<i32> = (0..100).collect();
            let doubled = integers.transform(|v| 2.0 * v as f32);
            assert_eq!(doubled.slice(..).zip(&doubled).map(|(a, b)| a * b).sum(), 1_313_400.0);
            assert_eq!(integers.slice(1..).reduce(0, |a, b| a + b), 4950);
            assert_eq!(integers.inclusive_scan(|a, b| a + b).slice(..).get(99), Some(4950));
            assert_eq!(integers.copy_if(|v| v % 2 == 1), (1..100).step_by(2).collect::<Vec<_>>());
        };
    }
    check_pipeline!(DeviceVec);
    check_pipeline!(HostVec);
    assert_eq!(DeviceVec::filled(9000, ()).copy_if(|()| true).inclusive_scan(|(), ()| ()).len(), 9000);
}

#[test]
fn float_results_are_bitwise_reproducible() {
    let tenths = DeviceVec::filled(250_000, 0.1f64);
    let compute_bits =
        || (tenths.inclusive_scan(|a, b| a + b).cast::<u64>().to_vec(), tenths.sum().to_bits());
    let expected = compute_bits();
    assert!((f64::from_bits(expected.1) - 25_000.0).abs() < 1e-8);
    let repetition_count = if Device::current().is_gpu() { 100 } else { 2 };
    assert!((0..repetition_count).all(|_| compute_bits() == expected));
}

#[test]
fn an_exclusive_scan_never_adds_the_last_item() {
    let mut numbers = DeviceVec::from([i64::MAX - 1, 1, 5]);
    numbers.exclusive_scan_in_place(0, i64::strict_add);
    assert_eq!(numbers, [0, i64::MAX - 1, i64::MAX]);
    for len in [1, 512, 513, 4096, 4097, 8192] {
        let mut ones = DeviceVec::filled(len, 1);
        ones.set(len - 1, i64::MAX);
        assert_eq!(ones.exclusive_scan(1, i64::strict_add).get(len - 1), Some(len as i64));
    }
}

#[test]
fn closures_print_in_element_order() {
    let (len, print_index) = (20_000u32, |i: u32| (dprintln!("{i}"), i).1);
    let expected: String = (0..len).map(|i| format!("{i}\n")).collect();
    assert_lines_eq(
        &capture(|| assert_eq!(counting(0..len).map(print_index).reduce(0, u32::max), len - 1)),
        &expected,
    );
    assert_lines_eq(
        &capture(|| assert_eq!(counting(0..len).copy_if(|i| print_index(i) < 2), [0, 1])),
        &expected,
    );
}

#[test]
fn operator_output_is_deterministic() {
    let numbers: DeviceVec<u64> = counting(0..20_000).collect();
    let capture_scan_output =
        || capture(|| drop(numbers.inclusive_scan(|a, b| (dprintln!("{a} {b}"), a + b).1)));
    assert_lines_eq(&capture_scan_output(), &capture_scan_output());
}

#[test]
fn panics_propagate_to_the_caller_and_preserve_elements() {
    let numbers: DeviceVec<u32> = counting(0..50_000).collect();
    let validate_item = |v: u32| if v % 20_000 == 9001 { panic!("not {v}") } else { v };
    let mut retained = numbers.clone();
    for message in [
        catch_panic_message(|| numbers.map(validate_item).reduce(0, u32::max)),
        catch_panic_message(|| numbers.map(validate_item).inclusive_scan(u32::max)),
        catch_panic_message(|| retained.retain(|v| validate_item(v) % 2 == 1)),
    ] {
        assert!(
            message.starts_with("not 9001")
                && message.ends_with("element 9001, the first of 3 that panicked"),
            "{message}"
        );
    }
    assert_eq!(retained.copy_if(|v| v % 2 == 1), numbers.copy_if(|v| v % 2 == 1));
    assert!(
        catch_panic_message(|| numbers.inclusive_scan(|a, b| validate_item(a.max(b))))
            .starts_with("not 9001")
    );
    assert_eq!(DeviceVec::from([1, 2, 3]).sum(), 6);
}

#[test]
fn a_short_target_panics_with_both_lengths() {
    let mut output = DeviceVec::filled(4, 9);
    let message = catch_panic_message(|| counting(0..10).copy_if_into(&mut output.slice_mut(..3), |n| n > 4));
    assert_eq!(
        (&message[..], output.to_vec()),
        ("5 selected items do not fit a target of length 3", vec![5, 6, 7, 9])
    );
}

#[test]
#[ignore = "needs a GPU"]
fn more_than_four_billion_elements() {
    Device::cuda(0).scope(|| {
        assert_eq!(counting(0..2_147_483_647u64).reduce(0, u64::max), 2_147_483_646);
        let len = (1usize << 32) + 77;
        let mut bytes = DeviceVec::filled(len, 1u8);
        assert_eq!(bytes.map(usize::from).sum(), len);
        bytes.inclusive_scan_in_place(u8::wrapping_add);
        assert_eq!(bytes.slice(len - 2..).to_vec(), [76, 77]);
        bytes.retain(|byte| std::hint::black_box(byte) == byte);
        assert_eq!((bytes.len(), bytes.get(len - 1)), (len, Some(77)));
        assert_eq!(bytes.copy_if(|byte| byte == 5).len(), (1 << 24) + 1);
    });
}

#[test]
fn kernels_that_cannot_panic_have_no_panic_barrier() {
    let kernels = gpu_algos::audit::kernels().flatten();
    let sum_kernels = Vec::from_iter(kernels.filter(|kernel| kernel.name.contains("<u32>::wrapping_add")));
    assert!(
        sum_kernels.len() >= 3,
        "{} kernels use `u32::wrapping_add`, expected at least 3",
        sum_kernels.len()
    );
    for kernel in sum_kernels {
        assert!(
            !String::from_utf8_lossy(kernel.ptx).contains("barrier.red"),
            "{} contains `barrier.red`, although its closures cannot panic",
            kernel.name
        );
    }
}
