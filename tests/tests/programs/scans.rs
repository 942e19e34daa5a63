use crate::add;
use gpu_algos::prelude::*;

#[test]
fn scan_by_key() {
    let (keys, head_flags) =
        (DeviceVec::from([7, 7, 7, 2, 2]), DeviceVec::from([true, false, false, true, false]));
    assert_eq!(keys.runs().inclusive_scan(repeat_n(2, 5), add), [2, 4, 6, 2, 4]);
    assert_eq!(
        head_flags.runs_by(|_, is_head| !is_head).exclusive_scan(repeat_n(2, 5), 0, add),
        [0, 2, 4, 0, 2]
    );
}

#[test]
fn scan_matrix_by_rows() {
    let mut matrix = DeviceVec::from_iter(1..=6);
    counting(0..6).map(|i| i / 3).runs().inclusive_scan_in_place(&mut matrix, add);
    assert_eq!(matrix, [1, 3, 6, 4, 9, 15]);
}

#[test]
fn summed_area_table() {
    let mut table = DeviceVec::filled(6, 1);
    for (row_count, column_count) in [(2, 3), (3, 2)] {
        counting(0..6).map(|i| i / column_count).runs().inclusive_scan_in_place(&mut table, add);
        table = table.gather(counting(0..6).map(|i| i % row_count * column_count + i / row_count)).collect();
    }
    assert_eq!(table, [1, 2, 3, 2, 4, 6]);
}

#[test]
fn simple_moving_average() {
    let (window_len, prices, mut prefix_sums) =
        (2, DeviceVec::from([1.0f32, 3.0, 7.0, 5.0]), DeviceVec::zeroed(5));
    prices.inclusive_scan_into(prefix_sums.slice_mut(1..), add);
    let averages = (prefix_sums.slice(window_len..), prefix_sums.slice(..5 - window_len))
        .transform(|(end, start)| (end - start) / window_len as f32);
    assert_eq!(averages, [2.0, 5.0, 6.0]);
}

#[test]
fn expand() {
    let (counts, values) = (DeviceVec::from([2, 0, 3]), DeviceVec::from([10, 20, 30]));
    let end_offsets = counts.inclusive_scan(add);
    assert_eq!(
        values.gather(end_offsets.upper_bounds(counting(0..counts.sum()))).to_vec(),
        [10, 10, 30, 30, 30]
    );
}

#[test]
fn run_length_encoding() {
    let (letters, lengths) = DeviceVec::from(b"aaabccdd").runs().lengths();
    assert!(letters == *b"abcd" && lengths == [3, 1, 2, 2]);
}

#[test]
fn run_length_decoding() {
    let (letters, end_offsets) = (DeviceVec::from(b"abc"), DeviceVec::from([3, 1, 2]).inclusive_scan(add));
    let len = end_offsets.get(2).unwrap_or(0);
    assert_eq!(letters.gather(end_offsets.upper_bounds(counting(0..len))).to_vec(), b"aaabcc");
}
