//! The GPU's operations, executed on behalf of the running thread.

use crate::block::{Collective, MAX_SHARED_BYTES, Status};
use crate::config::{Observer, Options};
use crate::races::{Hazard, Time};
use crate::report::{Report, ThreadName};
use crate::state::LaunchState;
use crate::trace::event::{Action, truncate_text};
use crate::tracing::Tracing;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::LaunchConfig;
use gpu_kernels::emulation::{Access, CellInfo, Emulator, SourceLocation, ThreadPosition};
use gpu_kernels::thread::WARP_SIZE;
use std::alloc::Layout;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;

/// A thread yields after this many plain reads, since it may be spinning on a plain write.
const MAX_READS_PER_RESUME: u32 = 4096;
/// An unwinding thread yields only after this many polls, since others see its panic count meanwhile.
const MAX_UNWINDING_POLLS: u32 = 1 << 16;
/// After a panic, a polling thread is aborted at this `idle_poll_count`.
const MAX_IDLE_POLLS_AFTER_PANIC: u64 = 1 << 20;
/// A thread stalls each time it has printed this many bytes, which bounds the buffered output.
const MAX_BUFFERED_BYTES: usize = 16 << 10;
/// The interval of a thread that has panicked. It orders the thread's later prints past the end of the output.
const INTERVAL_AFTER_PANIC: u32 = u32::MAX;

/// The panic payload that unwinds an aborted thread.
struct Abort;

pub struct Machine<'a> {
    pub config: LaunchConfig,
    pub options: Options,
    pub observer: &'a dyn Observer,
    pub tracing: Option<&'a Tracing<'a>>,
    /// Never borrowed across a coroutine switch.
    pub state: RefCell<LaunchState>,
}

impl Machine<'_> {
    /// The body of each coroutine.
    pub fn run_thread(&self, kernel: &dyn Fn()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(kernel))
            && !payload.is::<Abort>()
        {
            self.report_panic(payload, None);
        }
    }

    fn report_panic(&self, payload: Box<dyn std::any::Any + Send>, element: Option<usize>) {
        self.state.borrow_mut().has_panicked = true;
        self.state.borrow_mut().thread_mut().is_unwinding = false;
        self.record_event(None, || {
            let text = payload.downcast_ref::<&str>().copied();
            let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
            Action::Panic(truncate_text(text.unwrap_or_default().as_bytes()))
        });
        // Without a trace, a hazard would have ended the launch before this panic.
        if self.tracing.is_none_or(|tracing| tracing.first_report.borrow().is_none()) {
            let key = self.state.borrow().order_key();
            self.observer.on_panic(payload, key, element);
        }
        self.set_interval(INTERVAL_AFTER_PANIC);
    }

    /// Applies `update` and yields to the scheduler. Unwinds if the thread is aborted in the meantime.
    fn suspend_thread(&self, update: impl FnOnce(&mut LaunchState)) {
        let mut state = self.state.borrow_mut();
        let handle = state.thread_mut().yield_handle.expect("a running thread has a yield handle");
        if !state.thread_mut().is_aborted {
            update(&mut state);
        }
        drop(state);
        // SAFETY: the handle is the running thread's, which is the caller.
        unsafe { handle.suspend() };
        if self.state.borrow_mut().thread_mut().is_aborted {
            panic::resume_unwind(Box::new(Abort));
        }
    }

    /// Whether the running thread is known to be unwinding. If it has caught its abort, it unwinds again.
    fn is_unwinding(&self) -> bool {
        let (mut state, is_panicking) = (self.state.borrow_mut(), std::thread::panicking());
        if state.thread_mut().is_aborted && !is_panicking {
            panic::resume_unwind(Box::new(Abort));
        }
        state.thread_mut().is_unwinding || is_panicking && !state.was_panicking
    }

    /// Waits for the other members of `collective`, and returns their votes. An unwinding thread gets
    /// `None` at once: if it were suspended in a destructor, it could not be aborted.
    fn wait_at_collective(&self, collective: Collective, vote: bool, site: SourceLocation) -> Option<u32> {
        if self.is_unwinding() {
            // The destructor may loop until the collective returns a certain result.
            self.poll(0, site);
            return None;
        }
        self.suspend_thread(|state| {
            let ((index, rank), detects_hazards) = (state.running, self.options.detects_hazards);
            state.blocks[index].record_arrival(
                rank,
                collective,
                vote,
                site,
                detects_hazards,
                &mut state.clock,
            );
        });
        let thread = *self.state.borrow_mut().thread_mut();
        match collective {
            Collective::Barrier => self.record_event(Some(site), || Action::Barrier),
            Collective::WarpBarrier => self.record_event(Some(site), || Action::WarpBarrier),
            Collective::Vote => self.record_event(Some(site), || Action::Vote(vote)),
            Collective::Shuffle { .. } => {
                self.record_event(Some(site), || Action::Shuffle { source_lane: thread.shuffle.2 })
            }
            Collective::BlockConvergence { .. } => {}
        }
        Some(thread.votes)
    }

    /// Records an event of the running thread, if the launch is traced.
    #[inline]
    fn record_event(&self, site: Option<SourceLocation>, create_action: impl FnOnce() -> Action) {
        if let Some(tracing) = self.tracing
            && !self.state.borrow_mut().thread_mut().is_aborted
        {
            let thread = self.state.borrow().thread_name(self.config);
            tracing.recorder.borrow_mut().record_event(thread, site, create_action());
        }
    }

    fn fail_launch(&self, message: String) -> ! {
        self.state.borrow_mut().report = Some(Report(message));
        self.abort_thread()
    }

    /// Ends the launch with a report. A traced launch marks the access and continues.
    #[cold]
    fn report_hazard(&self, hazard: Hazard, cell: CellInfo, access: Access, site: SourceLocation) {
        if self.is_unwinding() {
            return;
        }
        let verb = match access {
            Access::Read | Access::AtomicRead => "reads",
            Access::Write | Access::AtomicWrite => "writes",
            Access::AtomicUpdate => "updates",
        };
        let thread = self.state.borrow().thread_name(self.config);
        let (message, conflict) = match hazard {
            Hazard::UninitializedRead => {
                let cause = "a cell that no thread of the block has written";
                (format!("read of uninitialized shared memory\n  {thread} {verb} at {site} {cause}"), None)
            }
            Hazard::Race { earlier, is_write } => {
                let is_shared = self.state.borrow().block().find_shared_offset(cell.address).is_some();
                let memory = if is_shared { "shared" } else { "device" };
                let other = ThreadName::from_index(self.config, earlier.thread());
                let other_verb = if is_write { "wrote" } else { "read" };
                let cause = if other.block == thread.block {
                    "no barrier separates the two accesses"
                } else {
                    "barriers do not synchronize different blocks"
                };
                let message = format!(
                    "race on {memory} memory\n  {thread} {verb} at {site}\n  \
                     the cell that {other} {other_verb} at {},\n  and {cause}",
                    earlier.site
                );
                (message, Some((other, earlier.site)))
            }
        };
        let Some(tracing) = self.tracing else { self.fail_launch(message) };
        tracing.first_report.borrow_mut().get_or_insert(Report(message));
        self.state.borrow_mut().hazard_limit_reached =
            !tracing.recorder.borrow_mut().mark_hazard(thread, conflict);
    }
}

// SAFETY: a collective completes only when all members have arrived with equal tags, and each block has its
// own shared memory, in which arrays do not overlap.
unsafe impl Emulator for Machine<'_> {
    fn position(&self) -> ThreadPosition {
        let mut state = self.state.borrow_mut();
        ThreadPosition {
            thread: state.thread_mut().coordinates,
            block: state.block().coordinates,
            block_dim: self.config.block,
            grid_dim: self.config.grid,
        }
    }

    fn barrier(&self, vote: bool, site: SourceLocation) -> u32 {
        self.wait_at_collective(Collective::Barrier, vote, site).unwrap_or(vote.into())
    }

    fn converge_block(&self, tag: u32, site: SourceLocation) -> bool {
        self.wait_at_collective(Collective::BlockConvergence { tag }, false, site).is_some()
    }

    fn mark_unwinding(&self) {
        self.state.borrow_mut().thread_mut().is_unwinding = true;
    }

    fn ballot(&self, vote: bool, orders_memory: bool, site: SourceLocation) -> u32 {
        let collective = if orders_memory { Collective::WarpBarrier } else { Collective::Vote };
        self.wait_at_collective(collective, vote, site)
            .unwrap_or_else(|| u32::from(vote) << (self.state.borrow().running.1 % WARP_SIZE))
    }

    unsafe fn shuffle(
        &self,
        value: *const u8,
        result: *mut u8,
        bytes: usize,
        source_lane: u32,
        tag: u32,
        site: SourceLocation,
    ) {
        self.state.borrow_mut().thread_mut().shuffle = (value, result, source_lane);
        if self.wait_at_collective(Collective::Shuffle { tag, bytes }, false, site).is_none() {
            // SAFETY: the caller guarantees that both pointers are valid for `bytes`.
            unsafe { result.copy_from(value, bytes) };
        }
    }

    fn shared_memory(&self, id: u64, layout: Layout, site: SourceLocation) -> *mut u8 {
        let range = self.state.borrow_mut().allocate_shared_array(id, layout);
        if range.end > MAX_SHARED_BYTES {
            self.fail_launch(format!(
                "a block needs {} bytes of shared memory, and the limit is {MAX_SHARED_BYTES}\n  with the array at {site}",
                range.end
            ));
        }
        self.state.borrow_mut().block_mut().shared_memory().wrapping_add(range.start)
    }

    unsafe fn access(&self, cell: CellInfo, access: Access, site: SourceLocation) {
        if access == Access::Read && self.state.borrow().reads_since_resume >= MAX_READS_PER_RESUME {
            self.poll(cell.address, site);
        }
        let mut state = self.state.borrow_mut();
        match access {
            Access::Read => state.reads_since_resume += 1,
            Access::AtomicRead => {}
            // An update that has just polled, such as a failing compare-exchange, probably changes nothing.
            Access::AtomicUpdate if state.thread_mut().last_poll.is_some_and(|poll| poll.1 == site) => {}
            _ => state.idle_poll_count = 0,
        }
        if cell.bytes == 0 {
            return;
        }
        if let Some(tracing) = self.tracing
            && !state.thread_mut().is_aborted
        {
            tracing.record_access(&state, state.thread_name(self.config), cell, access, site);
        }
        // After a panic, other threads may read cells that the panicked thread should have written.
        if self.options.detects_hazards
            && !state.hazard_limit_reached
            && !state.has_panicked
            && state.clock != Time::MAX
            && let Err(hazard) = state.check_access(cell, access, site)
        {
            drop(state);
            self.report_hazard(hazard, cell, access, site);
        }
    }

    fn fence(&self, order: Ordering) {
        if order == Ordering::Relaxed {
            return;
        }
        let mut state = self.state.borrow_mut();
        state.clock = state.clock.saturating_add(1);
        let (now, block_index) = (state.clock, state.block().index as usize);
        if order != Ordering::Acquire {
            state.last_releases[block_index] = now;
        }
        if order != Ordering::Release {
            state.thread_mut().last_acquire = now;
        }
    }

    fn poll(&self, address: usize, site: SourceLocation) {
        if self.is_unwinding() {
            let mut state = self.state.borrow_mut();
            let weight = 1 + std::mem::take(&mut state.reads_since_resume) / 16;
            let thread = state.thread_mut();
            thread.unwinding_poll_count = thread.unwinding_poll_count.saturating_add(weight);
            if thread.unwinding_poll_count < MAX_UNWINDING_POLLS {
                return;
            }
            thread.is_unwinding = true;
        }
        self.suspend_thread(|state| {
            // Repeated polls of one address indicate spinning far more than polls of different addresses do.
            let previous = state.thread_mut().last_poll.replace((address, site));
            let weight = if previous.is_some_and(|poll| poll.0 == address) { 256 } else { 1 };
            state.idle_poll_count += weight * (1 + u64::from(state.reads_since_resume));
            let rank = state.running.1;
            state.block_mut().wake_thread(rank);
        });
        if self.has_failed() && self.state.borrow().idle_poll_count > MAX_IDLE_POLLS_AFTER_PANIC {
            self.abort_thread();
        }
    }

    fn set_interval(&self, interval: u32) {
        let mut state = self.state.borrow_mut();
        if state.thread_mut().interval != INTERVAL_AFTER_PANIC {
            state.thread_mut().interval = interval;
        }
    }

    fn begin_print(&self, text: &[u8], site: SourceLocation) -> OrderKey {
        self.record_event(Some(site), || Action::Print(truncate_text(text)));
        let is_full = self.state.borrow_mut().thread_mut().buffered_bytes > MAX_BUFFERED_BYTES;
        if is_full && !self.is_unwinding() {
            self.suspend_thread(|state| {
                (state.thread_mut().status, state.thread_mut().buffered_bytes) = (Status::Stalled, 0)
            });
        }
        let mut state = self.state.borrow_mut();
        state.has_printed = true;
        state.thread_mut().buffered_bytes += text.len().max(1);
        if self.options.arrival_order { OrderKey(0) } else { state.order_key() }
    }

    fn catch_panic(&self, element: Option<usize>, body: &mut dyn FnMut()) -> bool {
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(body)) else { return true };
        if self.state.borrow_mut().thread_mut().is_aborted {
            panic::resume_unwind(payload);
        }
        self.report_panic(payload, element);
        false
    }

    fn end_output(&self) {
        let key = self.state.borrow().order_key();
        self.observer.on_output_end(key);
        self.set_interval(INTERVAL_AFTER_PANIC);
    }

    fn has_device_code(&self) -> bool {
        self.options.has_device_code
    }

    fn has_failed(&self) -> bool {
        self.state.borrow().has_panicked
    }

    fn abort_thread(&self) -> ! {
        self.suspend_thread(|state| state.thread_mut().status = Status::Aborting);
        unreachable!("an aborting thread is resumed only to unwind")
    }
}
