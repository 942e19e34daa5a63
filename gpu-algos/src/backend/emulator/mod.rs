//! Runs a kernel in [`gpu_emulator`], with the output and the panics that a GPU gives.

pub(super) mod allocations;
pub(crate) mod listeners;

use super::{ErasedKernel, LaunchOptions};
use crate::catch::catch_panic;
use crate::error::{OrPanic, check_shared_bytes};
use crate::panic::host::Panics;
use crate::print::{begin_emulated_output, write_emulated_output};
use crate::section::find_linked_image;
use gpu_emulator::{MAX_SHARED_BYTES, Observer, Options, Origin};
use gpu_kernels::abi::control_block::OrderKey;
use std::any::Any;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{Location, resume_unwind};

struct LaunchObserver {
    panics: Panics,
    /// The panic that writing the output raised.
    write_failure: Cell<Option<Box<dyn Any + Send>>>,
}

impl Observer for LaunchObserver {
    fn on_panic(&self, payload: Box<dyn Any + Send>, key: OrderKey, element: Option<usize>) {
        self.panics.add(payload, key, element);
    }

    fn on_output_end(&self, key: OrderKey) {
        self.panics.add_end(key, None);
    }

    fn on_output_complete(&self, key: OrderKey) -> ControlFlow<()> {
        let Err(payload) = catch_panic(false, || write_emulated_output(key.min(self.panics.first_key())))
        else {
            return ControlFlow::Continue(());
        };
        self.write_failure.set(Some(payload));
        ControlFlow::Break(())
    }
}

/// Runs every thread of `kernel`, and raises its first panic or the emulator's report. With `detects_hazards`, the
/// emulator looks for races and uninitialized reads.
#[track_caller]
pub(super) fn launch(kernel: &ErasedKernel, options: LaunchOptions, detects_hazards: bool) {
    let LaunchOptions { config, arrival_order, seed, .. } = options;
    check_shared_bytes(config.shared_bytes, MAX_SHARED_BYTES).or_panic();
    let options = Options {
        seed,
        detects_hazards,
        arrival_order,
        has_device_code: find_linked_image(kernel.id).is_some(),
    };
    let origin = Origin { site: Location::caller(), is_user_kernel: kernel.is_user_kernel };
    let observer = LaunchObserver { panics: Panics::new(), write_failure: Cell::new(None) };
    let (_outer_output, mut recorded) = (begin_emulated_output(), None);
    let outcome = catch_panic(true, || {
        if !detects_hazards || !listeners::is_tracing() {
            return gpu_emulator::run(kernel.run_thread, config, options, &observer);
        }
        let (outcome, trace) =
            gpu_emulator::run_traced(kernel.run_thread, config, options, &observer, &allocations::find_start);
        recorded = Some(trace);
        outcome
    });
    let published = recorded.map_or(Ok(()), |trace| listeners::publish(&trace, origin));
    write_emulated_output(observer.panics.first_key());
    published.or_panic();
    let outcome =
        observer.write_failure.take().map_or(outcome, Err).unwrap_or_else(|payload| resume_unwind(payload));
    observer.panics.finish(kernel.is_user_kernel.then_some(config));
    if let Err(report) = outcome {
        panic!("{report}");
    }
}
