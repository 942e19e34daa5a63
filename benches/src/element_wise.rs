//! Benchmarks copy and saxpy against Thrust and CUB, and other element-wise kernels against CUB's copy.

use crate::data::{LOG_LENS, generate_random, generate_words, to_unit_float};
use crate::peer;
use crate::timing::{measure_medians, print_header, print_row, synchronized};
use gpu_algos::prelude::*;

const CASES: [(&str, fn(usize) -> [f64; 3]); 2] = [("copy", measure_copy), ("saxpy", measure_saxpy)];

pub fn run_main_cases() {
    print_header("element-wise", &["Thrust", "CUB"]);
    for (name, case) in CASES {
        LOG_LENS.iter().for_each(|log_len| print_row(&format!("{name} 2^{log_len}"), &case(1 << log_len)));
    }
}

/// Checks that Thrust, CUB and `candidate` compute the same result from `initial`, then times them.
fn measure_case<T: Element + PartialEq>(
    name: &str,
    input: &DeviceVec<T>,
    initial: &DeviceVec<T>,
    candidate: impl Fn(&mut DeviceVec<T>),
) -> [f64; 3] {
    let (mut output, mut expected) = (initial.clone(), initial.clone());
    let arguments = [input.len(), input.raw_address(), output.raw_address()];
    let [mut thrust, mut cub] = peer::bind_thrust_and_cub(name, &arguments);
    candidate(&mut expected);
    for peer in [&mut thrust, &mut cub] {
        synchronized(|| output.copy_from(initial))();
        peer();
        assert!(output == expected, "the results of {name} differ");
    }
    measure_medians([&mut synchronized(|| candidate(&mut output)), &mut thrust, &mut cub])
}

fn measure_copy(len: usize) -> [f64; 3] {
    let input = generate_words(len);
    measure_case("copy", &input, &DeviceVec::zeroed(len), |output| output.copy_from(&input))
}

fn measure_saxpy(len: usize) -> [f64; 3] {
    // Multiplying by 0.5 is exact, so nvcc's fused multiply-add gives the same result.
    let (a, x) = (0.5, generate_random(1, len, to_unit_float));
    measure_case("saxpy", &x, &generate_random(2, len, to_unit_float), |y| {
        y.iter_mut().zip(&x).for_each(|(y, x)| *y += a * x)
    })
}

/// Each case reads and writes as many bytes as the copy.
pub fn run_shapes() {
    print_header("element-wise, odd length", &["Thrust", "CUB"]);
    CASES.iter().for_each(|(name, case)| print_row(&format!("{name} 3,000,017"), &case(3_000_017)));
    print_header("shapes of transform", &["CUB's copy"]);
    for bytes in [4_800_000, 1_200_000_000] {
        run_shape("u32", bytes, 0, |word| word as u32, |v| v ^ 1);
        run_shape("u32, input misaligned", bytes, 1, |word| word as u32, |v| v ^ 1);
        run_shape("u32, may panic", bytes, 0, |word| word as u32 | 1, |v| 1_000_000 / v);
        run_shape("u8", bytes, 0, |word| word as u8, |v| v ^ 1);
        run_shape("f64", bytes, 0, |word| word as f64, |v| v * 3.0);
        run_shape("[u8; 3]", bytes, 0, |word| [word as u8; 3], |[r, g, b]| [b, g, r]);
        run_shape("[f32; 3]", bytes, 0, |word| [to_unit_float(word); 3], |[x, y, z]| [y, z, x + 1.0]);
        run_shape("[u64; 3]", bytes, 0, |word| [word; 3], |[x, y, z]| [y, z, !x]);
        run_shape("[f32; 16]", bytes, 0, |word| [to_unit_float(word); 16], |matrix| matrix.map(|x| x + 1.0));
    }
}

fn run_shape<T: Element>(
    name: &str,
    bytes: usize,
    offset: usize,
    from_word: impl Fn(u64) -> T + Sync,
    transform: impl Fn(T) -> T + Sync,
) {
    let input = generate_random(1, bytes / size_of::<T>() + offset, from_word);
    let mut output: DeviceVec<T> = input.slice(offset..).collect();
    let mut copy = peer::bind_function("cub_copy", &[bytes / 4, input.raw_address(), output.raw_address()]);
    let mut candidate = synchronized(|| output.copy_from(input.slice(offset..).map(&transform)));
    print_row(&format!("{name}, {} MB", bytes as f64 / 1e6), &measure_medians([&mut candidate, &mut copy]));
}
