//! Merges and set operations, along the same merge path as the kernels.

use super::{ChunkExecutor, Selection, map_chunks};
use gpu_kernels::grid::sort::{MergePath, SetOperationMask};
use std::cmp::Ordering;
use std::mem::MaybeUninit;

/// Calls `write` once with each result of `path` and its index, and returns their number. With `PAIRS`, `mask`
/// selects the results.
#[track_caller]
pub fn merge<T: Copy + Send + Sync, const PAIRS: bool>(
    executor: impl ChunkExecutor,
    path: &MergePath<
        usize,
        impl Fn(usize) -> T + Sync,
        impl Fn(usize) -> T + Sync,
        impl Fn(&T, &T) -> Ordering + Sync,
        PAIRS,
    >,
    mask: SetOperationMask,
    write: impl Fn(usize, T) + Sync,
) -> usize {
    let len = path.lens[0] + path.lens[1];
    let load_item = |side: usize, index: usize| match side {
        _ if index >= path.lens[side] => MaybeUninit::uninit(),
        0 => MaybeUninit::new((path.first)(index)),
        _ => MaybeUninit::new((path.second)(index)),
    };
    let selection = Selection(map_chunks(executor, len, |cursor| {
        let steps = Some(std::mem::take(&mut cursor.remaining)).filter(|steps| !steps.is_empty())?;
        let ends = if PAIRS { path.find_split(steps.end) } else { path.lens };
        let (mut cursor, mut kept) =
            (path.make_cursor(path.find_split(steps.start), ends, load_item), Vec::new());
        for index in steps {
            let (item, sides) = path.step(&mut cursor);
            // SAFETY: a step that advances a side returns its item. Without `PAIRS`, all `len` steps do.
            unsafe {
                if !PAIRS {
                    write(index, item.assume_init());
                } else if mask.steps(sides.map(u32::from)) != 0 {
                    kept.push(item.assume_init());
                }
            }
        }
        Some(kept)
    }));
    selection.for_each(executor, usize::MAX, write);
    if PAIRS { selection.count() } else { len }
}
