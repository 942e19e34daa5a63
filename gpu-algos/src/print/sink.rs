//! The destination of the calling thread's output.

use super::ordered::ChunkWriter;
use super::text::{Stream, Text};
use std::cell::RefCell;
use std::io::{self, Write};

/// Standard output goes to `capture` if there is one. Other text goes to `chunk`, or else to the process's streams.
#[derive(Default)]
pub(super) struct OutputSink {
    capture: Option<Vec<u8>>,
    pub chunk: Option<ChunkWriter>,
    /// The first bytes of a UTF-8 character whose remaining bytes have not been printed yet.
    partial_character: Vec<u8>,
    needs_flush: bool,
}

thread_local! {
    static SINK: RefCell<OutputSink> = RefCell::default();
}

impl OutputSink {
    pub fn to_chunk(chunk: ChunkWriter) -> Self {
        Self { chunk: Some(chunk), ..Self::default() }
    }

    /// Makes this the calling thread's sink, and returns the previous one.
    pub fn install(self) -> Self {
        Self::with_current(|current| std::mem::replace(current, self))
    }

    /// While a thread exits its sink may be destroyed, and `action` then gets a default one.
    pub fn with_current<R>(action: impl FnOnce(&mut Self) -> R) -> R {
        match SINK.try_with(|_| ()) {
            Ok(()) => SINK.with_borrow_mut(action),
            Err(_) => action(&mut Self::default()),
        }
    }

    pub fn write_text(&mut self, text: &Text) {
        text.runs().for_each(|(stream, bytes)| self.write(stream, bytes));
    }

    pub fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match (stream, &mut self.capture, &mut self.chunk) {
            (Stream::Out, Some(capture), _) => capture.extend_from_slice(bytes),
            (_, _, Some(chunk)) => chunk.write(stream, bytes),
            (Stream::Err, _, None) => eprint!("{}", String::from_utf8_lossy(bytes)),
            (Stream::Out, None, None) => self.write_stdout(bytes),
        }
    }

    /// Only `print!` reaches a test's captured output, and it takes only UTF-8. Other bytes are
    /// written directly to stdout.
    fn write_stdout(&mut self, bytes: &[u8]) {
        self.needs_flush = true;
        let joined;
        let mut rest = bytes;
        if !self.partial_character.is_empty() {
            joined = [&std::mem::take(&mut self.partial_character), bytes].concat();
            rest = &joined;
        }
        let _lock = io::stdout().lock();
        loop {
            let error = match str::from_utf8(rest) {
                Ok(text) => return print!("{text}"),
                Err(error) => error,
            };
            let (valid, invalid) = rest.split_at(error.valid_up_to());
            print!("{}", String::from_utf8_lossy(valid));
            let Some(len) = error.error_len() else {
                return self.partial_character.extend_from_slice(invalid);
            };
            check_write(io::stdout().write_all(&invalid[..len]));
            rest = &invalid[len..];
        }
    }

    /// Writes the bytes of an incomplete character.
    pub fn flush_partial_character(&mut self) {
        if !self.partial_character.is_empty() {
            check_write(io::stdout().write_all(&std::mem::take(&mut self.partial_character)));
        }
    }

    /// Flushes all written output to the operating system.
    pub fn flush(&mut self) {
        self.flush_partial_character();
        if std::mem::take(&mut self.needs_flush) {
            check_write(io::stdout().flush());
        }
    }
}

/// Panics on an error, as `print!` does.
fn check_write(written: io::Result<()>) {
    if let Err(error) = written {
        panic!("failed printing to stdout: {error}");
    }
}

/// Discards the current call's output after this point, as a panic does in a sequential loop.
pub(crate) fn end_output() {
    OutputSink::with_current(|sink| sink.chunk.as_mut().map(ChunkWriter::end_output));
}

/// Writes all output before this point, since the process is about to abort.
pub(crate) fn flush_before_abort() {
    let _ = SINK.try_with(|sink| sink.try_borrow_mut().ok()?.chunk.as_mut().map(ChunkWriter::flush));
}

/// Runs `body`, and returns what its closures printed to standard output instead of printing it.
///
/// Only the calling thread's algorithms and print macros are captured; `println!` is not. Bytes that
/// are not UTF-8 become U+FFFD. If `body` panics, its output so far is printed.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let text = gpu_algos::capture(|| counting(0..3).for_each(|i| dprint!("{i} ")));
/// assert_eq!(text, "0 1 2 ");
/// ```
pub fn capture(body: impl FnOnce()) -> String {
    String::from_utf8(capture_bytes(body))
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

/// Like [`capture`], for output that may not be UTF-8.
///
/// # Examples
///
/// ```
/// use gpu_algos::prelude::*;
///
/// let bytes = gpu_algos::capture_bytes(|| counting(254..=255u8).for_each(|b| dprintf!("%c", b)));
/// assert_eq!(bytes, [254, 255]);
/// ```
pub fn capture_bytes(body: impl FnOnce()) -> Vec<u8> {
    let replace_capture =
        |capture| OutputSink::with_current(|sink| std::mem::replace(&mut sink.capture, capture));
    let outer = replace_capture(Some(Vec::new()));
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
    let captured = replace_capture(outer).unwrap_or_default();
    if let Err(payload) = result {
        OutputSink::with_current(|sink| {
            sink.write(Stream::Out, &captured);
            sink.flush();
        });
        std::panic::resume_unwind(payload);
    }
    captured
}
