use crate::add;
use gpu_algos::prelude::*;

#[test]
fn sort() {
    let (mut keys, mut values) = (DeviceVec::from([3, 1, 2]), DeviceVec::from_iter(0..3));
    keys.sort_pairs(&mut values);
    assert_eq!(values, [1, 2, 0]);
    keys.sort_by_key(|key| key % 2);
    assert_eq!(keys, [2, 1, 3]);
}

#[test]
fn sorting_aos_vs_soa() {
    let mut records = DeviceVec::from([(3, 30), (1, 10), (2, 20)]);
    let (mut keys, mut values) = (records.transform(|record| record.0), records.transform(|record| record.1));
    records.sort();
    keys.sort_pairs(&mut values);
    assert!(records.equals((&keys, &values)));
}

#[test]
fn lexicographical_sort() {
    let (mut major, mut minor) = (DeviceVec::from([2, 1, 2, 1]), DeviceVec::from([5, 9, 3, 4]));
    (&mut major, &mut minor).sort();
    assert!(major == [1, 1, 2, 2] && minor == [4, 9, 3, 5]);
}

#[test]
fn bucket_sort2d() {
    let points = DeviceVec::from([[0.9f32, 0.9], [0.1, 0.2], [0.6, 0.7], [0.7, 0.1]]);
    let (mut cells, mut ids) =
        (points.transform(|[x, y]| (2.0 * y) as i32 * 2 + (2.0 * x) as i32), DeviceVec::from_iter(0..4));
    cells.sort_pairs(&mut ids);
    assert_eq!(cells.lower_bounds(counting(0..=4)).to_vec(), [0, 1, 2, 2, 4]);
    assert_eq!(ids, [1, 3, 0, 2]);
}

#[test]
fn histogram() {
    let mut samples = DeviceVec::from([3, 0, 3, 1, 3]);
    assert_eq!(samples.histogram(4, |sample| sample as usize), [1, 1, 0, 3]);
    samples.sort();
    let (distinct_values, counts) = samples.runs().lengths();
    assert!(distinct_values == [0, 1, 3] && counts == [1, 1, 3]);
}

#[test]
fn mode() {
    let mut samples = DeviceVec::from([5, 8, 2, 8, 5, 8]);
    samples.sort();
    let (values, counts) = samples.runs().lengths();
    assert_eq!((&counts, &values).max(), Some((3, 8)));
}

#[test]
fn weld_vertices() {
    let corners = DeviceVec::from([(0, 0), (1, 0), (0, 1), (1, 0), (1, 1), (0, 1)]);
    let mut vertices = corners.clone();
    vertices.sort();
    vertices.dedup();
    assert_eq!(vertices.lower_bounds(&corners).to_vec(), [0, 2, 1, 2, 3, 1]);
}

#[test]
fn sparse_vector() {
    let (a, b) = (DeviceVec::from([(1, 10), (4, 40)]), DeviceVec::from([(1, 1), (2, 2)]));
    let merged = a.merge(&b);
    let (indices, sums) = merged.map(|entry| entry.0).runs().reduce(merged.map(|entry| entry.1), add);
    assert!(indices == [1, 2, 4] && sums == [11, 2, 40]);
}

#[test]
fn set_operations() {
    let (a, b) = (DeviceVec::from([0, 2, 4, 5]), DeviceVec::from([2, 3, 5]));
    assert_eq!(a.merge(&b), [0, 2, 2, 3, 4, 5, 5]);
    assert_eq!(a.set_union(&b), [0, 2, 3, 4, 5]);
    assert_eq!(a.set_intersection(&b), [2, 5]);
    assert_eq!(a.set_difference(&b), [0, 4]);
    assert_eq!(a.set_symmetric_difference(&b), [0, 3, 4]);
}
