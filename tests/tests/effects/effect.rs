//! The effects of the closures. Each is a type, so that a kernel has no other effect than the one under test.

use gpu_algos::{DeviceCell, View, dprintln};
use std::sync::atomic::Ordering::Relaxed;

/// The closure that an effect occurs in. It is the first word of each line and message.
pub const READ: usize = 0;
pub const WRITE: usize = 1;

/// The state of all effects. A `key` is an index of the input, or else the value that a closure receives.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// For each side, the number of calls and the sum of their keys.
    pub counters: View<'a, DeviceCell<u32>>,
    /// The side and the two keys that panic.
    pub failure: (usize, [u32; 2]),
}

pub struct Pure;
pub struct Writes<'a>(View<'a, DeviceCell<u32>>);
pub struct Prints;
pub struct Panics((usize, [u32; 2]));

impl Pure {
    pub fn new(_: Context) -> Self {
        Self
    }

    pub fn apply(&self, _: usize, _: u32) {}
}

impl<'a> Writes<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self(context.counters)
    }

    pub fn apply(&self, side: usize, key: u32) {
        self.0[2 * side].fetch_add(1, Relaxed);
        self.0[2 * side + 1].fetch_add(key, Relaxed);
    }
}

impl Prints {
    pub fn new(_: Context) -> Self {
        Self
    }

    pub fn apply(&self, side: usize, key: u32) {
        dprintln!("{side} {key}");
    }
}

impl Panics {
    pub fn new(context: Context) -> Self {
        Self(context.failure)
    }

    pub const LINE: u32 = line!() + 4;

    pub fn apply(&self, side: usize, key: u32) {
        let (failing_side, [first, second]) = self.0;
        assert!(side != failing_side || key != first && key != second, "{side} {key}");
    }
}
