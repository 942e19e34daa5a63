//! The state of a resident block, and the collectives at which its threads wait.

use crate::coroutines::YieldHandle;
use crate::races::Time;
use crate::report::{Report, ThreadName};
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::{LaunchConfig, coordinates};
use gpu_kernels::emulation::SourceLocation;
use gpu_kernels::thread::{MAX_SHARED_ALIGN, Scope, WARP_SIZE};
use std::ops::Range;

/// The maximum shared memory of a block, as on the largest GPUs.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// An operation that all threads of a block or warp must execute. A `tag` identifies its kind and types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collective {
    Barrier,
    BlockConvergence { tag: u32 },
    WarpBarrier,
    Vote,
    Shuffle { tag: u32, bytes: usize },
}

impl Collective {
    fn is_block_wide(self) -> bool {
        matches!(self, Self::Barrier | Self::BlockConvergence { .. })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Ready,
    Waiting(Collective, SourceLocation),
    /// Waits for its buffered output to be written.
    Stalled,
    /// Waits for the scheduler to unwind it.
    Aborting,
    Finished,
}

#[derive(Clone, Copy, Default)]
pub struct ThreadState {
    pub status: Status,
    pub coordinates: [u32; 3],
    pub yield_handle: Option<YieldHandle>,
    pub interval: u32,
    /// The result of its last barrier or vote.
    pub votes: u32,
    /// The value, the result and the source lane of its shuffle.
    pub shuffle: (*const u8, *mut u8, u32),
    pub last_acquire: Time,
    pub last_poll: Option<(usize, SourceLocation)>,
    pub buffered_bytes: usize,
    /// Whether the scheduler has resumed it only to unwind it.
    pub is_aborted: bool,
    /// Whether it is known to be unwinding, so that it no longer takes part in collectives.
    pub is_unwinding: bool,
    pub unwinding_poll_count: u32,
}

/// The threads of a block or warp that have arrived at the current collective.
#[derive(Clone, Copy, Default)]
pub struct ArrivalState {
    first: Option<(Collective, SourceLocation)>,
    count: usize,
    votes: u32,
    pub last_barrier: Time,
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub struct SharedLine([u8; MAX_SHARED_ALIGN]);

pub struct Block {
    pub index: u64,
    pub coordinates: [u32; 3],
    pub threads: Vec<ThreadState>,
    pub ready_ranks: Vec<u32>,
    pub unfinished_count: usize,
    pub block_arrivals: ArrivalState,
    pub warp_arrivals: Vec<ArrivalState>,
    pub start_time: Time,
    pub shared: Vec<SharedLine>,
}

impl Block {
    /// `shared` is empty, or the memory of a block that has finished.
    pub fn new(config: LaunchConfig, index: u64, start_time: Time, shared: Vec<SharedLine>) -> Self {
        let thread_count = config.threads_per_block();
        let is_linear = config.block[0] == thread_count;
        let create_thread = |rank: u32| ThreadState {
            coordinates: if is_linear { [rank, 0, 0] } else { coordinates(rank.into(), config.block) },
            ..ThreadState::default()
        };
        Self {
            index,
            coordinates: coordinates(index, config.grid),
            threads: (0..thread_count).map(create_thread).collect(),
            ready_ranks: (0..thread_count).collect(),
            unfinished_count: thread_count as usize,
            block_arrivals: ArrivalState::default(),
            warp_arrivals: vec![ArrivalState::default(); (thread_count as usize).div_ceil(WARP_SIZE)],
            start_time,
            shared,
        }
    }

    /// The base of the block's shared memory, which the first call allocates and zeroes.
    pub fn shared_memory(&mut self) -> *mut u8 {
        self.shared.resize(MAX_SHARED_BYTES / MAX_SHARED_ALIGN, SharedLine([0; MAX_SHARED_ALIGN]));
        self.shared.as_mut_ptr().cast()
    }

    /// The offset of `address` in the block's shared memory, if it is there.
    pub fn find_shared_offset(&self, address: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.shared.as_ptr().addr());
        (offset < self.shared.len() * size_of::<SharedLine>()).then_some(offset)
    }

    /// Whether every unfinished thread waits at a collective that cannot complete.
    pub fn is_deadlocked(&self) -> bool {
        self.unfinished_count != 0
            && self.ready_ranks.is_empty()
            && self.find_first(|status| matches!(status, Status::Ready | Status::Stalled)).is_none()
    }

    pub fn order_key(&self, rank: usize) -> OrderKey {
        OrderKey::new(self.index, self.threads[rank].interval, rank as u32)
    }

    /// The first rank in output order whose status satisfies `predicate`.
    pub fn find_first(&self, predicate: impl Fn(Status) -> bool) -> Option<usize> {
        (0..self.threads.len())
            .filter(|&rank| predicate(self.threads[rank].status))
            .min_by_key(|&rank| self.order_key(rank))
    }

    pub fn wake_thread(&mut self, rank: usize) {
        self.threads[rank].status = Status::Ready;
        self.ready_ranks.push(rank as u32);
    }

    pub fn finish_thread(&mut self, rank: usize) {
        if std::mem::replace(&mut self.threads[rank].status, Status::Finished) != Status::Finished {
            self.unfinished_count -= 1;
        }
    }

    /// The ranks in the warp of `rank`.
    fn warp_ranks(&self, rank: usize) -> Range<usize> {
        let first_rank = rank - rank % WARP_SIZE;
        first_rank..self.threads.len().min(first_rank + WARP_SIZE)
    }

    /// Makes `rank` wait at `collective`, and wakes all members if it is the last to arrive. If `collective`
    /// differs from that of the first member to arrive, none is ever woken.
    pub fn record_arrival(
        &mut self,
        rank: usize,
        collective: Collective,
        vote: bool,
        site: SourceLocation,
        sites_must_match: bool,
        clock: &mut Time,
    ) {
        self.threads[rank].status = Status::Waiting(collective, site);
        let (members, vote, arrivals) = if collective.is_block_wide() {
            (0..self.threads.len(), u32::from(vote), &mut self.block_arrivals)
        } else {
            let lane_bit = u32::from(vote) << (rank % WARP_SIZE);
            (self.warp_ranks(rank), lane_bit, &mut self.warp_arrivals[rank / WARP_SIZE])
        };
        let (first_collective, first_site) = *arrivals.first.get_or_insert((collective, site));
        if first_collective != collective
            || sites_must_match && !std::ptr::eq(first_site, site) && first_site != site
        {
            return;
        }
        arrivals.count += 1;
        arrivals.votes += vote;
        if arrivals.count < members.len() {
            return;
        }

        let (votes, threads) = (arrivals.votes, &mut self.threads[members.clone()]);
        *arrivals = ArrivalState { last_barrier: arrivals.last_barrier, ..ArrivalState::default() };
        let mut last_acquire = 0;
        match collective {
            Collective::Barrier | Collective::WarpBarrier => {
                *clock = clock.saturating_add(1);
                arrivals.last_barrier = *clock;
                last_acquire = threads.iter().map(|thread| thread.last_acquire).max().unwrap_or(0);
            }
            Collective::Shuffle { bytes, .. } => {
                for (_, result, source_lane) in threads.iter().map(|thread| thread.shuffle) {
                    // SAFETY: every lane is suspended in this shuffle, with a value and a result of `bytes`.
                    unsafe {
                        result.copy_from_nonoverlapping(threads[source_lane as usize].shuffle.0, bytes)
                    };
                }
            }
            Collective::Vote | Collective::BlockConvergence { .. } => {}
        }
        for thread in threads {
            (thread.status, thread.votes) = (Status::Ready, votes);
            thread.last_acquire = thread.last_acquire.max(last_acquire);
            thread.interval =
                thread.interval.saturating_add(matches!(collective, Collective::Barrier).into());
        }
        self.ready_ranks.extend(members.start as u32..members.end as u32);
    }

    /// Lists where the threads of a deadlocked block wait.
    pub fn describe_deadlock(&self, config: LaunchConfig) -> Report {
        let waits_for_warp = |thread: &ThreadState| matches!(thread.status, Status::Waiting(collective, _) if !collective.is_block_wide());
        let (scope, members) = match self.threads.iter().position(waits_for_warp) {
            Some(rank) => (Scope::Warp, self.warp_ranks(rank)),
            None => (Scope::Block, 0..self.threads.len()),
        };
        // Each group has a status, its first rank and its number of threads.
        let mut groups: Vec<(Status, usize, usize)> = Vec::new();
        for (rank, status) in members.map(|rank| (rank, self.threads[rank].status)) {
            match groups.iter_mut().find(|group| group.0 == status) {
                Some((.., count)) => *count += 1,
                None => groups.push((status, rank, 1)),
            }
        }
        let mut text = scope.divergence_message().to_owned();
        for &(status, rank, count) in &groups {
            let name = ThreadName { config, block: self.index, rank: rank as u32 };
            let (subject, [wait, have]) = match count {
                1 => (name.to_string(), ["waits", "has"]),
                _ => (format!("{name} and {} more", count - 1), ["wait", "have"]),
            };
            text += &match status {
                Status::Waiting(_, site) => format!("\n  {subject} {wait} at {site}"),
                _ => format!("\n  {subject} {have} exited"),
            };
        }
        let mut collectives = groups.iter().filter_map(|group| match group.0 {
            Status::Waiting(collective, _) => Some(collective),
            _ => None,
        });
        if collectives.next().is_some_and(|first| collectives.any(|other| other != first)) {
            text += "\n  the operations or their value types differ";
        }
        Report(text)
    }
}
