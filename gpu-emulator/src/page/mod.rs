//! Renders traces as one self-contained HTML page.
//!
//! All markup goes through `maud`, which escapes text, and the script contains no user text.

mod labels;
mod launch;
mod source;
mod timeline;
mod traffic;

pub use launch::Origin;

use crate::trace::Trace;
use labels::format_count;
use maud::{DOCTYPE, Html, html};
use source::SourceCache;
use std::io::{self, Seek, SeekFrom, Write};

/// A page of this size accepts only launches that failed.
const MAX_BYTES: u64 = 4 << 20;
const MAX_BYTES_WITH_FAILURES: u64 = 2 * MAX_BYTES;
const MAX_LAUNCHES: u64 = 100;

/// An HTML page to which launches are appended. It is a complete document after each.
///
/// # Examples
///
/// ```
/// use gpu_emulator::{Options, Origin, Page};
/// use gpu_kernels::abi::kernel::LaunchConfig;
/// use gpu_kernels::emulation;
/// use std::{io::Cursor, panic::Location};
///
/// let config = LaunchConfig { grid: [1, 1, 1], block: [4, 1, 1], shared_bytes: 0 };
/// let options = Options { seed: 0, detects_hazards: true, ..Options::default() };
/// let kernel = || _ = emulation::begin_print(b"1 < 2", Location::caller());
/// let (_, trace) = gpu_emulator::run_traced(&kernel, config, options, &(), &|_| None);
///
/// let mut html = Vec::new();
/// let origin = Origin { site: Location::caller(), is_user_kernel: true };
/// Page::new(Cursor::new(&mut html))?.add(&trace, origin)?;
/// assert!(String::from_utf8_lossy(&html).contains("1 &lt; 2"));
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Page<W> {
    output: W,
    /// The next launch overwrites the footer.
    footer_offset: u64,
    launch_count: u64,
    omitted_count: u64,
    sources: SourceCache,
}

impl<W: Write + Seek> Page<W> {
    /// Writes a page without launches to `output`, which must be empty.
    pub fn new(output: W) -> io::Result<Self> {
        let mut page = Self {
            output,
            footer_offset: 0,
            launch_count: 0,
            omitted_count: 0,
            sources: SourceCache::default(),
        };
        page.append(render_head())?;
        Ok(page)
    }

    /// Appends a launch. If the page has reached its size limit, the launch is only counted.
    pub fn add(&mut self, trace: &Trace, origin: Origin) -> io::Result<()> {
        self.launch_count += 1;
        let has_capacity = match trace.failure {
            Some(_) => self.footer_offset < MAX_BYTES_WITH_FAILURES,
            None => self.footer_offset < MAX_BYTES && self.launch_count <= MAX_LAUNCHES,
        };
        self.omitted_count += u64::from(!has_capacity);
        let section = html! { @if has_capacity { (launch::render_section(trace, self.launch_count, origin, &self.sources)) } };
        self.append(section)
    }

    /// Writes `markup` and a new footer. They are never shorter than the old footer, so no truncation is needed.
    fn append(&mut self, markup: Html) -> io::Result<()> {
        let footer = html! {
            footer {
                (format_count(self.launch_count, "launch", "launches")) " ran on the emulator."
                @if self.omitted_count != 0 { " The size limit omits " (self.omitted_count) " of them." }
            }
        };
        self.output.seek(SeekFrom::Start(self.footer_offset))?;
        let markup = markup.into_string();
        self.output.write_all([markup.as_str(), &footer.into_string()].concat().as_bytes())?;
        self.footer_offset += markup.len() as u64;
        self.output.flush()
    }
}

/// The `html` and `body` tags are optional, so launches can be appended directly.
fn render_head() -> Html {
    let legend = [
        ("read", "read"),
        ("write", "write"),
        ("atomic", "atomic"),
        ("warp", "shuffle or vote"),
        ("print", "print"),
        ("inactive", "inactive thread"),
        ("error", "error"),
    ];
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta name="viewport" content="width=device-width";
        meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
        title { "Kernel trace" }
        style { (Html::from_already_escaped_const(include_str!("page.css"))) }
        header {
            h1 { "Kernel trace" }
            p {
                "Columns are threads and rows are steps. Hover over a box for its element and value. "
                "Only accesses through " code { "cells()" } " and shared arrays are recorded, not reads of a "
                code { "view()" } "."
            }
            ul.legend {
                @for (class, label) in legend {
                    li { svg width="22" height="16" { rect class=(class) x="1" y="1" width="20" height="14" {} } (label) }
                }
                li { svg width="22" height="16" { path.flow d="M2 2L20 14" {} } "data flow" }
                li { svg width="22" height="16" { path.barrier d="M0 8H22" {} } "barrier" }
            }
        }
        div #tip hidden {}
        script { (Html::from_already_escaped_const(include_str!("page.js"))) }
    }
}
