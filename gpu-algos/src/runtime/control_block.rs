//! The host side of [`gpu_kernels::abi::control_block`], and the launch of a kernel that may panic.

use super::block_ranges::BlockRange;
use super::completion::read_values;
use super::gpu::Gpu;
use super::launch::Launch;
use super::stream::GpuStream;
use crate::backend::LaunchError;
use crate::backend::driver::{MappedMemory, Stream};
use crate::error::Error;
use crate::panic::{ClosurePanic, record};
use gpu_kernels::abi::control_block::{Control, OrderKey, PANIC_RECORD_BYTES, Signals};
use gpu_kernels::abi::print::log::{HEADER_WORDS, SECTOR_WORDS};
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

/// The offset of the log behind the signals. It aligns the arguments of each batch to a sector.
const LOG_OFFSET: usize = 256 + (SECTOR_WORDS - HEADER_WORDS) * size_of::<u64>();

/// A [`Control`] in device memory, with its [`Signals`] and its log in mapped memory. It is never freed.
pub(super) struct ControlBlock {
    pub address: usize,
    signals: MappedMemory,
    /// Whether the device memory must be initialized before the next launch.
    pub needs_reset: bool,
}

/// How the ranges of a launch have ended so far.
#[derive(Default)]
pub(super) struct LaunchOutcome {
    /// Whether a panic or `end_output` has occurred, so that the output of later ranges is discarded.
    pub has_output_ended: bool,
    panic: Option<ClosurePanic>,
}

impl LaunchOutcome {
    pub fn into_result(self) -> Result<(), LaunchError> {
        self.panic.map_or(Ok(()), |panic| Err(LaunchError::Panic(panic)))
    }
}

impl ControlBlock {
    pub fn new(gpu: &Gpu, log_words: usize, extra_bytes: usize) -> Result<Self, LaunchError> {
        let bytes = Self::EXTRA_OFFSET + extra_bytes;
        let address = gpu.retry_after_trim(|| gpu.context.allocate(bytes))?;
        Ok(Self {
            address: address.ok_or(LaunchError::OutOfMemory { bytes: bytes as u128 })?,
            signals: gpu.context.allocate_mapped(LOG_OFFSET + log_words * size_of::<u64>())?,
            needs_reset: true,
        })
    }

    /// The offset from `address` of the `extra_bytes` of device memory that [`new`](Self::new) allocates.
    pub const EXTRA_OFFSET: usize = size_of::<Control>() + PANIC_RECORD_BYTES;

    /// Returns the field of [`Signals`] at `offset`.
    pub fn signal(&self, offset: usize) -> &'static AtomicU64 {
        // SAFETY: mapped memory is never freed, and both sides access signals atomically.
        unsafe { AtomicU64::from_ptr(self.signals.offset(offset).as_words()) }
    }

    pub fn log(&self) -> MappedMemory {
        self.signals.offset(LOG_OFFSET)
    }

    /// Initializes the block for the next range in `stream`, if it needs that. No kernel may be using it.
    pub fn prepare(&mut self, stream: &GpuStream, outcome: &LaunchOutcome) -> Result<(), Error> {
        if self.needs_reset {
            self.signal(offset_of!(Signals, has_output_ended)).store(0, Ordering::Release);
            let output_end = if outcome.has_output_ended { OrderKey::START } else { OrderKey::END };
            let control = Control::new(self.signals.device, self.log().device, output_end);
            // SAFETY: the allocation starts with a `Control`, and the source is pageable.
            stream.queue.submit(|stream| unsafe {
                stream.upload((&raw const control).cast(), self.address, size_of::<Control>())
            })?;
        }
        self.needs_reset = outcome.has_output_ended;
        Ok(())
    }

    pub fn read(&self, stream: &dyn Stream) -> Result<Control, Error> {
        let mut control = [Control::new(0, 0, OrderKey::END)];
        // SAFETY: the allocation starts with a `Control`, which `prepare` has initialized.
        unsafe { read_values(stream, self.address, &mut control) }.map(|()| control[0])
    }

    /// Adds the panics of `range`, which has completed in `stream`, to `outcome`. Returns the last key of the
    /// range's output.
    pub fn collect(
        &mut self,
        stream: &dyn Stream,
        range: BlockRange,
        outcome: &mut LaunchOutcome,
    ) -> Result<OrderKey, Error> {
        let has_ended_here = self.signal(offset_of!(Signals, has_output_ended)).load(Ordering::Acquire) != 0;
        if !has_ended_here && !outcome.has_output_ended {
            return Ok(OrderKey::END);
        }
        (self.needs_reset, outcome.has_output_ended) = (true, true);
        let Control { output_end, panic_key, panic_count, .. } = self.read(stream)?;
        if let Some(panic) = &mut outcome.panic {
            panic.count += panic_count;
        } else if has_ended_here && panic_key == output_end {
            let mut bytes = vec![0; PANIC_RECORD_BYTES];
            // SAFETY: the panic record follows the `Control`.
            unsafe { read_values(stream, self.address + size_of::<Control>(), &mut bytes)? };
            let key = OrderKey::new(range.first + panic_key.block(), 0, panic_key.thread());
            outcome.panic = Some(record::decode(&bytes, key, panic_count));
        }
        Ok(output_end)
    }
}

/// Runs a kernel that may panic but does not print, and waits for it.
pub(super) fn run(launch: &Launch) -> Result<(), LaunchError> {
    let GpuStream { gpu, queue, .. } = launch.stream;
    let free = gpu.free_control_blocks.lock().pop();
    let control = free.map_or_else(|| ControlBlock::new(gpu, 0, 0), Ok)?;
    let mut control = scopeguard::guard(control, |control| gpu.free_control_blocks.lock().push(control));
    let mut outcome = LaunchOutcome::default();
    for range in launch.ranges() {
        control.prepare(launch.stream, &outcome)?;
        // SAFETY: no other launch uses the control block, and a kernel that does not print has no progress bits.
        unsafe { launch.start(range, control.address, 0, true)? };
        queue.synchronize()?;
        control.collect(&*queue.stream, range, &mut outcome)?;
    }
    outcome.into_result()
}
