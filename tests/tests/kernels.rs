//! User kernels: indices, shared memory, barriers, shuffles, output and panics.

use gpu_algos::prelude::*;
use gpu_algos::{WARP_SIZE, capture};
use gpu_algos_tests::{assert_lines_eq, assert_slices_eq, catch_panic_message, generate_random_words};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The result of `kernel` for each thread of a one-dimensional launch.
fn collect_results<T: Element>(
    block_count: usize,
    block_size: usize,
    kernel: impl Fn(Thread) -> T + Sync,
) -> Vec<T> {
    let mut results = DeviceVec::filled(block_count * block_size, None);
    let cells = results.cells();
    Grid::new(block_count, block_size).launch(|thread| cells.set_own(thread, Some(kernel(thread))));
    results.to_vec().into_iter().map(Option::unwrap).collect()
}

#[test]
fn indices_and_dimensions_match_the_launch() {
    let (grid, block) = ([2, 3, 4], [5, 4, 3]);
    let mut actual = DeviceVec::<[usize; 17]>::zeroed(24 * 60);
    let cells = actual.cells();
    Grid::new(grid, block).launch(|t| {
        let [x, y, z] = t.index_3d();
        #[rustfmt::skip]
        cells.set_own(t, [
            t.thread_idx_x(), t.thread_idx_y(), t.thread_idx_z(), t.block_idx_x(), t.block_idx_y(), t.block_idx_z(),
            t.block_dim_x(), t.block_dim_y(), t.block_dim_z(), t.grid_dim_x(), t.grid_dim_y(), t.grid_dim_z(),
            x, y, z, t.lane_id(), t.warp_vote_ballot(true).count_ones() as usize,
        ]);
    });
    let expected = (0..24 * 60).map(|index| {
        let (b, t) = (index / 60, index % 60);
        let ([tx, ty, tz], [bx, by, bz]) = ([t % 5, t / 5 % 4, t / 20], [b % 2, b / 2 % 3, b / 6]);
        [
            tx,
            ty,
            tz,
            bx,
            by,
            bz,
            5,
            4,
            3,
            2,
            3,
            4,
            bx * 5 + tx,
            by * 4 + ty,
            bz * 3 + tz,
            t % 32,
            if t < 32 { 32 } else { 28 },
        ]
    });
    assert_slices_eq(&actual.to_vec(), &expected.collect::<Vec<_>>());
}

#[test]
fn accesses_are_not_reordered_across_barriers() {
    let actual = collect_results(3, 256, |thread| {
        let cell = &shared_array![thread, u32; 1][0];
        if thread.thread_idx_x() == 0 {
            cell.set(7);
        }
        thread.sync_threads();
        let first = cell.get();
        thread.sync_threads();
        if thread.thread_idx_x() == 0 {
            cell.set(3);
        }
        thread.sync_threads();
        (first, cell.get())
    });
    assert_slices_eq(&actual, &[(7, 3); 768]);
}

#[test]
fn shared_arrays_do_not_overlap() {
    let len = 14_000;
    let mut sums = DeviceVec::<u64>::zeroed(64);
    let cells = sums.cells();
    // This exceeds CUDA's default limit of 48 KiB, above which a kernel must opt in.
    Grid::new(1, 64).with_shared::<u32>(len).launch(|thread| {
        let (bytes, first, second) =
            (shared_array![thread, u8; 65], shared_array![thread, u64; 64], shared_array![thread, u64; 64]);
        let (dynamic, rank) = (thread.dynamic_shared::<u32>(), thread.thread_idx_x());
        bytes[rank].set(1);
        first[rank].set(20);
        second[rank].set(300);
        dynamic.iter().skip(rank).step_by(64).for_each(|cell| cell.set(4000));
        thread.sync_threads();
        cells.set_own(
            thread,
            u64::from(bytes[63 - rank].get())
                + first[63 - rank].get()
                + second[0].get()
                + u64::from(dynamic[len - 1 - rank].get()),
        );
    });
    assert_eq!(sums, [4321; 64]);
}

#[test]
fn shuffles_support_compound_types_and_partial_warps() {
    let make_value = |lane: usize| {
        (lane as u8, (!lane.is_multiple_of(3)).then_some(lane as u64 * 1_000_000_007), [lane as u16; 3])
    };
    let results = collect_results(2, 45, |t| {
        let value = make_value(t.lane_id());
        [
            t.warp_shuffle_idx(value, 20),
            t.warp_shuffle_up(value, 3),
            t.warp_shuffle_down(value, 5),
            t.warp_shuffle_xor(value, 6),
            t.warp_shuffle_up(value, 33),
        ]
    });
    let expected = (0..90).map(|index: usize| {
        let (lane, lane_count) = (index % 45 % WARP_SIZE, if index % 45 < 32 { 32 } else { 13 });
        [20, lane.wrapping_sub(3), lane + 5, lane ^ 6, lane]
            .map(|source| make_value(if source < lane_count { source } else { lane }))
    });
    assert_slices_eq(&results, &expected.collect::<Vec<_>>());
}

#[test]
fn votes_and_counting_barriers_match_reference() {
    let results = collect_results(1, 70, |t| {
        let rank = t.thread_idx_x();
        let in_warp =
            (t.warp_vote_ballot(rank % 4 == 1), t.warp_vote_all(rank >= 31), t.warp_vote_any(rank == 69));
        (
            in_warp,
            t.sync_threads_count(rank % 3 == 0),
            t.sync_threads_and(rank < 70),
            t.sync_threads_or(rank > 70),
        )
    });
    let in_warp = [(0x2222_2222, false, false), (0x2222_2222, true, false), (0x22, true, true)];
    assert_slices_eq(
        &results,
        &(0..70).map(|rank| (in_warp[rank / 32], 24, true, false)).collect::<Vec<_>>(),
    );
}

#[test]
fn a_histogram_uses_shared_and_device_atomics() {
    let words = generate_random_words(1, 20_000);
    let (input, mut counts, mut weights) =
        (DeviceVec::from(&words), DeviceVec::<u32>::zeroed(16), DeviceVec::<f32>::zeroed(16));
    let (values, count_cells, weight_cells) = (input.view(), counts.cells(), weights.cells());
    Grid::covering(words.len(), 128).launch(|thread| {
        let (bins, halves, rank) =
            (shared_array![thread, u32; 16], shared_array![thread, f32; 16], thread.thread_idx_x());
        if rank < 16 {
            bins[rank].set(0);
            halves[rank].set(0.0);
        }
        thread.sync_threads();
        if let Some(&word) = values.get(thread.index_1d()) {
            bins[word as usize % 16].fetch_add(1, Relaxed);
            halves[word as usize % 16].fetch_add(0.5, Relaxed);
        }
        thread.sync_threads();
        if rank < 16 {
            count_cells[rank].fetch_add(bins[rank].get(), Relaxed);
            weight_cells[rank].fetch_add(halves[rank].get(), Relaxed);
        }
    });
    let expected: Vec<u32> =
        (0..16).map(|bin| words.iter().filter(|&&word| word % 16 == bin).count() as u32).collect();
    assert_eq!(weights, expected.iter().map(|&count| count as f32 / 2.0).collect::<Vec<_>>());
    assert_eq!(counts, expected);
}

#[test]
fn release_and_acquire_order_accesses_across_blocks() {
    let (mut flags, mut sums) = (DeviceVec::<u32>::zeroed(50), DeviceVec::<usize>::zeroed(50));
    let (ready, partial) = (flags.cells(), sums.cells());
    Grid::new(50, 1).launch(|thread| {
        let block = thread.block_idx_x();
        while block > 0 && ready[block - 1].load(Acquire) == 0 {}
        partial[block].set(block + if block > 0 { partial[block - 1].get() } else { 0 });
        ready[block].store(1, Release);
    });
    assert_eq!(sums.get(49), Some(49 * 25));
}

#[test]
fn spin_lock_works_within_and_across_warps() {
    let (mut lock, mut total) = (DeviceVec::from([0u32]), DeviceVec::from([0u32]));
    let (lock_cells, total_cells) = (lock.cells(), total.cells());
    Grid::new(3, 40).launch(|_| {
        while lock_cells[0].swap(1, Acquire) == 1 {}
        total_cells[0].set(total_cells[0].get() + 1);
        lock_cells[0].store(0, Release);
    });
    assert_eq!(total, [120]);
}

const SENTENCE: &str = "My temporary string is printed via GPU!";

#[test]
fn threads_print_a_sentence() {
    let print_byte =
        |index: usize| SENTENCE.as_bytes().get(index).into_iter().for_each(|&byte| dprintf!("%c", byte));
    for (blocks, threads) in [(1, 39), (5, 8), (39, 1)] {
        assert_eq!(
            capture(|| Grid::new(blocks, threads).launch(|thread| print_byte(thread.index_1d()))),
            SENTENCE
        );
    }
    let strided_kernel = |thread: Thread| {
        for round in 0..SENTENCE.len().div_ceil(8) {
            print_byte(round * 8 + thread.thread_idx_x());
            thread.sync_threads();
        }
    };
    assert_eq!(capture(|| Grid::new(1, 8).launch(strided_kernel)), SENTENCE);
}

#[test]
fn large_output_is_ordered_across_barriers() {
    let (blocks, threads, rounds) = (300, 100, 20);
    let kernel = |thread: Thread| {
        for round in 0..rounds {
            let neighbor = thread.warp_shuffle_xor(thread.thread_rank(), 1);
            dprintln!("{} {round} {neighbor} {}", thread.block_idx_y(), 0u128);
            thread.sync_threads();
        }
    };
    let lines = (0..blocks * rounds * threads)
        .map(|n| format!("{} {} {} 0\n", n / threads / rounds, n / threads % rounds, (n % threads) ^ 1));
    assert_lines_eq(&capture(|| Grid::new([1, blocks], [10, 10]).launch(kernel)), &lines.collect::<String>());
}

#[test]
fn arrival_order_output_is_complete() {
    let text =
        capture(|| Grid::new(200, 256).arrival_order().launch(|thread| dprintln!("{}", thread.index())));
    let mut numbers: Vec<usize> = text.lines().map(|line| line.parse().unwrap()).collect();
    assert!(!numbers.is_sorted());
    numbers.sort_unstable();
    assert_slices_eq(&numbers, &Vec::from_iter(0..200 * 256));
}

#[test]
fn panic_names_its_thread_and_releases_waiting_threads() {
    let mut flag = DeviceVec::from([0u32]);
    let flags = flag.cells();
    let kernel = |thread: Thread| {
        let tile = shared_array![thread, u32; 64];
        let is_faulty = thread.block_idx_x() == 1 && thread.thread_rank() == 13;
        dprint!("{}", if is_faulty { "!" } else { "" });
        tile[if is_faulty { 64 } else { thread.thread_rank() }].set(1);
        let sum = thread.warp_shuffle_down(1, 1) + thread.sync_threads_count(true);
        match thread.block_idx_x() {
            0 => {}
            1 => flags[0].store(1, Release),
            _ => while flags[0].load(Acquire) == 0 {},
        }
        assert!(sum == 65);
    };
    let text = capture(|| {
        let message = catch_panic_message(|| Grid::new(3, [8, 8]).launch(kernel));
        assert!(message.starts_with("index out of bounds: the len is 64 but the index is 64"), "{message}");
        assert!(message.contains(file!()) && message.ends_with("on thread (5, 1) of block 1"), "{message}");
    });
    assert_eq!(text, "!");
    assert_eq!(collect_results(1, 2, |thread| thread.index()), [0, 1]);
}

#[test]
fn collective_with_an_exited_thread_panics() {
    let exits_early = |thread: Thread| thread.thread_idx_x() == 40;
    let message = catch_panic_message(|| {
        Grid::new(2, 64).launch(|t| {
            if !exits_early(t) {
                t.sync_threads()
            }
        })
    });
    assert!(
        message.starts_with("a barrier was not reached by every thread") && message.contains(file!()),
        "{message}"
    );
    let message = catch_panic_message(|| {
        Grid::new(2, 64).launch(|t| {
            if !exits_early(t) {
                t.warp_shuffle_up((), 1)
            }
        })
    });
    assert!(
        message.contains("not reached by every thread of its warp") && message.contains(file!()),
        "{message}"
    );
}

#[test]
fn lanes_in_different_collectives_panic() {
    let first_line = line!();
    let kernel = |thread: Thread, case: u32| match (case, thread.lane_id() < 16) {
        (0, true) => _ = thread.warp_shuffle_down(1u32, 1),
        (1, true) => assert!(*thread.warp_shuffle_xor(&7u64, 16) == 7),
        (1, false) => _ = thread.warp_shuffle_xor(8usize, 16),
        (2, true) => _ = thread.warp_shuffle_up(1u32, 1),
        (2, false) => _ = thread.warp_shuffle_idx(1u32, 0),
        (3, true) => thread.sync_warp(),
        (3, false) => _ = thread.warp_vote_any(true),
        _ => thread.sync_threads(),
    };
    let kernel_lines = first_line..line!();
    for case in 0..4 {
        let message = catch_panic_message(|| Grid::new(2, 32).launch(|thread| kernel(thread, case)));
        let names_line = kernel_lines.clone().any(|line| message.contains(&format!("{}:{line}:", file!())));
        assert!(message.contains("was not reached by every thread") && names_line, "case {case}: {message}");
    }
}

#[test]
fn host_threads_that_share_cells_see_no_torn_values() {
    #[derive(Clone, Copy)]
    enum Value {
        Small([u32; 15]),
        Large([u64; 8]),
    }
    let (device, mut values) = (Device::current(), DeviceVec::filled(1, Value::Small([1; 15])));
    let cells = values.cells();
    let run_launches = |value: Value| {
        let kernel = |thread: Thread| {
            for _ in 0..2000 {
                cells.set_own(thread, value);
                match cells.own(thread).unwrap() {
                    Value::Small(words) => assert!(words == [1; 15]),
                    Value::Large(words) => assert!(words == [u64::MAX; 8]),
                }
            }
        };
        device.scope(|| (0..20).for_each(|_| Grid::new(1, 1).launch(kernel)));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| run_launches(Value::Small([1; 15])));
        run_launches(Value::Large([u64::MAX; 8]));
    });
}

#[test]
fn racing_writes_on_the_cpu_do_not_tear_words() {
    let mut words = HostVec::from(vec![[0u64; 2]]);
    let cells = words.cells();
    Device::cpu().scope(|| {
        counting(0..100_000u64).for_each(|index| {
            cells[0].set([index * 0x1_0000_0001; 2]);
            assert!(cells[0].get().iter().all(|word| word % 0x1_0000_0001 == 0));
        })
    });
}

#[test]
fn invalid_orderings_panic() {
    let mut flag = DeviceVec::from([0u32]);
    let cells = flag.cells();
    for (case, operation) in ["load", "store", "load"].into_iter().enumerate() {
        let message = catch_panic_message(|| {
            Grid::new(1, 1).launch(|_| match case {
                0 => _ = cells[0].load(Release),
                1 => cells[0].store(1, Acquire),
                _ => _ = cells[0].compare_exchange(0, 1, Relaxed, Release),
            })
        });
        assert!(
            message.starts_with(&format!("the ordering of an atomic {operation} cannot be")),
            "{message}"
        );
    }
}

#[test]
fn atomic_float_addition_keeps_subnormals() {
    let operands =
        [0.0, 1e-45, -1e-40, f32::MIN_POSITIVE, -1.5 * f32::MIN_POSITIVE, 1e-31, 7.9e-31, -8e-31, 1.0];
    let pairs: Vec<_> = operands.iter().flat_map(|&left| operands.map(|right| (left, right))).collect();
    let mut sums = DeviceVec::from(pairs.iter().map(|pair| pair.0).collect::<Vec<_>>());
    let addends = DeviceVec::from(pairs.iter().map(|pair| pair.1).collect::<Vec<_>>());
    let (cells, addends) = (sums.cells(), addends.view());
    Grid::new(1, pairs.len())
        .launch(|thread| _ = cells[thread.index()].fetch_add(addends[thread.index()], Relaxed));
    assert_slices_eq(&sums.to_vec(), &pairs.iter().map(|(left, right)| left + right).collect::<Vec<_>>());
}

#[test]
fn exceeded_limits_are_named_in_the_panic() {
    assert_eq!(
        catch_panic_message(|| Grid::new(1, [32, 33])),
        "the number of threads in a block is 1056, and the limit is 1024"
    );
    assert_eq!(
        catch_panic_message(|| Grid::new(1, [1, 1, 65])),
        "a block's size along z is 65, and the limit is 64"
    );
    assert_eq!(
        catch_panic_message(|| Grid::new([1, 70_000], 1)),
        "the number of blocks along y is 70000, and the limit is 65535"
    );
    assert_eq!(catch_panic_message(|| Grid::covering(5, 0)), "a block of [0, 1, 1] threads is empty");
    let limit = Device::current().info().shared_bytes_per_block.unwrap();
    let message = catch_panic_message(|| Grid::new(1, 1).with_shared::<f64>(1 << 20).launch(|_| ()));
    assert_eq!(message, format!("a block's shared memory in bytes is 8388608, and the limit is {limit}"));
    let message =
        catch_panic_message(|| Grid::new(1, 1).launch(|t| shared_array![t, u8; 300_000][t.index()].set(1)));
    assert!(message.contains("300000") && message.contains(&format!("the limit is {limit}")), "{message}");
    Grid::new(0, 1).launch(|_| panic!("a grid without blocks runs nothing"));
    assert_eq!(collect_results(1, 1024, |thread| thread.index())[1023], 1023);
}
