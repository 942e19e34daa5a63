//! Times the allocating calls on edge-case inputs, from 1 element to 10 times the main table's largest length.

use crate::data::generate_words;
use crate::timing::{measure_once, synchronized};
use gpu_algos::prelude::*;
use gpu_algos::random::MinstdRand;
use std::hint::black_box;

const LENS: [usize; 5] = [1, 1003, 2_700_001, 270_000_007, 2_700_000_011];

/// The peak memory use per element over all calls, including their inputs.
const BYTES_PER_ELEMENT: usize = 28;

macro_rules! calls {
    (|$a:ident, $sorted:ident, $n:ident| $($label:literal: $call:expr,)*) => {
        &[$(($label, |$a, $sorted| {
            let $n = $a.len();
            black_box($call);
        })),*]
    };
}

fn mutate_clone(words: &DeviceVec<u32>, mutate: impl FnOnce(&mut DeviceVec<u32>)) {
    mutate(&mut words.clone());
}

/// `a` is random, and `sorted` ascends in runs of 100,000. The times of in-place calls include a clone.
#[allow(unused_variables, reason = "each call uses some of the inputs")]
const CALLS: &[(&str, fn(&DeviceVec<u32>, &DeviceVec<u32>))] = calls! { |a, sorted, n|
    "clone": a.clone(),
    "zeroed": DeviceVec::<u32>::zeroed(n),
    "get": a.get(n / 2),
    "==": black_box(a) == a,
    "push past the capacity": mutate_clone(a, |a| a.push(1)),
    "to_vec, a tenth": a.slice(..n.div_ceil(10)).to_vec(),
    "transform to u8": a.transform(|v| v as u8),
    "transform to [f32; 16], a sixteenth": a.slice(..n.div_ceil(16)).transform(|v| [v as f32; 16]),
    "transform, misaligned, may panic": a.slice(1..).transform(|v| v % n as u32),
    "step_by(3)": a.step_by(3).collect::<DeviceVec<u32>>(),
    "shuffle": mutate_clone(a, |a| a.shuffle(&mut MinstdRand::default())),
    "sum of f64": a.map(f64::from).sum(),
    "max_element, all tied": sorted.map(|v| v >> 31).max_element(),
    "position, in the middle": a.enumerate().position(|(i, _)| i == n / 2),
    "exclusive_scan": a.exclusive_scan(0, u32::wrapping_add),
    "copy_if, one in 1,024": a.copy_if(|v| v % 1024 == 0),
    "retain, nearly all": mutate_clone(a, |a| _ = a.retain(|v| v % 1024 != 0)),
    "partition": a.partition(|v| v % 8 == 0),
    "dedup, long runs": mutate_clone(sorted, |sorted| _ = sorted.dedup()),
    "reduce by key, long runs": sorted.runs().reduce(a, u32::wrapping_add),
    "reduce by key, runs of one": a.runs().reduce(sorted, u32::wrapping_add),
    "segmented_reduce, one segment": a.segmented_reduce(counting(0..2).map(move |i: usize| i * n), 0, u32::wrapping_add),
    "histogram, one bin": sorted.histogram(16, |_| 3),
    "histogram, 2^20 bins": a.histogram(1 << 20, |v| v as usize >> 12),
    "histogram, 2^20 bins, long runs": sorted.histogram(1 << 20, |v| v as usize),
    "lower_bounds, a tenth": sorted.lower_bounds(a.slice(..n.div_ceil(10)).map(move |v| v % (n / 100_000 + 1) as u32)).collect::<DeviceVec<usize>>(),
    "merge, with itself": sorted.merge(sorted),
    "set_union, long runs": sorted.set_union(sorted),
    "sort": mutate_clone(a, |a| a.sort()),
    "sort, few keys": mutate_clone(sorted, |sorted| sorted.sort_descending()),
    "sort_by_key": mutate_clone(a, |a| a.sort_by_key(|v| v % 1000)),
    "sort_by, reversed input": mutate_clone(sorted, |sorted| sorted.sort_by(|a, b| b.cmp(a))),
    "top_k, a hundredth": a.top_k(n.div_ceil(100)),
    "top_k, ties": sorted.top_k(10),
};

pub fn run() {
    let memory_bytes = Device::current().info().memory_bytes.unwrap_or(0);
    let lens = LENS.into_iter().filter(|len| len * BYTES_PER_ELEMENT < memory_bytes);
    let mut lines: Vec<String> = CALLS.iter().map(|(label, _)| format!("| {label} |")).collect();
    for len in lens.clone() {
        let (a, sorted) = (generate_words(len), counting(0..len).transform(|i| (i / 100_000) as u32));
        for (line, (_, call)) in lines.iter_mut().zip(CALLS) {
            let best =
                (0..3).map(|_| measure_once(synchronized(|| call(&a, &sorted)))).fold(f64::MAX, f64::min);
            *line += &format!(" {best:.0} |");
        }
    }
    let columns: String = lens.clone().map(|len| format!(" {len} |")).collect();
    println!("\n| µs by u32 element count, best of 3 |{columns}\n|---|{}", "--:|".repeat(lens.count()));
    println!("{}", lines.join("\n"));
}
