//! Traces of the emulator's launches: pages, and counts of memory traffic.

pub use gpu_emulator::Traffic;

use crate::Device;
use crate::backend::emulator::listeners::{PageFile, with_listener};
use crate::error::OrPanic;
use gpu_emulator::Trace;
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

/// Runs `body`, and draws the kernels that it launches on the emulator as an HTML page at `path`.
///
/// The page shows what each thread read, wrote and printed from barrier to barrier, what the accesses
/// would cost a GPU, and any races. It sees accesses through [`DeviceCell`](crate::DeviceCell)s, and
/// only the calling thread's launches. It is complete after each launch, also one that panics.
///
/// Setting `GPU_ALGOS_TRACE` to a path does the same for a whole program.
///
/// # Panics
///
/// If the [current device](Device::current) is not the emulator, or the file cannot be written.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let path = std::env::temp_dir().join("greetings.html");
/// Device::emulator().scope(|| {
///     gpu_algos::trace(&path, || Grid::new(1, 4).launch(|thread| dprintln!("I am {}", thread.index())));
/// });
/// assert!(std::fs::read_to_string(&path)?.contains("I am 3"));
/// # std::fs::remove_file(path)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[track_caller]
pub fn trace<R>(path: impl AsRef<Path>, body: impl FnOnce() -> R) -> R {
    Device::current().require_tracing("a trace").or_panic();
    let mut file = PageFile::create(path.as_ref()).or_panic();
    with_listener(Box::new(move |trace, origin| file.add(trace, origin)), body)
}

/// Runs `body`, and returns the memory transactions and bank conflicts that a [`trace`] would show.
///
/// # Panics
///
/// If the [current device](Device::current) is not the emulator.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// Device::emulator().scope(|| {
///     let mut numbers = DeviceVec::<u32>::zeroed(64);
///     let cells = numbers.cells();
///     let every_other = || Grid::new(1, 32).launch(|thread| cells[2 * thread.index()].set(1));
///     let traffic = gpu_algos::count_traffic(every_other);
///     assert_eq!((traffic.transactions, traffic.ideal_transactions), (8, 4));
/// });
/// ```
#[track_caller]
pub fn count_traffic(body: impl FnOnce()) -> Traffic {
    Device::current().require_tracing("a count of traffic").or_panic();
    let total = Rc::new(RefCell::new(Traffic::default()));
    let sum = Rc::clone(&total);
    let add = move |trace: &Trace, _| {
        *sum.borrow_mut() += trace.traffic();
        Ok(())
    };
    with_listener(Box::new(add), body);
    total.take()
}
