//! Finds a race with the emulator, and fixes it. The page is `course/lessons/10_races.md`.

use gpu_algos::prelude::*;
use std::panic::catch_unwind;

fn with_a_loop(readings: &[i32]) -> Vec<i32> {
    let mut changes = readings.to_vec();
    for i in (1..changes.len()).rev() {
        changes[i] -= changes[i - 1];
    }
    changes
}

fn with_a_race(readings: &[i32]) -> Vec<i32> {
    let mut changes = DeviceVec::from(readings);
    let cells = changes.cells();
    Grid::new(1, cells.len()).launch(|thread| {
        let i = thread.thread_idx_x();
        let before = if i > 0 { cells[i - 1].get() } else { 0 };
        cells[i].set(cells[i].get() - before);
    });
    changes.to_vec()
}

fn with_a_barrier(readings: &[i32]) -> Vec<i32> {
    let mut changes = DeviceVec::from(readings);
    let cells = changes.cells();
    Grid::new(1, cells.len()).launch(|thread| {
        let i = thread.thread_idx_x();
        let before = if i > 0 { cells[i - 1].get() } else { 0 };
        thread.sync_threads();
        cells[i].set(cells[i].get() - before);
    });
    changes.to_vec()
}

fn with_the_library(readings: &[i32]) -> Vec<i32> {
    DeviceVec::from(readings).adjacent_difference(|now, before| now - before).to_vec()
}

fn main() {
    let readings: Vec<i32> = course::random_numbers(24, 50).into_iter().map(u32::cast_signed).collect();
    let expected = with_a_loop(&readings);

    if Device::current() != Device::emulator() {
        let wrong = with_a_race(&readings).iter().zip(&expected).filter(|(got, right)| got != right).count();
        println!("on {}, the race spoils {wrong} of {} results", Device::current(), expected.len());
    }
    println!("the emulator should now panic, with its report:");
    let outcome = catch_unwind(|| Device::emulator().scope(|| with_a_race(&readings)));
    assert!(
        outcome.is_err_and(|panic| panic.downcast::<String>().is_ok_and(|text| text.starts_with("race")))
    );

    assert_eq!(with_a_barrier(&readings), expected);
    assert_eq!(with_the_library(&readings), expected);
    println!("with a barrier, every result is right");
}
