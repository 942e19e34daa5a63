//! Pooled storage for a launch's [`TileState`]. Epochs let later launches reuse it without clearing it.

use super::{Buffer, Device};
use crate::error::{Error, OrPanic};
use gpu_kernels::grid::look_back::{MAX_EPOCH, TileState};
use parking_lot::Mutex;

const MIN_NODE_WORDS: usize = 1024;

struct Memory {
    nodes: Buffer,
    /// Mapped memory, and its size in words.
    result: (usize, usize),
    /// The latest epoch. No descriptor word has a greater one.
    epoch: u32,
}

/// A device runs its launches in order, so storage can be reused before its last launch has completed.
static FREE_LIST: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

/// Holds the storage of one [`TileState`], and returns it to the free list when dropped.
pub(crate) struct TileStateBuffer(Option<Memory>);

impl TileStateBuffer {
    /// Returns the state of `tiles` tiles for one launch, to be enqueued before the buffer is dropped.
    #[track_caller]
    pub fn new<T: Copy + Send, const COUNTS: bool>(
        device: Device,
        tiles: usize,
    ) -> (Self, TileState<T, COUNTS>) {
        let storage = acquire_buffer(
            device,
            TileState::<T, COUNTS>::node_words(tiles),
            TileState::<T, COUNTS>::DESCRIPTOR_WORDS,
        )
        .or_panic();
        let memory = storage.memory();
        // SAFETY: both allocations have the requested capacity, and no word has this epoch.
        let state = unsafe {
            TileState::new(memory.nodes.address::<u64>().get(), memory.result.0, memory.epoch, tiles)
        };
        (storage, state)
    }

    fn memory(&self) -> &Memory {
        self.0.as_ref().expect("the storage is present until the buffer is dropped")
    }

    /// Waits for the result of the launch. Polling it is faster than waiting for the kernel to complete.
    #[track_caller]
    pub fn wait<T: Copy + Send, const COUNTS: bool>(&self, state: &TileState<T, COUNTS>) -> T {
        const SPINS_PER_CHECK: usize = 20_000;
        let device = self.memory().nodes.device();
        loop {
            if let Some(result) = (0..SPINS_PER_CHECK).find_map(|_| state.result()) {
                return result;
            }
            if device.backend().is_idle().or_panic() {
                return state.result().expect("the kernel completed without storing its result");
            }
        }
    }
}

impl Drop for TileStateBuffer {
    fn drop(&mut self) {
        FREE_LIST.lock().extend(self.0.take());
    }
}

fn acquire_buffer(device: Device, node_words: usize, result_words: usize) -> Result<TileStateBuffer, Error> {
    let mut free_list = FREE_LIST.lock();
    let position = free_list
        .iter()
        .position(|memory| memory.nodes.device() == device && memory.result.1 >= result_words);
    let memory = position.map(|position| free_list.swap_remove(position));
    drop(free_list);
    let memory = match memory {
        Some(memory) => memory,
        None => {
            let words = result_words.next_power_of_two().max(512);
            Memory {
                nodes: Buffer::new::<u64>(device, 0)?,
                result: (device.backend().allocate_mapped(words)?, words),
                epoch: 0,
            }
        }
    };
    // On failure, dropping the buffer returns the storage to the free list.
    let mut storage = TileStateBuffer(None);
    let memory = storage.0.insert(memory);
    if memory.nodes.capacity::<u64>() < node_words.max(MIN_NODE_WORDS) {
        let nodes = Buffer::new::<u64>(device, node_words.max(MIN_NODE_WORDS))?;
        nodes.clear()?;
        memory.nodes = nodes;
    }
    if memory.epoch == MAX_EPOCH {
        memory.nodes.clear()?;
        // SAFETY: the host waits for every launch that stores a result, so none is writing it.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<u64>(memory.result.0).write_bytes(0, memory.result.1)
        };
        memory.epoch = 0;
    }
    memory.epoch += 1;
    Ok(storage)
}
