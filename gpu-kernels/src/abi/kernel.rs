//! The [`Kernel`] trait, its launch parameters, and the entry point that the compiler looks for.

use crate::abi::completion::Completion;
use crate::abi::control_block::{self, NO_ELEMENT};
use crate::abi::thread_state::{self, ThreadState};
use crate::unwind;
use std::any::TypeId;

/// The version of the ABI between this crate and the compiler. Every incompatible change increments it.
pub const PROTOCOL_VERSION: u32 = 3;

/// A value whose [`run`](Self::run) every thread of a launch calls.
pub trait Kernel: Sync {
    /// The maximum block size: the first argument of CUDA's `__launch_bounds__`.
    const MAX_THREADS: u32;

    /// The minimum resident blocks per multiprocessor, which limits the registers. With 0, ptxas decides.
    const MIN_BLOCKS: u32 = 0;

    /// Replaces [`Self::MIN_BLOCKS`] if the kernel may panic, because each check takes registers.
    const MIN_BLOCKS_WITH_CHECKS: u32 = Self::MIN_BLOCKS;

    /// Whether the threads of a block synchronize with each other.
    const COOPERATES: bool = true;

    /// Whether a user's closure is the whole kernel, as in `Grid::launch`.
    const IS_USER_KERNEL: bool = false;

    /// Whether the kernel signals a [`Completion`]. If so, its grid is one-dimensional, and no thread returns
    /// while others of its block still have a barrier to pass.
    const SIGNALS_COMPLETION: bool = true;

    /// The body of one thread.
    /// # Safety
    /// Only a launch may call this, with the configuration that the kernel documents.
    unsafe fn run(&self);
}

/// The grid size, block size and dynamic shared memory of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchConfig {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The size of the dynamic shared memory.
    pub shared_bytes: usize,
}

impl LaunchConfig {
    /// A one-dimensional grid of `blocks` blocks with `K::MAX_THREADS` threads each.
    ///
    /// # Panics
    ///
    /// If `blocks` exceeds the limit of a launch.
    #[track_caller]
    pub fn linear<K: Kernel>(blocks: usize) -> Self {
        let limit = control_block::OrderKey::MAX_BLOCKS;
        assert!(
            blocks as u64 <= limit,
            "too many elements: they need {blocks} blocks, and the limit is {limit}"
        );
        Self { grid: [blocks as u32, 1, 1], block: [K::MAX_THREADS, 1, 1], shared_bytes: 0 }
    }

    /// The number of blocks.
    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&extent| u64::from(extent)).product()
    }

    /// The number of threads in a block.
    pub fn threads_per_block(&self) -> u32 {
        self.block.iter().product()
    }
}

/// Converts a `linear` index into coordinates within `size`, with `x` varying fastest.
pub fn coordinates(linear: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [linear % width, linear / width % height, linear / width / height].map(|coordinate| coordinate as u32)
}

/// The parameters that every launch receives in addition to the kernel value.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Context {
    /// The address of a [`control_block::Control`], if the kernel may print or panic.
    pub control: usize,
    /// The address of one zeroed bit for each thread, if the kernel may print.
    pub finished: usize,
    /// The memory space that the [`View`](crate::view::View)s of this launch must be in.
    pub space_id: crate::view::MemorySpaceId,
    /// Only for a kernel with [`Kernel::SIGNALS_COMPLETION`].
    pub completion: Completion,
    /// The host may launch a grid as several ranges of blocks. This is the index of the range's first block.
    pub block_offset: [u32; 3],
    /// The size of the whole grid.
    pub grid_dim: [u32; 3],
}

/// Returns an identifier of `T` that host and device agree on, because both come from one compilation.
///
/// Directives also pass this function to give the compiler `T`'s debug information. Each instance returns a
/// different value, so LLVM never merges them.
#[inline(never)]
pub extern "C" fn identify<T>() -> u128 {
    type_bits::<T>()
}

#[inline(always)]
pub(crate) fn type_bits<T>() -> u128 {
    // SAFETY: a `TypeId` is a 128-bit hash, and is only compared here.
    unsafe { std::mem::transmute::<TypeId, u128>(typeid::of::<T>()) }
}

/// Marks `K` for device compilation, and returns the identifier of its PTX in the binary.
#[inline(always)]
pub fn compile<K: Kernel>() -> u128 {
    directive!("keep @@ {}", sym entry::<K>);
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    // SAFETY: emits no instruction. Through this list a program can check its device code without a GPU.
    unsafe {
        std::arch::asm!(
            ".pushsection gpu_algos_kernels,\"awR\",@progbits",
            ".balign 8",
            ".quad {}",
            ".popsection",
            sym identify::<K>,
            options(nomem, nostack, preserves_flags),
        );
    }
    type_bits::<K>()
}

device_ops! {
    /// A constant: whether any print is left in this kernel.
    pure fn may_print() -> u32 = llvm "%r = call i32 @gpu_algos.may_print() ret i32 %r";
}

/// Calls [`Kernel::run`] for both the GPU and the emulator, so that the host's compiler expands it only once.
/// # Safety
/// The caller is a launch with the configuration that `K` documents.
pub unsafe fn run<K: Kernel>(kernel: &K) {
    // SAFETY: the caller guarantees a launch with the documented configuration.
    unsafe { kernel.run() }
}

/// The root of a kernel's call graph. The compiler matches it by name.
/// # Safety
/// The caller is a launch on a GPU, with the configuration that `K` documents.
#[inline(never)]
#[allow(dead_code, reason = "platforms without the compiler have no directives")]
unsafe extern "C" fn entry<K: Kernel>(context: &Context, kernel: &K) {
    directive!(
        "kernel {} {} {} {} {} {} {} @@ {}",
        const PROTOCOL_VERSION,
        const size_of::<Context>(),
        const size_of::<ThreadState>(),
        const K::MAX_THREADS,
        const K::MIN_BLOCKS,
        const K::MIN_BLOCKS_WITH_CHECKS,
        const K::COOPERATES as u32,
        sym identify::<K>
    );
    // SAFETY: the caller guarantees a launch on a GPU, where every thread has a state.
    unsafe {
        thread_state::current().write(ThreadState {
            context: *context,
            element: NO_ELEMENT,
            interval: 0,
            is_user_kernel: K::IS_USER_KERNEL,
            unwinding: false,
            has_output_ended: false,
            wrote_to_host: false,
        });
        unwind::catch_panic(|| run(kernel));
        if may_print() != 0 {
            control_block::mark_finished(context.finished);
        }
        if K::SIGNALS_COMPLETION {
            context.completion.signal((*thread_state::current()).wrote_to_host);
        }
    }
}
