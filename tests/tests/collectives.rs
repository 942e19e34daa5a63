//! Compares the warp and block collectives with sequential references.

use gpu_algos::prelude::*;
use gpu_algos::{WARP_SIZE, block, warp};
use gpu_algos_tests::{Affine, assert_slices_eq, catch_panic_message, generate_random_words};

const BLOCK_SIZES: [usize; 8] = [1, 2, 31, 32, 33, 100, 256, 1024];

/// Runs `collective` in two blocks of each size, and compares each `group_size` threads with `reference`.
fn check_collective(
    group_size: usize,
    collective: impl Fn(Thread, Affine) -> Affine + Sync,
    reference: impl Fn(&[Affine], usize) -> Affine,
) {
    for block_size in BLOCK_SIZES {
        let input: Vec<Affine> =
            generate_random_words(block_size as u64, 2 * block_size).into_iter().map(Affine::from).collect();
        let mut values = DeviceVec::from(&input);
        let cells = values.cells();
        // The second call checks that the shared memory can be reused.
        Grid::new(2, block_size).launch(|thread| {
            let value = cells.own(thread).unwrap();
            (0..2).for_each(|_| cells.set_own(thread, collective(thread, value)));
        });
        let groups = input.chunks(block_size).flat_map(|block| block.chunks(group_size));
        let expected: Vec<_> =
            groups.flat_map(|group| (0..group.len()).map(|rank| reference(group, rank))).collect();
        assert_slices_eq(&values.to_vec(), &expected);
    }
}

const INIT: Affine = Affine { scale: 3, shift: 4 };

fn compose_all(values: &[Affine]) -> Affine {
    values.iter().copied().reduce(Affine::then).unwrap()
}

macro_rules! test_collectives {
    ($scope:ident, $name:ident, $group_size:expr) => {
        #[test]
        fn $name() {
            check_collective(
                $group_size,
                |t, v| $scope::reduce(t, v, Affine::then),
                |group, _| compose_all(group),
            );
            check_collective(
                $group_size,
                |t, v| $scope::inclusive_scan(t, v, Affine::then),
                |group, rank| compose_all(&group[..=rank]),
            );
            check_collective(
                $group_size,
                |t, v| $scope::exclusive_scan(t, v, INIT, Affine::then),
                |group, rank| group[..rank].iter().copied().fold(INIT, Affine::then),
            );
        }
    };
}

test_collectives!(warp, warps_reduce_and_scan_in_order, WARP_SIZE);
test_collectives!(block, blocks_reduce_and_scan_in_order, usize::MAX);

#[test]
fn an_exclusive_scan_never_adds_the_last_value() {
    for block_size in [1, 3, 32, 33, 64] {
        Grid::new(1, block_size).launch(|t| {
            let value = if t.thread_idx_x() == block_size - 1 { u32::MAX } else { 1 };
            assert!(block::exclusive_scan(t, value, 1, u32::strict_add) as usize == t.thread_idx_x() + 1);
        });
    }
}

#[test]
fn a_panic_in_an_operator_ends_the_launch() {
    let add = |a: u32, b: u32| if a + b == 64 { panic!("sixty-four") } else { a + b };
    let message = catch_panic_message(|| Grid::new(4, 256).launch(|t| _ = block::reduce(t, 1, add)));
    assert!(message.starts_with("sixty-four"), "{message}");
}

#[test]
fn warps_in_different_collectives_panic() {
    let kernel = |thread: Thread, case: u32| match (case, thread.warp_id()) {
        (0..=4, 0) => assert!(*block::reduce(thread, &7u64, |_, right| right) == 7),
        (0, _) => (0..6).for_each(|_| thread.sync_threads()),
        (1, _) => _ = block::reduce(thread, 8usize, |_, right| right),
        (2, _) => _ = block::inclusive_scan(thread, &7u64, |_, right| right),
        (3, _) => (0..6).for_each(|round| _ = thread.sync_threads_count(round != 0)),
        (5, 0) => _ = block::sort::<64, 1, _>(thread, [&7u64], Ord::cmp),
        (6, 0) => _ = block::blocked_to_striped::<64, 2, _>(thread, [&7u64; 2]),
        (7, 0) => _ = block::rank::<64, 1>(thread, [0]),
        (5..=7, _) => _ = block::striped_to_blocked::<64, 2, _>(thread, [&7u64; 2]),
        _ => {}
    };
    for case in 0..8 {
        let message = catch_panic_message(|| Grid::new(2, 64).launch(|thread| kernel(thread, case)));
        let is_expected = message.starts_with("a barrier was not reached") && message.contains(file!());
        assert!(is_expected, "case {case}: {message}");
    }
}

#[test]
fn a_destructor_cannot_complete_the_barriers_of_a_panicked_collective() {
    struct SyncOnDrop<'block>(Thread<'block>);
    impl Drop for SyncOnDrop<'_> {
        fn drop(&mut self) {
            (0..4).for_each(|_| self.0.sync_threads());
        }
    }
    let mut completed = DeviceVec::<u32>::zeroed(34);
    let cells = completed.cells();
    let message = catch_panic_message(|| {
        Grid::new(1, 34).launch(|thread| {
            let _guard = SyncOnDrop(thread);
            let value = if thread.index() == 33 { &0u64 } else { &1 };
            let result = block::reduce(thread, value, |left, right| {
                assert!(*right != 0, "zero operand");
                left
            });
            cells.set_own(thread, 1 + *result as u32);
        })
    });
    assert!(message.starts_with("zero operand"), "{message}");
    assert_eq!(completed, [0; 34]);
}

fn check_tiles<const THREADS: usize, const N: usize>() {
    let input = generate_random_words(2, THREADS * N * 5 / 2);
    let (device_input, mut output) = (DeviceVec::from(&input), DeviceVec::<u64>::zeroed(input.len()));
    let (source, destination) = (device_input.view(), output.cells());
    Grid::new(3, THREADS).launch(|thread| {
        let start = thread.block_idx_x() * THREADS * N;
        let mut items = block::load_blocked::<THREADS, N, _>(thread, &source[start..], 9);
        items.reverse();
        block::store_blocked::<THREADS, N, _>(thread, &destination[start..], items);
    });
    let mut expected = input.clone();
    expected.resize(3 * THREADS * N, 9);
    expected.chunks_mut(N).for_each(<[u64]>::reverse);
    assert_slices_eq(&output.to_vec(), &expected[..input.len()]);
}

#[test]
fn tiles_are_loaded_exchanged_and_stored() {
    check_tiles::<128, 4>();
    check_tiles::<33, 7>();
    check_tiles::<1, 1>();
    let message =
        catch_panic_message(|| Grid::new(1, 5).launch(|t| _ = block::striped_to_blocked::<4, 1, _>(t, [0])));
    assert!(message.starts_with("a tile for 4 threads is used in a block of 5"), "{message}");
}

fn check_ranks<const THREADS: usize, const N: usize>(digit_count: u64) {
    let digits: Vec<u8> =
        generate_random_words(3, THREADS * N).iter().map(|word| !(word % digit_count) as u8).collect();
    let (input, mut output) = (DeviceVec::from(&digits), DeviceVec::<usize>::zeroed(digits.len()));
    let (source, destination) = (input.view(), output.cells());
    Grid::new(1, THREADS).launch(|thread| {
        let digits = block::load_blocked::<THREADS, N, _>(thread, &source, 0);
        let ranks = (0..2).fold([0; N], |_, _| block::rank::<THREADS, N>(thread, digits));
        for (offset, rank) in ranks.into_iter().enumerate() {
            destination[rank].set(thread.thread_idx_x() * N + offset);
        }
    });
    let mut expected: Vec<usize> = (0..digits.len()).collect();
    expected.sort_by_key(|&index| digits[index]);
    assert_slices_eq(&output.to_vec(), &expected);
}

#[test]
fn ranks_match_a_stable_sort() {
    for digit_count in [1, 3, 256] {
        check_ranks::<96, 3>(digit_count);
        check_ranks::<288, 4>(digit_count);
    }
}

/// Sorts one tile of keys, each paired with its index. Returns the input and the output.
fn sort_tile<const THREADS: usize, const N: usize>(
    compare: impl Fn(&[u32; 2], &[u32; 2]) -> std::cmp::Ordering + Sync,
) -> [Vec<[u32; 2]>; 2] {
    let input: Vec<_> = generate_random_words(4, THREADS * N)
        .iter()
        .zip(0..)
        .map(|(word, index)| [*word as u32 % 50, index])
        .collect();
    let (device_input, mut output) = (DeviceVec::from(&input), DeviceVec::zeroed(input.len()));
    let (source, destination) = (device_input.view(), output.cells());
    Grid::new(1, THREADS).launch(|thread| {
        let items = block::load_blocked::<THREADS, N, _>(thread, &source, [0; 2]);
        let sorted = (0..2).fold(items, |_, _| block::sort::<THREADS, N, _>(thread, items, &compare));
        block::store_blocked::<THREADS, N, _>(thread, &destination, sorted);
    });
    [input, output.to_vec()]
}

#[test]
fn tiles_are_sorted_stably() {
    let by_key = |a: &[u32; 2], b: &[u32; 2]| a[0].cmp(&b[0]);
    for [mut input, output] in
        [sort_tile::<128, 7>(by_key), sort_tile::<75, 4>(by_key), sort_tile::<1, 1>(by_key)]
    {
        input.sort_by(by_key);
        assert_slices_eq(&output, &input);
    }
}

#[test]
fn inconsistent_comparator_gives_a_permutation_of_the_tile() {
    let [input, mut output] = sort_tile::<64, 3>(|a, b| ((a[0] + 2 * b[0]) % 3).cmp(&1));
    output.sort_by_key(|item| item[1]);
    assert_slices_eq(&output, &input);
}
