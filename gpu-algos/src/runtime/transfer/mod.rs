//! Large transfers between pageable host memory and a GPU. DMA needs pinned memory, and one thread's `memcpy`
//! is far slower than PCIe, so several threads copy chunks through a pinned ring buffer.

mod non_temporal;
mod pipeline;

pub(super) use pipeline::Direction;

use super::stream::GpuStream;
use crate::backend::driver::{Context, Event};
use crate::error::Error;
use non_temporal::copy_non_temporal;
use pipeline::{CopyQueue, TransferPipeline};
use std::ops::Range;
use std::ptr::{copy_nonoverlapping, with_exposed_provenance_mut as pointer};

/// Below these sizes the driver's own staging is as fast.
pub(super) const MIN_UPLOAD_BYTES: usize = 512 << 10;
pub(super) const MIN_DOWNLOAD_BYTES: usize = 128 << 10;
const MAX_RING_BYTES: usize = 32 << 20;
const MAX_SLOTS: usize = 64;
/// Enough chunks for `memcpy` and DMA to overlap, unless they would be smaller than `MIN_CHUNK_BYTES`.
const MIN_CHUNKS: usize = 32;
const MIN_CHUNK_BYTES: usize = 128 << 10;
/// Copying less takes less time than waking a thread.
const BYTES_PER_THREAD: usize = 512 << 10;
/// This many threads saturate PCIe.
const MAX_THREADS: usize = 16;
/// DMA reaches its full bandwidth at about this size.
const BATCH_BYTES: usize = 2 << 20;
/// The last batch overlaps with nothing, so a transfer has at least this many, if it has enough chunks.
const MIN_BATCHES: usize = 4;
const PAGE_BYTES: usize = 4 << 10;

/// A stream's pinned ring buffer, which grows with its transfers.
#[derive(Default)]
pub(super) struct StagingRing {
    address: usize,
    bytes: usize,
    /// For each slot, the event after the latest DMA copy that ended in it.
    events: Vec<Event>,
    /// The event after the latest DMA copy.
    last_event: Option<Event>,
}

impl StagingRing {
    /// Waits until no DMA copy uses the ring, and grows it to at least `bytes` and `slot_count`.
    fn prepare(&mut self, context: &dyn Context, bytes: usize, slot_count: usize) -> Result<(), Error> {
        self.last_event.map_or(Ok(()), |event| context.wait_for_event(event))?;
        while self.events.len() < slot_count {
            self.events.push(context.create_event()?);
        }
        if self.bytes < bytes {
            if std::mem::take(&mut self.bytes) != 0 {
                // SAFETY: the address came from `allocate_pinned`, and the last copy that used it is complete.
                unsafe { context.free_pinned(self.address)? };
            }
            (self.address, self.bytes) = (context.allocate_pinned(bytes)?, bytes);
        }
        Ok(())
    }
}

/// How a transfer is split into chunks, and where each is in the ring.
#[derive(Clone, Copy)]
struct ChunkLayout {
    bytes: usize,
    chunk_bytes: usize,
    /// The first chunk is this much shorter, so that no two threads fault in the same huge page.
    misalignment: usize,
    slot_count: usize,
}

impl ChunkLayout {
    fn new(host: usize, bytes: usize, direction: Direction) -> Self {
        // A download faults in its destination, so its chunks are huge pages.
        let max_chunk_bytes = if direction == Direction::HostToDevice { 256 << 10 } else { 2 << 20 };
        let chunk_bytes = (bytes / MIN_CHUNKS).next_power_of_two().clamp(MIN_CHUNK_BYTES, max_chunk_bytes);
        let slot_count =
            bytes.div_ceil(chunk_bytes).next_power_of_two().min(MAX_RING_BYTES / chunk_bytes).min(MAX_SLOTS);
        let wraps_around = bytes > chunk_bytes * slot_count;
        let misalignment = if wraps_around { host % chunk_bytes / PAGE_BYTES * PAGE_BYTES } else { 0 };
        Self { bytes, chunk_bytes, misalignment, slot_count }
    }

    fn chunk_count(self) -> usize {
        (self.misalignment + self.bytes).div_ceil(self.chunk_bytes)
    }

    /// Returns the byte range of `chunks`, whose slots are adjacent, and their offset in the ring.
    fn locate(self, chunks: Range<usize>) -> (Range<usize>, usize) {
        let [start, end] = [chunks.start, chunks.end]
            .map(|chunk| (chunk * self.chunk_bytes).saturating_sub(self.misalignment).min(self.bytes));
        (start..end, (start + self.misalignment) % (self.slot_count * self.chunk_bytes))
    }
}

/// The DMA copies between the ring and the GPU.
struct DmaQueue<'a> {
    stream: &'a GpuStream,
    ring: &'a mut StagingRing,
    layout: ChunkLayout,
    device_address: usize,
    direction: Direction,
}

impl CopyQueue for DmaQueue<'_> {
    fn submit(&mut self, chunks: Range<usize>) -> Result<(), Error> {
        let event = self.ring.events[(chunks.end - 1) % self.layout.slot_count];
        let (bytes, offset) = self.layout.locate(chunks);
        let (slots, device) = (pointer(self.ring.address + offset), self.device_address + bytes.start);
        // SAFETY: `bytes` is in bounds on both sides, and no worker uses these slots until the copy is complete.
        self.stream.queue.submit(|stream| unsafe {
            match self.direction {
                Direction::HostToDevice => stream.upload(slots, device, bytes.len()),
                Direction::DeviceToHost => stream.download(device, slots, bytes.len()),
            }
        })?;
        self.ring.last_event = Some(event);
        self.stream.queue.stream.record(event)
    }

    fn is_complete(&mut self, end: usize) -> Result<bool, Error> {
        self.stream.gpu.context.is_event_complete(self.ring.events[(end - 1) % self.layout.slot_count])
    }
}

/// Copies `bytes` in `direction`, and returns once the host memory is no longer needed.
///
/// # Safety
///
/// `host` and `device_address` are valid for `bytes`, and nothing else accesses the destination meanwhile.
pub(super) unsafe fn run(
    stream: &GpuStream,
    direction: Direction,
    host: usize,
    device_address: usize,
    bytes: usize,
) -> Result<(), Error> {
    let (mut ring, layout) = (stream.staging.lock(), ChunkLayout::new(host, bytes, direction));
    ring.prepare(stream.gpu.context, layout.slot_count * layout.chunk_bytes, layout.slot_count)?;
    if direction == Direction::DeviceToHost {
        // Otherwise every worker would spin during the stream's earlier work.
        stream.queue.synchronize()?;
    }
    let ring_address = ring.address;
    let locate = |chunk: usize| {
        let (bytes, offset) = layout.locate(chunk..chunk + 1);
        (pointer::<u8>(host + bytes.start), pointer::<u8>(ring_address + offset), bytes.len())
    };
    let prefault = |chunk| {
        if direction == Direction::DeviceToHost {
            let (host, _, bytes) = locate(chunk);
            // SAFETY: the chunk is in bounds, and belongs to this worker.
            (0..bytes).step_by(PAGE_BYTES).for_each(|offset| unsafe { host.add(offset).write_volatile(0) });
        }
    };
    let copy = |chunk| {
        let (host, slot, bytes) = locate(chunk);
        // SAFETY: the chunk is in bounds, and both it and its slot belong to this worker.
        unsafe {
            match direction {
                Direction::HostToDevice => copy_non_temporal(host, slot, bytes),
                Direction::DeviceToHost => copy_nonoverlapping(slot, host, bytes),
            }
        }
    };
    let queue = DmaQueue { stream, ring: &mut ring, layout, device_address, direction };
    let batch_len = BATCH_BYTES.min(bytes / MIN_BATCHES).div_ceil(layout.chunk_bytes);
    let pipeline =
        TransferPipeline::new(queue, direction, layout.chunk_count(), layout.slot_count, batch_len);
    let thread_count = (bytes / BYTES_PER_THREAD).min(MAX_THREADS);
    host_vector::parallel::run_on_workers(thread_count, &|| pipeline.run_worker(prefault, copy), || ());
    pipeline.finish()
}
