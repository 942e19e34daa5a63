use super::distances;
use crate::thread::{Thread, WARP_SIZE, Warp};

/// Reduces the lanes' values in lane order, and returns the result in every lane.
///
/// ```
/// use gpu_algos::{prelude::*, warp};
///
/// Grid::new(1, 32).launch(|thread| assert_eq!(warp::reduce(thread, thread.lane_id(), |a, b| a + b), 496));
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy + Send + 'static>(thread: Thread, value: T, operator: impl Fn(T, T) -> T) -> T {
    thread.warp_shuffle_idx(reduce_first(thread, WARP_SIZE, value, operator), 0)
}

/// Reduces the values of the first `count` lanes. The result is valid only in lane 0.
///
/// ```
/// use gpu_algos::{prelude::*, warp};
///
/// Grid::new(1, 32).launch(|thread| {
///     let sum = warp::reduce_first(thread, 4, thread.lane_id(), |a, b| a + b);
///     assert!(thread.lane_id() != 0 || sum == 6);
/// });
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce_first<T: Copy + Send + 'static>(
    thread: Thread,
    count: usize,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    // SAFETY: `T` is `Send + 'static`.
    unsafe { thread.warp() }.reduce_first(count, value, operator)
}

impl Warp<'_> {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn reduce_first<T: Copy>(self, count: usize, mut value: T, operator: impl Fn(T, T) -> T) -> T {
        let (lane, count) = (self.thread().lane_id(), count.min(self.thread().warp_size()));
        // Tree reduction: each step combines adjacent groups of `distance` lanes.
        for distance in distances() {
            let right = self.shuffle_down(value, distance);
            if lane.is_multiple_of(2 * distance) && lane + distance < count {
                value = operator(value, right);
            }
        }
        value
    }
}
