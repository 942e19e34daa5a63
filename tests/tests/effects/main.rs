//! Input adaptors x output adaptors x algorithms x closure effects x tile-edge lengths, against std.
//!
//! Each combination compiles its own kernels, so the build script samples them. `GPU_ALGOS_TEST_CASES` (a number
//! or `all`) and `GPU_ALGOS_TEST_SEED` select a larger or another sample.

#![allow(unused, reason = "a sample uses only some operations, and a case only some of its variables")]

mod effect;
#[macro_use]
mod operations;

use effect::{Context, Panics, READ, WRITE};
use gpu_algos::capture;
use gpu_algos::prelude::*;
use gpu_algos_tests::{assert_lines_eq, assert_slices_eq, catch_panic_message, generate_random_words};
use std::sync::atomic::Ordering::Relaxed;

/// The operands of one call.
struct Operands<'a> {
    base: &'a mut DeviceVec<u32>,
    target: &'a mut DeviceVec<u32>,
    input_len: usize,
    output_len: usize,
    context: Context<'a>,
}

macro_rules! wrap_output {
    (none, $output:expr, $read:ident, $write:ident) => {
        $output.map_mut(move |value| $read(value as usize, value), $write)
    };
    ($input:ident, $output:expr, $read:ident, $write:ident) => {
        $output.map_output($write)
    };
}

macro_rules! define_case {
    ($name:ident, $algorithm:ident, $input:ident, $output:ident, $effect:ident, $seed:literal) => {
        #[test]
        fn $name() {
            let run = |Operands { base, target, input_len, output_len, context }: Operands| {
                let (effect, mut other) = (&effect::$effect::new(context), target.clone());
                let read = move |key: usize, value: u32| (effect.apply(READ, key as u32), value).1;
                let write = move |value: u32| (effect.apply(WRITE, value), value).1;
                run_algorithm!(
                    $algorithm,
                    make_input!($input, base, input_len, read),
                    wrap_output!($input, make_output!($output, target, other, output_len), read, write),
                    input_len
                )
            };
            let names =
                [stringify!($algorithm), stringify!($input), stringify!($output), stringify!($effect)];
            list_lengths(names[0], $seed).into_iter().for_each(|len| check_case(names, len, $seed, &run));
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

/// Short lengths, and lengths within one of a multiple of a tile.
fn list_lengths(algorithm: &str, seed: u64) -> Vec<usize> {
    let (edge_count, max_tile_count) = if Device::current().is_gpu() { (8, 60) } else { (1, 2) };
    let edges = generate_random_words(seed, edge_count).into_iter().map(|word| word as usize).map(|word| {
        [2048, 2304, 3840, 4096][word % 4] * (1 + word / 4 % max_tile_count) + word / 1024 % 3 - 1
    });
    // Shorter inputs are sorted whole.
    let sampled_len = (algorithm == "top_k").then_some(32_769);
    [0, 1, 33].into_iter().chain(edges).chain(sampled_len).collect()
}

fn check_case(
    [algorithm, input, output, effect]: [&str; 4],
    len: usize,
    seed: u64,
    run: &dyn Fn(Operands) -> Vec<u32>,
) {
    println!("len = {len}");
    let mut items =
        Vec::from_iter(generate_random_words(seed, len).into_iter().map(|word| (word % len as u64) as u32));
    items.sort_unstable();
    let (expected, is_in_place) = (operations::compute_expected(algorithm, &items), input == "none");
    let output_len = if is_in_place { len } else { expected.len() };
    let input_indices = operations::list_input_indices(input, len);
    let output_indices = operations::list_output_indices(output, output_len);
    let (mut base, mut target) = (vec![0; 2 * len + 2], vec![u32::MAX; 2 * output_len + 2]);
    input_indices.iter().rev().zip(items.iter().rev()).for_each(|(&index, &item)| base[index] = item);
    if is_in_place {
        output_indices.iter().zip(&items).for_each(|(&index, &item)| target[index] = item);
    }

    // The keys that each side's closure receives, in order.
    let mut read_keys =
        if is_in_place { items } else { input_indices.iter().map(|&index| index as u32).collect() };
    let is_stored_first = matches!(input, "pairs" | "adjacent_difference");
    if let ("position", [index]) = (algorithm, &expected[..])
        && (effect == "Panics" || !is_stored_first)
    {
        read_keys.truncate(*index as usize + 1);
    }
    let keys = [read_keys, if output == "none" { Vec::new() } else { expected.clone() }];

    let run_with = |failure, base: &mut _, target: &mut _, counters: &mut DeviceVec<u32>| {
        let context = Context { counters: counters.cells(), failure };
        run(Operands { base, target, input_len: len, output_len, context })
    };
    let upload = || (DeviceVec::from(&base), DeviceVec::from(&target), DeviceVec::zeroed(4));
    let ((mut actual_base, mut actual_target, mut counters), mut actual) = (upload(), Vec::new());
    let text = capture(|| {
        actual = run_with((usize::MAX, [0; 2]), &mut actual_base, &mut actual_target, &mut counters)
    });

    let actual_target = actual_target.to_vec();
    if output != "none" {
        actual = output_indices[..expected.len()].iter().map(|&index| actual_target[index]).collect();
        let changed_count = actual_target.iter().filter(|&&value| value != u32::MAX).count();
        assert_eq!(changed_count, output_len, "an element outside the output was written");
    }
    assert_slices_eq(&actual, &expected);
    let is_inverted = |index| input == "iter_mut" && index < len;
    let expected_base =
        base.iter().enumerate().map(|(index, &value)| if is_inverted(index) { !value } else { value });
    assert_slices_eq(&actual_base.to_vec(), &Vec::from_iter(expected_base));

    match effect {
        "Prints" => {
            let [reads, writes] = [READ, WRITE]
                .map(|side| Vec::from_iter(keys[side].iter().map(|key| format!("{side} {key}\n"))));
            let expected_text = if algorithm == "copy_from" && !is_stored_first {
                reads.into_iter().zip(writes).map(|(read, write)| read + &write).collect()
            } else {
                reads.concat() + &writes.concat()
            };
            assert_lines_eq(&text, &expected_text);
        }
        // A search may also run its closures past the match.
        "Writes" if algorithm == "position" => assert!(counters.to_vec()[0] as usize >= keys[READ].len()),
        "Writes" => {
            let summarize =
                |keys: &Vec<u32>| [keys.len() as u32, keys.iter().copied().fold(0, u32::wrapping_add)];
            assert_eq!(counters, keys.each_ref().map(summarize).concat());
        }
        "Panics" => {
            for side in [READ, WRITE].into_iter().filter(|&side| !keys[side].is_empty()) {
                let failing_keys = [1, 2].map(|third| keys[side][keys[side].len() * third / 3]);
                let (mut actual_base, mut actual_target, mut counters) = upload();
                let message = catch_panic_message(|| {
                    run_with((side, failing_keys), &mut actual_base, &mut actual_target, &mut counters)
                });
                let index =
                    keys[side].iter().position(|key| failing_keys.contains(key)).expect("a failing key");
                let prefix = format!(
                    "{side} {}\n  in a closure at tests/tests/effects/effect.rs:{}:",
                    keys[side][index],
                    Panics::LINE
                );
                assert!(message.starts_with(&prefix), "expected {prefix:?}, actual {message:?}");
                // These report a segment, and an index among the rejected elements.
                if !matches!((algorithm, side), ("segmented_reduce", READ) | ("partition_in_place", WRITE)) {
                    assert!(
                        format!("{message},").contains(&format!("on element {index},")),
                        "expected {index}: {message}"
                    );
                }
                if is_in_place && algorithm != "scan_in_place" {
                    assert_slices_eq(&actual_target.to_vec(), &target);
                }
            }
        }
        _ => {}
    }
}
