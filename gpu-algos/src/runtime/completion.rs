//! Tracks which of a stream's work is complete, since a driver query takes microseconds even on an idle stream.

use crate::backend::driver::{MappedMemory, Stream};
use crate::error::Error;
use gpu_kernels::abi::completion::Completion;
use parking_lot::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

/// After this the host queries the driver, since a kernel that faults never signals.
const SPIN_TIMEOUT: Duration = Duration::from_micros(200);

/// A stream, and the sequence numbers of its work. Each submission is numbered once the driver has it.
pub(super) struct Queue {
    pub stream: Box<dyn Stream>,
    submitted: AtomicU64,
    /// All work up to this number is complete.
    completed: AtomicU64,
    /// The latest launch that will write its number to `flag`.
    signaling: AtomicU64,
    /// Keeps the numbers that launches write ascending.
    launch_order: Mutex<()>,
    /// The device's addresses of the block counter and of `flag`.
    completion: Completion,
    flag: &'static AtomicU64,
}

impl Queue {
    /// # Safety
    ///
    /// `block_counter` is a `u64` in device memory and `flag` a zeroed one, which nothing else uses or frees.
    pub unsafe fn new(
        stream: Box<dyn Stream>,
        block_counter: usize,
        flag: MappedMemory,
    ) -> Result<Self, Error> {
        let queue = Self {
            stream,
            submitted: 0.into(),
            completed: 0.into(),
            signaling: 0.into(),
            launch_order: Mutex::new(()),
            completion: Completion { finished_block_count: block_counter, flag: flag.device, number: 0 },
            // SAFETY: the caller guarantees that the flag is never freed.
            flag: unsafe { AtomicU64::from_ptr(flag.as_words()) },
        };
        // SAFETY: the caller guarantees the counter, and the source is pageable.
        queue.submit(|stream| unsafe { stream.upload([0; 8].as_ptr(), block_counter, 8) })?;
        Ok(queue)
    }

    /// Lets `enqueue` add work to the stream, and counts it.
    pub fn submit<R>(&self, enqueue: impl FnOnce(&dyn Stream) -> R) -> R {
        let result = enqueue(&*self.stream);
        self.submitted.fetch_add(1, AcqRel);
        result
    }

    /// Like [`submit`](Self::submit), for a kernel that signals the given [`Completion`] when it ends.
    pub fn submit_signaling(
        &self,
        launch: impl FnOnce(&dyn Stream, Completion) -> Result<Option<()>, Error>,
    ) -> Result<Option<()>, Error> {
        let _guard = self.launch_order.lock();
        let number = self.submitted.load(Acquire) + 1;
        let launched = launch(&*self.stream, Completion { number, ..self.completion })?;
        // Another thread's work may have taken the number, and may run later.
        if launched.is_some() && self.submitted.fetch_add(1, AcqRel) + 1 == number {
            self.signaling.store(number, Release);
        }
        Ok(launched)
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        let submitted = self.submitted.load(Acquire);
        if !self.poll_completion() {
            self.stream.synchronize()?;
            self.completed.fetch_max(submitted, Release);
        }
        Ok(())
    }

    /// Returns whether all work is known to be complete, without a driver call. If the latest work is a launch
    /// that signals, the first caller spins on the flag for at most [`SPIN_TIMEOUT`].
    pub fn poll_completion(&self) -> bool {
        let number = self.submitted.load(Acquire);
        if self.completed.load(Acquire) >= number {
            return true;
        }
        if self.signaling.compare_exchange(number, 0, AcqRel, Acquire).is_err() {
            return false;
        }
        let start = Instant::now();
        while self.flag.load(Acquire) < number {
            if start.elapsed() > SPIN_TIMEOUT {
                return false;
            }
        }
        self.completed.fetch_max(number, Release);
        true
    }
}

/// Copies `values.len()` values from `address` through `stream`, and waits for them.
///
/// # Safety
///
/// `address` holds that many initialized `T`s in the memory of the stream's device.
pub(super) unsafe fn read_values<T>(
    stream: &dyn Stream,
    address: usize,
    values: &mut [T],
) -> Result<(), Error> {
    // SAFETY: the caller guarantees the source, and the copy is complete before `values` is released.
    unsafe { stream.download(address, values.as_mut_ptr().cast(), size_of_val(values))? };
    stream.synchronize()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fake_driver;

    fn launch(queue: &Queue, meanwhile: impl FnOnce(u64)) {
        let enqueue = |_: &dyn Stream, completion: Completion| {
            meanwhile(completion.number);
            Ok(Some(()))
        };
        queue.submit_signaling(enqueue).unwrap();
    }

    #[test]
    fn the_flag_completes_only_the_latest_work() {
        let queue = &fake_driver::open_stream(|_, _| ()).queue;
        let signal = |number| queue.flag.store(number, Release);
        launch(queue, signal);
        assert!(queue.poll_completion());
        launch(queue, |_| ());
        assert!(!queue.poll_completion());
        launch(queue, signal);
        queue.submit(|_| ());
        assert!(!queue.poll_completion());
        queue.synchronize().unwrap();
        assert!(queue.poll_completion());
    }

    #[test]
    fn the_flag_does_not_complete_work_that_was_submitted_concurrently() {
        let queue = &fake_driver::open_stream(|_, _| ()).queue;
        launch(queue, |number| queue.submit(|_| queue.flag.store(number, Release)));
        assert!(!queue.poll_completion());
    }
}
