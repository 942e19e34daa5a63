//! Measures the time from process start to the first output line, against the same program in Thrust.

use crate::peer_build::get_hello_path;
use crate::timing::{median, print_header, print_row};
use gpu_algos::prelude::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

const ROUND_COUNT: usize = 15;

/// The entry point of `compare --hello`.
pub fn run_hello() {
    let host: HostVec<i32> = (0..100).collect();
    DeviceVec::from(host).for_each(|v| dprintf!("Call for value : %d\n", v));
}

/// Returns the times in µs until the first line, and until the process exits.
fn measure_process(command: &mut Command) -> [f64; 2] {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().expect("cannot start the program");
    let mut lines = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
    let first = lines.next().map(|_| start.elapsed()).expect("the program printed nothing");
    assert!(lines.count() == 99 && child.wait().is_ok_and(|status| status.success()), "{command:?} failed");
    [first, start.elapsed()].map(|time| time.as_secs_f64() * 1e6)
}

pub fn run() {
    let mut candidate = Command::new(crate::current_program());
    candidate.arg("--hello");
    let mut programs = [candidate, Command::new(get_hello_path())];
    // The first round fills the driver's JIT cache.
    let rounds: Vec<_> = (0..=ROUND_COUNT).map(|_| programs.each_mut().map(measure_process)).collect();
    print_header("process start", &["Thrust"]);
    for (event_index, label) in ["to the first line", "to the end"].into_iter().enumerate() {
        let times = [0, 1]
            .map(|program| median(rounds[1..].iter().map(|round| round[program][event_index]).collect()));
        print_row(label, &times);
    }
}
