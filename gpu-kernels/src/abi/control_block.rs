//! The control block, through which a kernel reports output and panics to the host.

use crate::arch::{self, linear_block, linear_thread};

/// The element index of code that processes no single element.
pub const NO_ELEMENT: u64 = u64::MAX;

/// The capacity for one panic's location, message and arguments.
pub const PANIC_RECORD_BYTES: usize = 1 << 16;

/// A position in a launch's output. Keys order by block, then by barrier interval, then by thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct OrderKey(pub u64);

impl OrderKey {
    const THREAD_BITS: u32 = 10;
    const INTERVAL_BITS: u32 = 24;

    /// The key of the first thread at the start of a launch.
    pub const START: Self = Self(0);
    /// Greater than the key of any thread.
    pub const END: Self = Self(u64::MAX);
    /// The maximum number of blocks that keys distinguish.
    pub const MAX_BLOCKS: u64 = 1 << (64 - Self::THREAD_BITS - Self::INTERVAL_BITS);

    /// The key of `thread` in `block`, after `interval` barriers.
    #[inline]
    pub fn new(block: u64, interval: u32, thread: u32) -> Self {
        let interval = u64::from(interval.min((1 << Self::INTERVAL_BITS) - 1));
        Self((block << Self::INTERVAL_BITS | interval) << Self::THREAD_BITS | u64::from(thread))
    }

    /// The linear index of the block.
    #[inline]
    pub fn block(self) -> u64 {
        self.0 >> (Self::INTERVAL_BITS + Self::THREAD_BITS)
    }

    /// The rank of the thread in its block.
    #[inline]
    pub fn thread(self) -> u32 {
        self.0 as u32 & ((1 << Self::THREAD_BITS) - 1)
    }

    /// The key of the calling thread. Its block is relative to the start of the launch's block range.
    ///
    /// # Safety
    ///
    /// The caller runs on a GPU.
    #[inline(always)]
    pub(crate) unsafe fn of_this_thread(interval: u32) -> Self {
        // SAFETY: the caller guarantees a GPU.
        unsafe { Self::new(linear_block(), interval, linear_thread()) }
    }
}

/// The state that the threads of a launch share. It is in device memory, and [`PANIC_RECORD_BYTES`] for the
/// panic record follow it. The host writes it only between launches.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Control {
    /// The device address of the [`Signals`].
    pub signals: usize,
    /// The device address of the print log, which is in mapped host memory so that it survives a fault.
    pub log: usize,
    /// Nonzero once the host has cancelled the launch. Each thread then unwinds at its next print.
    pub is_cancelled: u64,
    /// The key of the earliest panic or `end_output` so far. Output with a greater key is discarded.
    pub output_end: OrderKey,
    /// The key of the panic in the panic record. The panic is raised only if this equals `output_end`.
    pub panic_key: OrderKey,
    /// The number of panics.
    pub panic_count: u64,
    /// Nonzero while a thread writes the panic record.
    pub panic_lock: u64,
    /// Keeps `cursor`, which every print updates, out of the cache line of the fields above.
    pub padding: [u64; 25],
    /// The generation of the log, and the number of words reserved in it. See [`crate::abi::print::log`].
    pub cursor: u64,
}

impl Control {
    /// The initial state of a launch that discards output after `output_end`.
    pub fn new(signals: usize, log: usize, output_end: OrderKey) -> Self {
        Self {
            signals,
            log,
            is_cancelled: 0,
            output_end,
            panic_key: OrderKey::END,
            panic_count: 0,
            panic_lock: 0,
            padding: [0; 25],
            cursor: 0,
        }
    }
}

/// Flags in mapped host memory, which the host polls without calling the driver.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Signals {
    /// Nonzero once a thread has lowered [`Control::output_end`].
    pub has_output_ended: u64,
    /// The handshake of a full log. See [`crate::abi::print::log`].
    pub drain_request: u64,
}

/// Sets this thread's bit in `finished`, which has one word for each warp. The host reads these bits to find
/// the output that no running thread precedes.
///
/// # Safety
///
/// The caller runs on a GPU, and `finished` has a word for each warp of the launch.
#[inline(always)]
pub(crate) unsafe fn mark_finished(finished: usize) {
    // SAFETY: the caller guarantees a GPU, and that the word of this warp is in bounds.
    unsafe {
        let lanes = arch::active_mask();
        if arch::lane_id() == lanes.trailing_zeros() {
            let warps = (arch::block_dim_x() * arch::block_dim_y() * arch::block_dim_z()).div_ceil(32);
            let warp = linear_block() * u64::from(warps) + u64::from(linear_thread() / 32);
            arch::set_bits(finished + warp as usize * size_of::<u32>(), lanes);
        }
    }
}
