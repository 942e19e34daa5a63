//! Benchmarks printing to a file against `thrust::for_each` with CUDA's printf.

use crate::data::{generate_random, to_unit_float};
use crate::peer;
use crate::timing::{measure_medians, measure_once, print_header, print_row, synchronized};
use gpu_algos::prelude::*;
use std::io::{Read, Seek};

/// Runs `body` with stdout redirected to a temporary file, and returns its result and the file's text.
fn redirect_stdout<R>(body: impl FnOnce() -> R) -> (R, String) {
    let mut file = tempfile::tempfile().expect("cannot create a temporary file");
    let saved_stdout = rustix::io::dup(rustix::stdio::stdout()).expect("cannot duplicate stdout");
    rustix::stdio::dup2_stdout(&file).expect("cannot redirect stdout");
    let result = body();
    rustix::stdio::dup2_stdout(saved_stdout).expect("cannot restore stdout");
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).expect("cannot read the temporary file");
    (result, text)
}

fn compare_printing(label: &str, peer: &str, len: i32, print: impl Fn(i32) + Sync) {
    let values: DeviceVec<i32> = (0..len).collect();
    let (mut candidate, mut thrust) =
        (|| values.for_each(&print), peer::bind_function(peer, &[values.len(), values.raw_address()]));
    let collect_sorted_lines = |body: &mut dyn FnMut()| {
        let mut lines: Vec<String> = redirect_stdout(body).1.lines().map(str::to_owned).collect();
        lines.sort_unstable();
        lines
    };
    assert!(
        collect_sorted_lines(&mut candidate) == collect_sorted_lines(&mut thrust),
        "the lines of {label} differ"
    );
    print_row(label, &redirect_stdout(|| measure_medians([&mut candidate, &mut thrust])).0);
}

fn print_integer(v: i32) {
    dprintf!("Call for value : %d\n", v);
}

pub fn run_many_lines() {
    peer::bind_function("set_printf_buffer", &[1 << 30])();
    print_header("10^6 lines", &["Thrust"]);
    compare_printing("`dprintf!`, an integer", "thrust_print_integers", 1_000_000, print_integer);
    compare_printing("`dprintf!`, three floats", "thrust_print_floats", 1_000_000, |v| {
        let x = f64::from(v);
        dprintf!("%f %.3e %g\n", x * 0.25, x * 1.5, x / 8.0);
    });
    compare_printing("`dprintln!`, an integer, a string and a float", "thrust_print_mixed", 1_000_000, |v| {
        dprintln!("element {v:8} is {}: {:.2}", if v % 2 == 1 { "odd" } else { "even" }, f64::from(v) * 0.25);
    });
}

/// Measures the lower bound for printing: writing text that is already formatted.
pub fn run_plain_write() {
    let text: String = (0..1_000_000).map(|v| format!("Call for value : {v}\n")).collect();
    let [time] = redirect_stdout(|| measure_medians([&mut || print!("{text}")])).0;
    println!("\nWriting the 10^6 integer lines from memory to the file takes {time:.0} µs.");
}

/// Uses CUDA's default printf buffer, which suffices for 100 lines and is faster than a large one.
pub fn run_few_lines() {
    print_header("100 lines", &["Thrust"]);
    compare_printing("`dprintf!`, an integer", "thrust_print_integers", 100, print_integer);
}

pub fn run_rare_branch() {
    print_header("saxpy with a print in a rare branch", &["no print"]);
    for log_len in [20, 24, 28] {
        let [mut x, mut y, mut z] = [1, 2, 2].map(|seed| generate_random(seed, 1 << log_len, to_unit_float));
        let mut measure = |x: &DeviceVec<f32>| {
            let mut printing = synchronized(|| {
                y.iter_mut().zip(x).for_each(|(y, x)| {
                    *y += 0.5 * x;
                    if x < 0.0 {
                        dprintf!("negative: %f\n", x);
                    }
                });
            });
            let mut baseline = synchronized(|| z.iter_mut().zip(x).for_each(|(y, x)| *y += 0.5 * x));
            redirect_stdout(|| measure_medians([&mut printing, &mut baseline])).0
        };
        print_row(&format!("2^{log_len}, never taken"), &measure(&x));
        (1..=3).for_each(|third| x.set(third * (x.len() / 3) - 1, -1.0));
        print_row(&format!("2^{log_len}, taken 3 times"), &measure(&x));
    }
}

/// Requires the driver's JIT cache to be disabled.
pub fn run_first_call() {
    let values: DeviceVec<i32> = (0..100).collect();
    let print_time = |label: &str, body: &dyn Fn()| {
        println!("| {label} | {:.1} |", redirect_stdout(|| measure_once(synchronized(body))).0 / 1000.0);
    };
    println!("\n| first call, cold driver cache | ms |\n|---|--:|");
    print_time("a kernel that does not print, with the assembler's start", &|| {
        drop(values.transform(|v| v ^ 1))
    });
    print_time("a printing kernel, with the log's set-up", &|| values.for_each(print_integer));
    print_time("another, with a string and a float", &|| {
        values.for_each(|v| dprintln!("{} {:.2}", ["a", "bc"][v as usize % 2], v as f32))
    });
    print_time("a kernel that may panic", &|| drop(values.transform(|v| 7 / (v + 1))));
}

/// The worst case for ordered output: all but the first thread's lines wait for earlier threads.
pub fn run_few_threads() {
    let print =
        || counting(0..100u32).for_each(|i| (0..1_000_000).for_each(|j| dprintf!("%d\n", i * 1_000_000 + j)));
    let (microseconds, text) = redirect_stdout(|| measure_once(print));
    assert!(text.lines().map(str::parse).eq((0..100_000_000u32).map(Ok)), "the lines are out of order");
    println!("\n100 threads print 10^6 lines each in {:.1} s.", microseconds / 1e6);
}
