use crate::add;
use gpu_algos::prelude::*;
use gpu_algos::random::{Engine, MinstdRand};
use rand::{RngExt, SeedableRng};
use std::f64::consts::PI;

#[test]
fn sum() {
    assert_eq!(DeviceVec::from_iter(1..=100).sum(), 5050);
}

#[test]
fn norm() {
    let x = DeviceVec::from([2.0f32, 3.0, 6.0]);
    assert_eq!(x.dot(&x).sqrt(), 7.0);
}

#[test]
fn minmax() {
    assert_eq!(DeviceVec::from([4, -2, 9, 0]).minmax_element(), Some([(1, -2), (2, 9)]));
}

#[test]
fn bounding_box() {
    use glam::{Vec2, vec2};
    let points = DeviceVec::from([vec2(1.0, 5.0), vec2(-2.0, 3.0), vec2(4.0, 4.0)]);
    let empty_box = (Vec2::INFINITY, Vec2::NEG_INFINITY);
    let corners = points.map(|p| (p, p)).reduce(empty_box, |a, b| (a.0.min(b.0), a.1.max(b.1)));
    assert_eq!(corners, (vec2(-2.0, 3.0), vec2(4.0, 5.0)));
}

#[test]
fn max_abs_diff() {
    let (a, b) = (DeviceVec::from([1.0f32, 2.0, 3.0]), DeviceVec::from([1.5, -2.0, 3.0]));
    assert_eq!(a.zip(&b).map(|(a, b)| (a - b).abs()).max(), Some(4.0));
}

#[test]
fn summary_statistics() {
    #[derive(Clone, Copy, Default)]
    struct Moments {
        count: f64,
        mean: f64,
        /// `m2` and `m3` are the sums of the squared and cubed deviations from `mean`.
        m2: f64,
        m3: f64,
    }
    let merge_moments = |a: Moments, b: Moments| {
        let (count, delta) = (a.count + b.count, b.mean - a.mean);
        let m2_correction = delta * delta * a.count * b.count / count;
        let m3_correction =
            delta * (m2_correction * (a.count - b.count) + 3.0 * (a.count * b.m2 - b.count * a.m2)) / count;
        Moments {
            count,
            mean: a.mean + delta * b.count / count,
            m2: a.m2 + b.m2 + m2_correction,
            m3: a.m3 + b.m3 + m3_correction,
        }
    };
    let samples = DeviceVec::from([2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]);
    let moments = samples
        .map(|mean| Moments { count: 1.0, mean, ..Moments::default() })
        .reduce(Moments::default(), merge_moments);
    gpu_algos::approx::assert_relative_eq!(
        [moments.mean, moments.m2 / moments.count, moments.m3][..],
        [5.0, 4.0, 42.0],
        epsilon = 1e-12
    );
}

#[test]
fn padded_grid_reduction() {
    let (width, pitch, grid) = (2, 3, DeviceVec::from([1, 5, 99, 7, 2, 99]));
    assert_eq!(grid.gather(counting(0..4).map(|i| i / width * pitch + i % width)).max(), Some(7));
}

#[test]
fn sum_rows() {
    let (column_count, matrix) = (3, DeviceVec::from_iter(1..=6));
    assert_eq!(counting(0..6).map(|i| i / column_count).runs().reduce(&matrix, add).1, [6, 15]);
}

#[test]
fn sum_columns() {
    let (row_count, column_count, matrix) = (2, 3, DeviceVec::from_iter(1..=6));
    let transposed = matrix.gather(counting(0..6).map(|i| i % row_count * column_count + i / row_count));
    assert_eq!(counting(0..6).map(|i| i / row_count).runs().reduce(transposed, add).1, [5, 7, 9]);
}

#[test]
fn word_count() {
    let text = DeviceVec::from(b"So many  words,\nso few threads");
    let is_letter = text.map(|byte| byte.is_ascii_alphabetic());
    assert_eq!(
        is_letter
            .adjacent_difference(|current, previous| current && !previous)
            .count_if(|is_word_start| is_word_start),
        6
    );
}

#[test]
fn monte_carlo() {
    let hit_counts = counting(0..200).map(|seed| {
        let mut engine = MinstdRand::seed_from_u64(seed);
        (0..100).filter(|_| engine.random::<f32>().hypot(engine.random()) < 1.0).count()
    });
    assert!((hit_counts.sum() as f64 / 5000.0 - PI).abs() < 0.05);
}

#[test]
fn monte_carlo_disjoint_sequences() {
    let hit_counts = counting(0..200).map(|thread| {
        let mut engine = MinstdRand::default().skipped(200 * thread);
        (0..100).filter(|_| engine.next_unit().hypot(engine.next_unit()) < 1.0).count()
    });
    assert!((hit_counts.sum() as f64 / 5000.0 - PI).abs() < 0.05);
}

#[test]
fn dot_products_with_zip() {
    let [ax, ay, az, bx, by, bz] = [[1, 0], [2, 1], [3, 0], [4, 9], [5, 8], [6, 7]].map(DeviceVec::from);
    let dot_products =
        (&ax, &ay, &az).zip((&bx, &by, &bz)).transform(|(a, b)| a.0 * b.0 + a.1 * b.1 + a.2 * b.2);
    assert_eq!(dot_products, [32, 8]);
}
