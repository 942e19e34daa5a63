//! Third-party crates, with their default features.

use crate::generate_words;
use rand::{RngExt, SeedableRng};
use std::hash::BuildHasher;

fn generate_float_arrays() -> Vec<[f32; 4]> {
    let numbers = gpu_algos_tests::generate_random_words(9, 800)
        .into_iter()
        .map(|word| (word % 20_000) as f32 / 997.0 - 10.0);
    numbers.collect::<Vec<_>>().as_chunks().0.to_vec()
}

#[test]
fn num_traits_and_num_complex() {
    use num_complex::Complex;
    use num_traits::{Float, NumCast, PrimInt};

    fn evaluate_formula<T: Float>(x: T) -> T {
        x * x + x.abs().sqrt() / (T::one() + T::one() + T::one())
    }
    assert_matches_host!(
        generate_float_arrays(),
        |[a, b, c, d]| (evaluate_formula(a), evaluate_formula(b as f64), Float::integer_decode(c)),
        (<u8 as NumCast>::from(a), PrimInt::pow(b as i32, 3), num_traits::clamp(c, -1.0, 1.0)),
        (Complex::new(a, b) * Complex::new(c, d), Complex::new(a, b) / Complex::new(c, d)),
        (Complex::new(a, b).powu(5), Complex::new(c as f64, d as f64).inv().norm_sqr()),
    );
}

#[test]
fn glam() {
    use glam::{DVec3, IVec3, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};
    assert_matches_host!(
        generate_float_arrays(),
        |q| (
            Vec3::from_slice(&q).cross(Vec3::ONE).normalize(),
            Vec2::new(q[0], q[3]).length(),
            DVec3::splat(q[1].into()).length()
        ),
        (Vec4::from(q) * 2.0 - Vec4::ONE, Vec4::from(q).dot(Vec4::from(q)), Vec4::from(q).normalize()),
        (
            Vec4::from(q).min(Vec4::ONE),
            Vec4::from(q).max_element(),
            Vec4::from(q).clamp(Vec4::NEG_ONE, Vec4::ONE)
        ),
        (
            Vec4::from(q).floor(),
            Vec4::from(q).round(),
            Vec4::from(q).ceil(),
            Vec4::from(q).trunc(),
            Vec4::from(q).abs(),
            Vec4::from(q).signum()
        ),
        (
            Vec4::from(q).cmplt(Vec4::ZERO).bitmask(),
            Vec4::from(q).cmpge(Vec4::ONE).any(),
            Vec4::from(q) == Vec4::ONE,
            Vec4::from(q).is_nan()
        ),
        (
            Vec3A::from_slice(&q).cross(Vec3A::X).length(),
            Vec3A::from_slice(&q).recip(),
            Vec3A::from_slice(&q).as_ivec3() + IVec3::ONE
        ),
        Quat::from_array(q).normalize() * Quat::from_xyzw(0.0, 0.6, 0.0, 0.8) * Vec3::X,
        Mat4::from_scale_rotation_translation(
            Vec3::splat(2.0),
            Quat::from_array(q).normalize(),
            Vec3::from_slice(&q)
        )
        .inverse(),
    );
    assert_matches_host!(generate_float_arrays().into_iter().map(Vec4::from).collect::<Vec<_>>(), |v| v * v);
}

#[test]
fn nalgebra() {
    use nalgebra::{Matrix2, Matrix3, Matrix4, Vector3, Vector4};
    let make_matrix = |q: [f32; 4]| {
        Matrix4::from_fn(|row, column| q[(row + column) % 4] + if row == column { 20.0 } else { 0.0 })
    };
    assert_matches_host!(
        generate_float_arrays(),
        |q| Vector3::new(q[0], q[1], q[2]).cross(&Vector3::y()).normalize(),
        (Matrix2::from_row_slice(&q).determinant(), (Matrix3::identity() * q[0]).trace()),
        make_matrix(q) * make_matrix(q).transpose() * Vector4::from(q),
        make_matrix(q).try_inverse(),
        make_matrix(q).lu().solve(&Vector4::from(q)),
    );
}

#[test]
fn half() {
    use half::{bf16, f16};
    assert_matches_host!(
        generate_float_arrays(),
        |[a, b, c, d]| (f16::from_f32(a * 1e-5), f16::from_f64(f64::from(b) * 1e4), bf16::from_f32(c)),
        (f16::from_f32(a) * f16::from_f32(b) + f16::ONE).to_f32(),
        (bf16::from_f32(c) / bf16::from_f32(d)).to_f64(),
    );
}

#[test]
fn random_generators() {
    assert_matches_host!(
        generate_words(200),
        |seed| rand_pcg::Pcg64::seed_from_u64(seed).random::<(u64, f32, bool)>(),
        {
            let mut generator = rand_pcg::Pcg32::seed_from_u64(seed);
            generator.advance(seed);
            (generator.random_range(0..1000), generator.random_range(-1.0..1.0f64))
        },
        {
            let mut items = [1u8, 2, 3, 4, 5, 6];
            rand::seq::SliceRandom::shuffle(&mut items[..], &mut rand_pcg::Pcg32::seed_from_u64(seed));
            items
        },
        rand_chacha::ChaCha8Rng::seed_from_u64(seed).random::<[u32; 3]>(),
    );
}

#[test]
fn hashes() {
    use sha2::Digest;
    assert_matches_host!(
        generate_words(200),
        |w| rustc_hash::FxBuildHasher.hash_one((w, "key")),
        xxhash_rust::xxh64::xxh64(&[w as u8; 50][..w as usize % 50], w),
        xxhash_rust::xxh3::xxh3_64(&[w as u8; 400][..w as usize % 400]),
        <[u8; 32]>::from(sha2::Sha256::digest(w.to_le_bytes())),
    );
}

#[test]
fn libm_and_cuda_std() {
    use cuda_std::{GpuFloat, vek};
    assert_matches_host!(
        generate_float_arrays(),
        |[a, b, c, d]| (
            libm::sinf(a),
            libm::exp(b.into()),
            libm::sqrt(c.into()),
            libm::fmaf(a, b, c),
            libm::cbrt(d.into()),
            libm::floorf(d)
        ),
        (GpuFloat::sqrt(a), GpuFloat::floor(b), GpuFloat::mul_add(a, b, c), GpuFloat::abs(f64::from(d))),
        (
            vek::Vec3::new(a, b, c).cross(vek::Vec3::unit_x()).normalized(),
            vek::Vec2::new(c, d).dot(vek::Vec2::new(a, b))
        ),
        vek::Mat4::<f32>::translation_3d([a, b, c]) * vek::Vec4::new(d, c, b, 1.0),
    );
}
