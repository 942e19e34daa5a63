//! The exercises' tests. Each is given an answer, yours or the solution, and panics if it is wrong.

use crate::random_numbers;
use gpu_algos::prelude::*;
use gpu_algos::{capture, count_traffic};

/// Lengths that give a partial warp or block, exactly one block, and several blocks.
const LENGTHS: [usize; 6] = [0, 1, 31, 64, 65, 700];

/// Runs `check` on the emulator, which finds races, and on the current device.
fn run_on_devices(check: impl Fn()) {
    Device::emulator_with_seed(1).scope(&check);
    check();
}

/// Compares `answer` with the sequential `reference`, on random numbers below `limit`.
#[track_caller]
fn assert_matches<R: PartialEq + std::fmt::Debug>(
    limit: u32,
    answer: impl Fn(&[u32]) -> R,
    reference: impl Fn(&[u32]) -> R,
) {
    run_on_devices(|| {
        for numbers in LENGTHS.map(|len| random_numbers(len, limit)) {
            assert_eq!(answer(&numbers), reference(&numbers), "for {} numbers", numbers.len());
        }
    });
}

fn count_transactions(body: impl FnOnce()) -> u64 {
    Device::emulator().scope(|| count_traffic(body)).transactions
}

/// Lesson 1.
pub fn print_times_table(answer: fn(usize, usize)) {
    run_on_devices(|| {
        assert_eq!(capture(|| answer(1, 1)), "   1\n");
        assert_eq!(capture(|| answer(3, 4)), "   1   2   3   4\n   2   4   6   8\n   3   6   9  12\n");
    });
}

/// Lesson 2.
pub fn multiples_of_three(answer: fn(Grid, usize) -> Vec<usize>) {
    for grid in [Grid::new(1, 1), Grid::new(3, 32)] {
        let reference = |numbers: &[u32]| (0..numbers.len()).map(|i| 3 * i).collect();
        assert_matches(1, |numbers| answer(grid, numbers.len()), reference);
    }
}

/// Lesson 3.
pub fn distances(answer: fn(&[f32], &[f32]) -> Vec<f32>) {
    run_on_devices(|| assert_eq!(answer(&[3.0, 5.0, -8.0], &[4.0, 12.0, 15.0]), [5.0, 13.0, 17.0]));
    let count = count_transactions(|| assert_eq!(answer(&[6.0; 256], &[8.0; 256]), [10.0; 256]));
    assert!(count <= 96, "{count} transactions; reading both inputs and writing the result take 96");
}

/// Lesson 4.
pub fn largest(answer: fn(&[i32]) -> i32) {
    let negate =
        |numbers: &[u32]| numbers.iter().map(|&number| -1 - number.cast_signed()).collect::<Vec<_>>();
    let reference = |numbers: &[u32]| negate(numbers).into_iter().fold(i32::MIN, i32::max);
    assert_matches(100_000, |numbers| answer(&negate(numbers)), reference);
}

/// Lesson 5.
pub fn is_balanced(answer: fn(&[u8]) -> bool) {
    let nested = "(".repeat(500) + &")".repeat(500);
    run_on_devices(|| {
        for text in ["", "no brackets", "(a(b)c)()", &nested] {
            assert!(answer(text.as_bytes()), "{text:?} is balanced");
        }
        for text in ["(", ")(", "(()", "())(()", &nested[1..]] {
            assert!(!answer(text.as_bytes()), "{text:?} is not balanced");
        }
    });
}

/// Lesson 6.
pub fn without_repeats(answer: fn(&[u32]) -> Vec<u32>) {
    assert_matches(3, answer, |numbers| numbers.chunk_by(u32::eq).map(|run| run[0]).collect());
}

/// Lesson 7.
pub fn first_positions(answer: fn(&[u32]) -> Vec<usize>) {
    let find_first =
        |digits: &[u32], target| digits.iter().position(|&digit| digit == target).unwrap_or(usize::MAX);
    assert_matches(10, answer, |digits| (0..10).map(|target| find_first(digits, target)).collect());
}

/// Lesson 8.
pub fn sort_by_low_bits(answer: fn(&[u32], u32) -> Vec<u32>) {
    let reference = |numbers: &[u32]| {
        let mut sorted = numbers.to_vec();
        sorted.sort_by_key(|number| number % 8);
        sorted
    };
    assert_matches(1000, |numbers| answer(numbers, 3), reference);
}

/// Lesson 9.
pub fn row_sums(answer: fn(&[u32], usize) -> Vec<u32>) {
    let check = |rows: usize, width: usize| {
        let matrix = random_numbers(rows * width, 100);
        let expected: Vec<u32> = matrix.chunks(width).map(|row| row.iter().sum()).collect();
        assert_eq!(answer(&matrix, width), expected, "for {rows} rows of {width}");
    };
    run_on_devices(|| [(1, 1), (3, 33), (40, 7)].into_iter().for_each(|(rows, width)| check(rows, width)));

    let count = count_transactions(|| check(32, 64));
    assert!(count >= 256, "only {count} transactions were counted: read the matrix through `cells()`");
    assert!(count <= 288, "{count} transactions; 256 to read the matrix and one for each row suffice");
}

/// Lesson 10.
pub fn rotate_left(answer: fn(&[u32]) -> Vec<u32>) {
    assert_matches(1000, answer, |input| input.iter().cycle().skip(1).take(input.len()).copied().collect());
}

/// Lesson 11.
pub fn expand_runs(answer: fn(&[(u8, usize)]) -> Vec<u8>) {
    let runs =
        |counts: &[u32]| (b'a'..=b'z').cycle().zip(counts.iter().map(|&n| n as usize)).collect::<Vec<_>>();
    let reference =
        |counts: &[u32]| runs(counts).into_iter().flat_map(|(byte, count)| vec![byte; count]).collect();
    assert_matches(4, |counts| answer(&runs(counts)), reference);
}

/// Lesson 12.
pub fn separators(answer: fn(&[u8]) -> Vec<usize>) {
    run_on_devices(|| {
        assert_eq!(answer(b""), []);
        assert_eq!(answer(b"a,b,,c"), [1, 3, 4]);
        assert_eq!(answer(br#""a,b",c,"say ""x,y""",d"#), [5, 7, 21]);
        assert_eq!(answer(format!("\"{}\",end", ",".repeat(3000)).as_bytes()), [3002]);
    });
}
