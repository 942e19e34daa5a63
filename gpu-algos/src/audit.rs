//! Lets a test without a GPU check that a binary's host code and device code match.

use crate::section::{find_linked_image, linked_section};
pub use gpu_kernels::abi::image;
use image::Image;

/// Returns the device code, if any, of each kernel that this binary may launch.
pub fn kernels() -> impl Iterator<Item = Option<&'static Image<'static>>> {
    linked_section!("gpu_algos_kernels", "awR").iter().filter(|&&address| address != 0).map(|&address| {
        let function = std::ptr::with_exposed_provenance::<()>(address as usize);
        // SAFETY: only `gpu_kernels::abi::kernel::compile` adds to the section.
        find_linked_image(unsafe { std::mem::transmute::<*const (), extern "C" fn() -> u128>(function)() })
    })
}

/// Returns whether the host can format the print whose identity in the log is `site`.
pub fn is_print_site(site: u64) -> bool {
    crate::print::SITES.contains_key(&site)
}
