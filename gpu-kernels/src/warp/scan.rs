use super::distances;
use crate::thread::{Thread, WARP_SIZE, Warp};

/// Returns the inclusive prefix: the reduction of the values of this lane and all lower lanes.
///
/// ```
/// use gpu_algos::{prelude::*, warp};
///
/// Grid::new(1, 32).launch(|thread| assert_eq!(warp::inclusive_scan(thread, 1, |a, b| a + b), thread.lane_id() + 1));
/// ```
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy + Send + 'static>(thread: Thread, value: T, operator: impl Fn(T, T) -> T) -> T {
    inclusive_scan_first(thread, WARP_SIZE, value, operator)
}

/// [`inclusive_scan`] of the first `count` lanes. The others keep their values.
///
/// ```
/// use gpu_algos::{prelude::*, warp};
///
/// Grid::new(1, 4).launch(|t| assert_eq!(warp::inclusive_scan_first(t, 3, 1, |a, b| a + b), [1, 2, 3, 1][t.lane_id()]));
/// ```
#[inline(always)]
#[track_caller]
pub fn inclusive_scan_first<T: Copy + Send + 'static>(
    thread: Thread,
    count: usize,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    // SAFETY: `T` is `Send + 'static`.
    unsafe { thread.warp() }.inclusive_scan_first(count, value, operator)
}

impl Warp<'_> {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn inclusive_scan_first<T: Copy>(
        self,
        count: usize,
        mut value: T,
        operator: impl Fn(T, T) -> T,
    ) -> T {
        let lane = self.thread().lane_id();
        // Kogge-Stone scan: each step doubles the number of lanes that a value covers.
        for distance in distances() {
            let left = self.shuffle_up(value, distance);
            if distance <= lane && lane < count {
                value = operator(left, value);
            }
        }
        value
    }
}

/// Returns the exclusive prefix: the reduction of `init` and the values of all lower lanes.
///
/// ```
/// use gpu_algos::{prelude::*, warp};
///
/// Grid::new(1, 32).launch(|t| assert_eq!(warp::exclusive_scan(t, 2, 100, |a, b| a + b), 100 + 2 * t.lane_id()));
/// ```
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Copy + Send + 'static>(
    thread: Thread,
    value: T,
    init: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let left = thread.warp_shuffle_up(value, 1);
    inclusive_scan(thread, if thread.lane_id() == 0 { init } else { left }, operator)
}
