//! Thrust's rows of the main table, in a process whose only device allocations are the row's two vectors.
//!
//! Thrust allocates scratch memory in every call. That is slower here than in a process shared with gpu-algos,
//! probably because the latter's small allocations keep one of the driver's memory blocks mapped.

use crate::data::{LOG_LENS, generate_words};
use crate::peer;
use crate::timing::measure_medians_after;
use gpu_algos::prelude::*;
use std::process::Command;

/// Each row's label prefix, and the name of the peer's function.
const ROWS: [(&str, &str); 5] = [
    ("reduce", "reduce"),
    ("inclusive scan", "scan"),
    ("copy_if, half kept,", "select"),
    ("sort", "sort"),
    ("sort_by", "sort_by"),
];

/// The entry point of `compare --thrust-alone`. It prints a time and a label on each line.
pub fn run() {
    for log_len in LOG_LENS {
        let host = Device::cpu().scope(|| generate_words(1 << log_len)).to_host();
        let [input, output] = [0; 2].map(|mut address: usize| {
            let arguments =
                [4 << log_len, host.as_ptr().expose_provenance(), (&raw mut address).expose_provenance()];
            peer::bind_function("allocate", &arguments)();
            address
        });
        let mut sum = 0u32;
        for (label, name) in ROWS {
            let arguments = match name {
                "reduce" => [host.len(), input, (&raw mut sum).expose_provenance()],
                "sort" | "sort_by" => [host.len(), output, 0],
                _ => [host.len(), input, output],
            };
            let mut restore = peer::bind_function("thrust_copy", &[host.len(), input, output]);
            let [time] = measure_medians_after(
                &mut restore,
                [&mut peer::bind_function(&format!("thrust_{name}_u32"), &arguments)],
            );
            println!("{time} {label} 2^{log_len}");
        }
        [input, output].iter().for_each(|&address| peer::bind_function("release", &[address])());
    }
}

/// Runs the subprocess, and returns each row's label and time.
pub fn measure_times() -> Vec<(String, f64)> {
    let mut program = Command::new(crate::current_program());
    let output = program.arg("--thrust-alone").output().expect("cannot start the benchmark's subprocess");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let parse = |line: &str| {
        line.split_once(' ').and_then(|(time, label)| Some((label.to_owned(), time.parse().ok()?)))
    };
    let stdout = String::from_utf8_lossy(&output.stdout);
    stdout.lines().map(|line| parse(line).expect("expected a time and a label")).collect()
}
