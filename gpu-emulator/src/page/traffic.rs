//! Renders the cost of accesses, with diagrams of their sectors and banks.

use super::labels::{EventKind, format_count};
use super::source::SourceCache;
use crate::trace::cost::{BANK_COUNT, Cost, Request, TRANSACTION_BYTES};
use crate::trace::event::Memory;
use crate::trace::recorder::Trace;
use crate::trace::rows::Row;
use gpu_kernels::thread::WARP_SIZE;
use maud::{Html, html};

const MAX_SITES: usize = 64;
/// The horizontal distance between sectors or banks, in pixels.
const PITCH: usize = 19;

/// Summarizes the cost of one step of a block.
pub fn render_row_cost(row: &Row) -> Html {
    let Some(access) = row.first().access() else { return html! {} };
    let (mut total, mut conflict_degree, mut contention) = (Cost::default(), 1, 1);
    for request in Request::split_row(row) {
        let cost = request.compute_cost();
        total += cost;
        conflict_degree = conflict_degree.max(cost.actual.div_ceil(cost.ideal));
        contention = contention.max(request.max_contention());
    }
    html! {
        span.excess[total.excess() != 0 || contention > 1] {
            @match access.instruction.memory {
                Memory::Device => {
                    (format_count(total.actual, "transaction", "transactions"))
                    @if contention > 1 { ", " (contention) "-way contention" } @else if total.excess() != 0 { ", ideal " (total.ideal) }
                }
                Memory::Shared if conflict_degree > 1 => { (conflict_degree) "-way bank conflict" }
                Memory::Shared => span.muted { "no conflict" }
            }
        }
    }
}

/// The cost of each source location, summed over all blocks.
pub fn render_table(trace: &Trace, sources: &SourceCache) -> Html {
    let traffic = trace.traffic();
    html! {
        h3 {
            "Memory traffic of all blocks: " (format_count(traffic.transactions, "transaction", "transactions"))
            @if traffic.transactions != traffic.ideal_transactions {
                " (ideal " (traffic.ideal_transactions) ")"
            }
            ", " (format_count(traffic.bank_conflicts, "bank conflict", "bank conflicts"))
        }
        table.traffic {
            tr { th { "Access" } th { "Worst access by one warp" } th { "Cost" } th { "Ideal" } }
            @for site in trace.sites.iter().take(MAX_SITES) {
                @let kind = EventKind::from_instruction(site.worst.instruction);
                @let (diagram, singular, plural) = match site.worst.instruction.memory {
                    Memory::Device => (render_sectors(&site.worst, kind), "transaction", "transactions"),
                    Memory::Shared => (render_banks(&site.worst, kind), "pass", "passes"),
                };
                tr {
                    td { div { (kind.render_badge()) (sources.render_label(site.site)) } }
                    td { (diagram) }
                    td { span.excess[site.total.excess() != 0] { (format_count(site.total.actual, singular, plural)) } }
                    td { (site.total.ideal) }
                }
            }
        }
        p.note {
            "Each frame is a 32-byte transaction of device memory, filled where the warp uses its bytes. "
            "Each of the 32 shared memory banks serves one word per pass, so the tallest bar is the pass count."
        }
        @if trace.sites.len() > MAX_SITES {
            p.note { "Omitted: " (trace.sites.len() - MAX_SITES) " more source locations." }
        }
        @if traffic.uncounted_accesses != 0 {
            p.note { "The counts omit " (traffic.uncounted_accesses) " later accesses, which were not recorded." }
        }
    }
}

/// A frame for each transaction, filled where lanes use its bytes.
fn render_sectors(request: &Request, kind: EventKind) -> Html {
    let (sectors, used_pixels) = (request.collect_units(TRANSACTION_BYTES), request.collect_units(2));
    // One pixel represents two bytes.
    let width = TRANSACTION_BYTES / 2;
    html! {
        svg width=(WARP_SIZE * PITCH + 20) height="22" {
            @for (index, sector) in sectors.iter().take(WARP_SIZE).enumerate() {
                @let pixels = used_pixels.range(sector * width..(sector + 1) * width);
                @let path: String = pixels.map(|pixel| format!("M{} 2h1v18h-1z", index * PITCH + 1 + pixel % width)).collect();
                path class=(kind.class) d=(path) {}
                rect.frame x={ (index * PITCH) ".5" } y="1.5" width=(width + 1) height="19" {}
            }
            @if sectors.len() > WARP_SIZE { text x=(WARP_SIZE * PITCH) y="16" { "…" } }
        }
    }
}

/// A bar for each bank, with a segment for each word that it serves.
fn render_banks(request: &Request, kind: EventKind) -> Html {
    let loads = request.count_bank_loads().map(|load| load.min(WARP_SIZE as u64));
    let max_load = loads.into_iter().fold(1, u64::max);
    let pitch = if max_load > 8 { 3 } else { 7 };
    let baseline = max_load * pitch + 1;
    let draw_bar = |(bank, load): (usize, u64)| {
        (1..=load)
            .map(move |level| format!("M{} {}h17v{}h-17z", bank * PITCH, baseline - level * pitch, pitch - 1))
    };
    let bars: String = loads.into_iter().enumerate().flat_map(draw_bar).collect();
    html! {
        svg width=(BANK_COUNT * PITCH) height=(baseline + 2) {
            path class=(kind.class) d=(bars) {}
            path.frame d={ "M0 " (baseline) ".5h" (BANK_COUNT * PITCH) } stroke-dasharray={ "17 " (PITCH - 17) } {}
        }
    }
}
