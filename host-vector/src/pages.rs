//! Huge pages for new allocations.

use std::mem::MaybeUninit;

/// Requests huge pages for `memory`, which is about to be written completely. Faulting in small pages
/// takes several times as long as the writing.
///
/// ```
/// host_vector::prefer_huge_pages(Vec::<u8>::with_capacity(1 << 24).spare_capacity_mut());
/// ```
pub fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let unaligned_bytes = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(memory).saturating_sub(unaligned_bytes) / HUGE_PAGE * HUGE_PAGE;
    if bytes != 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range is within `memory`, and this advice does not change its contents.
        unsafe {
            libc::madvise(memory.as_mut_ptr().byte_add(unaligned_bytes).cast(), bytes, libc::MADV_HUGEPAGE)
        };
    }
}
