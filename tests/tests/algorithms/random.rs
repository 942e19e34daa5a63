//! Random and complex numbers in closures. The benchmark compares whole sequences with Thrust's.

use gpu_algos::prelude::*;
use gpu_algos::random::*;
use num_complex::Complex;
use rand::{RngExt, SeedableRng};

/// The C++ standard gives each engine's 10,000th value.
fn check_engine<E: Engine + PartialEq + std::fmt::Debug + Sync>(ten_thousandth: u64) {
    let mut engine = E::default();
    let values = Vec::from_iter((0..10_000).map(|_| engine.next_value()));
    assert_eq!(values[9999], ten_thousandth);
    assert!(values.iter().all(|value| (E::MIN..=E::MAX).contains(value)));
    let skipped_values =
        counting(0..100).transform(|i: u64| E::default().skipped(i % 30).skipped(i * 3).next_value());
    assert_eq!(skipped_values, Vec::from_iter((0..100).map(|i| values[i % 30 + i * 3])));
}

#[test]
fn engines_give_their_known_sequences_and_skip_ahead() {
    check_engine::<MinstdRand0>(1_043_618_065);
    check_engine::<MinstdRand>(399_268_537);
    check_engine::<Ranlux24Base>(7_937_952);
    check_engine::<Ranlux24>(9_901_578);
    // These three are Thrust's own.
    check_engine::<Ranlux48Base>(192_113_843_633_948);
    check_engine::<Ranlux48>(88_229_545_517_833);
    check_engine::<Taus88>(3_535_848_941);
}

#[test]
fn a_skip_of_the_whole_period_changes_nothing() {
    assert_eq!(MinstdRand::new(9).skipped((1 << 31) - 2), MinstdRand::new(9));
    let shift = LinearFeedbackShift::<31, 13, 12>::new(0).skipped(1);
    assert!(shift.skipped((1 << 31) - 1) == shift && shift.skipped(1) != shift);
}

#[test]
fn rands_distributions_draw_from_the_engines() {
    let draw = |seed: u64| {
        let mut engine = MinstdRand::seed_from_u64(seed);
        (
            engine.random_range(1..=6usize),
            engine.random::<f32>(),
            engine.sample::<f64, _>(rand_distr::StandardNormal),
        )
    };
    let draws = counting(0..6000).transform(draw).to_host();
    assert!(
        draws
            .enumerate()
            .all(|(seed, (die, unit, _))| (die, unit) == (draw(seed as u64).0, draw(seed as u64).1))
    );
    assert!(draws.histogram(6, |(die, ..)| die - 1).all(|count| count.abs_diff(1000) < 120));
    let mean = |value: fn((usize, f32, f64)) -> f64| draws.map(value).sum() / 6000.0;
    assert!((mean(|draw| draw.1.into()) - 0.5).abs() < 0.02);
    assert!(mean(|draw| draw.2).abs() < 0.06 && (mean(|draw| draw.2 * draw.2) - 1.0).abs() < 0.08);
}

#[test]
fn complex_functions_match_the_host() {
    let apply_all = |z: Complex<f64>| {
        let polar = Complex::from_polar(z.norm(), z.arg());
        [
            z * z / (z + 1.0),
            polar,
            z.conj() * z.norm_sqr(),
            z.exp(),
            z.ln(),
            z.log10(),
            z.powc(z),
            z.sqrt(),
            z.sin(),
            z.cos(),
            z.tan(),
            z.sinh(),
            z.cosh(),
            z.tanh(),
            z.asin(),
            z.acos(),
            z.atan(),
            z.asinh(),
            z.acosh(),
            z.atanh(),
        ]
    };
    let inputs =
        Vec::from_iter((0..40).map(|i| Complex::new(f64::from(i) / 9.0 - 2.1, f64::from(i % 7) / 3.0 - 0.9)));
    let numbers = DeviceVec::from(&inputs);
    for (actual, &z) in numbers.transform(apply_all).to_vec().iter().zip(&inputs) {
        assert!(
            actual
                .iter()
                .zip(apply_all(z))
                .all(|(actual, expected)| (actual - expected).norm() <= 1e-12 * expected.norm().max(1.0)),
            "at {z}"
        );
    }
    assert!((numbers.sum() - inputs.iter().sum::<Complex<f64>>()).norm() < 1e-12);
}
