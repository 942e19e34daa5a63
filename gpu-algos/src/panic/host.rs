//! Collects the panics of closures that run on the CPU.
//!
//! Only a panic hook receives the location, so this module chains one in front of the program's. It prints
//! nothing for a panic in a closure, which the calling thread then raises once.

use super::ClosurePanic;
use crate::catch::{catch_panic, is_in_closure};
use crate::print;
use gpu_kernels::abi::control_block::OrderKey;
use gpu_kernels::abi::kernel::LaunchConfig;
use parking_lot::Mutex;
use std::any::Any;
use std::cell::Cell;
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

static HOOK_INSTALLED: AtomicBool = AtomicBool::new(false);

/// Clears `HOOK_INSTALLED` when `set_hook` drops the hook that owns it.
struct HookGuard;

impl Drop for HookGuard {
    fn drop(&mut self) {
        HOOK_INSTALLED.store(false, Relaxed);
    }
}

pub(super) fn install_hook() {
    static INSTALLING: Mutex<()> = Mutex::new(());
    // The hook cannot be changed while this thread panics.
    if HOOK_INSTALLED.load(Relaxed) || std::thread::panicking() {
        return;
    }
    let _guard = INSTALLING.lock();
    if HOOK_INSTALLED.load(Relaxed) {
        return;
    }
    let (previous, installed) = (panic::take_hook(), HookGuard);
    panic::set_hook(Box::new(move |info| {
        let _owned = &installed;
        if !is_in_closure() {
            previous(info);
        } else if cfg!(panic = "unwind") {
            LOCATION.set(info.location().map(ToString::to_string));
        } else {
            print::flush_before_abort();
            previous(info);
        }
    }));
    HOOK_INSTALLED.store(true, Relaxed);
}

struct CaughtPanic {
    /// `None` for the end of a search, which supersedes later panics but is not raised.
    payload: Option<Box<dyn Any + Send>>,
    location: Option<String>,
    key: OrderKey,
    element: Option<usize>,
}

/// The panics of one call.
pub(crate) struct Panics(Mutex<(Option<CaughtPanic>, u64)>);

impl Panics {
    pub fn new() -> Self {
        install_hook();
        Self(Mutex::new((None, 0)))
    }

    /// Runs `body` on `state`, and returns `false` if it panics. `find_element` then gives the element's index.
    pub fn catch_panic<S>(
        &self,
        state: &mut S,
        body: &dyn Fn(&mut S),
        find_element: &dyn Fn(&S) -> Option<usize>,
    ) -> bool {
        let Err(payload) = catch_panic(true, || body(state)) else { return true };
        self.end_output_with(payload, OrderKey(0), find_element(state));
        false
    }

    /// Runs a job that processes no single element. Of several panics, that of the lowest `index` is first.
    pub fn attempt_job(&self, index: usize, job: &dyn Fn(usize)) {
        if let Err(payload) = catch_panic(true, || job(index)) {
            self.end_output_with(payload, OrderKey(index as u64), None);
        }
    }

    fn end_output_with(&self, payload: Box<dyn Any + Send>, key: OrderKey, element: Option<usize>) {
        if payload.is::<print::OutputFailed>() {
            panic::resume_unwind(payload);
        }
        print::end_output();
        self.add(payload, key, element);
    }

    /// Adds the panic that this thread has just caught.
    pub fn add(&self, payload: Box<dyn Any + Send>, key: OrderKey, element: Option<usize>) {
        let caught = CaughtPanic { payload: Some(payload), location: LOCATION.take(), key, element };
        if caught.location.is_none() {
            // The program may have removed the hook with `take_hook`, without dropping it.
            HOOK_INSTALLED.store(false, Relaxed);
        }
        self.keep_earliest(caught);
    }

    /// Ends the call's output at `key` and `element` without a panic. Later panics are not raised.
    pub fn add_end(&self, key: OrderKey, element: Option<usize>) {
        self.keep_earliest(CaughtPanic { payload: None, location: None, key, element });
    }

    fn keep_earliest(&self, caught: CaughtPanic) {
        let (first, count) = &mut *self.0.lock();
        *count += u64::from(caught.payload.is_some());
        if first.as_ref().is_none_or(|first| (caught.key, caught.element) < (first.key, first.element)) {
            *first = Some(caught);
        }
    }

    /// The key of the earliest panic so far.
    pub fn first_key(&self) -> OrderKey {
        self.0.lock().0.as_ref().map_or(OrderKey::END, |first| first.key)
    }

    /// Raises the first panic, if there was one.
    #[track_caller]
    pub fn finish(self, config: Option<LaunchConfig>) {
        let (Some(CaughtPanic { payload: Some(payload), location, key, element }), count) =
            self.0.into_inner()
        else {
            return;
        };
        let text = payload.downcast_ref::<&str>().copied();
        let Some(message) = text.or(payload.downcast_ref::<String>().map(String::as_str)) else {
            panic::resume_unwind(payload)
        };
        ClosurePanic { message: message.to_owned(), location, element, key, count }.raise(config)
    }
}
