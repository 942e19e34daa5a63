//! The main table, of nine operations at five sizes, and its chart.

use crate::data::LOG_LENS;
use crate::timing::{Row, print_header, print_row, print_summary, take_rows};
use crate::{element_wise, isolated_thrust, primitives, sorting, transfers};
use plotters::prelude::*;
use std::error::Error;

const CHART_PATH: &str = "speed.svg";

pub fn run() {
    element_wise::run_main_cases();
    primitives::run_main_cases();
    sorting::run_main_cases();
    transfers::run_main_cases();
    let rows = take_rows();
    print_summary(&rows, "Thrust", 1);
    print_summary(&rows, "CUB", 2);
    print_isolated_thrust(rows.clone());

    let (copy, log_len) = (&rows[LOG_LENS.len() - 1].1, LOG_LENS[LOG_LENS.len() - 1]);
    let bandwidth = (8u64 << log_len) as f64 / copy.iter().copied().fold(f64::MAX, f64::min) / 1e3;
    println!("\nThe best copy of 2^{log_len} elements read and wrote {bandwidth:.0} GB/s.");
    draw_chart(&rows, &format!("{}; copies at {bandwidth:.0} GB/s", crate::describe_versions()))
        .expect("cannot write the chart");
    println!("\n![Speed against Thrust and CUB]({CHART_PATH})");
}

fn print_isolated_thrust(mut rows: Vec<Row>) {
    print_header("the same", &["Thrust in its own process"]);
    let isolated_times = isolated_thrust::measure_times();
    for (label, times) in &mut rows {
        if let Some(&(_, time)) = isolated_times.iter().find(|(other, _)| other == label) {
            times[1] = time;
            print_row(label, &times[..2]);
        }
    }
    print_summary(&rows, "Thrust, with these times,", 1);
}

/// Draws one panel per operation, with the speedup over each peer as a function of the length.
fn draw_chart(rows: &[Row], caption: &str) -> Result<(), Box<dyn Error>> {
    const PEERS: [(&str, RGBColor); 2] =
        [("against Thrust", RGBColor(0, 114, 178)), ("against CUB", RGBColor(230, 159, 0))];
    let page = SVGBackend::new(CHART_PATH, (1020, 720)).into_drawing_area();
    page.fill(&WHITE)?;
    let page = page
        .titled("Speed of gpu-algos: above 1x it is faster", ("sans-serif", 24))?
        .titled(caption, ("sans-serif", 16))?;
    let (x_start, x_end) = (LOG_LENS[0] - 1, LOG_LENS[LOG_LENS.len() - 1] + 1);
    let panels = page.split_evenly((3, 3));
    for (index, (panel, rows)) in panels.iter().zip(rows.chunks(LOG_LENS.len())).enumerate() {
        let speeds = |peer: usize| {
            LOG_LENS
                .iter()
                .zip(rows)
                .filter_map(move |(&log_len, (_, times))| Some((log_len, times.get(peer + 1)? / times[0])))
        };
        let max_speed = speeds(0).chain(speeds(1)).map(|(_, speed)| speed).fold(1.8, f64::max) * 1.15;
        let name = rows[0].0.rsplit_once(' ').map_or("", |(name, _)| name.trim_end_matches(','));
        let mut chart = ChartBuilder::on(panel)
            .caption(name, ("sans-serif", 19))
            .margin(12)
            .x_label_area_size(26)
            .y_label_area_size(40)
            .build_cartesian_2d((x_start..x_end).with_key_points(LOG_LENS.into()), 0.0..max_speed)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .y_labels(5)
            .label_style(("sans-serif", 15))
            .x_label_formatter(&|log_len| format!("2^{log_len}"))
            .y_label_formatter(&|speed| format!("{speed}x"))
            .draw()?;
        chart.draw_series([PathElement::new([(x_start, 1.0), (x_end, 1.0)], BLACK)])?;
        for (peer, (label, color)) in PEERS.into_iter().enumerate() {
            let line = move |points: Vec<(i32, i32)>| PathElement::new(points, color.stroke_width(2));
            chart.draw_series(speeds(peer).map(|point| Circle::new(point, 3, color.filled())))?;
            chart
                .draw_series([PathElement::new(Vec::from_iter(speeds(peer)), color.stroke_width(2))])?
                .label(label)
                .legend(move |(x, y)| line(vec![(x, y), (x + 18, y)]));
        }
        if index == 0 {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperLeft)
                .label_font(("sans-serif", 15))
                .draw()?;
        }
    }
    Ok(page.present()?)
}
