//! Each of the emulator's checks reports an injected bug, under several schedules.

use gpu_algos::prelude::*;
use gpu_algos_tests::catch_panic_message;
use std::collections::HashSet;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The report must contain each of `substrings`, and name at least `min_line_count` distinct lines of this file.
#[track_caller]
fn assert_reports(substrings: &[&str], min_line_count: usize, launch: impl Fn()) {
    for seed in 0..4 {
        let report = catch_panic_message(|| Device::emulator_with_seed(seed).scope(&launch));
        assert!(substrings.iter().all(|substring| report.contains(substring)), "with seed {seed}: {report}");
        let lines: HashSet<_> =
            report.split(concat!(file!(), ":")).skip(1).map(|suffix| suffix.split(':').next()).collect();
        assert!(lines.len() >= min_line_count, "with seed {seed}: {report}");
    }
}

#[test]
fn missing_barrier_is_a_race() {
    assert_reports(
        &["race on shared memory", "thread 5 of block 0", "thread 40 of block 0", "no barrier"],
        2,
        || {
            Grid::new(1, 64).launch(|thread| {
                let tile = shared_array![thread, u32; 64];
                tile[thread.thread_idx_x()].set(0);
                thread.sync_threads();
                match thread.thread_idx_x() {
                    5 => tile[1].set(1),
                    40 => _ = tile[1].get(),
                    _ => {}
                }
            });
        },
    );
}

#[test]
fn only_sync_warp_orders_memory_and_only_within_its_warp() {
    let read_partner = |partner_mask: usize, uses_shuffle: bool| {
        let mut numbers = DeviceVec::<u32>::zeroed(64);
        let cells = numbers.cells();
        Grid::new(1, 64).launch(|thread| {
            cells[thread.index()].set(1);
            if uses_shuffle {
                thread.warp_shuffle_up((), 1)
            } else {
                thread.sync_warp()
            }
            cells[thread.index() ^ partner_mask].get();
        });
    };
    Device::emulator().scope(|| read_partner(1, false));
    assert_reports(&["race on device memory"], 1, || read_partner(32, false));
    assert_reports(&["race on device memory"], 1, || read_partner(1, true));
}

#[test]
fn lost_update_across_blocks_is_a_race() {
    assert_reports(&["race on device memory", "barriers do not synchronize different blocks"], 1, || {
        let mut total = DeviceVec::from([0]);
        let total = total.cells();
        Grid::new(9, 1).launch(|thread| {
            thread.sync_threads();
            total[0].set(total[0].get() + 1);
        });
    });
}

#[test]
fn plain_read_races_with_atomic_update() {
    assert_reports(&["race on device memory"], 1, || {
        let mut total = DeviceVec::from([0]);
        let total = total.cells();
        Grid::new(1, 2).launch(|thread| {
            let _ = if thread.index() == 0 { total[0].fetch_add(1, Relaxed) } else { total[0].get() };
        });
    });
}

#[test]
fn relaxed_flag_does_not_order_accesses() {
    let pass_message = |is_release: bool| {
        let mut memory = DeviceVec::from([0u32, 0]);
        let cells = memory.cells();
        Grid::new(2, 1).launch(|thread| {
            if thread.block_idx_x() == 0 {
                cells[1].set(42);
                cells[0].store(1, if is_release { Release } else { Relaxed });
            } else {
                while cells[0].load(Acquire) == 0 {}
                assert_eq!(cells[1].get(), 42);
            }
        });
    };
    Device::emulator().scope(|| pass_message(true));
    assert_reports(&["race on device memory", "thread 0 of block 1 reads"], 1, || pass_message(false));
}

#[test]
fn scatter_with_duplicate_indices_is_a_race() {
    assert_reports(&["race on device memory"], 1, || {
        let mut output = DeviceVec::<usize>::zeroed(50);
        let cells = output.cells();
        counting(0..100).for_each(|i| cells[i / 2].set(i));
    });
}

#[test]
fn uninitialized_shared_read_is_reported() {
    assert_reports(&["read of uninitialized shared memory", "thread 0 of block 7"], 1, || {
        Grid::new(8, 1).launch(|thread| {
            let bins = shared_array![thread, u32; 1];
            // Writes by earlier blocks to the same memory do not initialize it.
            if thread.block_idx_x() < 7 {
                bins[0].set(0);
            }
            bins[0].fetch_add(1, Relaxed);
        });
    });
}

#[test]
fn out_of_bounds_index_is_reported() {
    assert_reports(&["the len is 32 but the index is 32", "thread 31 of block 0"], 1, || {
        Grid::new(1, 32).launch(|thread| shared_array![thread, u8; 32][thread.thread_idx_x() + 1].set(0));
    });
}

#[test]
fn barriers_at_different_lines_are_reported() {
    assert_reports(
        &[
            "a barrier was not reached",
            "thread 0 of block 0 and 9 more wait",
            "thread 10 of block 0 and 53 more wait",
        ],
        2,
        || {
            Grid::new(1, 64).launch(|thread| {
                #[allow(clippy::if_same_then_else)]
                if thread.thread_idx_x() < 10 {
                    thread.sync_threads();
                } else {
                    thread.sync_threads();
                }
            });
        },
    );
}

#[test]
fn divergent_shuffle_is_reported() {
    assert_reports(&["not reached by every thread of its warp", "thread 35 of block 0 waits"], 2, || {
        Grid::new(1, 64).launch(|thread| {
            if thread.thread_idx_x() != 35 {
                thread.warp_shuffle_down(1.0, 1);
            }
            thread.sync_threads();
        });
    });
}

#[test]
fn infinite_spin_is_reported() {
    assert_reports(&["deadlock", "thread 0 of block 0 spins"], 1, || {
        let mut flags = DeviceVec::from([0u32, 0]);
        let flags = flags.cells();
        Grid::new(2, 1).launch(|thread| while flags[thread.index()].load(Acquire) == 0 {});
    });
}

#[test]
fn spin_on_plain_read_is_a_race() {
    assert_reports(&["race on device memory"], 1, || {
        let mut flag = DeviceVec::from([0u32]);
        let flag = flag.cells();
        Grid::new(1, 2)
            .launch(|thread| if thread.index() == 0 { while flag[0].get() == 0 {} } else { flag[0].set(1) });
    });
}

#[test]
fn more_blocks_start_while_resident_blocks_spin() {
    Device::emulator().scope(|| {
        let mut arrival_count = DeviceVec::from([0usize]);
        let cells = arrival_count.cells();
        Grid::new(20, 2).launch(|_| {
            cells[0].fetch_add(1, Relaxed);
            while cells[0].load(Relaxed) < 40 {}
        });
        assert_eq!(arrival_count, [40]);
    });
}

#[test]
fn seed_determines_the_schedule() {
    let run_schedule = |seed| {
        let launch = || Grid::new(4, 8).arrival_order().launch(|thread| dprint!("{} ", thread.index()));
        Device::emulator_with_seed(seed).scope(|| gpu_algos::capture(launch))
    };
    assert_eq!(run_schedule(1), run_schedule(1));
    assert_ne!(run_schedule(1), run_schedule(2));
    assert_eq!("emulator:9".parse::<Device>().unwrap().to_string(), "emulator:9");
}

#[test]
fn dynamic_shared_memory_is_checked_across_element_types() {
    let launch = |has_barrier: bool| {
        Grid::new(1, 2).with_shared::<u32>(2).launch(|thread| {
            thread.dynamic_shared::<u32>()[thread.index()].set(0);
            thread.sync_threads();
            thread.dynamic_shared::<u8>()[4 * thread.index() + 1].set(1);
            if has_barrier {
                thread.sync_threads();
            }
            let word = thread.dynamic_shared::<u32>()[1 - thread.index()].get();
            assert!(!has_barrier || word.to_ne_bytes() == [0, 1, 0, 0]);
        });
    };
    Device::emulator().scope(|| launch(true));
    assert_reports(&["race on shared memory"], 2, || launch(false));
}

/// Calls its closure when it is dropped.
struct Guard<F: Fn()>(F);

impl<F: Fn()> Drop for Guard<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn destructors_run_in_every_thread_of_a_failed_launch() {
    for device in [Device::cpu(), Device::emulator()] {
        for (case, expected) in
            ["injected panic", "a barrier was not reached", "injected panic"].iter().enumerate()
        {
            device.scope(|| {
                // The number of destructors that have run, a lock for it, and a flag that is never set.
                let mut words = DeviceVec::<u32>::zeroed(3);
                let cells = words.cells();
                let kernel = |thread: Thread| {
                    let _guard = Guard(|| {
                        if case != 1 || thread.index() != 5 {
                            thread.sync_threads();
                            gpu_algos::block::reduce(thread, thread.warp_shuffle_xor(&1, 1), |left, _| left);
                        }
                        while cells[1].swap(1, Acquire) == 1 {}
                        cells[0].fetch_add(1, Relaxed);
                        cells[1].store(0, Release);
                    });
                    match (case, thread.index()) {
                        (1, 5) => {}
                        (_, 5) => panic!("injected panic"),
                        (2, _) => while cells[2].load(Relaxed) == 0 {},
                        _ => _ = thread.sync_threads_count(true),
                    }
                };
                let message = catch_panic_message(|| Grid::new(1, 40).launch(kernel));
                assert!(message.starts_with(expected), "case {case} on {device}: {message}");
                assert_eq!(words, [40, 0, 0], "case {case} on {device}");
            });
        }
    }
}

#[test]
fn a_destructor_that_never_returns_is_reported() {
    let launch = || {
        let mut flag = DeviceVec::from([0u32]);
        let cells = flag.cells();
        Grid::new(1, 2).launch(|_| {
            let _guard = Guard(|| while cells[0].load(Relaxed) == 0 {});
            panic!("injected panic");
        });
    };
    let message = catch_panic_message(|| Device::emulator().scope(launch));
    assert!(message.starts_with("deadlock") && message.contains(file!()), "{message}");
    assert!(!std::thread::panicking());
}

#[test]
fn a_destructor_on_the_host_can_launch_during_a_panic() {
    let count = std::cell::Cell::new(0);
    catch_panic_message(|| {
        let _guard = Guard(|| {
            Device::emulator().scope(|| {
                let mut counts = DeviceVec::<usize>::zeroed(1);
                let cells = counts.cells();
                Grid::new(1, 40).launch(|thread| cells.set_own(thread, thread.sync_threads_count(true)));
                count.set(counts.to_vec()[0]);
            });
        });
        panic!("injected panic {}", count.get());
    });
    assert_eq!(count.get(), 40);
}
