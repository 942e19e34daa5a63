//! Runs the kernels of [gpu-algos](https://docs.rs/gpu-algos) on the CPU, reports their races and
//! deadlocks, and renders traces.
//!
//! Each GPU thread is a coroutine on the calling thread. It runs until it waits at a collective or polls
//! memory, and a seeded scheduler then chooses the next. Output and panics go to an [`Observer`].

mod block;
mod config;
mod coroutines;
mod machine;
mod page;
mod races;
mod report;
mod scheduler;
mod state;
mod trace;
mod tracing;

pub use block::MAX_SHARED_BYTES;
pub use config::{Observer, Options};
pub use page::{Origin, Page};
pub use report::{Report, ThreadName};
pub use trace::{Trace, Traffic};

use gpu_kernels::abi::kernel::LaunchConfig;
use machine::Machine;
use std::cell::RefCell;
use tracing::Tracing;

/// Calls `kernel` once as each thread of `config`.
///
/// # Errors
///
/// The first race, uninitialized read or deadlock ends the launch.
///
/// # Examples
///
/// ```
/// use gpu_emulator::Options;
/// use gpu_kernels::abi::kernel::LaunchConfig;
/// use std::cell::Cell;
///
/// let (config, call_count) = (LaunchConfig { grid: [3, 1, 1], block: [4, 1, 1], shared_bytes: 0 }, Cell::new(0));
/// gpu_emulator::run(&|| call_count.set(call_count.get() + 1), config, Options { seed: 1, detects_hazards: true, ..Options::default() }, &())?;
/// assert_eq!(call_count.get(), 12);
/// # Ok::<(), gpu_emulator::Report>(())
/// ```
pub fn run(
    kernel: &dyn Fn(),
    config: LaunchConfig,
    options: Options,
    observer: &dyn Observer,
) -> Result<(), Report> {
    let machine = Machine { config, options, observer, tracing: None, state: RefCell::default() };
    scheduler::run_launch(&machine, kernel)
}

/// Like [`run`], and records the threads' events. [`Page`] has an example.
///
/// The launch continues after a race or an uninitialized read, so that the trace is complete, and reports
/// the first at its end. `find_vector_start` returns the base address of the vector that contains an
/// address, from which element indices are computed.
pub fn run_traced(
    kernel: &dyn Fn(),
    config: LaunchConfig,
    options: Options,
    observer: &dyn Observer,
    find_vector_start: &dyn Fn(usize) -> Option<usize>,
) -> (Result<(), Report>, Trace) {
    let recorder = RefCell::new(trace::recorder::Recorder::new(config));
    let tracing = Tracing { recorder, first_report: RefCell::default(), find_vector_start };
    let machine = Machine { config, options, observer, tracing: Some(&tracing), state: RefCell::default() };
    let result = scheduler::run_launch(&machine, kernel);
    let state = machine.state.into_inner();
    tracing.finish(config, &state, result)
}
