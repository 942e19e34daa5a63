//! Renders one block as a grid, with a column for each thread and a row for each step.

use super::labels::{EventKind, describe_action, format_caption};
use super::source::SourceCache;
use super::traffic::render_row_cost;
use crate::report::ThreadName;
use crate::trace::event::{Action, BlockLog, Event, MemoryAccess};
use crate::trace::rows::Row;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::Access;
use gpu_kernels::thread::WARP_SIZE;
use maud::{Html, html};
use rustc_hash::FxHashMap;

const MAX_ROWS: usize = 300;
/// The approximate limit on a timeline's markup, and the markup of one box without its text.
const MAX_BYTES: usize = 1 << 20;
const BOX_BYTES: usize = 200;

// In pixels. The page then fits a 1,280-pixel window for blocks of up to 256 threads.
const WIDTH: usize = 708;
const WARP_GAP: usize = 4;
const HEADER_HEIGHT: usize = 32;
const BOX_HEIGHT: usize = 16;
const BARRIER_HEIGHT: usize = 34;
const SHUFFLE_HEIGHT: usize = 40;
const CHAR_WIDTH: usize = 6;

/// The number of leading `rows` that fit within `MAX_ROWS` and `MAX_BYTES`.
pub fn count_fitting_rows(rows: &[Row]) -> usize {
    let estimate_bytes = |(_, event): &(usize, &Event)| match &event.action {
        Action::Barrier => 0,
        // Escaping may turn a byte into six.
        Action::Print(text) | Action::Panic(text) => BOX_BYTES + 6 * text.len(),
        _ => BOX_BYTES,
    };
    let mut total = 0;
    let fits = |row: &&Row| {
        total += row.events.iter().map(estimate_bytes).sum::<usize>();
        total <= MAX_BYTES
    };
    rows.iter().take(MAX_ROWS).take_while(fits).count()
}

/// Barriers and shuffles are taller, for their data-flow lines.
fn row_height(row: &Row) -> usize {
    match row.first().action {
        Action::Barrier => BARRIER_HEIGHT,
        Action::Shuffle { .. } => SHUFFLE_HEIGHT,
        _ => BOX_HEIGHT + 3,
    }
}

type Point = (usize, usize);

struct Timeline<'a> {
    config: LaunchConfig,
    log: &'a BlockLog,
    rows: &'a [Row<'a>],
    column_width: usize,
    /// The lower edge of each row.
    bottoms: Vec<usize>,
    /// The top center of each event's box, keyed by the event's index.
    anchors: FxHashMap<usize, Point>,
}

pub fn render_timeline(config: LaunchConfig, log: &BlockLog, rows: &[Row], sources: &SourceCache) -> Html {
    let timeline = Timeline::new(config, log, rows);
    let (width, bottom) =
        (timeline.left_x(log.threads.len() - 1) + timeline.column_width, timeline.bottoms.last());
    html! {
        div.timeline {
            div.steps {
                div.heading style={ "height:" (HEADER_HEIGHT) "px" } { "Step and source line" }
                @for row in rows {
                    div.sync[row.is_barrier()] style={ "height:" (row_height(row)) "px" } {
                        (EventKind::from_action(&row.first().action).render_badge()) (sources.render_label(row.first().site))
                    }
                }
            }
            div.threads {
                svg width=(width + 1) height=(bottom.unwrap_or(&HEADER_HEIGHT) + 2) {
                    (timeline.render_header()) (timeline.render_background()) (timeline.render_flows())
                    (timeline.render_boxes()) (timeline.render_races())
                }
            }
            div.costs {
                div.heading style={ "height:" (HEADER_HEIGHT) "px" } { span.active { "Active" } "Cost" }
                @for row in rows {
                    div.sync[row.is_barrier()] style={ "height:" (row_height(row)) "px" } {
                        @if row.is_barrier() {
                            span.active {} "interval " (row.interval + 1)
                        } @else {
                            span.active { (row.events.len()) } (render_row_cost(row))
                        }
                    }
                }
            }
        }
        @if width > WIDTH { p.note { "Scroll horizontally for the other warps." } }
    }
}

impl<'a> Timeline<'a> {
    fn new(config: LaunchConfig, log: &'a BlockLog, rows: &'a [Row<'a>]) -> Self {
        let thread_count = log.threads.len();
        let column_width = ((WIDTH - (thread_count - 1) / WARP_SIZE * WARP_GAP) / thread_count).clamp(2, 90);
        let (bottoms, anchors) = (Vec::new(), FxHashMap::default());
        let mut timeline = Self { config, log, rows, column_width, bottoms, anchors };
        let mut bottom = HEADER_HEIGHT;
        for row in rows {
            bottom += row_height(row);
            timeline.bottoms.push(bottom);
            for &(index, event) in &row.events {
                timeline.anchors.insert(index, (timeline.center_x(event.rank as usize), bottom - BOX_HEIGHT));
            }
        }
        timeline
    }

    fn left_x(&self, rank: usize) -> usize {
        rank * self.column_width + rank / WARP_SIZE * WARP_GAP
    }

    fn center_x(&self, rank: usize) -> usize {
        self.left_x(rank) + self.box_width() / 2
    }

    /// Narrow boxes have no gap between them.
    fn box_width(&self) -> usize {
        self.column_width - usize::from(self.column_width > 3)
    }

    /// The first rank and the pixel width of each warp.
    fn iter_warps(&self) -> impl Iterator<Item = (usize, usize)> {
        let thread_count = self.log.threads.len();
        (0..thread_count)
            .step_by(WARP_SIZE)
            .map(move |first| (first, WARP_SIZE.min(thread_count - first) * self.column_width))
    }

    fn iter_rows(&self) -> impl Iterator<Item = (&'a Row<'a>, usize)> {
        self.rows.iter().zip(self.bottoms.iter().copied())
    }

    fn render_header(&self) -> Html {
        let digits = self.log.threads.len().to_string().len();
        let stride = ((digits + 1) * CHAR_WIDTH).div_ceil(self.column_width).next_power_of_two();
        html! {
            @for (first, _) in self.iter_warps() {
                text.heading x=(self.left_x(first)) y="13" { "warp " (first / WARP_SIZE) }
            }
            @for rank in (0..self.log.threads.len()).step_by(stride) {
                @if stride == 1 {
                    text.rank.centered x=(self.center_x(rank)) y=(HEADER_HEIGHT - 3) { (rank) }
                } @else {
                    text.rank x=(self.left_x(rank)) y=(HEADER_HEIGHT - 3) { (rank) }
                }
            }
        }
    }

    /// Draws the barriers, and the inactive boxes of all other rows as one dashed line for each warp.
    fn render_background(&self) -> Html {
        let (mut inactive, mut barriers) = (String::new(), String::new());
        for ((row, bottom), (first, width)) in
            self.iter_rows().flat_map(|row| self.iter_warps().map(move |warp| (row, warp)))
        {
            let (path, y) = match row.is_barrier() {
                true => (&mut barriers, bottom - row_height(row) / 2 + 1),
                false => (&mut inactive, bottom - BOX_HEIGHT / 2),
            };
            *path += &format!("M{} {y}h{width}", self.left_x(first));
        }
        let dashes = format!("{} {}", self.box_width(), self.column_width - self.box_width());
        html! { path.inactive d=(inactive) stroke-width=(BOX_HEIGHT) stroke-dasharray=(dashes) {} path.barrier d=(barriers) {} }
    }

    /// Draws a line to each read from the write that it observed, and to each shuffle from its source lane.
    fn render_flows(&self) -> Html {
        let (mut last_writes, mut lines) = (FxHashMap::default(), String::new());
        for (index, event) in self.log.events.iter().enumerate() {
            let from = match &event.action {
                Action::Access(MemoryAccess { instruction, address, .. }) => {
                    let cell = (instruction.memory, address);
                    if !matches!(instruction.access, Access::Read | Access::AtomicRead) {
                        last_writes.insert(cell, index);
                        continue;
                    }
                    let write = last_writes.get(&cell).filter(|_| event.hazard.is_none());
                    write.and_then(|write| self.anchors.get(write)).map(|&(x, y)| (x, y + BOX_HEIGHT))
                }
                Action::Shuffle { source_lane } => {
                    let source = event.rank as usize / WARP_SIZE * WARP_SIZE + *source_lane as usize;
                    self.anchors
                        .get(&index)
                        .map(|&(_, y)| (self.center_x(source), y + BOX_HEIGHT + 2 - SHUFFLE_HEIGHT))
                }
                _ => continue,
            };
            if let Some((from, &to)) = from.zip(self.anchors.get(&index)) {
                lines += &self.format_flow_path(from, to);
            }
        }
        // Opaque lines would hide each other in narrow columns.
        let opacity = if self.column_width > 8 { "0.8" } else { "0.25" };
        html! { path.flow d=(lines) opacity=(opacity) {} }
    }

    /// An SVG path that changes columns at the last barrier between its ends, where no box covers it.
    fn format_flow_path(&self, (x1, y1): Point, (x2, y2): Point) -> String {
        let barriers = self.iter_rows().filter(|(row, bottom)| row.is_barrier() && (y1..y2).contains(bottom));
        match barriers.last() {
            Some((_, bottom)) => format!("M{x1} {y1}V{}L{x2} {}V{y2}", bottom - BARRIER_HEIGHT, bottom + 3),
            None => format!("M{x1} {y1}L{x2} {y2}"),
        }
    }

    /// Draws a line between the two accesses of each race.
    fn render_races(&self) -> Html {
        let format_path = |(index, event): (usize, &Event)| {
            let mut ends =
                [self.anchors.get(&event.hazard.as_ref()?.conflicting_event?)?, self.anchors.get(&index)?];
            ends.sort_by_key(|(_, y)| y);
            let [(x1, y1), (x2, y2)] = ends;
            Some(format!("M{x1} {}L{x2} {y2}", (y1 + BOX_HEIGHT).min(*y2)))
        };
        let lines: String = self.log.events.iter().enumerate().filter_map(format_path).collect();
        html! { path.race d=(lines) {} }
    }

    fn render_boxes(&self) -> Html {
        html! {
            @for (row, bottom) in self.iter_rows().filter(|(row, _)| !row.is_barrier()) {
                g class=(EventKind::from_action(&row.first().action).class) transform={ "translate(0 " (bottom - BOX_HEIGHT) ")" } {
                    @for (_, event) in &row.events { (self.render_box(event)) }
                }
            }
        }
    }

    fn render_box(&self, event: &Event) -> Html {
        let rank = event.rank as usize;
        let name =
            ThreadName { config: self.config, block: self.log.index, rank: event.rank }.format_thread();
        let cell = event.access().map(|access| format!("{:x}", access.address));
        let caption = format_caption(&event.action)
            .filter(|text| text.chars().count() * CHAR_WIDTH < self.column_width);
        html! {
            rect class=[event.hazard.as_ref().map(|_| "error")] x=(self.left_x(rank)) width=(self.box_width()) height=(BOX_HEIGHT)
                data-cell=[cell] data-tip={
                    "thread " (name) " " (describe_action(&event.action))
                    @if let Some(hazard) = &event.hazard { "\n" (hazard.text) }
                } {}
            @if let Some(caption) = caption { text x=(self.center_x(rank)) y="12" { (caption) } }
        }
    }
}
