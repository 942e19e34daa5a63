//! Compares gpu-algos with the fastest of the peer's implementations, and confines a failure to its row.

use crate::peer;
use crate::timing::{measure_medians_after, print_row, synchronized};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The column title of the times that [`compare_variants`] prints.
pub const FASTEST_PEER: &str = "the fastest peer";

static FAILURE_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Returns the number of panics that [`catch_failure`] has caught.
pub fn get_failure_count() -> usize {
    FAILURE_COUNT.load(Relaxed)
}

/// Runs `body`. If it panics, prints a failed row named `label`, and returns `None`.
pub fn catch_failure<T>(label: &str, body: impl FnOnce() -> T) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(body)).ok();
    if result.is_none() {
        FAILURE_COUNT.fetch_add(1, Relaxed);
        println!("| {label} | FAILED |");
    }
    result
}

/// Times `candidate` against each variant of the peer's function `name`, and prints the row of the fastest.
///
/// `check` must call the variant that it is given, and panic if the result is wrong. `restore` resets the
/// inputs before each sample, outside the timed region.
pub fn compare_variants(
    label: &str,
    (name, arguments): (&str, &[usize]),
    mut check: impl FnMut(&mut dyn FnMut()),
    restore: impl FnMut(),
    candidate: impl FnMut(),
) {
    let (mut restore, mut candidate) = (synchronized(restore), synchronized(candidate));
    let rows = peer::bind_variants(name, arguments).into_iter().filter_map(|(variant, mut function)| {
        let label = format!("{label}; {variant}");
        let times = catch_failure(&label, || {
            check(&mut || {
                // The peer uses another stream.
                restore();
                function();
            });
            measure_medians_after(&mut restore, [&mut candidate, &mut function])
        })?;
        Some((label, times))
    });
    if let Some((label, times)) = rows.min_by(|a, b| a.1[1].total_cmp(&b.1[1])) {
        print_row(&label, &times);
    }
}
