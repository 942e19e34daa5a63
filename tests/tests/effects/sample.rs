//! Part of the build script: chooses the combinations that this test compiles.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::collections::HashSet;

const EFFECTS: &str = "Pure Writes Prints Panics";
const INPUTS: &str = "slice counting zip rev step_by gather shuffled pairs adjacent_difference iter_mut";
/// The first four can also be read, so they suit in-place algorithms.
const OUTPUTS: &str = "slice_mut rev_mut step_by_mut tuple permuted_mut output_with";
const RETURNING_ALGORITHMS: &str = "transform reduce histogram argsort position is_sorted top_k count_runs";
const WRITING_ALGORITHMS: &str = "copy_from inclusive_scan exclusive_scan copy_if partition merge set_union firsts \
    reduce_by_key scan_by_key segmented_reduce";
const IN_PLACE_ALGORITHMS: &str = "scan_in_place retain dedup partition_in_place sort segmented_sort";
/// These reject `iter_mut` at compile time.
const RANDOM_ACCESS_ALGORITHMS: &str =
    "position is_sorted top_k count_runs merge set_union firsts reduce_by_key scan_by_key";

/// An algorithm, an input, an output and an effect.
type Case = [&'static str; 4];

fn list_cases() -> Vec<Case> {
    let (inputs, outputs) = (Vec::from_iter(INPUTS.split(' ')), Vec::from_iter(OUTPUTS.split(' ')));
    let mut cases = Vec::new();
    for (algorithms, inputs, outputs) in [
        (RETURNING_ALGORITHMS, &inputs[..], &["none"][..]),
        (WRITING_ALGORITHMS, &inputs, &outputs),
        (IN_PLACE_ALGORITHMS, &["none"], &outputs[..4]),
    ] {
        for algorithm in algorithms.split(' ') {
            let is_random_access = RANDOM_ACCESS_ALGORITHMS.split(' ').any(|name| name == algorithm);
            for input in inputs.iter().filter(|&&input| !is_random_access || input != "iter_mut") {
                for output in outputs {
                    cases.extend(EFFECTS.split(' ').map(|effect| [algorithm, input, output, effect]));
                }
            }
        }
    }
    cases
}

/// Returns the source of `case_count` random cases. By default they are a small set in which every algorithm,
/// input, output and effect occurs.
pub fn generate_cases(seed: u64, case_count: Option<usize>) -> String {
    let mut cases = list_cases();
    cases.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(seed));
    let (mut covered, mut covering_count) = (HashSet::new(), 0);
    // Greedy set cover: move the case with the most uncovered names to the front.
    while let Some((index, 1..)) = (covering_count..cases.len())
        .map(|index| (index, cases[index].iter().filter(|name| !covered.contains(*name)).count()))
        .max_by_key(|&(_, uncovered_count)| uncovered_count)
    {
        covered.extend(cases[index]);
        cases.swap(covering_count, index);
        covering_count += 1;
    }
    let format_case = |(index, [algorithm, input, output, effect]): (u64, &Case)| {
        let (name, seed) =
            (format!("{algorithm}_from_{input}_to_{output}_{}", effect.to_lowercase()), seed ^ index);
        format!("define_case!({name}, {algorithm}, {input}, {output}, {effect}, {seed});\n")
    };
    (0..).zip(&cases).take(case_count.unwrap_or(covering_count)).map(format_case).collect()
}
