//! Benchmarks every algorithm family against the fastest form in Thrust or CUB, and checks that the results are equal.

use crate::data::generate_random;
use crate::rows::{FASTEST_PEER, catch_failure, compare_variants};
use crate::timing::{print_header, print_summary, take_rows};
use gpu_algos::SetOperation::*;
use gpu_algos::prelude::*;
use gpu_algos::random::{Engine, MinstdRand, Ranlux48, Taus88};
use std::cell::{Cell, RefCell};
use std::num::Wrapping;

type Words = DeviceVec<u32>;

struct Inputs {
    /// Random words. The two outputs start as copies of these.
    a: Words,
    b: Words,
    /// Ascending, in runs of 8 on average.
    keys: Words,
    /// Half as long, sorted, with duplicates within and between the two.
    low: Words,
    high: Words,
    /// A random permutation.
    permutation: Words,
    /// The start offset of each run of `keys`.
    offsets: Words,
}

impl Inputs {
    fn new(n: usize) -> Self {
        let masked =
            |seed, len, mask: usize| generate_random(seed, len, move |word| word as u32 & mask as u32);
        let [a, b] = [1, 2].map(|seed| masked(seed, n, usize::MAX));
        let [mut low, mut high] = [3, 4].map(|seed| masked(seed, n / 2, n / 2 - 1));
        low.sort();
        high.sort();
        let keys = b.map(|word| u32::from(word >> 29 == 0)).exclusive_scan(0, u32::wrapping_add);
        let offsets = keys
            .lower_bounds(counting(0..keys.get(n - 1).expect("`keys` is empty") + 2))
            .transform(|index| index as u32);
        let permutation = counting(0..n as u32).shuffled(&mut MinstdRand::default()).collect();
        Self { a, b, keys, low, high, permutation, offsets }
    }
}

/// How the first output is compared with the peer's.
#[derive(Clone, Copy)]
enum Check {
    Exact,
    /// Only the prefix whose length the case returns.
    Prefix,
    /// In any order.
    Unordered,
}

/// A case's return value, converted for comparison with the peer's.
trait CaseResult {
    fn to_usize(self) -> usize;
}

impl CaseResult for () {
    fn to_usize(self) -> usize {
        0
    }
}

impl CaseResult for usize {
    fn to_usize(self) -> usize {
        self
    }
}

impl CaseResult for bool {
    fn to_usize(self) -> usize {
        self.into()
    }
}

type Case = (&'static str, Check, fn(&Inputs, &mut Words, &mut Words) -> usize);

macro_rules! cases {
    (|$inputs:pat_param, $n:ident, $out:ident, $out2:ident| $($name:ident $(($check:ident))?: $call:expr,)*) => {
        &[$((stringify!($name), [$(Check::$check,)? Check::Exact][0], |inputs, $out, $out2| {
            let ($inputs, $n) = (inputs, inputs.a.len());
            CaseResult::to_usize($call)
        })),*]
    };
}

fn is_odd(v: u32) -> bool {
    v & 1 == 1
}

fn compare_keys(p: &(u32, u32), q: &(u32, u32)) -> std::cmp::Ordering {
    p.0.cmp(&q.0)
}

#[allow(unused_variables, reason = "each case uses some of the inputs")]
const CASES: &[Case] = cases! { |Inputs { a, b, keys, low, high, permutation, offsets }, n, out, out2|
    transform_if: out.update_from(a.map(|v| is_odd(v).then_some(v >> 1))),
    adjacent_difference: out.copy_from(a.adjacent_difference(u32::wrapping_sub)),
    sequence: out.fill_with(|i| 5 + 3 * i as u32),
    fill: out.fill(7),
    replace_if: out.replace_if(is_odd, 0),
    gather: out.copy_from(a.gather(permutation)),
    scatter: out.scatter(permutation, a),
    swap_ranges: out.swap_with(out2),
    reverse: out.reverse(),
    reverse_copy: out.copy_from(a.rev()),
    shuffle_copy(Unordered): out.copy_from(a.shuffled(&mut MinstdRand::default())),
    transform_reduce: a.map(|v| u64::from(v >> 1)).sum() as usize,
    inner_product: a.map(Wrapping).dot(b.map(Wrapping)).0 as usize,
    count_if: a.count_if(is_odd),
    min_element: a.min_element().map_or(0, |minimum| minimum.0),
    minmax_element: keys.minmax_element().map_or(0, |[low, high]| low.0 + 2 * high.0),
    equal: a.equals(a),
    find_early: keys.position(|key| key == 9).unwrap_or(n),
    find_nowhere: keys.position(|key| key == u32::MAX).unwrap_or(n),
    is_sorted: low.is_sorted(),
    lower_bound: low.lower_bound(n as u32 / 4),
    lower_bounds: out.copy_from(low.lower_bounds(permutation).map(|index| index as u32)),
    transform_exclusive_scan: a.map(|v| v >> 1).exclusive_scan_into(out, 5, u32::wrapping_add),
    inclusive_scan_by_key: keys.runs().inclusive_scan_into(a, out, u32::wrapping_add),
    exclusive_scan_by_key: keys.runs().exclusive_scan_into(a, out, 5, u32::wrapping_add),
    reduce_by_key: keys.runs().reduce_into(a, (out, out2), u32::wrapping_add),
    run_length_encode: keys.runs().reduce_into(repeat_n(1, n), (out, out2), u32::wrapping_add),
    copy_if_stencil: (a, b).filter_map_into(out, |(v, s)| is_odd(s).then_some(v)),
    remove_if(Prefix): out.slice_mut(..).retain(|v| !is_odd(v)),
    unique_copy: keys.runs().firsts_into(out),
    unique_by_key_copy: (keys, a).runs_by(|p, q| p.0 == q.0).firsts_into((out, out2)),
    unique_count: keys.runs().count(),
    stable_partition: out.partition_in_place(is_odd),
    partition_copy: a.partition_into(out, out2, is_odd),
    sort_descending: out.sort_descending(),
    sort_by_key: out.sort_pairs(out2),
    sort_zipped: (out, out2).sort(),
    merge: low.merge_into(high, out, u32::cmp),
    merge_by_key: (low, a.slice(..n / 2)).merge_into((high, b.slice(..n / 2)), (out, out2), compare_keys),
    set_union: low.set_operation_into(Union, high, out, u32::cmp),
    set_intersection: low.set_operation_into(Intersection, high, out, u32::cmp),
    set_difference: low.set_operation_into(Difference, high, out, u32::cmp),
    set_symmetric_difference: low.set_operation_into(SymmetricDifference, high, out, u32::cmp),
    set_union_by_key: (low, a.slice(..n / 2)).set_operation_into(Union, (high, b.slice(..n / 2)), (out, out2), compare_keys),
    histogram: out.slice_mut(..256).copy_from(a.histogram(256, |v| v as usize >> 24).map(|count| count as u32)),
    segmented_reduce: a.segmented_reduce_into(offsets, out.slice_mut(..offsets.len() - 1), 0, u32::wrapping_add),
    segmented_sort: out.segmented_sort(offsets),
    argsort: out.copy_from(a.argsort().map(|index| index as u32)),
    top_k: out.slice_mut(..100).copy_from(&a.top_k(100)),
    minstd_rand: out.fill_with(|i| MinstdRand::new(9).skipped(i as u64).next_value() as u32),
    taus88: out.fill_with(|i| Taus88::new(9 + i as u64).skipped(i as u64 % 8).next_value() as u32),
    ranlux48: out.fill_with(|i| Ranlux48::new(9 + i as u64).skipped(i as u64 % 8).next_value() as u32),
};

pub fn run() {
    print_header("families, u32", &[FASTEST_PEER]);
    let inputs_by_len = [10, 20, 26].map(|log_len| (log_len, Inputs::new(1 << log_len)));
    for case in CASES {
        for (log_len, inputs) in &inputs_by_len {
            let label = format!("{} 2^{log_len}", case.0);
            catch_failure(&label, || compare_case(&label, case, inputs));
        }
    }
    print_summary(&take_rows(), FASTEST_PEER, 1);
}

fn compare_case(label: &str, &(name, check, candidate): &Case, inputs: &Inputs) {
    let Inputs { a, b, keys, low, high, permutation, offsets } = inputs;
    let (outputs, peer_result) = (RefCell::new((a.clone(), b.clone())), Cell::new(0usize));
    let [out, out2] = [&outputs.borrow().0, &outputs.borrow().1].map(DeviceVec::raw_address);
    // The segmented algorithms share the peer's functions of group `distributions`.
    let (function, arguments) = if name.starts_with("segmented_") {
        let arrays = [a, offsets, keys].map(DeviceVec::raw_address);
        (name.to_owned(), [&[a.len(), offsets.len() - 1][..], &arrays, &[out]].concat())
    } else {
        let arrays = [a, b, keys, low, high, permutation].map(DeviceVec::raw_address);
        let result_address = peer_result.as_ptr().expose_provenance();
        (format!("family_{name}"), [&[a.len()][..], &arrays, &[out, out2, result_address]].concat())
    };

    let mut expected = (a.clone(), b.clone());
    let expected_result = candidate(inputs, &mut expected.0, &mut expected.1);
    let normalize = |output: &mut Words| match check {
        Check::Exact => {}
        Check::Prefix => output.truncate(expected_result),
        Check::Unordered => output.sort(),
    };
    normalize(&mut expected.0);
    let check_peer = |run_peer: &mut dyn FnMut()| {
        run_peer();
        assert_eq!(peer_result.take(), expected_result, "the results differ");
        let mut actual = outputs.borrow().clone();
        normalize(&mut actual.0);
        assert!(actual == expected, "the outputs differ");
    };
    let restore = || outputs.borrow_mut().copy_from((a, b));
    compare_variants(label, (&function, &arguments), check_peer, restore, || {
        let (out, out2) = &mut *outputs.borrow_mut();
        candidate(inputs, out, out2);
    });
}
