//! The interface through which kernels call the emulator when they run on the host.

use crate::abi::control_block::OrderKey;
use std::alloc::Layout;
use std::cell::Cell;
use std::panic::Location;
use std::sync::atomic::Ordering;

/// The source location of an operation.
pub type SourceLocation = &'static Location<'static>;

/// The array identifier of the memory that `Thread::dynamic_shared` returns.
pub const DYNAMIC_SHARED_ID: u64 = 0;

/// The indices of the running thread, and the dimensions of its launch.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct ThreadPosition {
    pub thread: [u32; 3],
    pub block: [u32; 3],
    pub block_dim: [u32; 3],
    pub grid_dim: [u32; 3],
}

/// The kind of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// An atomic read-modify-write.
    AtomicUpdate,
}

/// The cell that a thread accesses.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct CellInfo {
    pub address: usize,
    pub bytes: usize,
    /// The cell's type, with which a trace decodes numbers.
    pub type_name: fn() -> &'static str,
}

/// The operations of a GPU, each for the emulated thread that calls it.
///
/// In a thread that is unwinding, collectives return immediately, as if it were the only thread.
/// # Safety
/// Each method must behave as documented: kernels rely on them to exchange values and to access memory.
pub unsafe trait Emulator {
    /// Returns the thread's indices.
    fn position(&self) -> ThreadPosition;
    /// Waits for the block, and returns how many of its threads passed `true`.
    fn barrier(&self, vote: bool, site: SourceLocation) -> u32;
    /// Waits until every thread of the block passes the same `tag`. Returns `false` if the thread is unwinding.
    fn converge_block(&self, tag: u32, site: SourceLocation) -> bool;
    /// Treats the thread as unwinding from now on.
    fn mark_unwinding(&self);
    /// Waits for the warp, and returns its lanes' votes. Only `sync_warp` orders memory.
    fn ballot(&self, vote: bool, orders_memory: bool, site: SourceLocation) -> u32;
    /// Waits until every lane passes the same `tag`, and copies the `value` of lane `source_lane` to `result`.
    /// # Safety
    /// Both pointers are valid for `bytes`.
    unsafe fn shuffle(
        &self,
        value: *const u8,
        result: *mut u8,
        bytes: usize,
        source_lane: u32,
        tag: u32,
        site: SourceLocation,
    );
    /// Returns the block's shared array with the identifier `id`.
    fn shared_memory(&self, id: u64, layout: Layout, site: SourceLocation) -> *mut u8;
    /// Checks an access, just before it happens.
    /// # Safety
    /// `cell` describes valid memory that outlives the thread.
    unsafe fn access(&self, cell: CellInfo, access: Access, site: SourceLocation);
    /// Records an acquire fence, a release fence, or both.
    fn fence(&self, order: Ordering);
    /// Yields to other threads, because this one may be spinning on `address`.
    fn poll(&self, address: usize, site: SourceLocation);
    /// Sets the interval by which the thread's output and panics are ordered within its block.
    fn set_interval(&self, interval: u32);
    /// Returns the order key of a print of `text`. The thread may block first.
    fn begin_print(&self, text: &[u8], site: SourceLocation) -> OrderKey;
    /// Runs `body`, and returns whether it completed without a panic.
    fn catch_panic(&self, element: Option<usize>, body: &mut dyn FnMut()) -> bool;
    /// Discards the output and the panics that come after this point of the thread in element order.
    fn end_output(&self);
    /// Whether the device compiler accepted the kernel, which proves that no closure retains a reference.
    fn has_device_code(&self) -> bool;
    /// Whether any thread has panicked.
    fn has_failed(&self) -> bool;
    /// Unwinds the thread without reporting a panic.
    fn abort_thread(&self) -> !;
}

thread_local! {
    static EMULATOR: Cell<Option<&'static dyn Emulator>> = const { Cell::new(None) };
}

/// Runs `body` with `emulator` installed for this OS thread.
pub fn with_emulator<R>(emulator: &dyn Emulator, body: impl FnOnce() -> R) -> R {
    // SAFETY: this crate never keeps the reference past a call, and the guard removes it.
    let emulator = unsafe { std::mem::transmute::<&dyn Emulator, &'static dyn Emulator>(emulator) };
    let _guard =
        std::mem::DropGuard::new(EMULATOR.replace(Some(emulator)), |previous| EMULATOR.set(previous));
    body()
}

/// Returns the order key of a print of `text`, if an emulator runs the calling code.
pub fn begin_print(text: &[u8], site: SourceLocation) -> Option<OrderKey> {
    active().map(|emulator| emulator.begin_print(text, site))
}

/// Reports an access to the emulator, if one is running. Inlining it would cost the host's optimizer seconds
/// for each unrolled kernel.
/// # Safety
/// `cell` is valid, and outlives the thread.
#[inline(never)]
pub(crate) unsafe fn record_access<T>(cell: *mut T, access: Access, site: SourceLocation) {
    if let Some(emulator) = active() {
        let (address, type_name) = (cell.expose_provenance(), std::any::type_name::<T>);
        // SAFETY: the caller guarantees that `cell` is valid and outlives the thread.
        unsafe { emulator.access(CellInfo { address, bytes: size_of::<T>(), type_name }, access, site) }
    }
}

/// The emulator that runs the calling code, if one does.
#[inline]
pub(crate) fn active() -> Option<&'static dyn Emulator> {
    EMULATOR.get()
}

#[inline]
pub(crate) fn emulator() -> &'static dyn Emulator {
    active().expect("a kernel operation was called outside a launch")
}
