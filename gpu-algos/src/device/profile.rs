//! The profile that `GPU_ALGOS_PROFILE` enables: a line on stderr for each call.

use super::Device;
use crate::runtime::take_loading_time;
use std::cell::Cell;
use std::panic::Location;
use std::sync::LazyLock;
use std::time::Instant;

static IS_ENABLED: LazyLock<bool> = LazyLock::new(|| {
    std::env::var_os("GPU_ALGOS_PROFILE").is_some_and(|value| !value.is_empty() && value != "0")
});

thread_local! {
    /// The bytes that the open span has moved.
    static SPAN_BYTES: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The outermost span of a call, which is reported when it is dropped.
pub(crate) struct Span {
    name: &'static str,
    device: Device,
    caller: &'static Location<'static>,
    start: Instant,
}

/// Enters a span that moves `bytes`. A nested span only adds its bytes to the outermost one.
#[inline]
#[track_caller]
pub(crate) fn enter_span(name: &'static str, device: Device, bytes: usize) -> Option<Span> {
    if *IS_ENABLED { open_span(name, device, bytes) } else { None }
}

#[cold]
#[track_caller]
fn open_span(name: &'static str, device: Device, bytes: usize) -> Option<Span> {
    let is_outermost = SPAN_BYTES.get().is_none();
    if is_outermost {
        device.synchronize();
        take_loading_time();
        SPAN_BYTES.set(Some(0));
    }
    record_bytes(bytes);
    let caller = Location::caller();
    is_outermost.then(|| Span { name, device, caller, start: Instant::now() })
}

/// Adds `bytes` to the open span.
pub(crate) fn record_bytes(bytes: usize) {
    if *IS_ENABLED {
        SPAN_BYTES.set(SPAN_BYTES.get().map(|total| total.saturating_add(bytes)));
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let (bytes, loading) = (SPAN_BYTES.take().unwrap_or_default(), take_loading_time());
        // A device's error is left for the next call to report.
        if std::thread::panicking() || self.device.backend().synchronize().is_err() {
            return;
        }
        let seconds = self.start.elapsed().saturating_sub(loading).as_secs_f64();
        let (Self { name, device, caller, .. }, rate) = (&self, bytes as f64 / seconds);
        let mut line = format!(
            "gpu-algos: {}:{}: {name} on {device}, {:.1} µs",
            caller.file(),
            caller.line(),
            seconds * 1e6
        );
        if bytes != 0 {
            line += &format!(", {bytes} bytes, {:.1} GB/s", rate / 1e9);
            if let Some(peak) = device.info().memory_bytes_per_second {
                line += &format!(", {:.1}% of peak bandwidth", 100.0 * rate / peak as f64);
            }
        }
        if !loading.is_zero() {
            line += &format!(", and {:.1} ms to load kernels", loading.as_secs_f64() * 1e3);
        }
        eprintln!("{line}");
    }
}
