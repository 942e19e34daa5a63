//! Moves the chunks of a transfer through a ring of slots, between the host's workers and the DMA engine.
//!
//! Concurrent driver calls block each other. The worker that acquires `state` with `try_lock` polls completed
//! copies and submits new ones. The other workers continue to copy chunks.

use crate::error::Error;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// With this many copies in flight the DMA engine is busy, so later chunks can wait to fill a batch.
const MAX_IN_FLIGHT: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    HostToDevice,
    DeviceToHost,
}

/// Copies chunks between their slots and the device, in the order of submission.
pub(super) trait CopyQueue: Send {
    /// Starts the copy of `chunks`, whose slots are adjacent.
    fn submit(&mut self, chunks: Range<usize>) -> Result<(), Error>;
    /// Returns whether the submitted copy that ends at chunk `end` is complete.
    fn is_complete(&mut self, end: usize) -> Result<bool, Error>;
}

/// Chunk `i` uses slot `i % slot_count`. An upload copies it to the slot and then submits it; a download does the
/// reverse.
pub(super) struct TransferPipeline<Q> {
    chunk_count: usize,
    /// The maximum number of chunks in one DMA copy.
    batch: usize,
    /// How many chunks the workers may be ahead of the DMA engine, and the engine ahead of the workers.
    host_lead: usize,
    dma_lead: usize,
    /// The first chunk that no worker has claimed.
    next_chunk: AtomicUsize,
    /// The workers may copy the chunks before this.
    copy_limit: AtomicUsize,
    /// For each slot, one more than the last chunk that a worker copied through it.
    copied: Vec<AtomicUsize>,
    has_failed: AtomicBool,
    state: Mutex<TransferState<Q>>,
}

struct TransferState<Q> {
    queue: Q,
    /// The numbers of leading chunks that the workers have copied, and that have been submitted.
    copied: usize,
    submitted: usize,
    /// The end of each batch that is not known to be complete.
    in_flight: VecDeque<usize>,
    outcome: Result<(), Error>,
}

impl<Q: CopyQueue> TransferPipeline<Q> {
    pub fn new(queue: Q, direction: Direction, chunk_count: usize, slot_count: usize, batch: usize) -> Self {
        let (host_lead, dma_lead) =
            if direction == Direction::HostToDevice { (slot_count, 0) } else { (0, slot_count) };
        Self {
            chunk_count,
            batch,
            host_lead,
            dma_lead,
            next_chunk: 0.into(),
            copy_limit: host_lead.into(),
            copied: (0..slot_count).map(|_| 0.into()).collect(),
            has_failed: false.into(),
            state: Mutex::new(TransferState {
                queue,
                copied: 0,
                submitted: 0,
                in_flight: VecDeque::new(),
                outcome: Ok(()),
            }),
        }
    }

    /// Claims chunks until none is left. Each is passed to `prepare`, and to `copy` once its slot is ready.
    pub fn run_worker(&self, prepare: impl Fn(usize), copy: impl Fn(usize)) {
        loop {
            self.try_submit();
            let chunk = self.next_chunk.fetch_add(1, Relaxed);
            if chunk >= self.chunk_count {
                return;
            }
            prepare(chunk);
            while chunk >= self.copy_limit.load(Acquire) {
                if self.has_failed.load(Relaxed) {
                    return;
                }
                self.try_submit();
                std::thread::yield_now();
            }
            copy(chunk);
            self.copied[chunk % self.copied.len()].store(chunk + 1, Release);
        }
    }

    /// Submits the remaining chunks. Every worker must have returned.
    pub fn finish(self) -> Result<(), Error> {
        let mut state = self.state.lock();
        std::mem::replace(&mut state.outcome, Ok(()))?;
        self.submit_ready(&mut state)
    }

    fn try_submit(&self) {
        let Some(mut state) = self.state.try_lock().filter(|state| state.outcome.is_ok()) else {
            return;
        };
        state.outcome = self.poll_copies(&mut state).and_then(|()| self.submit_ready(&mut state));
        if state.outcome.is_err() {
            self.has_failed.store(true, Relaxed);
        }
    }

    fn poll_copies(&self, state: &mut TransferState<Q>) -> Result<(), Error> {
        while let Some(&end) = state.in_flight.front()
            && state.queue.is_complete(end)?
        {
            state.in_flight.pop_front();
            self.copy_limit.store(end + self.host_lead, Release);
        }
        Ok(())
    }

    fn submit_ready(&self, state: &mut TransferState<Q>) -> Result<(), Error> {
        let slot_count = self.copied.len();
        while self.copied[state.copied % slot_count].load(Acquire) > state.copied {
            state.copied += 1;
        }
        let ready = self.chunk_count.min(state.copied + self.dma_lead);
        while state.submitted < ready {
            let start = state.submitted;
            // Batches start small, so that the first chunk arrives early.
            let batch_end = (start + self.batch.min(start + 1)).min((start + 1).next_multiple_of(slot_count));
            if ready < batch_end.min(self.chunk_count) && state.in_flight.len() >= MAX_IN_FLIGHT {
                break;
            }
            state.submitted = batch_end.min(ready);
            state.queue.submit(start..state.submitted)?;
            state.in_flight.push_back(state.submitted);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn make_cells(values: impl Iterator<Item = usize>) -> Vec<AtomicUsize> {
        values.map(AtomicUsize::new).collect()
    }

    /// Completes a batch at its second poll, and fails from chunk `first_failure` on.
    struct SlowQueue<'a> {
        run_dma: &'a (dyn Fn(usize) + Sync),
        submitted: &'a Mutex<VecDeque<Range<usize>>>,
        was_polled: bool,
        first_failure: usize,
    }

    impl CopyQueue for SlowQueue<'_> {
        fn submit(&mut self, chunks: Range<usize>) -> Result<(), Error> {
            if chunks.end > self.first_failure {
                return Err(Error::NoGpu { reason: String::new() });
            }
            self.submitted.lock().push_back(chunks);
            Ok(())
        }

        fn is_complete(&mut self, _: usize) -> Result<bool, Error> {
            self.was_polled = !self.was_polled;
            if !self.was_polled {
                self.submitted.lock().pop_front().into_iter().flatten().for_each(self.run_dma);
            }
            Ok(!self.was_polled)
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_chunk_arrives_unless_an_error_is_returned(
            is_upload: bool, chunk_count in 1..60usize, slot_count in 1..9usize, batch in 1..6usize, threads in 1..4, first_failure in 0..200usize,
        ) {
            let (source, ring, destination) = (make_cells(1..chunk_count + 1), make_cells(0..slot_count), make_cells((0..chunk_count).map(|_| 0)));
            let fill = |chunk: usize| ring[chunk % slot_count].store(source[chunk].load(Relaxed), Relaxed);
            let empty = |chunk: usize| destination[chunk].store(ring[chunk % slot_count].load(Relaxed), Relaxed);
            let [copy, run_dma]: [&(dyn Fn(usize) + Sync); 2] = if is_upload { [&fill, &empty] } else { [&empty, &fill] };
            let (submitted, direction) = (Mutex::default(), if is_upload { Direction::HostToDevice } else { Direction::DeviceToHost });

            let pipeline = TransferPipeline::new(SlowQueue { run_dma, submitted: &submitted, was_polled: false, first_failure }, direction, chunk_count, slot_count, batch);
            std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(|| pipeline.run_worker(|_| (), copy))));
            prop_assert_eq!(pipeline.finish().is_ok(), first_failure >= chunk_count);
            submitted.into_inner().into_iter().flatten().for_each(run_dma);
            prop_assert!(first_failure < chunk_count || destination.into_iter().map(AtomicUsize::into_inner).eq(1..chunk_count + 1));
        }
    }
}
