//! Tuning policies: block sizes, items per thread and occupancy targets, measured on an H100 or an H200.

use crate::source::{VECTOR_BYTES, vector_width};

/// The largest grid that writes a completion flag. Counting more blocks costs more than the driver's signal.
pub const MAX_SIGNALING_BLOCKS: u64 = 1500;

/// The block size of element-wise kernels.
pub const FOR_EACH_THREADS: u32 = 256;

/// The largest element that is staged in registers. A closure may access only a few fields of a larger one.
pub const MAX_STAGED_BYTES: usize = 128;

/// The block size of reduce, scan and select.
pub const TILE_THREADS: u32 = 256;

/// The maximum bytes per thread of a tile, unless a single item is larger.
pub const TILE_BYTES_PER_THREAD: usize = 128;

/// Whether a scan stages vectors of `width` items in shared memory. Other vectors take several loads, which
/// need that memory as L1 cache.
pub const fn stages_in_shared_memory(item_bytes: usize, width: usize) -> bool {
    matches!(item_bytes, 1..=8) && (item_bytes * width).is_multiple_of(VECTOR_BYTES)
}

/// The minimum resident blocks per multiprocessor for a scan. One more would spill registers.
pub const fn scan_min_blocks(item_bytes: usize, width: usize, exclusive: bool) -> u32 {
    match (stages_in_shared_memory(item_bytes, width), item_bytes) {
        (true, ..=4) if !exclusive => 6,
        (true, _) => 5,
        (false, ..=16) => 4,
        (false, _) => 0,
    }
}

/// The minimum resident blocks for a selection, which stages its items in shared memory.
pub const fn select_min_blocks(item_bytes: usize) -> u32 {
    if item_bytes <= 16 { 5 } else { 0 }
}

/// The minimum resident blocks for a reduction that may panic, as a sum does in a dev build.
pub const fn checked_reduce_min_blocks(item_bytes: usize) -> u32 {
    if item_bytes <= 8 { 3 } else { 0 }
}

/// The delay before look-back in a grid of `tiles`. In a large grid the predecessors' aggregates are not
/// ready yet, and polling them slows the L2 cache for all blocks.
#[inline(always)]
pub const fn look_back_delay_ns(tiles: usize) -> u32 {
    if tiles > 512 { 1200 } else { 0 }
}

/// The delay before look-back for a selection. Tiles that write most of their items take longer.
#[inline(always)]
pub const fn select_delay_ns(tiles: usize, writes_many: bool) -> u32 {
    if writes_many && tiles > 12_000 { 2100 } else { look_back_delay_ns(tiles) }
}

/// The tiles per block of a reduction. An H100's 2,550 blocks need about as much scratch memory as CUB.
pub fn reduce_tiles_per_block(tiles: usize, resident_threads: usize) -> u32 {
    tiles.div_ceil(resident_threads.div_ceil(106)).min(256) as u32
}

/// The prefetch distance in tiles. At a much larger distance, lines are evicted before their use.
pub const fn prefetch_distance(resident_threads: usize) -> usize {
    resident_threads / 2080
}

/// The prefetch distance for a radix sort, whose tiles are larger.
pub const fn radix_prefetch_distance(resident_threads: usize) -> usize {
    resident_threads / 2700
}

/// Returns the rows per thread and the vector width. An item occupies `register_bytes` in registers, and
/// `max_element_bytes`, its largest component in memory, determines the width.
pub const fn tile_rows_and_width(max_element_bytes: usize, register_bytes: usize) -> (usize, usize) {
    const MAX_ROWS: usize = 8;
    let items = match register_bytes {
        0..=4 => TILE_BYTES_PER_THREAD / 4,
        5..=32 => TILE_BYTES_PER_THREAD / register_bytes.next_power_of_two(),
        _ => 1,
    };
    let width = min(vector_width(if max_element_bytes == 0 { 4 } else { max_element_bytes }), items);
    (min(items / width, MAX_ROWS), width)
}

/// How many of a tile's `rows` to use for `vector_count` vectors: the fewest that keep the grid small,
/// because a warp processes its rows serially.
pub fn rows_in_use(rows: usize, vector_count: usize, resident_threads: usize) -> usize {
    let threads = (resident_threads / 16).max(4 * TILE_THREADS as usize);
    vector_count.div_ceil(threads).next_power_of_two().min(rows)
}

const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// If no segment is longer than this, one thread reduces each segment.
pub const MAX_SERIAL_SEGMENT: usize = 256;

/// The maximum bins that a histogram privatizes in shared memory. More are counted in global memory.
pub const SHARED_BINS: usize = 8 << 10;

/// The minimum resident blocks for a histogram. With more, the bounds checks of the bins spill registers.
pub const BINNING_MIN_BLOCKS: u32 = 3;

/// The block size of the radix sort's digit histogram.
pub const HISTOGRAM_THREADS: usize = 1024;

/// The keys per thread that the digit histogram loads before it counts them.
pub const HISTOGRAM_ITEMS: usize = 8;

/// The number of predecessor tiles that a radix sort's look-back loads at once.
pub const RADIX_LOOK_BACK: usize = 8;

/// If more lanes than this have the same digit, votes rank them faster than atomics.
pub const CONTENTION_THRESHOLD: u32 = 5;

/// The block size of the merge sort's partitioning kernel.
pub const SPLIT_THREADS: u32 = 128;

/// The base 2 logarithm of the maximum runs that one pass merges. It must not exceed 5.
pub const MAX_MERGE_LEVELS: u32 = 5;

/// The largest element that is sorted directly. Larger ones are sorted by address, and then moved once.
pub const MAX_SORTED_BYTES: usize = 32;

/// The maximum length at which a merge sort, with its fewer launches, is faster than a radix sort.
pub const fn max_len_without_radix(resident_threads: usize, key_bytes: usize) -> usize {
    resident_threads / if key_bytes <= 4 { 64 } else { 3 }
}

/// The maximum length at which a radix sort uses small tiles, for elements of up to [`SMALL_RADIX_BYTES`].
pub const fn max_len_of_small_radix_tiles(resident_threads: usize) -> usize {
    resident_threads * 3 / 2
}

/// The largest element for small radix tiles. The regular tiles of larger elements already have few items.
pub const SMALL_RADIX_BYTES: usize = 8;

/// The maximum length at which a merge uses small tiles, so that its grid fills the device.
pub const fn max_len_of_small_tiles(resident_threads: usize) -> usize {
    resident_threads * 4
}

/// The resident blocks per multiprocessor if each of `threads` holds `words` registers of items. Without this
/// launch bound, ptxas allocates registers at the expense of occupancy.
pub const fn estimate_occupancy(threads: usize, words: usize) -> u32 {
    const REGISTERS: usize = 64 << 10;
    const OTHER_WORDS: usize = 15;
    let registers = (words + OTHER_WORDS).next_multiple_of(8);
    (REGISTERS / (threads * if registers < 40 { 40 } else { registers })) as u32
}

/// The minimum resident blocks for a two-way merge with `n` items per thread. A plain merge of 32-bit items
/// gains more from registers than from occupancy; a set operation needs occupancy to hide its look-back.
pub const fn merge_min_blocks(is_set_operation: bool, n: usize, item_bytes: usize) -> u32 {
    if !is_set_operation && item_bytes <= 4 {
        3
    } else {
        estimate_occupancy(TILE_THREADS as usize, (n + 6) * item_bytes.div_ceil(4))
    }
}

/// Calls `$function::<..., THREADS, N>` with the tile size for a kernel and an element size.
///
/// Entries are `maximum element bytes: THREADS x N`. A merge's `N` is odd to avoid bank conflicts.
#[doc(hidden)]
#[macro_export]
macro_rules! with_tile {
    (radix, $($call:tt)*) => {
        $crate::with_tile!([4: 512 x 22, 8: 512 x 13, 16: 512 x 6, 24: 512 x 4, 32: 512 x 3] $($call)*)
    };
    (small_radix, $($call:tt)*) => {
        $crate::with_tile!([8: 256 x 9] $($call)*)
    };
    (large_merge, $($call:tt)*) => {
        $crate::with_tile!([4: 512 x 27, 8: 256 x 19, 16: 256 x 11, 32: 256 x 7] $($call)*)
    };
    (two_way, $($call:tt)*) => {
        $crate::with_tile!([4: 256 x 23, 8: 256 x 15, 16: 256 x 9, 32: 256 x 5] $($call)*)
    };
    (small_merge, $($call:tt)*) => {
        $crate::with_tile!([8: 256 x 9, 32: 256 x 5] $($call)*)
    };
    ([$($max_bytes:literal: $threads:literal x $items:literal),*] $bytes:expr, $function:ident::<$($type:tt),*>$arguments:tt) => {{
        macro_rules! call {
            ($t:literal, $n:literal) => { $function::<$($type,)* $t, $n>$arguments };
        }
        $(if const { $bytes <= $max_bytes } { call!($threads, $items) } else)* { unreachable!("the element size exceeds every tile size entry") }
    }};
}
