//! Seeded inputs and error metrics, for the math tests of this crate and of the workspace.

use std::f64::consts::FRAC_PI_2;
use std::fmt::Debug;

/// `f32` or `f64`.
pub trait Real: Copy + Debug + Into<f64> {
    const EPSILON: f64;
    const MIN_POSITIVE: f64;
    const MAX: f64;
    /// The ULP by which a result may exceed a bound on its distance from the correctly rounded one.
    /// An `f32` is compared with an unrounded reference, and an `f64` with the host's imperfect one.
    const REFERENCE_TOLERANCE: f64;

    fn nearest(value: f64) -> Self;
    fn with_bits(bits: u64) -> Self;
    fn with_neighbours(self) -> [Self; 3];
}

macro_rules! impl_real {
    ($($float:ident, tolerance $tolerance:literal;)*) => {$(
        impl Real for $float {
            const EPSILON: f64 = $float::EPSILON as f64;
            const MIN_POSITIVE: f64 = $float::MIN_POSITIVE as f64;
            const MAX: f64 = $float::MAX as f64;
            const REFERENCE_TOLERANCE: f64 = $tolerance;

            fn nearest(value: f64) -> Self {
                value as _
            }
            fn with_bits(bits: u64) -> Self {
                // Hosts differ in how `powf`, `hypot` and `min` treat a signalling NaN.
                let value = Self::from_bits(bits as _);
                if value.is_nan() { Self::NAN } else { value }
            }
            fn with_neighbours(self) -> [Self; 3] {
                [self.next_down(), self, self.next_up()]
            }
        }
    )*};
}

impl_real! {
    f32, tolerance 0.5;
    f64, tolerance 1.0;
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn within(&mut self, limit: f64) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64 * limit
    }

    /// Any bit pattern, an ordinary number, or a number at which some function is ill-conditioned.
    fn value<F: Real>(&mut self) -> F {
        F::nearest(match self.bits() % 8 {
            0 | 1 => return F::with_bits(self.bits()),
            2 => self.within(1.0),
            3 => self.within(10.0),
            4 => self.within(1.2 * F::MAX.log2()),
            5 => self.within(40.0).round(),
            6 => self.within(150_000.0).round() * FRAC_PI_2,
            _ => 1.0 + self.within(1.0) * F::EPSILON.powf(self.within(1.0).abs()),
        })
    }
}

fn edge_values<F: Real>() -> Vec<F> {
    let min_subnormal = F::MIN_POSITIVE * F::EPSILON;
    let plain = [0.0, 0.5, 0.6, 0.9, 1.0, 1.5, 2.0, 3.0, 10.0, 110_000.0, FRAC_PI_2, 2f64.sqrt()];
    let limits = [min_subnormal, F::MIN_POSITIVE, F::MAX];
    let extremes = [0.5 / F::EPSILON, 1.0 / F::EPSILON, 2.0 / F::EPSILON, f64::INFINITY, f64::NAN];
    let all = [&plain[..], &limits, &limits.map(f64::ln), &limits.map(f64::log2), &extremes].concat();
    all.into_iter().flat_map(|x| [x, -x]).flat_map(|x| F::nearest(x).with_neighbours()).collect()
}

/// The edge values, and `count` random ones.
pub fn singles<F: Real>(count: usize) -> Vec<F> {
    let mut random = Random(1);
    edge_values().into_iter().chain((0..count).map(|_| random.value())).collect()
}

/// Every pair of edge values, and `count` random pairs.
pub fn pairs<F: Real>(count: usize) -> Vec<(F, F)> {
    let mut random = Random(2);
    let edge_values = edge_values::<F>();
    let mut pairs: Vec<_> =
        edge_values.iter().flat_map(|&x| edge_values.iter().map(move |&y| (x, y))).collect();
    pairs.extend((0..count).map(|index| {
        let x: F = random.value();
        // Independent operands seldom give a power that is far from 1 and yet in range.
        let exponent = F::nearest(random.within(1.2 * F::MAX.ln()) / x.into().abs().ln());
        (x, if index % 4 == 0 { exponent } else { random.value() })
    }));
    pairs
}

/// Floats with exponents, both small and extreme.
pub fn with_integers<F: Real>(count: usize) -> Vec<(F, i32)> {
    pairs::<F>(count).into_iter().map(|(x, n)| (x, n.into() as i32)).collect()
}

/// The gap between the `F` values around `value`.
pub fn ulp<F: Real>(value: f64) -> f64 {
    let magnitude = value.abs().clamp(F::MIN_POSITIVE, F::MAX);
    f64::from_bits(magnitude.to_bits() & f64::INFINITY.to_bits()) * F::EPSILON
}

/// Compares bit for bit, except that all NaNs are equal.
pub fn identical<F: Real>(left: F, right: F) -> bool {
    let (left, right): (f64, f64) = (left.into(), right.into());
    left.to_bits() == right.to_bits() || (left.is_nan() && right.is_nan())
}

/// The error in ULP. It is infinite for a wrong sign, and for a missed zero, infinity or NaN.
fn ulp_error<F: Real>(result: F, reference: f64) -> f64 {
    let value: f64 = result.into();
    if !reference.is_finite() || reference == 0.0 {
        // An `f64` reference may have just underflowed.
        let min_subnormal = f64::from_bits(1).copysign(reference);
        let agrees = identical(value, reference) || (reference == 0.0 && value == min_subnormal);
        return if agrees { 0.0 } else { f64::INFINITY };
    }
    if value.is_nan() || value.is_sign_negative() != reference.is_sign_negative() {
        return f64::INFINITY;
    }
    // Infinity counts as the float after the largest.
    let overflow = F::MAX + ulp::<F>(F::MAX);
    (value.abs().min(overflow) - reference.abs().min(overflow)).abs() / ulp::<F>(reference)
}

/// Prints the maximum error, and asserts that every result is within `bound` ULP of the correctly rounded
/// one.
pub fn assert_within<I: Copy + Debug, F: Real>(
    name: &str,
    bound: u32,
    inputs: &[I],
    results: &[F],
    reference: impl Fn(I) -> f64,
) {
    assert_eq!(inputs.len(), results.len());
    let errors = inputs.iter().zip(results).map(|(&x, &result)| (ulp_error(result, reference(x)), x, result));
    let (max_error, input, result) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("inputs is empty");
    println!("{name}: maximum error {max_error:.2} ULP");
    assert!(
        max_error <= f64::from(bound) + F::REFERENCE_TOLERANCE,
        "{name}({input:?}) is {result:?}, {max_error:.2} ULP from {:?}",
        reference(input)
    );
}

/// Asserts that each result is [`identical`] to the reference.
pub fn assert_exact<I: Copy + Debug, F: Real>(
    name: &str,
    inputs: &[I],
    results: &[F],
    reference: impl Fn(I) -> F,
) {
    assert_eq!(inputs.len(), results.len());
    for (&input, &result) in inputs.iter().zip(results) {
        let expected = reference(input);
        assert!(identical(result, expected), "{name}({input:?}) is {result:?}, not {expected:?}");
    }
}
