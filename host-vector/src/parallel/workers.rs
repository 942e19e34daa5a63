//! Runs one job on several of rayon's threads.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, TryLockError};
use std::time::{Duration, Instant};

/// The number of workers that each thread wakes. Each wake-up is a system call, so they are distributed.
const FAN_OUT: usize = 3;
/// How long the caller spins for the workers before it blocks.
const SPIN_TIMEOUT: Duration = Duration::from_micros(100);

/// Runs `job` on the calling thread and on rayon's, on at most `thread_count` threads in total.
///
/// `job` returns once no work is left to start. The caller then runs `when_idle`, and waits for the workers
/// that started. It never runs other rayon jobs and never waits for a busy pool.
///
/// `job` must not panic: on rayon's threads that aborts the process.
///
/// # Examples
///
/// ```
/// let call_count = std::sync::Mutex::new(0);
/// host_vector::parallel::run_on_workers(4, &|| *call_count.lock().unwrap() += 1, || ());
/// assert!((1..=4).contains(&call_count.into_inner().unwrap()));
/// ```
pub fn run_on_workers(thread_count: usize, job: &(dyn Fn() + Sync), when_idle: impl FnOnce()) {
    let scope =
        (thread_count > 1).then(|| WorkerScope::new(thread_count.min(rayon::current_num_threads()) - 1, job));
    match &scope {
        Some(WorkerScope(shared_job, _)) => shared_job.spawn_and_run(job),
        None => job(),
    }
    when_idle();
}

type Job = &'static (dyn Fn() + Sync);

struct SharedJob {
    job: RwLock<Option<Job>>,
    /// The number of workers that remain to be spawned.
    pending_count: AtomicUsize,
}

impl SharedJob {
    fn spawn_and_run(self: &Arc<Self>, job: &dyn Fn()) {
        let claim_worker =
            || self.pending_count.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok();
        for _ in (0..FAN_OUT).take_while(|_| claim_worker()) {
            let shared_job = Arc::clone(self);
            rayon::spawn(move || {
                if let Some(job) = *shared_job.job.read().unwrap_or_else(PoisonError::into_inner) {
                    shared_job.spawn_and_run(job);
                }
            });
        }
        job();
        self.pending_count.store(0, Relaxed);
    }
}

/// Dropping this waits for the workers that started and cancels the others. `rayon::scope` would wait for all.
struct WorkerScope<'a>(Arc<SharedJob>, PhantomData<&'a ()>);

impl<'a> WorkerScope<'a> {
    fn new(worker_count: usize, job: &'a (dyn Fn() + Sync)) -> Self {
        // SAFETY: workers call `job` only under the read lock, and `drop` removes it before `'a` ends.
        let job = unsafe { std::mem::transmute::<&'a (dyn Fn() + Sync), Job>(job) };
        Self(
            Arc::new(SharedJob { job: RwLock::new(Some(job)), pending_count: worker_count.into() }),
            PhantomData,
        )
    }
}

impl Drop for WorkerScope<'_> {
    fn drop(&mut self) {
        let (job, start_time) = (&self.0.job, Instant::now());
        while matches!(job.try_write(), Err(TryLockError::WouldBlock)) && start_time.elapsed() < SPIN_TIMEOUT
        {
            std::thread::yield_now();
        }
        *job.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
