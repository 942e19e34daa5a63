//! Translates the state of a traced launch into events for the recorder.

use crate::block::Status;
use crate::report::{Report, ThreadName};
use crate::state::LaunchState;
use crate::trace::event::{Action, Instruction, Memory, MemoryAccess};
use crate::trace::recorder::{Recorder, Trace};
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::{Access, CellInfo, SourceLocation};
use std::cell::RefCell;

pub struct Tracing<'a> {
    pub recorder: RefCell<Recorder>,
    /// The first hazard. The launch continues after it, so that the trace is complete.
    pub first_report: RefCell<Option<Report>>,
    /// Returns the base address of the vector that contains an address.
    pub find_vector_start: &'a dyn Fn(usize) -> Option<usize>,
}

impl Tracing<'_> {
    /// Records the access that `thread` is about to make.
    #[cold]
    pub fn record_access(
        &self,
        state: &LaunchState,
        thread: ThreadName,
        cell: CellInfo,
        access: Access,
        site: SourceLocation,
    ) {
        let (memory, address, start) = match state.block().find_shared_offset(cell.address) {
            Some(offset) => {
                (Memory::Shared, offset, state.find_shared_array(offset).map(|array| array.1.start))
            }
            None => (Memory::Device, cell.address, (self.find_vector_start)(cell.address)),
        };
        let record = MemoryAccess {
            instruction: Instruction { access, memory, bytes: cell.bytes },
            address,
            element_index: start.map(|start| (address - start) / cell.bytes),
            value: None,
        };
        // SAFETY: the cell has this type and outlives the thread. Its value is read before another thread runs.
        unsafe { self.recorder.borrow_mut().record_access(thread, site, record, cell) }
    }

    /// Adds the blocks that are still resident, and returns the launch's first report with the trace.
    pub fn finish(
        self,
        config: LaunchConfig,
        state: &LaunchState,
        result: Result<(), Report>,
    ) -> (Result<(), Report>, Trace) {
        let mut recorder = self.recorder.into_inner();
        for block in &state.blocks {
            let is_deadlocked = block.is_deadlocked();
            for (thread, rank) in block.threads.iter().zip(0..).filter(|_| is_deadlocked) {
                if let Status::Waiting(_, site) = thread.status {
                    let name = ThreadName { config, block: block.index, rank };
                    recorder.record_event(name, Some(site), Action::Deadlock);
                }
            }
            recorder.finish_block(block.index, block.unfinished_count != 0 && !is_deadlocked);
        }
        let result = self.first_report.into_inner().map_or(result, Err);
        let trace = recorder.into_trace(result.as_ref().err().map(Report::to_string));
        (result, trace)
    }
}
