//! The options and the observer of a launch.

use gpu_kernels::abi::control_block::OrderKey;
use std::any::Any;
use std::ops::ControlFlow;

/// The settings of one launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The seed of the scheduler's random order.
    pub seed: u64,
    /// Whether to detect races and uninitialized reads, which costs time and memory.
    pub detects_hazards: bool,
    /// Whether output is in execution order, rather than ordered by block, interval and rank.
    pub arrival_order: bool,
    /// Whether the device compiler accepted the kernel. See [`gpu_kernels::emulation::Emulator`].
    pub has_device_code: bool,
}

/// Receives the panics and the output progress of a launch.
pub trait Observer {
    /// The thread at `key` has panicked.
    fn on_panic(&self, payload: Box<dyn Any + Send>, key: OrderKey, element: Option<usize>);

    /// The thread at `key` has ended the output without a panic, as a search does at a match.
    fn on_output_end(&self, key: OrderKey);

    /// All output before `key` is complete. Returning `Break` cancels the launch.
    fn on_output_complete(&self, key: OrderKey) -> ControlFlow<()>;
}

/// The observer that ignores panics and output.
impl Observer for () {
    fn on_panic(&self, _: Box<dyn Any + Send>, _: OrderKey, _: Option<usize>) {}

    fn on_output_end(&self, _: OrderKey) {}

    fn on_output_complete(&self, _: OrderKey) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
