//! Benchmarks reduce, scan and select against Thrust and CUB.

use crate::data::{LOG_LENS, generate_random};
use crate::peer;
use crate::timing::{measure_medians, print_header, print_row, synchronized};
use gpu_algos::prelude::*;

/// An element type of the benchmark. The peer has the same operations under `NAME`.
trait Sample: Element + PartialEq + Default {
    const NAME: &str;
    fn from_word(word: u64) -> Self;
    fn combine(self, other: Self) -> Self;
    /// Holds for half of the random elements.
    fn is_selected(self) -> bool;
}

macro_rules! samples {
    ($($type:ty as $name:literal: |$word:ident| $from_word:expr, |$a:ident, $b:ident| $combine:expr, $is_selected:expr;)*) => {$(
        impl Sample for $type {
            const NAME: &str = $name;

            fn from_word($word: u64) -> Self {
                $from_word
            }

            fn combine(self, $b: Self) -> Self {
                let $a = self;
                $combine
            }

            fn is_selected(self) -> bool {
                let $a = self;
                $is_selected
            }
        }
    )*};
}

// The floats are 1 and -1, so that their sums are exact in any order.
samples! {
    u8 as "u8": |word| word as u8, |a, b| a.wrapping_add(b), a & 1 == 1;
    u32 as "u32": |word| word as u32, |a, b| a.wrapping_add(b), a & 1 == 1;
    u64 as "u64": |word| word, |a, b| a.wrapping_add(b), a & 1 == 1;
    f32 as "f32": |word| (word & 2) as f32 - 1.0, |a, b| a + b, a > 0.0;
    f64 as "f64": |word| (word & 2) as f64 - 1.0, |a, b| a + b, a > 0.0;
    [u64; 3] as "record": |word| [word, word >> 1, !word], |a, b| [0, 1, 2].map(|i| a[i].wrapping_add(b[i])), a[0] & 1 == 1;
}

pub fn run_main_cases() {
    print_header("primitives, u32", &["Thrust", "CUB"]);
    run_cases::<u32>(&LOG_LENS.map(|log_len| (format!("2^{log_len}"), 1 << log_len)));
}

pub fn run_other_cases() {
    fn run_odd_lengths<T: Sample>() {
        run_cases::<T>(&[3_000_017, 100_000_037].map(|len| (format!("{} x {len}", T::NAME), len)));
    }
    print_header("primitives, other inputs", &["Thrust", "CUB"]);
    run_odd_lengths::<u8>();
    run_odd_lengths::<u32>();
    run_odd_lengths::<u64>();
    run_odd_lengths::<f32>();
    run_odd_lengths::<f64>();
    run_odd_lengths::<[u64; 3]>();
}

fn run_cases<T: Sample>(lengths: &[(String, usize)]) {
    let bind_peers = |name: &str, input: &DeviceVec<T>, output: usize| {
        peer::bind_thrust_and_cub(&format!("{name}_{}", T::NAME), &[input.len(), input.raw_address(), output])
    };
    let inputs: Vec<_> =
        lengths.iter().map(|(label, len)| (label, generate_random(1, *len, T::from_word))).collect();

    for (label, input) in &inputs {
        let (mut actual, mut expected) = (T::default(), T::default());
        let [mut thrust, mut cub] = bind_peers("reduce", input, (&raw mut expected).expose_provenance());
        let mut reduce = || actual = input.reduce(T::default(), T::combine);
        print_row(&format!("reduce {label}"), &measure_medians([&mut reduce, &mut thrust, &mut cub]));
        assert!(actual == expected, "the sums differ");
    }
    let compare_outputs = |title: &str, name: &str, run: &dyn Fn(&DeviceVec<T>, &mut DeviceVec<T>)| {
        for (label, input) in &inputs {
            let (mut output, expected) = (input.clone(), input.clone());
            let [mut thrust, mut cub] = bind_peers(name, input, expected.raw_address());
            let times =
                measure_medians([&mut synchronized(|| run(input, &mut output)), &mut thrust, &mut cub]);
            print_row(&format!("{title} {label}"), &times);
            assert!(output == expected, "the results of {title} differ");
        }
    };
    compare_outputs("inclusive scan", "scan", &|input, output| input.inclusive_scan_into(output, T::combine));
    compare_outputs("copy_if, half kept,", "select", &|input, output| {
        _ = input.copy_if_into(output, T::is_selected)
    });
}
