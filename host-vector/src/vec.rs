//! The vector in host memory.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use bytemuck::{AnyBitPattern, NoUninit, Zeroable};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A vector in host memory: Thrust's `host_vector`.
///
/// It dereferences to a [`Vec`], and converts to and from one for free. With gpu-algos's prelude it
/// also has the algorithms of `DeviceVec`, run on the CPU's cores. Where such an algorithm has the name of a
/// `Vec` method but another signature, as `iter` and `retain` do, the name means the `Vec` method.
///
/// # Examples
///
/// ```
/// use host_vector::HostVec;
///
/// let mut numbers: HostVec<i32> = (0..3).collect();
/// numbers.push(7);
/// numbers[0] = 5;
/// assert_eq!(numbers, [5, 1, 2, 7]);
/// ```
#[derive(Clone, Eq, PartialOrd)]
pub struct HostVec<T>(Vec<T>);

impl<T> HostVec<T> {
    /// An empty vector.
    ///
    /// ```
    /// assert!(host_vector::HostVec::<u8>::new().is_empty());
    /// ```
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// An empty vector with at least `capacity`.
    ///
    /// ```
    /// assert!(host_vector::HostVec::<u8>::with_capacity(9).capacity() >= 9);
    /// ```
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    /// `len` copies of `value`.
    ///
    /// ```
    /// assert_eq!(host_vector::HostVec::filled(3, 'x'), ['x'; 3]);
    /// ```
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; len])
    }

    /// `len` elements whose bytes are all zero.
    ///
    /// ```
    /// assert_eq!(host_vector::HostVec::<f32>::zeroed(2), [0.0, 0.0]);
    /// ```
    pub fn zeroed(len: usize) -> Self
    where
        T: Zeroable,
    {
        Self(bytemuck::zeroed_vec(len))
    }

    /// The same bytes as elements of another type. They are copied if the alignments differ.
    ///
    /// # Panics
    ///
    /// If the bytes are not a whole number of `U`s.
    ///
    /// ```
    /// assert_eq!(host_vector::HostVec::from([1.0f32]).cast::<u32>(), [0x3f80_0000]);
    /// ```
    #[track_caller]
    pub fn cast<U: NoUninit + AnyBitPattern>(self) -> HostVec<U>
    where
        T: NoUninit,
    {
        cast_len::<T, U>(self.len());
        HostVec(
            bytemuck::try_cast_vec(self.0)
                .unwrap_or_else(|(_, elements)| bytemuck::pod_collect_to_vec(&elements)),
        )
    }
}

/// Defines inherent methods, which take precedence over the parallel algorithms with the same names.
macro_rules! forward_to_vec {
    ($($name:ident$(<$($generic:ident),*>)?(&$($mutable:ident)? $(, $argument:ident: $type:ty)?) -> $result:ty
        $(where [$($bounds:tt)*])?;)*) => {
        impl<T> HostVec<T> {$(
            #[doc = concat!("`Vec`'s sequential `", stringify!($name), "`.")]
            pub fn $name$(<$($generic),*>)?(&$($mutable)? self $(, $argument: $type)?) -> $result
            $(where $($bounds)*)?
            {
                self.0.$name($($argument)?)
            }
        )*}
    };
}

forward_to_vec! {
    iter(&) -> std::slice::Iter<'_, T>;
    iter_mut(&mut) -> std::slice::IterMut<'_, T>;
    get<I>(&, index: I) -> Option<&I::Output> where [I: std::slice::SliceIndex<[T]>];
    first(&) -> Option<&T>;
    last(&) -> Option<&T>;
    fill_with(&mut, function: impl FnMut() -> T) -> ();
    retain(&mut, predicate: impl FnMut(&T) -> bool) -> ();
    dedup(&mut) -> () where [T: PartialEq];
    dedup_by(&mut, is_equal: impl FnMut(&mut T, &mut T) -> bool) -> ();
    sort_by_key<K>(&mut, key: impl FnMut(&T) -> K) -> () where [K: Ord];
    is_sorted(&) -> bool where [T: PartialOrd];
    partition_point(&, predicate: impl FnMut(&T) -> bool) -> usize;
    binary_search(&, value: &T) -> Result<usize, usize> where [T: Ord];
}

/// Returns the number of `U`s in the bytes of `len` `T`s. Panics if that is not a whole number.
#[doc(hidden)]
#[track_caller]
pub fn cast_len<T, U>(len: usize) -> usize {
    let (bytes, size) = (len * size_of::<T>(), size_of::<U>());
    if size_of::<T>() == size {
        return len;
    }
    assert!(bytes.is_multiple_of(size), "cannot cast {bytes} bytes to elements of {size} bytes");
    bytes / size.max(1)
}

impl<T> Default for HostVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for HostVec<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for HostVec<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> AsRef<[T]> for HostVec<T> {
    fn as_ref(&self) -> &[T] {
        &self.0
    }
}

impl<T> AsMut<[T]> for HostVec<T> {
    fn as_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> From<Vec<T>> for HostVec<T> {
    fn from(elements: Vec<T>) -> Self {
        Self(elements)
    }
}

impl<T: Clone> From<&[T]> for HostVec<T> {
    fn from(elements: &[T]) -> Self {
        Self(elements.into())
    }
}

impl<T, const N: usize> From<[T; N]> for HostVec<T> {
    fn from(elements: [T; N]) -> Self {
        Self(elements.into())
    }
}

impl<T> From<HostVec<T>> for Vec<T> {
    fn from(host: HostVec<T>) -> Self {
        host.0
    }
}

impl<T> FromIterator<T> for HostVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(Vec::from_iter(elements))
    }
}

impl<T, Item> Extend<Item> for HostVec<T>
where
    Vec<T>: Extend<Item>,
{
    fn extend<I: IntoIterator<Item = Item>>(&mut self, elements: I) {
        self.0.extend(elements);
    }
}

impl<T> IntoIterator for HostVec<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a HostVec<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut HostVec<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for HostVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: std::hash::Hash> std::hash::Hash for HostVec<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

macro_rules! implement_equality {
    ($([$($generics:tt)*] $left:ty, $right:ty;)*) => {$(
        impl<T: PartialEq, $($generics)*> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}

implement_equality! {
    [] HostVec<T>, HostVec<T>;
    [] HostVec<T>, Vec<T>;
    [] HostVec<T>, [T];
    [] HostVec<T>, &[T];
    [const N: usize] HostVec<T>, [T; N];
    [] Vec<T>, HostVec<T>;
}

/// Implements `approx`'s three traits for a vector, given its conversion to a slice.
#[doc(hidden)]
#[macro_export]
macro_rules! implement_approx {
    ($vector:ident $(where T: $bound:path)?, |$operand:ident| $slice:expr) => {
        impl<T: AbsDiffEq<Epsilon: Clone> $(+ $bound)?> AbsDiffEq for $vector<T> {
            type Epsilon = T::Epsilon;

            fn default_epsilon() -> T::Epsilon {
                T::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: T::Epsilon) -> bool {
                let [left, right] = [self, other].map(|$operand| $slice);
                left[..].abs_diff_eq(&right[..], epsilon)
            }
        }

        impl<T: RelativeEq<Epsilon: Clone> $(+ $bound)?> RelativeEq for $vector<T> {
            fn default_relative_epsilon() -> T::Epsilon {
                T::default_relative_epsilon()
            }

            fn default_max_relative() -> T::Epsilon {
                T::default_max_relative()
            }

            fn relative_eq(&self, other: &Self, epsilon: T::Epsilon, relative: T::Epsilon) -> bool {
                let [left, right] = [self, other].map(|$operand| $slice);
                left[..].relative_eq(&right[..], epsilon, relative)
            }
        }

        impl<T: UlpsEq<Epsilon: Clone> $(+ $bound)?> UlpsEq for $vector<T> {
            fn default_max_ulps() -> u32 {
                T::default_max_ulps()
            }

            fn ulps_eq(&self, other: &Self, epsilon: T::Epsilon, max_ulps: u32) -> bool {
                let [left, right] = [self, other].map(|$operand| $slice);
                left[..].ulps_eq(&right[..], epsilon, max_ulps)
            }
        }
    };
}

implement_approx!(HostVec, |host| host.as_slice());
