//! The Rust forms in `docs/porting.md`, which `build.rs` extracts from its tables.

const PAGE: &str = include_str!("../../../docs/porting.md");

const ALGORITHMS: &str = "for_each for_each_n transform transform_n transform_if transform_if_n adjacent_difference
    tabulate sequence fill fill_n generate generate_n replace replace_if replace_copy replace_copy_if copy copy_n gather
    gather_if scatter scatter_if swap_ranges reverse reverse_copy shuffle shuffle_copy uninitialized_copy
    uninitialized_copy_n uninitialized_fill uninitialized_fill_n reduce reduce_into reduce_by_key transform_reduce
    inner_product count count_if min_element max_element minmax_element all_of any_of none_of equal inclusive_scan
    exclusive_scan inclusive_scan_by_key exclusive_scan_by_key transform_inclusive_scan transform_exclusive_scan copy_if
    remove remove_if remove_copy remove_copy_if unique unique_copy unique_by_key unique_by_key_copy unique_count partition
    partition_copy stable_partition stable_partition_copy is_partitioned partition_point find find_if find_if_not mismatch
    lower_bound upper_bound binary_search equal_range sort stable_sort sort_by_key stable_sort_by_key is_sorted
    is_sorted_until merge merge_by_key set_union set_intersection set_difference set_symmetric_difference set_union_by_key
    set_intersection_by_key set_difference_by_key set_symmetric_difference_by_key";

#[test]
fn every_algorithm_of_thrust_has_a_row() {
    let first_cells =
        String::from_iter(PAGE.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next()));
    let missing = Vec::from_iter(
        ALGORITHMS.split_whitespace().filter(|name| !first_cells.contains(&format!("`{name}`"))),
    );
    assert_eq!((ALGORITHMS.split_whitespace().count(), missing), (92, vec![]));
}

/// Never called: that it compiles is the test.
#[allow(unused, clippy::all, clippy::undocumented_unsafe_blocks)]
fn compile_every_form() {
    use gpu_algos::random::*;
    use gpu_algos::{SetOperation::*, interop::*, output_with, prelude::*};
    use num_complex::Complex;
    use rand::{RngExt, SeedableRng};

    include!(concat!(env!("OUT_DIR"), "/porting.rs"));
}
