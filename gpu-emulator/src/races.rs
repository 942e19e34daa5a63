//! Shadow memory: the last accesses to each cell, from which races and uninitialized reads are detected.
//!
//! A global clock advances at every barrier and fence. An access happens before a later one if both threads
//! have since passed a barrier together, or if the first's block has since released and the second has
//! acquired. The cell that carried the release is not tracked, so some schedules miss a race, but there are
//! no false positives.

use gpu_kernels::emulation::{Access, SourceLocation};
use rustc_hash::FxHashMap;

pub type Time = u32;

const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub struct AccessRecord {
    pub site: SourceLocation,
    pub time: Time,
    /// The thread's index in the launch, shifted left by one. Bit 0 is set for an atomic access.
    packed_thread: u32,
}

impl AccessRecord {
    pub fn new(thread: u64, access: Access, time: Time, site: SourceLocation) -> Self {
        let is_atomic = !matches!(access, Access::Read | Access::Write);
        Self { site, time, packed_thread: (thread as u32) << 1 | u32::from(is_atomic) }
    }

    pub fn thread(self) -> u64 {
        (self.packed_thread >> 1).into()
    }

    fn is_atomic(self) -> bool {
        self.packed_thread & 1 == 1
    }
}

/// Keeps two reads: a write that races with any read almost always races with one of them.
#[derive(Clone, Copy, Default)]
struct History {
    write: Option<AccessRecord>,
    reads: [Option<AccessRecord>; 2],
}

#[derive(Clone, Copy)]
pub enum Hazard {
    UninitializedRead,
    Race { earlier: AccessRecord, is_write: bool },
}

#[derive(Default)]
pub struct ShadowMemory {
    /// Keyed by the page number and the base-2 logarithm of the granule size.
    pages: FxHashMap<(usize, u32), Box<[History]>>,
}

impl ShadowMemory {
    /// Records an access to the cell at `address`. For shared memory, `valid_since` is the block's start
    /// time: earlier accesses belong to another block.
    #[inline]
    pub fn check_access(
        &mut self,
        (address, bytes): (usize, usize),
        (access, record): (Access, AccessRecord),
        valid_since: Option<Time>,
        happens_before: impl Fn(AccessRecord) -> bool,
    ) -> Result<(), Hazard> {
        // No two cells of this size start within one granule.
        let granule_bits = bytes.min(PAGE_BYTES).ilog2();
        let page = self.pages.entry((address / PAGE_BYTES, granule_bits));
        let page = page.or_insert_with(|| vec![History::default(); PAGE_BYTES >> granule_bits].into());
        let history = &mut page[(address % PAGE_BYTES) >> granule_bits];

        if valid_since.is_some_and(|start| history.write.is_none_or(|write| write.time < start)) {
            if !matches!(access, Access::Write | Access::AtomicWrite) {
                return Err(Hazard::UninitializedRead);
            }
            *history = History::default();
        }
        let conflicts = |earlier: &AccessRecord| {
            !(earlier.is_atomic() && record.is_atomic()
                || earlier.thread() == record.thread()
                || happens_before(*earlier))
        };
        if let Some(write) = history.write.filter(conflicts) {
            return Err(Hazard::Race { earlier: write, is_write: true });
        }
        if matches!(access, Access::Read | Access::AtomicRead) {
            let is_superseded = |read: AccessRecord| read.thread() == record.thread() || happens_before(read);
            history.reads[usize::from(!history.reads[0].is_none_or(is_superseded))] = Some(record);
            return Ok(());
        }
        if let Some(read) = history.reads.into_iter().flatten().find(conflicts) {
            return Err(Hazard::Race { earlier: read, is_write: false });
        }
        history.write = Some(record);
        Ok(())
    }
}
