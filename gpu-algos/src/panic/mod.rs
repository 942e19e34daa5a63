//! A panic in a closure, propagated to the thread that called the algorithm.

pub(crate) mod host;
pub(crate) mod record;
pub(crate) mod replay;

use gpu_emulator::ThreadName;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::LaunchConfig;

/// Separates the message of a closure's panic from its location and element.
const CONTEXT_PREFIX: &str = "\n  in a closure";

/// The first panic of a call, in element order.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ClosurePanic {
    pub message: String,
    /// `file:line:column`.
    pub location: Option<String>,
    pub element: Option<usize>,
    /// Its position in the kernel's output.
    pub key: OrderKey,
    /// The number of panics in the call.
    pub count: u64,
}

impl ClosurePanic {
    /// Panics with a `String` that is the same on every device. Given the launch's configuration, it names the thread.
    #[track_caller]
    pub fn raise(self, config: Option<LaunchConfig>) -> ! {
        if let Some(message) = replay::find_input_panic() {
            panic!("{message}");
        }
        let Self { message, location, element, key, count } = self;
        let location = location.map_or_default(|location| format!(" at {location}"));
        let thread = config
            .map(|config| format!(", on {}", ThreadName { config, block: key.block(), rank: key.thread() }));
        let element = element.map(|index| format!(", on element {index}")).or(thread).unwrap_or_default();
        let others = if count > 1 { format!(", the first of {count} that panicked") } else { String::new() };
        panic!("{message}{CONTEXT_PREFIX}{location}{element}{others}")
    }
}
