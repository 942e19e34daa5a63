//! Times implementations, and prints Markdown tables.

use std::cell::RefCell;
use std::time::{Duration, Instant};

const TIME_PER_ROW: Duration = Duration::from_millis(80);
const ROUNDS: std::ops::RangeInclusive<usize> = 5..=2001;

/// Returns each implementation's median wall-clock time in µs. The calls are interleaved in rotating order,
/// so that the GPU's clock and cache state affect all equally.
pub fn measure_medians<const N: usize>(implementations: [&mut dyn FnMut(); N]) -> [f64; N] {
    measure_medians_after(&mut || (), implementations)
}

/// Like [`measure_medians`], and calls `prepare` before each sample, outside the timed region.
pub fn measure_medians_after<const N: usize>(
    prepare: &mut dyn FnMut(),
    mut implementations: [&mut dyn FnMut(); N],
) -> [f64; N] {
    implementations.iter_mut().for_each(|warm_up| warm_up());
    let (start, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    for round in 0..*ROUNDS.end() {
        if round >= *ROUNDS.start() && start.elapsed() > TIME_PER_ROW {
            break;
        }
        for index in (0..N).map(|index| (index + round) % N) {
            prepare();
            times[index].push(measure_once(&mut implementations[index]));
        }
    }
    times.map(median)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Returns the duration of `body` in µs.
pub fn measure_once(body: impl FnOnce()) -> f64 {
    let start = Instant::now();
    body();
    start.elapsed().as_secs_f64() * 1e6
}

/// Wraps `body` so that each call also synchronizes the device.
pub fn synchronized(mut body: impl FnMut()) -> impl FnMut() {
    move || {
        body();
        gpu_algos::synchronize();
    }
}

/// Starts a Markdown table of gpu-algos' time, the times of the `baselines`, and the speedup over each.
pub fn print_header(title: &str, baselines: &[&str]) {
    let format_columns =
        |label: fn(&str) -> String| baselines.iter().map(|name| label(name)).collect::<String>();
    println!(
        "\n| {title} | ours, µs |{}{}",
        format_columns(|name| format!(" {name}, µs |")),
        format_columns(|name| format!(" speed against {name} |"))
    );
    println!("|---|{}", "--:|".repeat(1 + 2 * baselines.len()));
}

/// A label, and the times of gpu-algos and of each baseline.
pub type Row = (String, Vec<f64>);

thread_local! {
    static ROWS: RefCell<Vec<Row>> = const { RefCell::new(Vec::new()) };
}

/// Returns the rows that have been printed since the last call.
pub fn take_rows() -> Vec<Row> {
    ROWS.take()
}

/// Prints the geometric mean and the minimum of the speedups over `peer`, in the rows that have its `column`.
pub fn print_summary(rows: &[Row], peer: &str, column: usize) {
    let speeds = rows.iter().filter_map(|(label, times)| Some((times.get(column)? / times[0], label)));
    let row_count = speeds.clone().count();
    let mean = (speeds.clone().map(|(speed, _)| speed.ln()).sum::<f64>() / row_count as f64).exp();
    let Some((worst, label)) = speeds.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    println!(
        "\nAgainst {peer} over {row_count} rows: geometric mean {mean:.2}x, worst {worst:.2}x ({label})."
    );
}

/// Prints and records one row. `times[0]` is the time of gpu-algos.
pub fn print_row(label: &str, times: &[f64]) {
    ROWS.with_borrow_mut(|rows| rows.push((label.to_owned(), times.to_vec())));
    let cells: String = times.iter().map(|time| format!(" {time:.1} |")).collect();
    let ratios: String =
        times[1..].iter().map(|baseline| format!(" {:.2}x |", baseline / times[0])).collect();
    println!("| {label} |{cells}{ratios}");
}
