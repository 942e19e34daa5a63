//! Work in several streams of one device.

use gpu_algos::prelude::*;
use gpu_algos_tests::catch_panic_message;

/// On a GPU this takes milliseconds, and the host does not wait for it.
fn add_one_slowly(numbers: &DeviceVec<u32>) -> DeviceVec<u32> {
    let round_count = if numbers.device().is_gpu() { 100_000 } else { 1 };
    numbers.transform(move |n| (0..round_count).fold(n, |n, _| std::hint::black_box(n)).wrapping_add(1))
}

#[test]
fn a_vector_is_transferred_between_streams_in_order() {
    let mut numbers = DeviceVec::filled(5000, 0);
    for number in [1, 2, 0, 63, 1] {
        numbers = add_one_slowly(&numbers).into_device(Device::current().stream(number));
    }
    assert_eq!(numbers.to_device(Device::current()), [5; 5000]);
    assert_eq!(
        catch_panic_message(|| Device::current().stream(64)),
        "the number of a stream is 64, and the limit is 63"
    );
}

#[test]
fn memory_that_one_stream_still_reads_is_not_reused_by_another() {
    let [slow, fast] = [3, 4].map(|number| Device::current().stream(number));
    for _ in 0..3 {
        let input = slow.scope(|| DeviceVec::filled(5000, 1));
        let (_pending_result, result) = (add_one_slowly(&input), add_one_slowly(&input));
        drop(input);
        let other = fast.scope(|| DeviceVec::filled(5000, 9u32));
        assert!(other == [9; 5000] && result == [2; 5000]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn vectors_of_two_streams_cannot_be_combined() {
    let [a, b] = [0, 5].map(|number| Device::cuda(0).stream(number).scope(|| DeviceVec::from([0u32])));
    assert!(
        catch_panic_message(|| a.zip(&b))
            .contains("both cuda:0 and cuda:0 (stream 5); move it with `into_device`")
    );
    let view = b.view();
    assert!(
        catch_panic_message(|| a.transform(move |i| view[i as usize]))
            .contains("the device and stream that hold")
    );
}
