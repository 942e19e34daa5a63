//! Formatted output that has not been written yet.

use parking_lot::Mutex;

/// The standard stream that a print is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// That of `print!`.
    Out,
    /// That of `eprint!`.
    Err,
}

/// Bytes for both streams, in the order in which they were printed.
#[derive(Default)]
pub(super) struct Text {
    bytes: Vec<u8>,
    /// The stream and the end offset of each run of bytes for one stream.
    runs: Vec<(Stream, usize)>,
}

/// Buffers that have been written. New memory costs more in page faults than formatting does.
static FREE_LIST: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const MAX_FREE_BUFFERS: usize = 96;

impl Drop for Text {
    fn drop(&mut self) {
        if self.bytes.capacity() == Self::BUFFER_BYTES {
            let mut free_list = FREE_LIST.lock();
            if free_list.len() < MAX_FREE_BUFFERS {
                self.bytes.clear();
                free_list.push(std::mem::take(&mut self.bytes));
            }
        }
    }
}

impl Text {
    /// Text is submitted once it has this size.
    const FULL_BYTES: usize = 120 << 10;
    const BUFFER_BYTES: usize = 124 << 10;

    /// The capacity of a full free list.
    pub const FREE_LIST_BYTES: usize = MAX_FREE_BUFFERS * Self::BUFFER_BYTES;

    /// Returns an empty text whose buffer is large enough to become full.
    pub fn from_free_list() -> Self {
        Self {
            bytes: FREE_LIST.lock().pop().unwrap_or_else(|| Vec::with_capacity(Self::BUFFER_BYTES)),
            runs: Vec::new(),
        }
    }

    /// Lets `format` append one print and return its stream.
    #[inline]
    pub fn push(&mut self, format: impl FnOnce(&mut Vec<u8>) -> Stream) {
        let stream = format(&mut self.bytes);
        match self.runs.last_mut() {
            Some((last, end)) if *last == stream => *end = self.bytes.len(),
            _ => self.runs.push((stream, self.bytes.len())),
        }
    }

    pub fn push_bytes(&mut self, stream: Stream, bytes: &[u8]) {
        self.push(|text| {
            text.extend_from_slice(bytes);
            stream
        });
    }

    pub fn runs(&self) -> impl Iterator<Item = (Stream, &[u8])> {
        self.runs
            .iter()
            .scan(0, |start, &(stream, end)| Some((stream, &self.bytes[std::mem::replace(start, end)..end])))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.runs.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() + size_of_val(&self.runs[..]) >= Self::FULL_BYTES
    }

    /// The allocated size in bytes.
    pub fn size_in_memory(&self) -> usize {
        self.bytes.capacity() + self.runs.capacity() * size_of::<(Stream, usize)>()
    }
}
