//! Loads a kernel on first use, and launches it as one or more ranges of blocks.

use super::arguments::Arguments;
use super::block_ranges::BlockRange;
use super::stream::GpuStream;
use super::{control_block, print_log};
use crate::backend::driver::{Function, Stream};
use crate::backend::{Backend, ErasedKernel, LaunchError, LaunchOptions};
use crate::error::{Error, check_shared_bytes};
use crate::section::find_linked_image;
use gpu_kernels::abi::completion::Completion;
use gpu_kernels::abi::image::{Image, KernelMetadata, PtxTarget};
use gpu_kernels::abi::kernel::{Context, LaunchConfig};
use gpu_kernels::tuning::MAX_SIGNALING_BLOCKS;
use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

thread_local! {
    static LOADING_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Returns the time that this thread has spent loading kernels since the previous call.
pub(crate) fn take_loading_time() -> Duration {
    LOADING_TIME.take()
}

pub(super) struct LoadedKernel {
    pub function: Function,
    pub image: &'static Image<'static>,
    /// The number of blocks whose output is expected to fit the print log, from the previous launch.
    pub blocks_per_log: AtomicU64,
}

/// A kernel with its arguments, ready to start.
pub(super) struct Launch<'a> {
    pub stream: &'a GpuStream,
    pub kernel: &'a LoadedKernel,
    /// Its shared memory includes what the kernel declares.
    pub options: LaunchOptions,
    signals_completion: bool,
    /// Whether a block may wait for a later one, so that all must be in one range.
    is_indivisible: bool,
    arguments: Arguments<'a>,
}

/// # Safety
///
/// As for [`Backend::launch`].
pub(super) unsafe fn run(
    stream: &GpuStream,
    kernel: &ErasedKernel,
    options: LaunchOptions,
) -> Result<(), LaunchError> {
    let key = (kernel.id, PtxTarget::round_block_size(options.config.threads_per_block()));
    let cached = stream.gpu.kernels.read().get(&key).copied();
    let loaded = cached.map_or_else(|| load(stream, key, kernel.type_name), Ok)?;
    let metadata = loaded.image.metadata;
    let shared_bytes = options.config.shared_bytes.saturating_add(metadata.shared_bytes as usize);
    check_shared_bytes(shared_bytes, loaded.function.max_shared_bytes)?;
    let launch = Launch {
        stream,
        kernel: loaded,
        options: LaunchOptions { config: LaunchConfig { shared_bytes, ..options.config }, ..options },
        signals_completion: kernel.signals_completion,
        is_indivisible: kernel.is_user_kernel && metadata.has(KernelMetadata::SPINS),
        // SAFETY: the image was compiled from the type whose identity is `kernel.id`.
        arguments: unsafe { Arguments::new(stream, loaded.image, kernel.value)? },
    };
    if metadata.has(KernelMetadata::PRINTS) {
        print_log::run(&launch)
    } else if metadata.has(KernelMetadata::PANICS) {
        control_block::run(&launch)
    } else {
        launch.ranges().try_for_each(|range| {
            let is_awaited = !options.has_successor && range.end() == options.config.blocks();
            // SAFETY: a kernel that can neither print nor panic uses neither address.
            unsafe { launch.start(range, 0, 0, is_awaited) }
        })
    }
}

#[cold]
fn load(
    stream: &GpuStream,
    key: (u128, u32),
    type_name: &'static str,
) -> Result<&'static LoadedKernel, Error> {
    let start = Instant::now();
    let image = find_linked_image(key.0).ok_or(Error::NoDeviceCode { kernel: type_name })?;
    if image.metadata.has(KernelMetadata::PANICS) {
        crate::panic::record::check_message_layout()?;
    }
    let function = stream.gpu.context.load(image, key.1)?;
    LOADING_TIME.set(LOADING_TIME.get() + start.elapsed());
    let loaded = LoadedKernel { function, image, blocks_per_log: print_log::INITIAL_BLOCKS.into() };
    Ok(stream.gpu.kernels.write().entry(key).or_insert_with(|| Box::leak(Box::new(loaded))))
}

impl Launch<'_> {
    /// Returns the range that starts at block `first`, if there is one. It has at most `max_blocks` and respects
    /// the device's limit on a launch, unless the grid is indivisible.
    pub fn find_range(&self, first: u64, max_blocks: u64) -> Option<BlockRange> {
        let config = self.options.config;
        let device_limit = (self.stream.gpu.capabilities.max_launch_threads)
            .map_or(u64::MAX, |thread_count| thread_count / u64::from(config.threads_per_block()));
        let limit = if self.is_indivisible { u64::MAX } else { max_blocks.min(device_limit).max(1) };
        BlockRange::starting_at(config.grid, first, limit)
    }

    /// Returns the fewest ranges that cover the grid.
    pub fn ranges(&self) -> impl Iterator<Item = BlockRange> {
        std::iter::successors(self.find_range(0, u64::MAX), |range| self.find_range(range.end(), u64::MAX))
    }

    /// Enqueues the blocks of `range`. `is_awaited` says that the host is likely to wait for them.
    ///
    /// # Safety
    ///
    /// `control` and `finished` are as [`Context`] describes them, for the kernel's flags and this range.
    pub unsafe fn start(
        &self,
        range: BlockRange,
        control: usize,
        finished: usize,
        is_awaited: bool,
    ) -> Result<(), LaunchError> {
        let (GpuStream { gpu, queue, .. }, function) = (self.stream, self.kernel.function);
        let (space_id, config) = (self.stream.space_id(), self.options.config);
        let enqueue = |stream: &dyn Stream, completion| {
            let context = Context {
                control,
                finished,
                space_id,
                completion,
                block_offset: range.offset,
                grid_dim: config.grid,
            };
            let parameters = [(&raw const context).cast(), self.arguments.as_parameter()];
            // SAFETY: these are the two parameters that the compiler gives every kernel.
            unsafe { stream.launch(function, LaunchConfig { grid: range.size, ..config }, parameters) }
        };
        let signals = self.signals_completion && is_awaited && range.block_count() <= MAX_SIGNALING_BLOCKS;
        let launched = gpu.retry_after_trim(|| match signals {
            true => queue.submit_signaling(enqueue),
            false => queue.submit(|stream| enqueue(stream, Completion::default())),
        })?;
        let stack_bytes = function.stack_bytes as u128 * gpu.capabilities.resident_threads as u128;
        launched.ok_or(LaunchError::OutOfMemory { bytes: stack_bytes })
    }
}
