//! Reads a section of the running binary.

use gpu_kernels::abi::image::Image;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The contents of the named section, as words. Zero words are padding.
macro_rules! linked_section {
    ($name:literal, $flags:literal) => {{
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        // SAFETY: the linker defines both symbols around the section, which exists because of
        // the zero word. Nothing writes to it once the binary is loaded.
        unsafe {
            let (start, stop): (*const u64, *const u64);
            std::arch::asm!(
                concat!(".pushsection ", $name, ",\"", $flags, "\",@progbits"),
                ".balign 8",
                ".quad 0",
                ".popsection",
                concat!(".hidden __start_", $name, ", __stop_", $name),
                concat!("lea {}, [rip + __start_", $name, "]"),
                concat!("lea {}, [rip + __stop_", $name, "]"),
                out(reg) start,
                out(reg) stop,
                options(nomem, nostack, preserves_flags),
            );
            std::slice::from_raw_parts(start, (stop.addr() - start.addr()) / size_of::<u64>())
        }
        #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
        <&[u64]>::default()
    }};
}

pub(crate) use linked_section;

/// Returns the kernel with this `id` in the running binary.
pub(crate) fn find_linked_image(id: u128) -> Option<&'static Image<'static>> {
    static IMAGES: LazyLock<HashMap<u128, Image>> = LazyLock::new(|| {
        let images = Image::read_all(linked_section!("gpu_algos_ptx", "aR")).unwrap_or_default();
        images.into_iter().map(|image| (image.id, image)).collect()
    });
    IMAGES.get(&id)
}
