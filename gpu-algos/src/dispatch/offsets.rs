//! Validates the offsets that delimit segments, and converts them to ranges.

use super::{for_each, reduce};
use crate::sequence::{Lazy, MemorySpace};
use gpu_kernels::source::{IndexInteger, Source};

/// Returns the number of segments that `offset_count` offsets delimit in `value_count` values.
#[track_caller]
pub fn count_segments(value_count: usize, offset_count: usize) -> usize {
    assert!(offset_count != 0, "there are no offsets; they must reach from 0 to {value_count}");
    offset_count - 1
}

enum OffsetError<T> {
    OutOfBounds,
    FirstIsNotZero,
    GreaterThanNext(T),
    LastIsNotLen,
}

/// Validates `offset`, which is at `index` and is followed by `next`, for `len` values.
#[inline(always)]
fn find_error<T: IndexInteger>(
    len: usize,
    index: usize,
    offset: T,
    next: Option<T>,
) -> Option<OffsetError<T>> {
    match (offset.to_usize().filter(|&start| start <= len), next) {
        (None, _) => Some(OffsetError::OutOfBounds),
        (Some(1..), _) if index == 0 => Some(OffsetError::FirstIsNotZero),
        (_, Some(next)) => (offset > next).then_some(OffsetError::GreaterThanNext(next)),
        (Some(start), None) => (start != len).then_some(OffsetError::LastIsNotLen),
    }
}

/// For each offset, the start and end of its segment in `len` values. The last offset's segment is empty.
/// Reading the range of an invalid offset panics.
#[track_caller]
pub fn make_checked_ranges<S: Source<Item: IndexInteger> + Copy, P: MemorySpace>(
    len: usize,
    offsets: Lazy<S, P>,
) -> Lazy<impl Source<Item = (usize, usize)> + Copy, P> {
    count_segments(len, offsets.len);
    offsets.pair_with_next().enumerate().map(move |(index, (offset, next))| {
        match find_error(len, index, offset, next) {
            Some(OffsetError::OutOfBounds) => {
                panic!("the offset {offset:?} is out of bounds for length {len}")
            }
            Some(OffsetError::FirstIsNotZero) => panic!("the first offset is {offset:?}, not 0"),
            Some(OffsetError::GreaterThanNext(next)) => {
                panic!("the offset {offset:?} is followed by {next:?}")
            }
            Some(OffsetError::LastIsNotLen) => panic!("the last offset is {offset:?}, not the length {len}"),
            None => (clamp_offset(len, Some(offset)), clamp_offset(len, next)),
        }
    })
}

/// Like [`make_checked_ranges`], for validated offsets. The host need not wait for a kernel that cannot panic.
pub fn make_ranges<S: Source<Item: IndexInteger> + Copy, P: MemorySpace>(
    len: usize,
    offsets: Lazy<S, P>,
) -> Lazy<impl Source<Item = (usize, usize)> + Copy, P> {
    offsets
        .pair_with_next()
        .map(move |(offset, next)| (clamp_offset(len, Some(offset)), clamp_offset(len, next)))
}

#[inline(always)]
fn clamp_offset(len: usize, offset: Option<impl IndexInteger>) -> usize {
    offset.and_then(|offset| offset.to_usize()).map_or(len, |offset| offset.min(len))
}

/// Returns the length of the longest segment of `len` values. Panics if an offset is invalid.
#[track_caller]
pub fn find_max_segment_len(
    len: usize,
    offsets: Lazy<impl Source<Item: IndexInteger> + Copy, impl MemorySpace>,
) -> usize {
    count_segments(len, offsets.len);
    // A reduction with panic paths would be many times as large, so a second kernel reports the error.
    let segment_lens = offsets.pair_with_next().enumerate().map(move |(index, (offset, next))| {
        let segment_len = clamp_offset(len, next).wrapping_sub(clamp_offset(len, Some(offset)));
        if find_error(len, index, offset, next).is_some() { usize::MAX } else { segment_len }
    });
    let max_len = reduce(segment_lens, Some(0), usize::max).unwrap_or(0);
    if max_len == usize::MAX {
        for_each(make_checked_ranges(len, offsets).map(drop));
    }
    max_len
}
