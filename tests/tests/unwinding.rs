//! Destructors during a panic, and other constructs that PTX cannot express directly: atomics on local
//! variables, cyclic statics and large frames.

use gpu_algos::prelude::*;
use gpu_algos::{DeviceCell, capture};
use gpu_algos_tests::catch_panic_message;
use std::hint::black_box;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32};

/// When dropped, prints `digit` and appends it to the decimal digits of `log`.
struct Guard<'a> {
    log: &'a DeviceCell<u64>,
    digit: u64,
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.log.set(self.log.get() * 10 + self.digit);
        dprint!("{}", self.digit);
    }
}

/// Runs its closure when dropped.
struct Defer<F: FnMut()>(F);

impl<F: FnMut()> Drop for Defer<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Runs `body` on one element, `input`. Asserts its panic message, and the digits of its dropped guards.
#[track_caller]
fn assert_drop_order(
    input: u64,
    expected_message: &str,
    expected_digits: u64,
    body: impl Fn(&DeviceCell<u64>, u64) + Sync,
) {
    let (inputs, mut log) = (DeviceVec::from([input]), DeviceVec::from([0]));
    let cells = log.cells();
    let mut message = String::new();
    let output =
        capture(|| message = catch_panic_message(|| inputs.for_each(|input| body(&cells[0], input))));
    assert!(message.starts_with(expected_message), "{message}");
    assert_eq!(log, [expected_digits]);
    assert_eq!(output, expected_digits.to_string());
}

#[test]
fn live_guards_of_nested_frames_are_dropped_in_order() {
    #[inline(never)]
    fn divide(moved: Guard, divisor: u64) -> u64 {
        let _local = Guard { log: moved.log, digit: 2 };
        7 / divisor
    }
    assert_drop_order(0, "attempt to divide by zero", 12345, |log, divisor| {
        let _outer = Guard { log, digit: 5 };
        let _present = (divisor == 0).then(|| Guard { log, digit: 4 });
        let _absent = (divisor == 1).then(|| Guard { log, digit: 8 });
        drop(Guard { log, digit: 1 });
        let quotient = divide(Guard { log, digit: 3 }, divisor);
        let _unreached = Guard { log, digit: quotient };
    });
}

#[test]
fn guards_are_dropped_through_recursion_and_indirect_calls() {
    fn descend(log: &DeviceCell<u64>, depth: u64) {
        let _guard = Guard { log, digit: depth };
        assert!(depth != 1, "bottom");
        black_box(descend as fn(&DeviceCell<u64>, u64))(log, depth - 1);
    }
    assert_drop_order(4, "bottom", 123456, |log, depth| {
        let _outer = Guard { log, digit: 6 };
        black_box::<&dyn Fn()>(&|| {
            let _inner = Guard { log, digit: 5 };
            descend(log, depth);
        })();
    });
}

#[test]
fn a_destructor_writes_through_a_mutable_reference_and_observes_the_panic() {
    let mut values = DeviceVec::from([1u32, 2, 3]);
    let message = catch_panic_message(|| {
        values.for_each_mut(|value| {
            let original = *value;
            let _guard = Defer(|| *value += if std::thread::panicking() { 100 } else { 10 });
            assert!(original != 2, "two");
        });
    });
    assert!(message.starts_with("two\n") && message.ends_with("on element 1"), "{message}");
    assert_eq!(values, [11, 102, 13]);
}

#[test]
fn host_only_code_in_an_unreached_cleanup_path_is_accepted() {
    let results = DeviceVec::from([1u32, 2]).transform(|divisor| {
        let guard = Defer(|| println!("cleanup"));
        let quotient = 8 / divisor;
        std::mem::forget(guard);
        quotient
    });
    assert_eq!(results, [8, 4]);
}

/// On the CPU, this aborts the process.
#[test]
#[ignore = "needs a GPU"]
fn a_stack_overflow_drops_the_guards_of_outer_frames() {
    fn count_frames(depth: u64) -> u64 {
        if depth == 0 { 0 } else { black_box(count_frames(depth - 1)) + 1 }
    }
    Device::cuda(0).scope(|| {
        assert_drop_order(10_000_000, "stack overflow", 1, |log, depth| {
            let _guard = Guard { log, digit: 1 };
            black_box(count_frames(depth));
        });
    });
}

/// On the CPU, this aborts the process.
#[test]
#[ignore = "needs a GPU"]
fn a_panic_in_a_destructor_skips_the_remaining_destructors_of_its_element() {
    let mut values = Device::cuda(0).scope(|| DeviceVec::from([0u32, 1, 2, 3]));
    let message = catch_panic_message(|| {
        values.for_each_mut(|value| {
            let original = *value;
            let _outer = Defer(|| *value += 10);
            let _inner = Defer(|| assert!(original != 0, "second"));
            assert!(original > 1, "first");
        });
    });
    assert!(message.starts_with("first\n"), "{message}");
    assert_eq!(values, [0, 11, 12, 13]);
}

#[test]
fn atomics_work_on_local_variables() {
    fn count_calls(counter: &AtomicU32, depth: u32) {
        counter.fetch_add(1, Relaxed);
        for smaller in 0..depth {
            count_calls(counter, smaller);
        }
    }
    let results = DeviceVec::from([0, 1, 5]).transform(|depth| {
        let (counter, flag) = (AtomicU32::new(0), AtomicU8::new(0));
        count_calls(&counter, depth);
        let update: &dyn Fn() -> bool = &|| {
            counter.store(counter.load(Acquire) + 100, Release);
            flag.compare_exchange(1, 7, SeqCst, SeqCst).is_err() && flag.fetch_max(3, SeqCst) == 0
        };
        (black_box(update)(), counter.load(SeqCst), flag.swap(0, Relaxed))
    });
    assert_eq!(results, [(true, 101, 3), (true, 102, 3), (true, 132, 3)]);
}

#[test]
fn statics_may_form_cycles() {
    struct Node {
        value: u32,
        next: &'static Node,
        get_first: fn() -> &'static Node,
    }
    static FIRST: Node = Node { value: 1, next: &SECOND, get_first: || &FIRST };
    static SECOND: Node = Node { value: 2, next: &FIRST, get_first: || &FIRST };
    static LOOP: Node = Node { value: 3, next: &LOOP, get_first: || &SECOND };
    let results = counting(0..6usize).transform(|index| {
        let node = (0..index / 2).fold([&FIRST, &LOOP][index % 2], |node, _| node.next);
        node.value * 10 + (node.get_first)().value
    });
    assert_eq!(results, [11, 32, 21, 32, 11, 32]);
}

#[test]
fn a_local_array_of_64_kb_fits_in_the_frame() {
    let results = DeviceVec::from([5usize, 15_999]).transform(|index| {
        let mut table = [1u32; 16_000];
        table[index] = 7;
        black_box(&table)[5]
    });
    assert_eq!(results, [7, 1]);
}
