//! Records the events of a running launch in bounded memory.
//!
//! Every resident block has a log, since any may turn out to have a race. When a block finishes, its
//! traffic is added to the totals, and its log is usually dropped.

use super::cost::{SiteTraffic, Traffic};
use super::event::{Action, BlockLog, Event, HazardMark, MemoryAccess, Number, ThreadLog};
use super::rows::align_rows;
use crate::report::ThreadName;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::{CellInfo, SourceLocation};
use std::collections::BTreeMap;

const MAX_THREAD_EVENTS: usize = 1024;
const MAX_BLOCK_EVENTS: usize = 1 << 17;
/// The limit for all resident blocks together.
const MAX_RESIDENT_EVENTS: usize = 1 << 20;
/// The number of leading blocks whose logs are retained, and also the number of further failed blocks.
const RETAINED_BLOCKS: usize = 2;
pub const MAX_HAZARDS: usize = 1000;

/// The result of [`run_traced`](crate::run_traced): the events of a few blocks, and the memory traffic of all.
///
/// [`Page`](crate::Page) renders it, and has an example.
pub struct Trace {
    pub(crate) config: LaunchConfig,
    /// The first blocks, and the first that failed.
    pub(crate) blocks: Vec<BlockLog>,
    /// One for each source location that accesses memory.
    pub(crate) sites: Vec<SiteTraffic>,
    pub(crate) access_count: u64,
    /// The report or panic message with which the launch failed.
    pub(crate) failure: Option<String>,
    pub(crate) hazard_count: usize,
}

impl Trace {
    /// The modeled cost on a GPU of the launch's accesses to cells.
    pub fn traffic(&self) -> Traffic {
        Traffic::from_sites(&self.sites, self.access_count)
    }
}

pub struct Recorder {
    trace: Trace,
    resident_logs: BTreeMap<u64, BlockLog>,
    resident_event_count: usize,
    /// The block and cell of the last recorded access, until its value has been read.
    pending_access: Option<(u64, CellInfo)>,
}

impl Recorder {
    pub fn new(config: LaunchConfig) -> Self {
        let (blocks, sites) = (Vec::new(), Vec::new());
        let trace = Trace { config, blocks, sites, access_count: 0, failure: None, hazard_count: 0 };
        Self { trace, resident_logs: BTreeMap::new(), resident_event_count: 0, pending_access: None }
    }

    /// Returns `false` if the event exceeds a limit and is only counted.
    pub fn record_event(&mut self, thread: ThreadName, site: Option<SourceLocation>, action: Action) -> bool {
        self.read_pending_value();
        let block_size = thread.config.threads_per_block() as usize;
        let log = self.resident_logs.entry(thread.block).or_insert_with(|| BlockLog {
            index: thread.block,
            threads: vec![ThreadLog::default(); block_size],
            ..BlockLog::default()
        });
        log.has_failed |= matches!(action, Action::Panic(_) | Action::Deadlock);
        if let Action::Panic(message) = &action {
            self.trace.failure.get_or_insert_with(|| format!("{thread} panicked: {message}"));
        }
        let counts = &mut log.threads[thread.rank as usize];
        let has_capacity = counts.dropped_count == 0
            && counts.recorded_count < MAX_THREAD_EVENTS.min(MAX_BLOCK_EVENTS / block_size)
            && self.resident_event_count < MAX_RESIDENT_EVENTS;
        if has_capacity {
            counts.recorded_count += 1;
            self.resident_event_count += 1;
            log.events.push(Event { rank: thread.rank, site, action, hazard: None });
        } else {
            counts.dropped_count += 1;
        }
        has_capacity
    }

    /// Records an access to `cell` that is about to happen.
    ///
    /// # Safety
    ///
    /// At the next call of any method of `self`, `cell` holds a value of its type.
    pub unsafe fn record_access(
        &mut self,
        thread: ThreadName,
        site: SourceLocation,
        access: MemoryAccess,
        cell: CellInfo,
    ) {
        self.trace.access_count += 1;
        if self.record_event(thread, Some(site), Action::Access(access)) {
            self.pending_access = Some((thread.block, cell));
        }
    }

    /// Completes the last recorded access with its value. Call this before another thread runs.
    pub fn read_pending_value(&mut self) {
        if let Some((block, cell)) = self.pending_access.take()
            && let Some(log) = self.resident_logs.get_mut(&block)
            && let Some(Event { action: Action::Access(access), .. }) = log.events.last_mut()
        {
            // SAFETY: the caller of `record_access` guarantees that the cell holds a value of this type.
            access.value = unsafe { Number::read(cell.address, (cell.type_name)()) };
        }
    }

    /// Marks the last access of `thread`, and for a race the earlier access in `conflict`. Returns `false`
    /// once `MAX_HAZARDS` are marked.
    pub fn mark_hazard(
        &mut self,
        thread: ThreadName,
        conflict: Option<(ThreadName, SourceLocation)>,
    ) -> bool {
        self.trace.hazard_count += 1;
        let log = self.resident_logs.get_mut(&thread.block).expect("`record_access` has created the log");
        log.has_failed = true;
        // An access that was dropped is not pending.
        if self.pending_access.is_some() {
            let address = log.events.last().and_then(Event::access).map(|access| access.address);
            let conflicting_event =
                conflict.and_then(|conflict| self.mark_conflict(conflict, address, thread));
            let text = match conflict {
                Some((other, site)) => format!("races with {other} at line {}", site.line()),
                None => "the cell is uninitialized".to_owned(),
            };
            if let Some(event) =
                self.resident_logs.get_mut(&thread.block).and_then(|log| log.events.last_mut())
            {
                event.hazard = Some(Box::new(HazardMark { text, conflicting_event }));
            }
        }
        self.trace.hazard_count < MAX_HAZARDS
    }

    /// Marks the earlier access of a race if its log is retained. Returns its index if `later` has that log too.
    fn mark_conflict(
        &mut self,
        (earlier, site): (ThreadName, SourceLocation),
        address: Option<usize>,
        later: ThreadName,
    ) -> Option<usize> {
        let finished_log = self.trace.blocks.iter_mut().find(|log| log.index == earlier.block);
        let log = self.resident_logs.get_mut(&earlier.block).or(finished_log)?;
        log.has_failed = true;
        let index = log.events.iter().rposition(|event| {
            event.rank == earlier.rank
                && event.access().map(|access| access.address) == address
                && event.site == Some(site)
        })?;
        let text = format!("races with {later}");
        log.events[index].hazard.get_or_insert(Box::new(HazardMark { text, conflicting_event: None }));
        (earlier.block == later.block).then_some(index)
    }

    /// Call this in block order. `was_interrupted` means that the launch ended while threads could still run.
    pub fn finish_block(&mut self, index: u64, was_interrupted: bool) {
        let Some(log) = self.resident_logs.remove(&index) else { return };
        self.resident_event_count -= log.events.len();
        for row in align_rows(&log) {
            SiteTraffic::add_row(&mut self.trace.sites, &row);
        }
        let retained = &mut self.trace.blocks;
        if retained.len() < RETAINED_BLOCKS || log.has_failed && retained.len() < 2 * RETAINED_BLOCKS {
            retained.push(BlockLog { was_interrupted, ..log });
        }
    }

    pub fn into_trace(self, report: Option<String>) -> Trace {
        Trace { failure: report.or(self.trace.failure), ..self.trace }
    }
}
