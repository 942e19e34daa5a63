//! The count, sum, minimum and maximum of a column's values for each key, in order of key.

use super::Runner;
use crate::data::generate_on_host;
use gpu_algos::prelude::*;

/// The count, the sum, the minimum and the maximum.
type Aggregate = [u32; 4];

fn solve(keys: &DeviceVec<u32>, values: &DeviceVec<u32>) -> (DeviceVec<u32>, DeviceVec<Aggregate>) {
    let (mut keys, mut values) = (keys.clone(), values.clone());
    keys.sort_pairs(&mut values);
    keys.runs().reduce(values.map(|value| [1, value, value, value]), merge_aggregates)
}

fn merge_aggregates(a: Aggregate, b: Aggregate) -> Aggregate {
    [a[0] + b[0], a[1] + b[1], a[2].min(b[2]), a[3].max(b[3])]
}

fn solve_on_cpu(keys: &[u32], values: &[u32], key_limit: usize) -> [Vec<u32>; 2] {
    let mut table = vec![[0, 0, u32::MAX, 0]; key_limit];
    for (&key, &value) in keys.iter().zip(values) {
        table[key as usize] = merge_aggregates(table[key as usize], [1, value, value, value]);
    }
    let (keys, aggregates): (Vec<u32>, Vec<Aggregate>) =
        (0..).zip(table).filter(|(_, group)| group[0] > 0).unzip();
    [keys, aggregates.into_flattened()]
}

pub fn run(runner: Runner) {
    let (row_count, key_limit) = runner.select_size((1 << 16, 1 << 10), (1 << 25, 1 << 20));
    let [keys, values] = [(1, key_limit), (2, 1000)]
        .map(|(seed, limit)| generate_on_host(seed, row_count, |word| (word as usize % limit) as u32));
    let expected = solve_on_cpu(&keys, &values, key_limit);
    let [keys, values] = [keys, values].map(DeviceVec::from);
    let arguments = [row_count, key_limit, keys.raw_address(), values.raw_address()];
    runner.compare(&format!("{row_count} rows, {key_limit} keys"), &arguments, (expected, 0.0), || {
        let (group_keys, aggregates) = solve(&keys, &values);
        [group_keys, aggregates.cast()]
    });
}
