//! A copy with non-temporal stores. DMA reads source memory much faster than source a core's cache.

/// As [`std::ptr::copy_nonoverlapping`]. The bytes are in memory before any later write of this thread.
pub(super) unsafe fn copy_non_temporal(source: *const u8, destination: *mut u8, bytes: usize) {
    const LINE: usize = 64;
    let head = (destination.addr().wrapping_neg() % LINE).min(bytes);
    let end = if cfg!(target_arch = "x86_64") { bytes - (bytes - head) % LINE } else { head };
    // SAFETY: the caller guarantees both ranges. The three parts partition them, and the middle one is whole lines.
    unsafe {
        destination.copy_from_nonoverlapping(source, head);
        destination.add(end).copy_from_nonoverlapping(source.add(end), bytes - end);
        #[cfg(target_arch = "x86_64")]
        if head < end {
            // Assembly, since a dev build would make several calls of each intrinsic.
            std::arch::asm!(
                "2:",
                ".irp offset, 0, 16, 32, 48",
                "movdqu xmm0, [{source} + {position} + \\offset]",
                "movntdq [{destination} + {position} + \\offset], xmm0",
                ".endr",
                "add {position}, 64",
                "cmp {position}, {end}",
                "jb 2b",
                "sfence",
                source = in(reg) source,
                destination = in(reg) destination,
                position = inout(reg) head => _,
                end = in(reg) end,
                out("xmm0") _,
                options(nostack),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_and_offset_is_copied_and_no_more() {
        let source = Vec::from_iter((0..300).map(|index| (index % 251 + 1) as u8));
        for (offset, len) in (0..70).flat_map(|offset| (0..200).map(move |len| (offset, len))) {
            let (mut destination, mut expected) = ([0; 300], [0; 300]);
            expected[offset..][..len].copy_from_slice(&source[3..][..len]);
            // SAFETY: both ranges are in bounds.
            unsafe {
                super::copy_non_temporal(source[3..].as_ptr(), destination[offset..].as_mut_ptr(), len)
            };
            assert_eq!(destination, expected);
        }
    }
}
