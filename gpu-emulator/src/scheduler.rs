//! Chooses the thread that runs next.
//!
//! Blocks start in order, and a few are resident at a time, as on a GPU. Each pass visits the resident
//! blocks in a random order, and resumes the ready threads of each in a random order.

use crate::block::{Block, Collective, SharedLine, Status};
use crate::coroutines::{Coroutine, decrement_panic_count};
use crate::machine::Machine;
use crate::report::{Report, ThreadName};
use gpu_kernels::abi::control_block::OrderKey;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::thread::panicking;

/// While all resident threads spin, more blocks start, up to this many threads. Each thread takes two
/// memory mappings, and Linux allows 65,530 per process.
const MAX_RESIDENT_THREADS: usize = 16 << 10;
/// The `idle_poll_count` at which spinning threads are reported as deadlocked.
const LIVELOCK_THRESHOLD: u64 = 1 << 28;
/// A pass runs up to this many consecutive rounds of a block, whose stacks then stay in the cache.
const MAX_ROUNDS: u8 = 24;

struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    kernel: &'a dyn Fn(),
    random: fastrand::Rng,
    /// One for each thread of `LaunchState::blocks` that has started and not finished.
    coroutines: VecDeque<Vec<Option<Coroutine<'a>>>>,
    free_shared_memory: Vec<Vec<SharedLine>>,
    next_block: u64,
    leaked_count: usize,
}

/// Runs `kernel` as each thread of the launch, and unwinds the threads that remain after a report.
pub fn run_launch<'a>(machine: &'a Machine<'a>, kernel: &'a dyn Fn()) -> Result<(), Report> {
    let mut scheduler = Scheduler {
        machine,
        kernel,
        random: fastrand::Rng::with_seed(machine.options.seed),
        coroutines: VecDeque::new(),
        free_shared_memory: Vec::new(),
        next_block: 0,
        leaked_count: 0,
    };
    let was_panicking = panicking();
    gpu_kernels::emulation::with_emulator(machine, || {
        let result = scheduler.run_blocks();
        (0..scheduler.coroutines.len()).for_each(|index| scheduler.abort_block(index));
        (0..scheduler.leaked_count)
            .take_while(|_| panicking() && !was_panicking)
            .for_each(|_| decrement_panic_count());
        result
    })
}

impl Scheduler<'_> {
    fn run_blocks(&mut self) -> Result<(), Report> {
        let (min_resident_blocks, mut order) = (self.random.usize(2..=4), Vec::new());
        loop {
            while self.should_start_block(min_resident_blocks) {
                self.start_block();
            }
            if self.coroutines.is_empty() {
                return Ok(());
            }
            order.clear();
            order.extend(0..self.coroutines.len());
            self.random.shuffle(&mut order);
            for &index in &order {
                (0..self.random.u8(1..=MAX_ROUNDS)).try_for_each(|_| self.run_round(index))?;
            }
            self.retire_blocks();
            if self.write_output().is_break() {
                return Ok(());
            }
            self.check_for_livelock()?;
        }
    }

    fn should_start_block(&self, min_resident_blocks: usize) -> bool {
        let (config, state) = (self.machine.config, self.machine.state.borrow());
        let resident_threads = self.coroutines.len() * config.threads_per_block() as usize;
        let are_all_spinning = state.idle_poll_count > 1024 * resident_threads as u64;
        self.next_block < config.blocks()
            && (self.coroutines.len() < min_resident_blocks
                || are_all_spinning && resident_threads < MAX_RESIDENT_THREADS)
    }

    fn start_block(&mut self) {
        let mut state = self.machine.state.borrow_mut();
        (state.clock, state.idle_poll_count) = (state.clock.saturating_add(1), 0);
        let shared = self.free_shared_memory.pop().unwrap_or_default();
        let block = Block::new(self.machine.config, self.next_block, state.clock, shared);
        self.coroutines.push_back(block.threads.iter().map(|_| None).collect());
        state.blocks.push_back(block);
        state.last_releases.push(0);
        self.next_block += 1;
    }

    /// Resumes each ready thread of the resident block at `index` once.
    fn run_round(&mut self, index: usize) -> Result<(), Report> {
        let machine = self.machine;
        let mut ready_ranks = std::mem::take(&mut machine.state.borrow_mut().blocks[index].ready_ranks);
        if ready_ranks.is_empty() {
            return Ok(());
        }
        self.random.shuffle(&mut ready_ranks);
        for rank in ready_ranks.into_iter().map(|rank| rank as usize) {
            if self.resume_thread(index, rank)
                || matches!(machine.state.borrow_mut().thread_mut().status, Status::Aborting)
            {
                self.abort_thread(index, rank);
                let mut state = machine.state.borrow_mut();
                state.blocks[index].finish_thread(rank);
                state.idle_poll_count = 0;
                state.report.take().map_or(Ok(()), Err)?;
            }
        }

        if machine.state.borrow().blocks[index].is_deadlocked() {
            if !machine.state.borrow().has_panicked {
                return Err(machine.state.borrow().blocks[index].describe_deadlock(machine.config));
            }
            // The threads wait for one that has panicked, and only that panic is reported.
            self.abort_block(index);
            let block = &mut machine.state.borrow_mut().blocks[index];
            (0..block.threads.len()).for_each(|rank| block.finish_thread(rank));
        }
        Ok(())
    }

    /// Starts or resumes a thread. Returns whether it has finished.
    fn resume_thread(&mut self, index: usize, rank: usize) -> bool {
        let (machine, kernel, slot) = (self.machine, self.kernel, &mut self.coroutines[index][rank]);
        let mut state = machine.state.borrow_mut();
        (state.running, state.reads_since_resume, state.was_panicking) = ((index, rank), 0, panicking());
        drop(state);
        let coroutine = slot.get_or_insert_with(|| {
            Coroutine::new(move |handle| {
                machine.state.borrow_mut().thread_mut().yield_handle = Some(handle);
                machine.run_thread(kernel);
            })
        });
        let has_finished = coroutine.resume();
        if let Some(tracing) = machine.tracing {
            tracing.recorder.borrow_mut().read_pending_value();
        }
        if has_finished {
            *slot = None;
        }
        has_finished
    }

    fn abort_block(&mut self, index: usize) {
        (0..self.coroutines[index].len()).for_each(|rank| self.abort_thread(index, rank));
    }

    /// Unwinds a thread, if it is suspended, so that its destructors run. Its status stays unchanged.
    ///
    /// Its stack is leaked instead if a destructor never returns, or if unwinding could abort the process:
    /// with `panic = "abort"`, or while some coroutine is suspended in a destructor.
    fn abort_thread(&mut self, index: usize, rank: usize) {
        if self.coroutines[index][rank].is_none() {
            return;
        }
        let mut state = self.machine.state.borrow_mut();
        let thread = &mut state.blocks[index].threads[rank];
        thread.is_aborted = true;
        if let Status::Waiting(Collective::Barrier, _) = thread.status {
            // A GPU thread starts its next interval before it waits.
            thread.interval = thread.interval.saturating_add(1);
        }
        drop(state);
        if cfg!(panic = "abort") || panicking() || !self.resume_thread(index, rank) {
            self.coroutines[index][rank] = None;
            self.leaked_count += 1;
        }
    }

    fn retire_blocks(&mut self) {
        let mut state = self.machine.state.borrow_mut();
        while let Some(block) = state.blocks.pop_front_if(|block| block.unfinished_count == 0) {
            if let Some(tracing) = self.machine.tracing {
                tracing.recorder.borrow_mut().finish_block(block.index, false);
            }
            self.free_shared_memory.push(block.shared);
            self.coroutines.pop_front();
        }
    }

    /// Wakes the first stalled thread, and notifies the observer of the output that is complete.
    fn write_output(&mut self) -> ControlFlow<()> {
        let mut state = self.machine.state.borrow_mut();
        if !state.has_printed {
            return ControlFlow::Continue(());
        }
        let is_stalled = |status| status == Status::Stalled;
        if let Some((rank, block)) =
            state.blocks.iter_mut().find_map(|block| Some((block.find_first(is_stalled)?, block)))
        {
            block.wake_thread(rank);
        }
        let first_unfinished = state
            .blocks
            .front()
            .and_then(|block| Some(block.order_key(block.find_first(|status| status != Status::Finished)?)));
        drop(state);
        let first_unstarted = OrderKey::new(self.next_block.min(OrderKey::MAX_BLOCKS - 1), 0, 0);
        self.machine.observer.on_output_complete(first_unfinished.unwrap_or(first_unstarted))
    }

    fn check_for_livelock(&self) -> Result<(), Report> {
        let (config, state) = (self.machine.config, self.machine.state.borrow());
        if state.idle_poll_count < LIVELOCK_THRESHOLD {
            return Ok(());
        }
        let mut lines = state.blocks.iter().flat_map(|block| {
            block.threads.iter().zip(0..).filter_map(move |(thread, rank)| {
                let (_, site) = thread.last_poll.filter(|_| thread.status != Status::Finished)?;
                Some(format!("\n  {} spins at {site}", ThreadName { config, block: block.index, rank }))
            })
        });
        let mut message = "deadlock: threads spin on memory that no running thread modifies".to_owned();
        message.extend(lines.by_ref().take(3));
        if let remaining_count @ 1.. = lines.count() {
            message += &format!("\n  and {remaining_count} more");
        }
        Err(Report(message))
    }
}
