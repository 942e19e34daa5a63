//! `DeviceVec` and `HostVec` as containers.

use gpu_algos::approx::{assert_abs_diff_eq, assert_relative_eq, assert_relative_ne, assert_ulps_eq};
use gpu_algos::prelude::*;
use gpu_algos::{Error, SliceMut};
use gpu_algos_tests::{assert_slices_eq, catch_panic_message, generate_random_words, scale_len_for_device};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[derive(Clone, Debug)]
enum Edit {
    Push(u16),
    Pop,
    Resize(usize, u16),
    Extend(Vec<u16>),
    Truncate(usize),
    Set(usize, u16),
    Swap(usize, usize),
    Fill(usize, u16),
    Shrink,
    Duplicate,
}

fn generate_edits() -> impl Strategy<Value = Vec<Edit>> {
    let (index, value) = (0..300usize, any::<u16>());
    let edit = prop_oneof![
        value.prop_map(Edit::Push),
        Just(Edit::Pop),
        (index.clone(), value).prop_map(|(len, value)| Edit::Resize(len, value)),
        prop::collection::vec(value, 0..40).prop_map(Edit::Extend),
        index.clone().prop_map(Edit::Truncate),
        (index.clone(), value).prop_map(|(index, value)| Edit::Set(index, value)),
        (index.clone(), index.clone()).prop_map(|(a, b)| Edit::Swap(a, b)),
        (index, value).prop_map(|(start, value)| Edit::Fill(start, value)),
        Just(Edit::Shrink),
        Just(Edit::Duplicate),
    ];
    prop::collection::vec(edit, 0..25)
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn edit_sequences_match_a_vec_model(edits in generate_edits()) {
        let (mut device, mut model) = (DeviceVec::new(), Vec::new());
        for edit in edits {
            let len = model.len();
            match edit {
                Edit::Push(value) => (device.push(value), model.push(value)).0,
                Edit::Pop => prop_assert_eq!(device.pop(), model.pop()),
                Edit::Resize(len, value) => (device.resize(len, value), model.resize(len, value)).0,
                Edit::Extend(values) => (device.extend(&values), model.extend(&values)).0,
                Edit::Truncate(len) => (device.truncate(len), model.truncate(len)).0,
                Edit::Set(index, value) if len > 0 => (device.set(index % len, value), model[index % len] = value).0,
                Edit::Swap(a, b) if len > 0 => (device.swap(a % len, b % len), model.swap(a % len, b % len)).0,
                Edit::Fill(start, value) => (device.slice_mut(start.min(len)..).fill(value), model[start.min(len)..].fill(value)).0,
                Edit::Duplicate if len < 1000 => (device.extend_from(&device.clone()), model.extend_from_within(..)).0,
                _ => device.shrink_to_fit(),
            }
            prop_assert_eq!(device.to_vec(), &model[..]);
            prop_assert_eq!(device.get(len / 2), model.get(len / 2).copied());
        }
    }
}

#[test]
fn conversions_preserve_the_elements() {
    for len in [0, 1, 1000, scale_len_for_device(3_000_000) as usize + 1] {
        let words = generate_random_words(2, len);
        let host = HostVec::from(words.clone());
        let copies = [
            DeviceVec::from(&host),
            DeviceVec::from(&words[..]),
            DeviceVec::from(host.clone()),
            words.iter().copied().collect(),
        ];
        for device in copies {
            assert!(device.to_host() == host && device.clone() == device);
            assert_slices_eq(&Vec::from(device), &words);
        }
    }
}

#[test]
fn transfers_of_any_size_and_offset_preserve_every_byte() {
    let max_len = if Device::current().is_gpu() { 70 << 20 } else { 1 << 20 };
    let bytes =
        Vec::from_iter((0..max_len + 5000u32).map(|index| (index.wrapping_mul(0x9e37_79b9) >> 24) as u8));
    let lengths = std::iter::successors(Some(30_000), |len| Some(len * 7 / 4 + 1))
        .take_while(|&len| len < max_len as usize);
    for (len, offset) in lengths.chain([max_len as usize]).zip([0, 1, 4099].into_iter().cycle()) {
        let (source, mut downloaded) = (&bytes[offset..offset + len], vec![7; len + 2]);
        // The second upload starts while the first may still be in flight.
        let [first, second] = [source, &source[1..]].map(DeviceVec::from);
        first.copy_to_slice(&mut downloaded[1..=len]);
        assert!(
            downloaded[1..=len] == *source && [downloaded[0], downloaded[len + 1]] == [7; 2],
            "a transfer of {len} bytes at offset {offset} is corrupt"
        );
        assert!(
            second.slice(2..).to_vec() == source[3..],
            "a transfer of {len} bytes at offset {offset} is corrupt"
        );
    }
}

#[test]
fn equality_compares_every_element() {
    let ones = DeviceVec::filled(200_001, 1.0f32);
    for index in [0, 100_000, 200_000] {
        let mut other = ones.clone();
        other.set(index, 2.0);
        assert!(ones != other && ones != other.to_vec() && ones.to_device(Device::cpu()) != other);
    }
    assert_ne!(DeviceVec::from([1]), DeviceVec::from([1, 1]));
    assert_ne!(DeviceVec::from([f32::NAN]), DeviceVec::from([f32::NAN]));
    assert_eq!(DeviceVec::from([0.0]), DeviceVec::from([-0.0]));
}

#[test]
fn floats_compare_approximately() {
    let (exact, approximate) = ([1.0, 0.3], [1.0, 0.1 + 0.2]);
    assert_relative_eq!(DeviceVec::from(exact), DeviceVec::from(approximate));
    assert_ulps_eq!(HostVec::from(exact), HostVec::from(approximate));
    assert_abs_diff_eq!(DeviceVec::from([1.0]), DeviceVec::from([1.05]), epsilon = 0.1);
    assert_relative_ne!(DeviceVec::from([1.0]), DeviceVec::from([1.05]));
    assert_relative_ne!(HostVec::from([1.0]), HostVec::from([1.0, 1.0]));
}

#[test]
fn debug_output_matches_vec() {
    let mut numbers = DeviceVec::from([1.5, 2.0, -0.0]);
    assert_eq!(format!("{numbers:#.2?}"), format!("{:#.2?}", numbers.to_vec()));
    assert_eq!(format!("{:?} {:?}", numbers.to_host(), numbers.slice(1..2)), "[1.5, 2.0, -0.0] [2.0]");
    assert_eq!(format!("{:?}", numbers.slice_mut(..0)), "[]");
}

#[test]
fn casts_preserve_the_bytes() {
    #[derive(Clone, Copy, Debug, PartialEq, gpu_algos::bytemuck::Pod, gpu_algos::bytemuck::Zeroable)]
    #[bytemuck(crate = "gpu_algos::bytemuck")]
    #[repr(C, align(4096))]
    struct Page([u64; 512]);

    let words = generate_random_words(3, 1024);
    let bytes: &[u8] = gpu_algos::bytemuck::cast_slice(&words);
    assert_eq!(DeviceVec::from(&words).cast::<u8>(), bytes);
    assert_eq!(HostVec::from(bytes).cast::<u64>(), words);
    assert_eq!(
        DeviceVec::from(bytes).cast::<Page>().transform(|page| page.0[511]),
        [words[511], words[1023]]
    );
    assert_eq!(
        catch_panic_message(|| DeviceVec::from([0u8; 5]).cast::<u32>()),
        "cannot cast 5 bytes to elements of 4 bytes"
    );
}

#[test]
fn zero_sized_elements_work() {
    let mut units = DeviceVec::filled(5, ());
    units.push(());
    assert_eq!(units.to_vec(), [(); 6]);
    assert_eq!(units.enumerate().transform(|(i, ())| i), [0, 1, 2, 3, 4, 5]);
    assert_eq!(gpu_algos::capture(|| units.slice(2..).for_each(|()| dprint!("."))), "....");
    assert_eq!(DeviceVec::from([1, 2]).transform(|_| ()).len(), 2);
}

#[test]
fn invalid_ranges_and_lengths_panic_with_their_values() {
    let (mut three_items, two_items) = (DeviceVec::from([1, 2, 3]), DeviceVec::from([1, 2]));
    let (low, high) = (1, 2);
    assert_eq!(
        catch_panic_message(|| three_items.slice(1..5).len()),
        "range 1..5 is out of bounds for length 3"
    );
    assert_eq!(
        catch_panic_message(|| three_items.slice_mut(4..).len()),
        "range 4..3 is out of bounds for length 3"
    );
    assert_eq!(catch_panic_message(|| three_items.slice(high..low).len()), "range 2..1 starts after it ends");
    assert!(
        catch_panic_message(|| three_items.slice(..=usize::MAX).len()).contains("out of bounds for length 3")
    );
    assert_eq!(
        catch_panic_message(|| three_items.zip(&two_items).len()),
        "cannot zip sequences of lengths 3 and 2"
    );
    assert_eq!(
        catch_panic_message(|| three_items.copy_from(&two_items)),
        "cannot copy 2 elements to a target of length 3"
    );
    assert_eq!(
        catch_panic_message(|| three_items.set(3, 0)),
        "index out of bounds: the len is 3 but the index is 3"
    );
    assert!(catch_panic_message(|| counting(0..=u64::MAX).len()).contains("more than usize::MAX items"));
    assert_eq!(three_items, [1, 2, 3]);
}

#[test]
fn out_of_memory_is_reported_and_preserves_the_vector() {
    let mut numbers = DeviceVec::from([1u32]);
    let error = DeviceVec::<u32>::try_zeroed(1 << 50).unwrap_err();
    std::assert_matches!(error, Error::OutOfMemory { bytes, .. } if bytes == 4 << 50);
    assert!(
        catch_panic_message(|| numbers.resize(1 << 50, 0)).contains("cannot allocate 4503599627370496 bytes")
    );
    assert!(catch_panic_message(|| counting(0..usize::MAX).transform(|i| i)).starts_with("out of memory"));
    assert_eq!(numbers, [1]);
}

#[test]
fn vectors_are_send_and_sync() {
    fn assert_thread_safe<T: Send + Sync + std::panic::RefUnwindSafe>(value: T) -> T {
        value
    }
    let numbers = assert_thread_safe(DeviceVec::from([1, 2]));
    let mut output = DeviceVec::zeroed(4);
    let (front, back): (SliceMut<i32>, _) = assert_thread_safe(output.slice_mut(..).split_at(2));
    std::thread::scope(|scope| {
        for (mut half, factor) in [(front, 10), (back, 100)] {
            let numbers = &numbers;
            scope.spawn(move || half.copy_from(numbers.map(|n| n * factor)));
        }
    });
    assert_eq!(std::thread::spawn(move || output.to_vec()).join().unwrap(), [10, 20, 100, 200]);
}
