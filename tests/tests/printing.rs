//! Printing from closures. The formats themselves are tested in `gpu-algos/tests`.

use gpu_algos::capture;
use gpu_algos::prelude::*;
use gpu_algos_tests::{
    BOUNDARY_LENGTHS, assert_lines_eq, catch_panic_message, generate_random_words, scale_len_for_device,
};
use std::fmt::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

/// Returns the output of `print` for `inputs`, which are read from device memory to prevent constant folding.
fn capture_output<T: Element>(inputs: &[T], print: impl Fn(T) + Sync) -> String {
    capture(|| DeviceVec::from(inputs).for_each(print))
}

#[test]
fn lines_are_printed_in_element_order() {
    for len in BOUNDARY_LENGTHS {
        let numbers: Vec<i32> = (0..len as i32).collect();
        let expected: String = numbers.iter().map(|v| format!("Call for value : {v}\n")).collect();
        assert_lines_eq(&capture_output(&numbers, |v| dprintf!("Call for value : %d\n", v)), &expected);
    }
}

#[test]
fn the_argument_type_determines_the_integer_width() {
    assert_eq!(capture_output(&[(168usize, -1)], |(a, b)| dprintf!("%zd %d", a, b)), "168 -1");
    assert_eq!(capture_output(&[1.0f32], |x| dprintf!("%f %f", x, x)), "1.000000 1.000000");
    assert_eq!(
        capture_output(&[[2i64, 1, 1, 2]], |[a, b, c, d]| dprintf!("%d %d %d %d", a, b, c, d)),
        "2 1 1 2"
    );
    assert_eq!(capture_output(&[(-1, true, false)], |(a, b, c)| dprintf!("%d %d %d", a, b, c)), "-1 1 0");
    assert_eq!(
        capture_output(&[(1u8, u128::MAX)], |(a, b)| dprintf!("%d %d", a, b)),
        format!("1 {}", u128::MAX)
    );
    assert_eq!(
        capture_output(&[(7, 2, 0.5)], |(w, p, x): (i32, i32, f64)| dprintf!("%*.*e|%a|%g", w, p, x, x, x)),
        "5.00e-01|0x1p-1|0.5"
    );
}

#[test]
fn bytes_and_chars_concatenate_to_utf8_text() {
    for text in ["Hello World!", "héllo wörld €😀"] {
        assert_eq!(capture_output(text.as_bytes(), |byte| dprintf!("%c", byte)), text);
        assert_eq!(
            capture_output(&text.chars().collect::<Vec<_>>(), |character| dprintf!("%c", character)),
            text
        );
    }
}

#[test]
fn strings_are_selected_and_built_on_the_device() {
    let print_selected_string =
        |i: usize| dprintf!("[%s|%-4s]", ["", "%d%n", "a rather longer text"][i], [c"x", c"yz"][i % 2]);
    assert_eq!(
        capture_output(&[2, 0, 1], print_selected_string),
        "[a rather longer text|x   ][|x   ][%d%n|yz  ]"
    );

    let print_built_string = |len: usize| {
        let letters: [u8; 26] = std::array::from_fn(|i| b'a' + i as u8);
        dprintf!("%s ", &letters[..len]);
        dprintln!("{:?}", str::from_utf8(&letters[26 - len..]).unwrap_or("?"));
    };
    assert_eq!(
        capture_output(&[3, 0, 9], print_built_string),
        "abc \"xyz\"\n \"\"\nabcdefghi \"rstuvwxyz\"\n"
    );
}

#[test]
fn long_strings_are_not_truncated_and_panic_above_the_limit() {
    let text = DeviceVec::filled(9 << 20, b'x');
    let bytes = text.view();
    let expected = ["x".repeat(1 << 20), "x".repeat(100_000), "x".repeat(100_000), String::new()].join("\n");
    assert!(
        capture_output(&[1 << 20, 100_000, 100_000], |len: usize| dprintf!("%s\n", &bytes[..len]))
            == expected
    );
    let message =
        catch_panic_message(|| capture_output(&[9 << 20], |len: usize| dprintf!("%s", &bytes[..len])));
    assert!(message.contains("the limit is 8388608"), "{message}");
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Circle(f32),
    Box { sides: [u16; 3], open: Option<char> },
    Nothing,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Circle(radius) => f.pad(&format!("circle of {radius}")),
            Self::Box { sides, open } => write!(f, "{} {}", sides.len(), open.is_some()),
            Self::Nothing => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(256))]
struct Aligned(#[allow(dead_code)] u8);

#[test]
fn rust_format_output_matches_std() {
    let shapes = [Shape::Circle(1.5), Shape::Box { sides: [1, 2, 3], open: Some('é') }, Shape::Nothing];
    let expected: String = shapes.iter().map(|shape| format!("{shape:>15}|{shape:?}|{shape:#?}\n")).collect();
    assert_eq!(capture_output(&shapes, |shape| dprintln!("{shape:>15}|{shape:?}|{shape:#?}")), expected);

    let width = 9;
    assert_eq!(
        capture_output(&[2.5f64], |x| dprint!("{x:width$.2}|{:e}|{:#x}|{:?}", x, 255u8, ())),
        "     2.50|2.5e0|0xff|()"
    );
    assert_eq!(
        capture_output(&[(1u8, Aligned(2))], |(a, b)| dprint!("{a} {b:?} {:?}", &[a, a][..])),
        "1 Aligned(2) [1, 1]"
    );
    assert_eq!(capture(|| DeviceVec::from([1.5f32]).for_each_mut(|v| dprint!("{v}"))), "1.5");
}

#[test]
fn skewed_output_is_ordered() {
    // Most elements print nothing, and a few print thousands of lines.
    let line_counts: Vec<u32> = generate_random_words(1, scale_len_for_device(200_000) as usize)
        .iter()
        .map(|word| (1 << word.trailing_zeros().min(15)) / 4)
        .collect();
    let mut expected = String::new();
    for (index, &line_count) in line_counts.iter().enumerate() {
        for line in 0..line_count {
            let _ = if line % 3 == 0 {
                writeln!(expected, "{index}")
            } else {
                writeln!(expected, "{index} {line} {}", &"abcdefghijkl"[..index % 12])
            };
        }
    }
    let actual = capture(|| {
        DeviceVec::from(&line_counts).enumerate().for_each(|(index, line_count)| {
            for line in 0..line_count {
                if line % 3 == 0 {
                    dprintf!("%d\n", index)
                } else {
                    dprintln!("{index} {line} {}", &"abcdefghijkl"[..index % 12])
                }
            }
        });
    });
    assert_lines_eq(&actual, &expected);
}

#[test]
fn fused_closures_print_element_by_element_and_run_once() {
    let len = scale_len_for_device(400_000) + 3;
    let (input, mut call_count) = (counting(0..len).collect::<DeviceVec<u32>>(), DeviceVec::<u32>::zeroed(1));
    let counter = call_count.cells();
    let print_and_increment = |v: u32| {
        counter[0].fetch_add(1, Relaxed);
        dprint!("a{v} ");
        v + 1
    };
    let print_result = |v: u32| {
        dprintln!("b{v}");
        v
    };
    let actual = capture(|| {
        assert!(
            input.slice(1..).map(print_and_increment).transform(print_result)
                == (2..=len).collect::<Vec<_>>()
        )
    });
    assert_lines_eq(&actual, &(1..len).map(|v| format!("a{v} b{}\n", v + 1)).collect::<String>());
    assert_eq!(call_count, [len - 1]);
}

#[test]
fn a_function_prints_on_the_host_and_on_the_device() {
    fn print_number(n: u8) {
        dprintf!("<%d>", n);
    }
    let actual = capture(|| {
        print_number(0);
        DeviceVec::from([1, 2]).for_each(print_number);
        HostVec::from([3, 4]).for_each(print_number);
        assert_eq!(capture(|| print_number(9)), "<9>");
        print_number(5);
    });
    assert_eq!(actual, "<0><1><2><3><4><5>");
}

#[test]
fn threads_capture_only_their_own_output() {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for len in [5, 3000, 1] {
                    let expected: String = (0..len).map(|i| format!("{thread}:{i}\n")).collect();
                    assert_lines_eq(
                        &capture(|| counting(0..len).for_each(|i| dprintln!("{thread}:{i}"))),
                        &expected,
                    );
                }
            });
        }
    });
}

#[test]
fn output_ends_at_the_first_panic() {
    for (len, panic_index) in
        [(64, 7), (scale_len_for_device(3_000_000), scale_len_for_device(1_500_000) + 1)]
    {
        let numbers: DeviceVec<u32> = counting(0..len).collect();
        let print = |v: u32| {
            dprintln!("{v}");
            assert!(v != panic_index && v != panic_index + 2);
            dprint!("+");
        };
        let actual =
            capture(|| assert!(catch_panic_message(|| numbers.for_each(print)).contains("the first of 2")));
        assert_lines_eq(&actual, &(0..=panic_index).map(|v| format!("{v}\n")).collect::<Vec<_>>().join("+"));
    }
}

#[test]
fn a_panic_in_a_display_impl_propagates_to_the_caller() {
    #[derive(Clone, Copy)]
    struct PanickingDisplay(u32);

    impl fmt::Display for PanickingDisplay {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            assert!(self.0 != 3, "cannot show {}", self.0);
            f.write_str("")
        }
    }
    /// Decrements the number of live guards when dropped.
    struct Guard<'a>(&'a gpu_algos::DeviceCell<i32>);

    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Relaxed);
        }
    }
    let mut live_count = DeviceVec::from([0]);
    let cells = live_count.cells();
    let message = catch_panic_message(|| {
        counting(0..scale_len_for_device(5_000_000)).for_each(|i| {
            cells[0].fetch_add(1, Relaxed);
            let _guard = Guard(&cells[0]);
            dprint!("{}", PanickingDisplay(i));
        })
    });
    assert!(message.starts_with("cannot show 3"), "{message}");
    assert_eq!(live_count, [0], "a cancelled thread must run its destructors");
    assert_eq!(capture_output(&[1, 2], |v| dprintf!("%d", v)), "12");
}

#[test]
fn a_display_impl_may_call_the_library() {
    const INTERVAL: u32 = 40_000;
    #[derive(Clone, Copy)]
    struct Doubled(u32, Option<usize>);

    impl fmt::Display for Doubled {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let Self(number, Some(stream)) = *self else { return write!(f, "{}", 2 * self.0) };
            let numbers = Device::current().stream(stream).scope(|| DeviceVec::from([number]));
            f.write_str(&capture(|| numbers.for_each(|number| dprint!("{}", 2 * number))))
        }
    }
    let len = scale_len_for_device(4_000_000);
    let actual = capture(|| {
        counting(0..len)
            .for_each(|i| dprintln!("{}", Doubled(i, (i % INTERVAL == 0).then_some(i as usize % 3))));
    });
    assert_lines_eq(&actual, &(0..len).map(|i| format!("{}\n", 2 * i)).collect::<String>());
}

#[test]
#[ignore = "needs a GPU"]
fn printing_kernels_of_different_streams_overlap() {
    const STREAM_COUNT: u32 = 4;
    // Launches a kernel on `stream` that increments the counter at `address`, and prints whether the counter
    // reaches `expected` within a bounded number of polls.
    let wait_for_peers = |stream: u32, address: usize, expected: u32| {
        capture(|| {
            Device::cuda(0).stream(stream as usize).scope(|| {
                counting(0..1).for_each(move |_| {
                    // SAFETY: `address` points to a `u32` on this GPU that outlives the kernels, which
                    // access it only atomically.
                    let count = unsafe { &*(address as *const gpu_algos::DeviceCell<u32>) };
                    count.fetch_add(1, Relaxed);
                    dprint!("{}", (0..20_000_000).any(|_| count.load(Relaxed) >= expected));
                });
            });
        })
    };
    // The first iterations load the kernel and create the print logs. Both synchronize with running kernels.
    let overlaps = (0..=STREAM_COUNT + 1).any(|iteration| {
        let counter = Device::cuda(0).scope(|| DeviceVec::from([0u32]));
        let (address, expected) = (counter.raw_address(), if iteration == 0 { 1 } else { STREAM_COUNT });
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(
                (0..STREAM_COUNT)
                    .map(|stream| scope.spawn(move || wait_for_peers(stream, address, expected))),
            );
            threads.into_iter().all(|thread| thread.join().unwrap() == "true") && iteration != 0
        })
    });
    assert!(overlaps);
}
