//! Counts items per bin.

use super::prepare;
use crate::device::cpu::InOrder;
use crate::error::OrPanic;
use crate::profile;
use crate::sequence::{Lazy, MemorySpace, UninitVec};
use gpu_kernels::grid::histogram::Histogram;
use gpu_kernels::source::Source;

/// Returns how often each of `0..bin_count` occurs in `bins`.
///
/// # Safety
///
/// Every item of `bins` is `None` or below `bin_count`.
#[track_caller]
pub unsafe fn count_bins<S: Source<Item = Option<usize>>, P: MemorySpace>(
    mut bins: Lazy<S, P>,
    bin_count: usize,
) -> P::Vec<usize> {
    let device = bins.space.device();
    let _span = profile::enter_span("histogram", device, bins.len.saturating_mul(S::BYTES));
    let counts = UninitVec::<usize, P>::new(bins.space, bin_count);
    // SAFETY: there is a zeroed count for each bin, and each index is read once.
    unsafe {
        let (_prepared, Lazy { source, len, .. }) = (prepare(&mut bins), bins);
        if bin_count != 0 {
            device.backend().zero(counts.address.get(), bin_count * size_of::<usize>()).or_panic();
        }
        if const { !P::IS_HOST } && device.runs_kernels() {
            let (kernel, config) =
                Histogram::new(source, len, counts.address, bin_count, device.resident_threads());
            device.launch(&kernel, config);
        } else {
            let counts = std::slice::from_raw_parts(counts.address.pointer().cast(), bin_count);
            host_vector::algorithms::count_bins(InOrder, len, |index| source.item(index), counts);
        }
        counts.assume_init(bin_count)
    }
}
