//! A panic in a closure becomes a panic in the caller.

use gpu_algos::prelude::*;
use gpu_algos_tests::catch_panic_message;
use std::panic::catch_unwind;

/// Asserts that `closure` panics on `invalid` with the same message as in a direct call, followed by this
/// file, `line` and the element index, and that a later launch on `valid` succeeds.
#[track_caller]
fn assert_panic_matches_host<T: Element, U: Element>(
    valid: T,
    invalid: T,
    closure: impl Fn(T) -> U + Sync,
    line: u32,
) {
    let payload = catch_unwind(std::panic::AssertUnwindSafe(|| closure(invalid)))
        .err()
        .expect("`closure(invalid)` must panic on the host");
    let expected =
        payload.downcast_ref::<&str>().copied().unwrap_or_else(|| payload.downcast_ref::<String>().unwrap());
    let message = catch_panic_message(|| DeviceVec::from([valid, valid, invalid, valid]).transform(&closure));
    let suffix = message
        .strip_prefix(expected)
        .unwrap_or_else(|| panic!("{message:?} should start with {expected:?}"));
    assert!(suffix.starts_with(&format!("\n  in a closure at {}:{line}:", file!())), "{message}");
    assert!(suffix.ends_with(", on element 2"), "{message}");
    assert_eq!(DeviceVec::from([valid]).transform(&closure).len(), 1);
}

macro_rules! define_message_test {
    ($($name:ident: $valid:expr, $invalid:expr, $closure:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_panic_matches_host($valid, $invalid, $closure, line!());
        }
    )*};
}

// One macro invocation per test, so that `line!()` is the closure's line.
#[rustfmt::skip]
mod message_matches_std {
    use super::*;
    define_message_test!(literal_message: 0, 1, |v: i32| if v == 1 { panic!("no {{braces}} %d") };);
    define_message_test!(bounds: 0, 9, |i: usize| [1, 2, 3, 4][i];);
    define_message_test!(slice_end: 0, 9, |i: usize| [1, 2, 3, 4][..i].len(););
    define_message_test!(slice_order: 3, 1, |i: usize| [1, 2, 3, 4][2..i].len(););
    define_message_test!(char_boundary: 0, 1, |i: usize| "é"[i..].len(););
    define_message_test!(division: 1, 0, |v: i32| 7 / v;);
    define_message_test!(remainder: 1, 0, |v: u64| 7 % v;);
    define_message_test!(division_overflow: 1, -1, |v: i32| i32::MIN / v;);
    define_message_test!(assertion: 1, -1, |v: i32| assert!(v > 0););
    define_message_test!(equality: 4, 5, |v: u8| assert_eq!(v, 4););
    define_message_test!(equality_of_floats: 0.5, 0.1, |v: f32| assert_eq!(v, 0.5, "for {v:.3} and {}", v > 0.0););
    define_message_test!(equality_of_strings: 0, 1, |i: usize| assert_ne!(["a", "b\n"][i], "b\n"););
    define_message_test!(unwrap: Some(1), None, |v: Option<u8>| v.unwrap(););
    define_message_test!(expect: Some(1), None, |v: Option<u8>| v.expect("a value"););
    define_message_test!(unwrap_error: Ok(1), Err(-3), |v: Result<u8, i64>| v.unwrap(););
    define_message_test!(expect_text: 0, 1, |i: usize| [Ok(1), Err("why")][i].expect("context"););
    define_message_test!(unreachable: 0, 1, |v: u8| if v == 1 { unreachable!("at {v}") };);
    define_message_test!(todo: 0, 1, |v: u8| if v == 1 { todo!() };);
    define_message_test!(integers: 0, -5, |v: i8| assert!(v == 0, "{v:+04} {0:#x} {1:b} {2:>5?} {3}", v, v as u16, v as usize, i128::from(v) << 99););
    define_message_test!(widths: 0, 7, |w: usize| assert!(w == 0, "{:w$.*}|{:é^w$}|{:?}", w - 5, w as f64, 'x', '\n'););
    #[cfg(debug_assertions)]
    define_message_test!(overflow: 1, 200, |v: u8| v + 100;);
}

#[test]
fn the_lowest_index_is_reported_with_the_panic_count() {
    for len in [100, 500_000] {
        let numbers: DeviceVec<u32> = counting(0..len).collect();
        // Adjacent elements panic. On a GPU, one thread processes several of them.
        let message =
            catch_panic_message(|| numbers.for_each(|v| assert!(v % 100 < 41 || v % 100 > 43, "bad {v}")));
        assert!(message.starts_with("bad 41\n"), "{message}");
        assert!(
            message.ends_with(&format!("on element 41, the first of {} that panicked", len / 100 * 3)),
            "{message}"
        );
    }
}

#[test]
fn a_reduction_runs_the_closures_of_all_tiles_after_a_panic() {
    // On a GPU, each block reduces several tiles of this length.
    let len = if Device::current().is_gpu() { 200_000_000 } else { 2_000_000u32 };
    let message = catch_panic_message(|| counting(0..len).map(|v| 1 / (v % 1000)).reduce(0, u32::max));
    assert!(message.ends_with(&format!("element 0, the first of {} that panicked", len / 1000)), "{message}");
}

#[test]
fn every_element_may_panic() {
    let message = catch_panic_message(|| counting(0..20_000u32).for_each(|v| panic!("always {v}")));
    assert!(
        message.starts_with("always 0\n") && message.ends_with("the first of 20000 that panicked"),
        "{message}"
    );
}

#[test]
fn only_the_panicking_element_is_left_unwritten() {
    let len = 300_000;
    let input: DeviceVec<u32> = counting(0..len).map(|i| u32::from(i != 5)).collect();
    let mut output = DeviceVec::filled(len as usize, 9);
    catch_panic_message(|| output.copy_from(input.map(|v| 1 / v)));
    assert!(output == (0..len).map(|i| if i == 5 { 9 } else { 1 }).collect::<Vec<_>>());

    catch_panic_message(|| {
        output.for_each_mut(|v| {
            *v += 1;
            assert!(*v != 10);
            *v += 1;
        });
    });
    assert!(output == (0..len).map(|i| if i == 5 { 10 } else { 3 }).collect::<Vec<_>>());
}

#[test]
fn a_panic_propagates_through_recursion_and_function_pointers() {
    fn recurse(depth: u32) -> u32 {
        assert!(depth != 3, "depth {depth}");
        if depth <= 10 && depth.is_multiple_of(2) {
            depth
        } else {
            recurse(depth - 2) ^ recurse(depth / 2 * 2 - 2).rotate_left(1)
        }
    }
    let call_indirectly =
        |depth: u32| [recurse, u32::count_ones as fn(u32) -> u32][depth as usize / 100](depth);
    let message = catch_panic_message(|| DeviceVec::from([14, 100, 15, 17]).transform(call_indirectly));
    assert!(
        message.starts_with("depth 3\n") && message.ends_with("element 2, the first of 2 that panicked"),
        "{message}"
    );
    assert_eq!(
        DeviceVec::from([14, 100]).transform(call_indirectly),
        [call_indirectly(14), call_indirectly(100)]
    );
}

#[test]
fn a_view_is_bounds_checked() {
    let table = DeviceVec::from([1, 2, 3, 4]);
    let view = table.view();
    let message = catch_panic_message(|| DeviceVec::from([0, 9usize]).transform(|i| view[i]));
    assert!(message.starts_with("index out of bounds: the len is 4 but the index is 9"), "{message}");
    assert_eq!(table.transform(|v| v * 2), [2, 4, 6, 8]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_prints_the_type_of_an_argument_that_it_cannot_format() {
    let inputs = Device::cuda(0).scope(|| DeviceVec::from([Some(3u8)]));
    let message = catch_panic_message(|| inputs.for_each(|v| assert_eq!(v, None)));
    assert!(message.contains("left: <Option<u8>>"), "{message}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_view_is_readable_only_on_its_own_device() {
    let (on_gpu, on_host) = (Device::cuda(0).scope(|| DeviceVec::from([0usize])), HostVec::from([0usize]));
    let (gpu_view, host_view) = (on_gpu.view(), on_host.view());
    for message in [
        catch_panic_message(|| on_gpu.transform(|i| host_view[i])),
        catch_panic_message(|| on_host.transform(|i| gpu_view[i])),
    ] {
        assert!(message.contains("on the device and stream that hold its elements"), "{message}");
    }
    let on_cpu = on_gpu.to_device(Device::cpu());
    assert!(catch_panic_message(|| on_gpu.zip(&on_cpu).len()).contains("both cuda:0 and cpu"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_stack_overflow_is_a_panic() {
    fn measure_depth(n: u32) -> u32 {
        if n == 0 { 0 } else { std::hint::black_box(measure_depth(n - 1)) + 1 }
    }
    let run_on_gpu = |n| Device::cuda(0).scope(|| DeviceVec::from([1, n]).transform(measure_depth));
    let message = catch_panic_message(|| run_on_gpu(10_000_000));
    assert!(message.starts_with("stack overflow") && message.ends_with("on element 1"), "{message}");
    assert_eq!(run_on_gpu(200), [1, 200]);
}
