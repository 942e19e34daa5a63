//! The function that every print macro calls, and the table of print sites.

use super::emulated::hold_text;
use super::sink::OutputSink;
use super::text::Stream;
use crate::section::linked_section;
use gpu_kernels::abi::print::{Arguments, Reader, measure, record, site_id};
use gpu_kernels::on_device;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::LazyLock;

/// Prints `arguments` with `format`: immediately on the host, and through the log on a GPU.
///
/// `format` captures nothing, appends the text and returns the stream that it is for.
#[inline(always)]
#[track_caller]
pub fn emit<A: Arguments, F: Fn(A, &mut Vec<u8>) -> Stream + Copy>(arguments: A, format: F) {
    const { assert!(size_of::<F>() == 0, "a print's formatter must capture nothing") };
    if on_device!() {
        // SAFETY: this branch runs only on a GPU.
        unsafe { record::<F, A>(&arguments) }
    } else {
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        // SAFETY: emits no instruction. The host finds the formatter through this list of sites.
        unsafe {
            std::arch::asm!(
                ".pushsection gpu_algos_sites,\"awR\",@progbits",
                ".balign 8",
                ".quad {}",
                ".popsection",
                sym describe_site::<A, F>,
                options(nomem, nostack, preserves_flags),
            );
        }
        // The limit holds on every device.
        measure(&arguments);
        print_on_host(&|text| format(arguments, text));
    }
}

#[track_caller]
fn print_on_host(format: &dyn Fn(&mut Vec<u8>) -> Stream) {
    thread_local! {
        static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    }
    // The sink is not borrowed yet, since a `Display` may itself print.
    let mut text = BUFFER.try_with(Cell::take).unwrap_or_default();
    text.clear();
    let stream = format(&mut text);
    let key = gpu_kernels::emulation::begin_print(&text, std::panic::Location::caller());
    if !key.is_some_and(|key| hold_text(key, stream, &text)) {
        OutputSink::with_current(|sink| {
            sink.write(stream, &text);
            sink.flush_partial_character();
        });
    }
    let _ = BUFFER.try_with(|buffer| buffer.set(text));
}

/// Formats the arguments that a reader holds. They must have been recorded at the same site.
pub(crate) type Formatter = unsafe fn(&mut Reader, &mut Vec<u8>) -> Stream;

#[allow(dead_code, reason = "platforms without the compiler list no sites")]
fn describe_site<A: Arguments, F: Fn(A, &mut Vec<u8>) -> Stream + Copy>() -> (u64, Formatter) {
    (site_id::<F>(), |reader, text| {
        // SAFETY: `F` is `Copy` and has no bytes, and one was made where these arguments were recorded.
        unsafe { std::mem::zeroed::<F>()(A::decode(reader), text) }
    })
}

pub(crate) static SITES: LazyLock<HashMap<u64, Formatter>> = LazyLock::new(|| {
    let listed = linked_section!("gpu_algos_sites", "awR").iter().filter(|&&address| address != 0);
    let describe = |&address: &u64| {
        let function = std::ptr::with_exposed_provenance::<()>(address as usize);
        // SAFETY: only `emit` adds to the section.
        unsafe { std::mem::transmute::<*const (), fn() -> (u64, Formatter)>(function)() }
    };
    listed.map(describe).collect()
});

/// Returns the formatter of the print whose identity in the log is `site`.
pub(super) fn find_formatter(site: u64) -> Formatter {
    *SITES.get(&site).expect("every print in a kernel is also in the host's code")
}
