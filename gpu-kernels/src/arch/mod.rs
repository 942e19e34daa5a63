//! Device operations and their PTX. See [`device_ops!`] for the notation and the safety condition.

pub(crate) mod float;

macro_rules! special_registers {
    ($($name:ident = $register:literal;)*) => {
        device_ops! {$(
            pub(crate) pure fn $name() -> u32
                = llvm concat!("%r = call i32 @llvm.nvvm.read.ptx.sreg.", $register, "() ret i32 %r");
        )*}
    };
}

special_registers! {
    thread_idx_x = "tid.x"; thread_idx_y = "tid.y"; thread_idx_z = "tid.z";
    block_idx_x = "ctaid.x"; block_idx_y = "ctaid.y"; block_idx_z = "ctaid.z";
    block_dim_x = "ntid.x"; block_dim_y = "ntid.y"; block_dim_z = "ntid.z";
    grid_dim_x = "nctaid.x"; grid_dim_y = "nctaid.y"; grid_dim_z = "nctaid.z";
    lane_id = "laneid";
}

device_ops! {
    /// The mask of the lanes that currently execute together.
    pub(crate) effect fn active_mask() -> u32 = ptx "activemask.b32 $0;";
    /// The mask of those `lanes` that pass the same `value`.
    pub(crate) effect fn match_any(lanes: u32, value: u64) -> u32 = ptx "match.any.sync.b64 $0, $2, $1;";
    /// The `value` of lane `source_lane`.
    pub(crate) effect fn shuffle(lanes: u32, value: u32, source_lane: u32) -> u32
        = ptx "shfl.sync.idx.b32 $0, $2, $3, 31, $1;";
    /// A bit for each of `lanes` that passes a nonzero `vote`.
    pub(crate) effect fn ballot(lanes: u32, vote: u32) -> u32
        = ptx "{{ .reg .pred p; setp.ne.u32 p, $2, 0; vote.sync.ballot.b32 $0, p, $1; }}";
    /// The `value` of the lane `distance` lower, or this lane's own if there is none.
    pub(crate) effect fn shuffle_up(lanes: u32, value: u32, distance: u32) -> u32
        = ptx "shfl.sync.up.b32 $0, $2, $3, 0, $1;";
    /// The `value` of the lane `distance` higher, or this lane's own if there is none.
    pub(crate) effect fn shuffle_down(lanes: u32, value: u32, distance: u32) -> u32
        = ptx "shfl.sync.down.b32 $0, $2, $3, 31, $1;";
    // Unlike `bar.sync`, these two remain correct when the optimizer duplicates them into several branches.
    pub(crate) effect fn barrier() = ptx "barrier.sync 0;";
    /// A barrier that counts the threads that pass a nonzero `vote`.
    pub(crate) effect fn barrier_count(vote: u32) -> u32
        = ptx "{{ .reg .pred p; setp.ne.u32 p, $1, 0; barrier.red.popc.u32 $0, 0, p; }}";
    /// The block's shared array with the identifier `id`. All three arguments must fold to constants.
    pub(crate) pure fn shared_memory(id: u64, bytes: usize, align: usize) -> *mut u8
        = llvm "%r = call ptr @gpu_algos.shared(i64 %0, i64 %1, i64 %2) ret ptr %r";
    pub(crate) effect fn sync_warp(lanes: u32) = ptx "bar.warp.sync $0;";
    /// Also yields to the other lanes of this warp, which a spinning thread must do.
    pub(crate) effect fn sleep(nanoseconds: u32) = ptx "nanosleep.u32 $0;";

    pub(crate) effect fn fence_device() = ptx "fence.acq_rel.gpu;";
    pub(crate) effect fn fence_seq_cst() = ptx "fence.sc.gpu;";
    /// Orders this thread's writes as the host observes them.
    pub(crate) effect fn fence_system() = ptx "fence.acq_rel.sys;";

    pub(crate) effect fn prefetch(address: usize) = ptx "prefetch.global.L2 [$0];";

    // Relaxed operations on global memory.
    pub(crate) effect fn load_relaxed(address: usize) -> u64 = ptx "ld.relaxed.gpu.global.u64 $0, [$1];";
    pub(crate) effect fn load_from_host(address: usize) -> u64 = ptx "ld.relaxed.sys.global.u64 $0, [$1];";
    pub(crate) effect fn store_for_host(address: usize, value: u64)
        = ptx "st.relaxed.sys.global.u64 [$0], $1;";
    pub(crate) effect fn fetch_add(address: usize, value: u64) -> u64
        = ptx "atom.relaxed.gpu.global.add.u64 $0, [$1], $2;";
    pub(crate) effect fn fetch_min(address: usize, value: u64) -> u64
        = ptx "atom.relaxed.gpu.global.min.u64 $0, [$1], $2;";
    pub(crate) effect fn swap(address: usize, value: u64) -> u64
        = ptx "atom.relaxed.gpu.global.exch.b64 $0, [$1], $2;";
    pub(crate) effect fn set_bits(address: usize, bits: u32) = ptx "red.relaxed.gpu.global.or.b32 [$0], $1;";
}

/// Sets each register to the lanes that agree with this one on a bit of `$2`. Multiplying by `$3`, which is
/// -1, inverts a vote on the floating-point units, which are otherwise idle.
macro_rules! vote_on_bits {
    ($nibble:literal: $($mask:literal => $register:ident),*) => {
        concat!($(
            "and.b32 v, ", $nibble, ", ", $mask, "; setp.ne.u32 p, v, 0; vote.sync.ballot.b32 v, p, $1; ",
            "@!p mad.lo.u32 v, v, $3, $3; mov.b32 ", stringify!($register), ", v; ",
        )*)
    };
}

device_ops! {
    /// The mask of the lanes of a full warp that pass the same `byte`. With many distinct values, votes are
    /// faster than [`match_any`]. `lanes` and `ones` have all bits set, but `ones` must be opaque to ptxas.
    /// The byte is split into nibbles, or ptxas fills all seven predicate registers at once and fails when it
    /// needs another.
    pub(crate) effect fn match_byte(lanes: u32, byte: u32, ones: u32) -> u32 = ptx concat!(
        "{{ .reg .pred p; .reg .b32 v, a, b, c, high; shr.u32 high, $2, 4; ",
        vote_on_bits!("$2": 1 => a, 2 => b, 4 => c),
        "lop3.b32 a, a, b, c, 0x80; ",
        vote_on_bits!("$2": 8 => b),
        vote_on_bits!("high": 1 => c),
        "lop3.b32 a, a, b, c, 0x80; ",
        vote_on_bits!("high": 2 => b, 4 => c),
        "lop3.b32 a, a, b, c, 0x80; ",
        vote_on_bits!("high": 8 => b),
        "and.b32 $0, a, b; }}"
    );
    /// Each hex digit of `selector` selects a byte of `word`, or zero if it is 4.
    pub(crate) pure fn pick_bytes(word: u32, selector: u32) -> u32 = ptx "prmt.b32 $0, $1, 0, $2;";
}

/// This block's linear index in the grid, with `x` varying fastest.
/// # Safety
/// The caller runs on a GPU.
#[inline(always)]
pub(crate) unsafe fn linear_block() -> u64 {
    // SAFETY: the caller guarantees a GPU.
    unsafe {
        let row = u64::from(block_idx_z() * grid_dim_y() + block_idx_y());
        row * u64::from(grid_dim_x()) + u64::from(block_idx_x())
    }
}

/// This thread's linear index in its block, with `x` varying fastest.
/// # Safety
/// The caller runs on a GPU.
#[inline(always)]
pub(crate) unsafe fn linear_thread() -> u32 {
    // SAFETY: the caller guarantees a GPU.
    unsafe { (thread_idx_z() * block_dim_y() + thread_idx_y()) * block_dim_x() + thread_idx_x() }
}

/// Prevents LLVM and ptxas from unrolling the enclosing loop. Cold loops need this, because the driver's time
/// to load a kernel grows with its size.
#[inline(always)]
pub(crate) fn disable_unrolling() {
    device_ops! {
        // LLVM does not unroll a loop of unknown trip count around an effect, which may be a barrier.
        effect fn pragma() = ptx r".pragma \22nounroll\22;";
    }
    if on_device!() {
        // SAFETY: this branch runs on a GPU.
        unsafe { pragma() }
    }
}

/// An optimization barrier that materializes `value` here. LLVM would sink its computation, and keep the
/// operands live in registers.
#[inline(always)]
pub(crate) fn opaque_value(value: u32) -> u32 {
    device_ops! {
        effect fn copy(value: u32) -> u32 = ptx "mov.b32 $0, $1;";
    }
    // SAFETY: this branch runs on a GPU.
    if on_device!() { unsafe { copy(value) } } else { value }
}

/// Delimits a branch of vectorized accesses, which LLVM would merge with another branch's scalar ones.
#[inline(always)]
pub(crate) fn prevent_access_merging() {
    device_ops! {
        effect fn compiler_barrier() = ptx "";
    }
    if on_device!() {
        // SAFETY: this branch runs on a GPU.
        unsafe { compiler_barrier() }
    }
}
