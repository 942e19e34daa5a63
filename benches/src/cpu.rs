//! Benchmarks `HostVec`'s primitives against rayon's. This needs no GPU.

use crate::data::generate_words;
use crate::timing::{measure_medians, measure_medians_after, print_header, print_row};
use gpu_algos::prelude::*;
use rayon::prelude::*;
use std::cell::RefCell;
use std::hint::black_box;

pub fn run() {
    print_header(&format!("CPU, {} threads, u32", rayon::current_num_threads()), &["rayon"]);
    for log_len in [12, 18, 24] {
        let input = Device::cpu().scope(|| generate_words(1 << log_len)).to_host();
        let slice: &[u32] = &input;
        let label = |name| format!("{name} 2^{log_len}");
        compare_with_rayon(
            &label("reduce"),
            || input.reduce(0, u32::wrapping_add),
            || slice.par_iter().copied().reduce(|| 0, u32::wrapping_add),
        );
        compare_with_rayon(
            &label("transform"),
            || input.transform(|n| n ^ 1).into(),
            || slice.par_iter().map(|n| n ^ 1).collect::<Vec<_>>(),
        );
        compare_with_rayon(
            &label("copy_if"),
            || input.copy_if(|n| n & 1 == 1).into(),
            || slice.par_iter().copied().filter(|n| n & 1 == 1).collect::<Vec<_>>(),
        );
        compare_with_rayon(
            &label("partition"),
            || Some(input.partition(|n| n & 1 == 1)).map(|(odd, even)| (odd.into(), even.into())),
            || Some(slice.par_iter().partition::<Vec<u32>, Vec<u32>, _>(|&n| n & 1 == 1)),
        );

        let keys = RefCell::new(input.clone());
        let (mut candidate, mut baseline) = (|| keys.borrow_mut().sort(), || keys.borrow_mut().par_sort());
        let mut restore = || keys.borrow_mut().copy_from(&input);
        print_row(&label("sort"), &measure_medians_after(&mut restore, [&mut candidate, &mut baseline]));
    }
}

fn compare_with_rayon<T: PartialEq>(label: &str, candidate: impl Fn() -> T, baseline: impl Fn() -> T) {
    assert!(candidate() == baseline(), "the results of {label} differ");
    let times = measure_medians([&mut || drop(black_box(candidate())), &mut || drop(black_box(baseline()))]);
    print_row(label, &times);
}
