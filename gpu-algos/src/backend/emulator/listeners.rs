//! The consumers of the emulator's traces: the page of `GPU_ALGOS_TRACE`, and each thread's listeners.

use crate::error::Error;
use gpu_emulator::{Origin, Page, Trace};
use parking_lot::Mutex;
use std::cell::RefCell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) const TRACE_VARIABLE: &str = "GPU_ALGOS_TRACE";

/// The page that [`TRACE_VARIABLE`] names. It receives the launches of all host threads.
pub(crate) static PROGRAM_PAGE: LazyLock<Option<Result<Mutex<PageFile>, Error>>> =
    LazyLock::new(|| read_program_path().map(|path| PageFile::create(&path).map(Mutex::new)));

thread_local! {
    /// One for each call of [`with_listener`] that this thread is inside.
    static LISTENERS: RefCell<Vec<Listener>> = const { RefCell::new(Vec::new()) };
}

type Listener = Box<dyn FnMut(&Trace, Origin) -> Result<(), Error>>;

pub(crate) struct PageFile {
    path: PathBuf,
    page: Page<File>,
}

impl PageFile {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let page = File::create(path).and_then(Page::new).map_err(|error| describe_failure(path, &error))?;
        Ok(Self { path: path.to_owned(), page })
    }

    pub fn add(&mut self, trace: &Trace, origin: Origin) -> Result<(), Error> {
        self.page.add(trace, origin).map_err(|error| describe_failure(&self.path, &error))
    }
}

fn describe_failure(path: &Path, error: &std::io::Error) -> Error {
    Error::TraceWriteFailed { path: path.to_owned(), reason: error.to_string() }
}

pub(crate) fn read_program_path() -> Option<PathBuf> {
    std::env::var_os(TRACE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Returns whether the calling thread's launches have a consumer.
pub(super) fn is_tracing() -> bool {
    PROGRAM_PAGE.is_some() || LISTENERS.try_with(|all| !all.borrow().is_empty()).unwrap_or(false)
}

/// Passes the trace of a launch to every consumer.
pub(super) fn publish(trace: &Trace, origin: Origin) -> Result<(), Error> {
    if let Some(page) = &*PROGRAM_PAGE {
        page.as_ref().map_err(Error::clone)?.lock().add(trace, origin)?;
    }
    LISTENERS
        .try_with(|all| all.borrow_mut().iter_mut().try_for_each(|listener| listener(trace, origin)))
        .unwrap_or(Ok(()))
}

/// Runs `body`, and passes the traces of its launches to `listener`.
pub(crate) fn with_listener<R>(listener: Listener, body: impl FnOnce() -> R) -> R {
    LISTENERS.with_borrow_mut(|all| all.push(listener));
    scopeguard::defer!(_ = LISTENERS.with_borrow_mut(Vec::pop));
    body()
}
