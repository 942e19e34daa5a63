//! Renders the section of one launch.

use super::labels::format_count;
use super::source::SourceCache;
use super::{timeline, traffic};
use crate::report::ThreadName;
use crate::trace::event::{Action, BlockLog};
use crate::trace::recorder::{MAX_HAZARDS, Trace};
use crate::trace::rows::{Row, align_rows};
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::SourceLocation;
use maud::{Html, html};

const MAX_LISTED_PRINTS: usize = 64;

/// The origin of a launch. [`Page`](crate::Page) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The source location of the call.
    pub site: SourceLocation,
    /// Whether it is a user kernel. The section of a library kernel is collapsed.
    pub is_user_kernel: bool,
}

pub fn render_section(trace: &Trace, number: u64, origin: Origin, sources: &SourceCache) -> Html {
    html! {
        section {
            h2 {
                "Launch " (number) ": " (format_count(trace.config.blocks(), "block", "blocks")) " of "
                (format_count(trace.config.threads_per_block().into(), "thread", "threads"))
                code { (origin.site) }
            }
            @if let Some(failure) = &trace.failure { pre.failure { (failure) } }
            @if origin.is_user_kernel {
                (render_blocks(trace, sources))
            } @else {
                // A kernel without accesses shows only the closure's prints, so its section is expanded.
                details open[trace.failure.is_some() || trace.sites.is_empty()] {
                    summary { "Library kernel" }
                    p.note { "Its accesses to vectors do not use cells, and are not recorded." }
                    (render_blocks(trace, sources))
                }
            }
        }
    }
}

fn render_blocks(trace: &Trace, sources: &SourceCache) -> Html {
    let (config, blocks) = (trace.config, &trace.blocks);
    let expanded_index = blocks.iter().position(|log| log.has_failed).unwrap_or(0);
    let omitted_count = config.blocks() - blocks.len() as u64;
    html! {
        @if trace.hazard_count >= MAX_HAZARDS { p.note { "Only the first " (MAX_HAZARDS) " races are marked." } }
        @for (index, log) in blocks.iter().enumerate() {
            details open[index == expanded_index] {
                summary {
                    "Block " (ThreadName { config, block: log.index, rank: 0 }.format_block())
                    @if log.has_failed { strong { " failed" } }
                }
                (render_block(config, log, sources))
            }
        }
        @if blocks.is_empty() {
            p.note { "No thread accessed a cell, synchronized or printed." }
        } @else if omitted_count != 0 {
            p.note { "Omitted: " (format_count(omitted_count, "more block", "more blocks")) "." }
        }
        @if !trace.sites.is_empty() { (traffic::render_table(trace, sources)) }
    }
}

fn render_block(config: LaunchConfig, log: &BlockLog, sources: &SourceCache) -> Html {
    let mut rows = align_rows(log);
    rows.truncate(timeline::count_fitting_rows(&rows));
    let event_count =
        log.events.len() as u64 + log.threads.iter().map(|thread| thread.dropped_count).sum::<u64>();
    let omitted_count = event_count - rows.iter().map(|row| row.events.len() as u64).sum::<u64>();
    html! {
        (timeline::render_timeline(config, log, &rows, sources))
        @if omitted_count != 0 {
            p.note { "Omitted: " (format_count(omitted_count, "later event", "later events")) " of this block's threads." }
        }
        @if log.was_interrupted {
            p.note { "The launch ended before this block did, so an inactive thread may not have run yet." }
        }
        (render_output(config, log.index, &rows))
    }
}

/// Lists the prints of `rows` in output order.
fn render_output(config: LaunchConfig, block: u64, rows: &[Row]) -> Html {
    let events =
        rows.iter().flat_map(|row| row.events.iter().map(|&(index, event)| (row.interval, index, event)));
    let mut prints: Vec<_> = events
        .filter_map(|(interval, index, event)| match &event.action {
            Action::Print(text) => Some((interval, event.rank, index, text)),
            _ => None,
        })
        .collect();
    prints.sort_unstable();
    html! {
        @if !prints.is_empty() {
            table.output {
                tr { th { "Interval" } th { "Thread" } th { "Output" } }
                @for &(interval, rank, _, text) in prints.iter().take(MAX_LISTED_PRINTS) {
                    tr {
                        td { (interval) }
                        td { (ThreadName { config, block, rank }.format_thread()) }
                        td { samp { (text.trim_suffix('\n')) } }
                    }
                }
            }
        }
        @if prints.len() > MAX_LISTED_PRINTS {
            p.note { "Omitted: " (prints.len() - MAX_LISTED_PRINTS) " more prints. See their boxes." }
        }
    }
}
