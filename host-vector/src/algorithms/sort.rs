//! A parallel, stable merge sort.
//!
//! Unlike rayon's, it splits its work into numbered jobs that depend only on the input, and the caller runs
//! them. So the output of a comparator has the same order on every run.

use gpu_kernels::grid::sort::MergePath;
use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Range};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Calls a job with each index below a count, in any order and on any threads. If it catches a job's
/// panic, the sort stops early.
pub type JobExecutor<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Enough jobs to balance the load of many cores, and few enough that merging them is cheap.
const MAX_JOBS: usize = 128;
const MIN_JOB_LEN: usize = 1 << 13;

/// Sorts `elements`, using `scratch` of the same length. No element is lost, even if `compare` panics.
///
/// # Examples
///
/// ```
/// let (mut numbers, mut scratch) = ([3, 1, 2], [std::mem::MaybeUninit::uninit(); 3]);
/// host_vector::algorithms::sort_by(&mut numbers, &mut scratch, &i32::cmp, &|n, job| (0..n).for_each(job));
/// assert_eq!(numbers, [1, 2, 3]);
/// ```
pub fn sort_by<T: Copy + Send + Sync>(
    elements: &mut [T],
    scratch: &mut [MaybeUninit<T>],
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
    executor: JobExecutor,
) {
    let (len, mut run_len) = (elements.len(), choose_job_len(elements.len()));
    assert!(scratch.len() == len, "scratch.len() is {}, expected elements.len() = {len}", scratch.len());
    let mut is_sorted = false;
    let has_completed = run_jobs(elements.chunks_mut(run_len), executor, |run| run.sort_by(compare))
        && run_jobs([&mut is_sorted], executor, |is_sorted| {
            *is_sorted = (run_len..len)
                .step_by(run_len)
                .all(|boundary| compare(&elements[boundary], &elements[boundary - 1]).is_ge());
        });
    if !has_completed || is_sorted {
        return;
    }

    let mut buffers = DoubleBuffer { elements, scratch, is_in_scratch: false };
    while run_len < len {
        let (source, destination) = buffers.get_source_and_destination();
        let pairs = source.chunks(2 * run_len).map(|pair| pair.split_at(run_len.min(pair.len())).into());
        if !merge_pairs(pairs.collect(), destination, compare, executor) {
            return;
        }
        (run_len, buffers.is_in_scratch) = (2 * run_len, !buffers.is_in_scratch);
    }
}

fn choose_job_len(len: usize) -> usize {
    len.div_ceil(MAX_JOBS).max(MIN_JOB_LEN)
}

/// The two arrays between which the passes alternate. On drop, the last complete pass is copied to `elements`.
struct DoubleBuffer<'a, T: Copy + Send + Sync> {
    elements: &'a mut [T],
    scratch: &'a mut [MaybeUninit<T>],
    is_in_scratch: bool,
}

impl<T: Copy + Send + Sync> DoubleBuffer<'_, T> {
    fn get_source_and_destination(&mut self) -> (&[T], &mut [MaybeUninit<T>]) {
        if !self.is_in_scratch {
            return (self.elements, self.scratch);
        }
        // SAFETY: a complete pass has initialized `scratch`, and passes write only initialized elements.
        unsafe {
            (
                self.scratch.assume_init_ref(),
                &mut *(std::ptr::from_mut(self.elements) as *mut [MaybeUninit<T>]),
            )
        }
    }
}

impl<T: Copy + Send + Sync> Drop for DoubleBuffer<'_, T> {
    fn drop(&mut self) {
        if self.is_in_scratch {
            let len = choose_job_len(self.elements.len());
            let (source, destination) = self.get_source_and_destination();
            run_jobs(
                source.chunks(len).zip(destination.chunks_mut(len)),
                &run_plain_jobs,
                |(source, destination)| _ = destination.write_copy_of_slice(source),
            );
        }
    }
}

/// A [`JobExecutor`] for jobs that neither print nor panic.
fn run_plain_jobs(jobs: usize, job: &(dyn Fn(usize) + Sync)) {
    let run = |jobs: Range<usize>| {
        jobs.for_each(job);
        ControlFlow::Continue(())
    };
    crate::parallel::for_each_job(jobs, &run, || ());
}

/// Calls `body` with each of `jobs`, and returns whether all completed.
fn run_jobs<J: Send>(
    jobs: impl IntoIterator<Item = J>,
    executor: JobExecutor,
    body: impl Fn(J) + Sync,
) -> bool {
    let jobs: Vec<_> = jobs.into_iter().map(|job| Mutex::new(Some(job))).collect();
    let completed_count = AtomicUsize::new(0);
    executor(jobs.len(), &|index| {
        let job = jobs[index].lock().ok().and_then(|mut job| job.take());
        body(job.expect("each job runs once"));
        completed_count.fetch_add(1, Relaxed);
    });
    completed_count.into_inner() == jobs.len()
}

/// Merges each pair of runs into the next range of `output`.
fn merge_pairs<T: Copy + Send + Sync>(
    pairs: Vec<[&[T]; 2]>,
    output: &mut [MaybeUninit<T>],
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
    executor: JobExecutor,
) -> bool {
    let (len, mut partitions) = (choose_job_len(output.len()), Vec::new());
    // Each split divides the previous one's remainder, so that any comparator gives a permutation.
    let is_split = run_jobs([(&mut partitions, output)], executor, |(partitions, mut output)| {
        for &[mut left, mut right] in &pairs {
            while let count @ 1.. = len.min(left.len() + right.len()) {
                let lens = [left.len(), right.len()];
                let path = MergePath::<_, _, _, _, false> {
                    lens,
                    first: |i: usize| left[i],
                    second: |i: usize| right[i],
                    compare,
                };
                let [left_count, _] = path.find_split(count);
                let (runs, rest);
                (runs, left, right) = (
                    [&left[..left_count], &right[..count - left_count]],
                    &left[left_count..],
                    &right[count - left_count..],
                );
                (rest, output) = output.split_at_mut(count);
                partitions.push((runs, rest));
            }
        }
    });
    is_split && run_jobs(partitions, executor, |(runs, output)| merge_runs(runs, output, compare))
}

fn merge_runs<T: Copy>(
    [left, right]: [&[T]; 2],
    output: &mut [MaybeUninit<T>],
    compare: impl Fn(&T, &T) -> Ordering,
) {
    let (mut left_count, mut right_count) = (0, 0);
    while let (Some(a), Some(b)) = (left.get(left_count), right.get(right_count)) {
        let is_right = compare(b, a).is_lt();
        output[left_count + right_count].write(*std::hint::select_unpredictable(is_right, b, a));
        left_count += usize::from(!is_right);
        right_count += usize::from(is_right);
    }
    let rest = if left_count < left.len() { &left[left_count..] } else { &right[right_count..] };
    output[left_count + right_count..].write_copy_of_slice(rest);
}
