//! The algorithms built on the primitives, against sequential references.

mod closures;
mod generic;
mod grouping;
mod moving;
mod ordering;
mod porting;
mod random;
mod searching;
mod streams;

use gpu_algos::Device;
use gpu_algos_tests::generate_random_words;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Calls `check` with seeded inputs: 0 to 2 keys, and lengths at the edges of every kind of tile,
/// with keys that range from all equal to all distinct. The words are random.
#[track_caller]
fn for_each_input(check: impl Fn(&[u32], &[u64])) {
    let run = |len: usize, key_range: u64, seed| {
        let words = generate_random_words(seed, len);
        check(&Vec::from_iter(words.iter().map(|word| ((word >> 20) % key_range) as u32)), &words);
    };
    (0..3).for_each(|len| run(len, 2, 0));
    let (case_count, max_tile_count) = if Device::current().is_gpu() { (60, 70) } else { (9, 2) };
    let tile = prop::sample::select(&[32usize, 256, 2048, 2304, 3840, 4096, 5888, 8192][..]);
    let len = (tile, 1..=max_tile_count as usize, 0..3usize)
        .prop_map(|(tile, tile_count, offset)| tile * tile_count - 1 + offset);
    let key_range = prop::sample::select(&[1u64, 2, 7, 1000, 1 << 30][..]);
    let config = Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&(len, key_range, any::<u64>()), |(len, key_range, seed)| {
        run(len, key_range, seed);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// A test whose body runs through [`for_each_input`] twice, with `$vector` as `DeviceVec` and as `HostVec`.
#[macro_export]
macro_rules! property {
    ($name:ident, |$vector:ident, $keys:pat_param, $words:pat_param| $body:block) => {
        #[test]
        fn $name() {
            $crate::for_each_input(|$keys, $words| {
                use gpu_algos::DeviceVec as $vector;
                $body
            });
            $crate::for_each_input(|$keys, $words| {
                use gpu_algos::HostVec as $vector;
                $body
            });
        }
    };
}

/// Asserts that a sequence has the items of an iterator.
#[macro_export]
macro_rules! assert_items {
    ($actual:expr, $expected:expr) => {
        gpu_algos_tests::assert_slices_eq(&$actual.to_vec(), &Vec::from_iter($expected))
    };
}

/// Makes ranges of `keys` equal, so that runs are either short or longer than a tile.
fn make_runs(keys: &[u32]) -> Vec<u32> {
    let run_len = [1, 3, 5000][keys.len() % 3];
    (0..keys.len()).map(|index| keys[index / run_len * run_len]).collect()
}

fn sort_copy(keys: &[u32]) -> Vec<u32> {
    let mut keys = keys.to_vec();
    keys.sort_unstable();
    keys
}
