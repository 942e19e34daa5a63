//! Generic code over sequences, and `HostVec` as a `Vec` while the prelude is imported.

use gpu_algos::prelude::*;

#[test]
fn the_programs_of_the_libraries_page_pass() {
    include!(concat!(env!("OUT_DIR"), "/libraries.rs"));
}

#[test]
fn a_host_vec_has_the_methods_of_a_vec() {
    let mut numbers = HostVec::from([3, 1, 1, 2]);
    assert_eq!(numbers.iter().copied().filter(|&n| n > 1).sum::<i32>(), 5);
    assert_eq!((numbers.first(), numbers.get(1..3), numbers.last()), (Some(&3), Some(&[1, 1][..]), Some(&2)));
    numbers.iter_mut().for_each(|n| *n *= 2);
    numbers.sort_by_key(|n| *n);
    let mut call_count = 0;
    numbers.retain(|&n| (call_count += 1, n < 6).1);
    numbers.dedup();
    assert_eq!((call_count, numbers.binary_search(&4), numbers.to_vec()), (4, Ok(1), vec![2, 4]));

    let mut names = HostVec::from(["b".to_owned(), "a".to_owned()]);
    names.sort();
    assert_eq!(names.concat(), "ab");
}

#[test]
fn every_partially_ordered_element_is_a_sort_key() {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Version(u16, u16);

    let mut versions = HostVec::from([Version(1, 2), Version(0, 9)]);
    versions.sort();
    assert_eq!(versions, [Version(0, 9), Version(1, 2)]);

    let mut points = DeviceVec::from([(2u32, 0.0f32), (1, f32::NAN), (1, 0.5), (1, -1.0)]);
    points.sort_by_key(|point| (point.0, point.1));
    assert_eq!(format!("{points:?}"), "[(1, -1.0), (1, 0.5), (1, NaN), (2, 0.0)]");
}

#[test]
fn another_crate_can_implement_sequence() {
    struct Samples(DeviceVec<u32>);

    impl<'a> Sequence for &'a Samples {
        type Item = u32;
        type Source = gpu_algos::source::Read<'a, u32>;
        type Space = Device;

        fn iter(self) -> gpu_algos::Slice<'a, u32> {
            self.0.iter()
        }
    }
    assert_eq!(Samples(DeviceVec::from([1, 2])).last(), Some(2));
}
