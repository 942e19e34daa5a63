//! Aligns the events of a block's threads into the steps of a GPU, whose warps execute in lockstep.
//!
//! Emulated threads run one at a time, so this is a reconstruction: a step is the `n`th execution of one
//! source location since the threads' last collective.

use super::event::{Action, BlockLog, Event, Instruction};
use gpu_kernels::emulation::SourceLocation;
use rustc_hash::FxHashMap;
use std::mem::{Discriminant, discriminant};

/// One step, with an event for each active thread.
pub struct Row<'a> {
    /// The number of preceding barriers.
    pub interval: u32,
    /// In rank order, each with its index in the log. Never empty.
    pub events: Vec<(usize, &'a Event)>,
}

impl<'a> Row<'a> {
    /// All events of a row have the same site and kind of action as this one.
    pub fn first(&self) -> &'a Event {
        self.events[0].1
    }

    pub fn is_barrier(&self) -> bool {
        matches!(self.first().action, Action::Barrier)
    }
}

type Operation = (Option<SourceLocation>, Discriminant<Action>, Option<Instruction>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    interval: u32,
    warp_collective_count: u32,
    operation: Operation,
    iteration: u32,
}

/// Assigns steps to the consecutive events of one thread.
#[derive(Default)]
struct StepCursor {
    interval: u32,
    warp_collective_count: u32,
    iterations: FxHashMap<Operation, u32>,
}

impl StepCursor {
    fn advance(&mut self, event: &Event) -> Step {
        let (interval, is_barrier) = (self.interval, matches!(event.action, Action::Barrier));
        if is_barrier {
            (self.interval, self.warp_collective_count) = (interval + 1, 0);
            self.iterations.clear();
        } else if matches!(event.action, Action::WarpBarrier | Action::Vote(_) | Action::Shuffle { .. }) {
            self.warp_collective_count += 1;
            self.iterations.clear();
        }
        let operation =
            (event.site, discriminant(&event.action), event.access().map(|access| access.instruction));
        let iteration = *self.iterations.entry(operation).and_modify(|count| *count += 1).or_default();
        Step { interval, warp_collective_count: self.warp_collective_count, operation, iteration }
    }
}

/// The block's steps in order, up to the first at which any thread's log is truncated.
pub fn align_rows(log: &BlockLog) -> Vec<Row<'_>> {
    let mut events_by_thread = vec![Vec::new(); log.threads.len()];
    for (index, event) in log.events.iter().enumerate() {
        events_by_thread[event.rank as usize].push((index, event));
    }

    let (mut steps, mut order) = (FxHashMap::<Step, Row>::default(), Vec::new());
    let mut truncation_steps = Vec::new();
    for (events, thread) in events_by_thread.into_iter().zip(&log.threads) {
        let (mut cursor, mut new_steps, mut last_step) = (StepCursor::default(), Vec::new(), None);
        for (index, event) in events {
            let step = *last_step.insert(cursor.advance(event));
            let row = steps.entry(step).or_insert(Row { interval: step.interval, events: Vec::new() });
            row.events.push((index, event));
            if row.events.len() == 1 {
                new_steps.push(step);
            } else if !new_steps.is_empty() {
                // A branch that no earlier thread took is inserted before its reconvergence point.
                let position = order.iter().position(|&other| other == step).unwrap_or(order.len());
                order.splice(position..position, new_steps.drain(..));
            }
        }
        order.append(&mut new_steps);
        if thread.dropped_count != 0 {
            truncation_steps.push(last_step);
        }
    }
    order.sort_by_key(|step| (step.interval, steps[step].is_barrier()));

    truncation_steps.dedup();
    for last_step in truncation_steps {
        match last_step {
            Some(last_step) => {
                order.truncate(order.iter().take_while(|&&step| step != last_step).count() + 1)
            }
            None => order.clear(),
        }
    }
    order.iter().filter_map(|step| steps.remove(step)).collect()
}
