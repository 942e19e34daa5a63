//! Error reports, and the thread names in them.

use gpu_kernels::abi::kernel::{LaunchConfig, coordinates};
use std::fmt;

/// A race, uninitialized read, deadlock or exceeded limit, with the threads and source locations involved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report(pub(crate) String);

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Report {}

/// Formats a thread as `thread 3 of block 7`, or with coordinates where the configuration has several dimensions.
///
/// ```
/// use gpu_kernels::abi::kernel::LaunchConfig;
///
/// let config = LaunchConfig { grid: [9, 1, 1], block: [4, 4, 1], shared_bytes: 0 };
/// assert_eq!(gpu_emulator::ThreadName { config, block: 7, rank: 6 }.to_string(), "thread (2, 1) of block 7");
/// ```
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ThreadName {
    pub config: LaunchConfig,
    pub block: u64,
    pub rank: u32,
}

impl ThreadName {
    /// The thread at `index` in the whole launch.
    pub(crate) fn from_index(config: LaunchConfig, index: u64) -> Self {
        let block_size = u64::from(config.threads_per_block());
        Self { config, block: index / block_size, rank: (index % block_size) as u32 }
    }

    pub(crate) fn format_thread(self) -> String {
        format_coordinates(self.rank.into(), self.config.block)
    }

    pub(crate) fn format_block(self) -> String {
        format_coordinates(self.block, self.config.grid)
    }
}

fn format_coordinates(index: u64, size: [u32; 3]) -> String {
    match (coordinates(index, size), size) {
        ([x, ..], [_, 1, 1]) => x.to_string(),
        ([x, y, _], [_, _, 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
    }
}

impl fmt::Display for ThreadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} of block {}", self.format_thread(), self.format_block())
    }
}
