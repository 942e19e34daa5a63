//! The mutable state of a launch, which the scheduler and the emulated threads share.

use crate::block::{Block, ThreadState};
use crate::races::{AccessRecord, Hazard, ShadowMemory, Time};
use crate::report::{Report, ThreadName};
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::{Access, CellInfo, DYNAMIC_SHARED_ID, SourceLocation};
use gpu_kernels::thread::WARP_SIZE;
use std::alloc::Layout;
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Default)]
pub struct LaunchState {
    /// The resident blocks, starting with the first that has not finished.
    pub blocks: VecDeque<Block>,
    /// The running thread's index in `blocks`, and its rank.
    pub running: (usize, usize),
    pub clock: Time,
    /// For each block that has started, the time of the last release by one of its threads.
    pub last_releases: Vec<Time>,
    /// The weighted number of polls since a thread last wrote memory or finished.
    pub idle_poll_count: u64,
    pub reads_since_resume: u32,
    /// `std::thread::panicking()` before the running thread was resumed. It covers all coroutines.
    pub was_panicking: bool,
    pub has_printed: bool,
    pub has_panicked: bool,
    pub report: Option<Report>,
    /// Whether a trace has marked the maximum number of hazards.
    pub hazard_limit_reached: bool,
    shadow_memory: ShadowMemory,
    /// The identifier and byte range of each shared array, in ascending order. All blocks have this layout.
    shared_arrays: Vec<(u64, Range<usize>)>,
}

impl LaunchState {
    pub fn block(&self) -> &Block {
        &self.blocks[self.running.0]
    }

    pub fn block_mut(&mut self) -> &mut Block {
        &mut self.blocks[self.running.0]
    }

    pub fn thread_mut(&mut self) -> &mut ThreadState {
        &mut self.blocks[self.running.0].threads[self.running.1]
    }

    pub fn thread_name(&self, config: LaunchConfig) -> ThreadName {
        ThreadName { config, block: self.block().index, rank: self.running.1 as u32 }
    }

    pub fn order_key(&self) -> OrderKey {
        self.block().order_key(self.running.1)
    }

    /// The byte range of the shared array `id`, which the first call appends to the layout.
    pub fn allocate_shared_array(&mut self, id: u64, layout: Layout) -> Range<usize> {
        if let Some((_, range)) = self.shared_arrays.iter().find(|array| array.0 == id) {
            return range.clone();
        }
        let start =
            self.shared_arrays.last().map_or(0, |(_, last)| last.end).next_multiple_of(layout.align());
        self.shared_arrays.push_mut((id, start..start + layout.size())).1.clone()
    }

    /// The shared array that contains the byte at `offset`.
    pub fn find_shared_array(&self, offset: usize) -> Option<&(u64, Range<usize>)> {
        self.shared_arrays.iter().find(|(_, range)| range.contains(&offset))
    }

    /// Records an access by the running thread, and returns the hazard that it causes, if any.
    pub fn check_access(
        &mut self,
        cell: CellInfo,
        access: Access,
        site: SourceLocation,
    ) -> Result<(), Hazard> {
        let (block, rank) = (&self.blocks[self.running.0], self.running.1);
        let block_size = block.threads.len() as u64;
        let first_thread = block.index * block_size;
        let record = AccessRecord::new(first_thread + rank as u64, access, self.clock, site);
        let happens_before = |earlier: AccessRecord| {
            let earlier_rank = earlier.thread().wrapping_sub(first_thread);
            let is_same_warp = earlier_rank as usize / WARP_SIZE == rank / WARP_SIZE;
            earlier_rank < block_size
                && (block.block_arrivals.last_barrier > earlier.time
                    || is_same_warp && block.warp_arrivals[rank / WARP_SIZE].last_barrier > earlier.time)
                || block.threads[rank].last_acquire > earlier.time
                    && self.last_releases[(earlier.thread() / block_size) as usize] > earlier.time
        };
        let shared_offset = block.find_shared_offset(cell.address);
        let valid_since = shared_offset.map(|_| block.start_time);
        let array = shared_offset.and_then(|offset| self.find_shared_array(offset));
        let is_dynamic = array.is_some_and(|array| array.0 == DYNAMIC_SHARED_ID);
        let mut check_cell =
            |cell| self.shadow_memory.check_access(cell, (access, record), valid_since, happens_before);
        if is_dynamic {
            // Cells of different types overlap there, so each byte has its own history.
            return (0..cell.bytes).try_for_each(|offset| check_cell((cell.address + offset, 1)));
        }
        check_cell((cell.address, cell.bytes))
    }
}
