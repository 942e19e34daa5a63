use crate::generate_words;
use gpu_algos::prelude::*;
use std::cell::{Cell, RefCell};
use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::{NonZeroU32, Saturating, Wrapping};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Shape {
    Circle(f32),
    Rectangle { width: u8, height: u64 },
    Empty,
}

fn make_shape(word: u64) -> Shape {
    match word % 3 {
        0 => Shape::Circle(word as f32),
        1 => Shape::Rectangle { width: word as u8, height: word / 3 },
        _ => Shape::Empty,
    }
}

trait Area {
    fn area(&self) -> f64;
}

impl Area for Shape {
    fn area(&self) -> f64 {
        match *self {
            Self::Circle(radius) => std::f64::consts::PI * f64::from(radius * radius),
            Self::Rectangle { width, height } => f64::from(width) * height as f64,
            Self::Empty => 0.0,
        }
    }
}

impl Area for u64 {
    fn area(&self) -> f64 {
        *self as f64
    }
}

#[test]
fn enums_and_layouts() {
    #[derive(Clone, Copy, Debug)]
    #[repr(C, packed)]
    struct Packed(u8, u64, u16);

    union WordOrHalves {
        word: u64,
        halves: [u32; 2],
    }

    assert_matches_host!(
        generate_words(300).into_iter().map(make_shape).collect::<Vec<_>>(),
        |s| s.area(),
        (s == Shape::Empty, s < Shape::Circle(9.0)),
        Some(Some(s))
    );
    assert_matches_host!(
        generate_words(300),
        |w| make_shape(w),
        NonZeroU32::new(w as u32 % 4),
        char::from_u32(w as u32 % 0x12_0000).map(|c| (
            c,
            c.len_utf8(),
            c.is_alphabetic(),
            c.to_lowercase().next()
        )),
        u8::try_from(w).map_err(|_| w as i16),
        (|| Some(w.checked_sub(5)?.checked_mul(1 << 20)? + 1))(),
        match w {
            0 => 'a',
            1..=9 => 'b',
            100 | 200 => 'c',
            w if w % 2 == 0 => 'd',
            _ => 'e',
        },
        Packed(w as u8, w, !w as u16),
        // SAFETY: both fields have 8 bytes and no padding, and every bit pattern is valid for `halves`.
        unsafe { WordOrHalves { word: w }.halves },
        (Wrapping(w) * Wrapping(w), Saturating(w as u8) + Saturating(200)),
        Duration::from_nanos(w).checked_mul(3).map(|time| (time.as_millis(), time.as_secs_f32())),
        std::net::Ipv4Addr::from(w as u32).is_private(),
    );
    let packed_inputs = generate_words(300).into_iter().map(|w| Packed(1, w, 2)).collect::<Vec<_>>();
    assert_matches_host!(packed_inputs, |p| p.1 ^ u64::from(p.2) ^ u64::from(p.0));

    let mut options = DeviceVec::from([7, 0, 1].map(NonZeroU32::new));
    options.slice_mut(..1).for_each_mut(|option| *option = None);
    assert_eq!(options, [0, 0, 1].map(NonZeroU32::new));
}

#[test]
fn slices_and_iterators() {
    let inputs: Vec<[u8; 24]> = generate_words(900)
        .chunks(3)
        .map(|words| gpu_algos::bytemuck::cast([words[0], words[1], words[2]]))
        .collect();
    assert_matches_host!(
        inputs,
        |a| {
            let mut a = a;
            a.sort_unstable();
            a
        },
        {
            let mut a = a;
            a.sort_unstable_by_key(|&byte| (byte % 7, byte));
            (a, a.binary_search_by_key(&(3, 3), |&byte| (byte % 7, byte)).is_ok())
        },
        {
            let mut a = a;
            *a.select_nth_unstable(11).1
        },
        {
            let (mut a, rotation) = (a, a[0] as usize % 24);
            a.rotate_left(rotation);
            a.reverse();
            a
        },
        {
            let (mut a, n) = (a, a[1] as usize % 12);
            a.copy_within(n..n + 12, 5);
            a[..n].fill(9);
            a
        },
        (a[..12] == a[12..], a[..a[0] as usize % 9].cmp(&a[8..16]), a.contains(&7), a.starts_with(&[0])),
        a.windows(3).filter(|w| w[0] < w[2]).count(),
        a.chunks(5).map(|chunk| chunk.iter().map(|&byte| u32::from(byte)).sum::<u32>()).max(),
        a.iter()
            .rev()
            .skip(3)
            .step_by(2)
            .zip(1u32..)
            .map(|(&byte, i)| u32::from(byte) * i)
            .reduce(|x, y| x ^ y),
        a.split(|&byte| byte == 0)
            .map(<[u8]>::len)
            .fold((0, 0), |(count, max_len), len| (count + 1, len.max(max_len))),
        a.iter()
            .scan(0u8, |sum, &byte| {
                *sum = sum.checked_add(byte)?;
                Some(*sum)
            })
            .last(),
        a.iter().flat_map(|byte| [byte >> 4, byte & 15]).cycle().take(100).position(|digit| digit == 15),
        a.iter().copied().enumerate().min_by_key(|&(_, byte)| byte),
        a.map(|byte| f32::from(byte) / 3.0),
        str::from_utf8(&a[..4]).map(str::len).map_err(|error| error.valid_up_to()),
        (
            a.is_ascii(),
            a.escape_ascii().count(),
            std::ffi::CStr::from_bytes_until_nul(&a).map(|text| text.count_bytes()).ok()
        ),
        BuildHasherDefault::<DefaultHasher>::default().hash_one(a),
    );
}

const TEXTS: [&str; 6] = [
    "",
    "héllo wörld",
    "  -1234 ",
    "3.25e2",
    "a,b,,c",
    "The quick brown fox jumps over the lazy dog, twice over",
];

/// A buffer and its used length: a target for `write!` that needs no heap allocation.
#[derive(Clone, Copy, Debug)]
struct StackString([u8; 64], usize);

impl Write for StackString {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.get_mut(self.1..self.1 + text.len()).ok_or(std::fmt::Error)?.copy_from_slice(text.as_bytes());
        self.1 += text.len();
        Ok(())
    }
}

#[test]
fn strings() {
    assert_matches_host!(
        Vec::from_iter(0..TEXTS.len()),
        |i| (TEXTS[i].chars().count(), TEXTS[i].chars().next_back(), TEXTS[i].char_indices().nth(2)),
        (TEXTS[i].find('o'), TEXTS[i].rfind("o"), TEXTS[i].contains("lazy dog")),
        (TEXTS[i].split(',').count(), TEXTS[i].split_whitespace().map(str::len).max()),
        TEXTS[i].trim().parse::<i32>().ok(),
        TEXTS[i].parse::<f64>().ok(),
        (TEXTS[i] == "3.25e2", TEXTS[i] < "b", TEXTS[i].eq_ignore_ascii_case("A,B,,C")),
        TEXTS[i].encode_utf16().map(u32::from).sum::<u32>(),
        {
            let mut buffer = StackString([0; 64], 0);
            (write!(buffer, "{i:#04x} {:>9?}", TEXTS[i]).is_ok(), buffer)
        },
        {
            let mut buffer = StackString([0; 64], 0);
            write!(buffer, "{:.3} {:?}", i as f32 / 7.0, make_shape(i as u64)).unwrap();
            buffer
        },
    );
}

/// The driver's load time is superlinear in the PTX size. The filter matches the name of the test `strings`.
#[test]
fn formatting_kernels_are_below_the_ptx_size_limit() {
    let kernels = gpu_algos::audit::kernels().flatten();
    let sizes = kernels.filter(|kernel| kernel.name.contains("strings::")).map(|kernel| kernel.ptx.len());
    let max_ptx_bytes = sizes.max().expect("no kernel name contains `strings::`");
    assert!(
        max_ptx_bytes < 1 << 20,
        "the largest kernel has {max_ptx_bytes} bytes of PTX, expected less than 1 MiB"
    );
}

static TABLE: [u32; 32_768] = {
    let (mut table, mut i) = ([0; 32_768], 0);
    while i < table.len() {
        table[i] = (i as u32).wrapping_mul(2_654_435_761);
        i += 1;
    }
    table
};
static NESTED: [(&str, &[u16], &Shape); 2] =
    [("one", &[1], &Shape::Empty), ("three", &[1, 2, 3], &Shape::Circle(2.0))];
static OPERATIONS: [fn(u64) -> u64; 3] = [u64::reverse_bits, |w| w / 3, u64::isqrt];
static AREAS: [&(dyn Area + Sync); 2] = [&Shape::Circle(1.0), &7u64];

fn fibonacci(n: u64) -> u64 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

fn ackermann(m: u64, n: u64) -> u64 {
    match (m, n) {
        (0, n) => n + 1,
        (m, 0) => ackermann(m - 1, 1),
        (m, n) => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

fn quicksort(items: &mut [u8]) {
    let Some((&mut pivot, rest)) = items.split_last_mut() else { return };
    let mut smaller_count = 0;
    for index in 0..rest.len() {
        if rest[index] < pivot {
            rest.swap(index, smaller_count);
            smaller_count += 1;
        }
    }
    items.swap(smaller_count, items.len() - 1);
    quicksort(&mut items[..smaller_count]);
    quicksort(&mut items[smaller_count + 1..]);
}

struct DropRecorder<'a>(&'a Cell<u32>);

impl Drop for DropRecorder<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 2 + 1);
    }
}

#[test]
fn statics_pointers_and_recursion() {
    assert_matches_host!(
        generate_words(300),
        |w| TABLE[w as usize % TABLE.len()],
        {
            let (name, numbers, shape) = NESTED[w as usize % 2];
            (name.len(), numbers.iter().sum::<u16>(), *shape)
        },
        OPERATIONS[w as usize % 3](w),
        AREAS[w as usize % 2].area(),
        {
            let shape = make_shape(w);
            [&shape as &dyn Area, &w][w as usize / 3 % 2].area()
        },
        {
            let (mut sum, mut count) = (0u64, 0);
            let (mut add, mut increment) = (|v| sum ^= v, |_| count += 1);
            for i in 0..9 {
                [&mut add as &mut dyn FnMut(u64), &mut increment][(w >> i) as usize & 1](w >> i);
            }
            (sum, count)
        },
        {
            let (mut ascending, mut descending) = (0..w % 9, (0..w % 7).rev());
            let items: &mut dyn Iterator<Item = u64> =
                if w % 2 == 0 { &mut ascending } else { &mut descending };
            items.fold(0, |a, b| a * 10 + b)
        },
        [&w as &dyn std::any::Any, &1u8][w as usize % 2].downcast_ref::<u64>().copied(),
        fibonacci(w % 15),
        ackermann(2, w % 20),
        {
            let mut bytes = w.to_le_bytes();
            quicksort(&mut bytes);
            bytes
        },
        {
            let drops = Cell::new(0);
            (0..w % 4).for_each(|_| drop(DropRecorder(&drops)));
            drops.get()
        },
        {
            let cell = RefCell::new(w);
            *cell.borrow_mut() /= 2;
            let shared = cell.borrow();
            (*shared, cell.try_borrow_mut().is_err())
        },
        {
            let local = AtomicU32::new(w as u32);
            local.fetch_xor(5, Ordering::SeqCst);
            local.load(Ordering::Acquire)
        },
        {
            let mut large = [0u32; 1000];
            (0..1000).for_each(|i| large[i * 7 % 1000] = i as u32);
            large[w as usize % 1000]
        },
        std::hint::black_box(w) / std::hint::black_box(3),
        (std::panic::Location::caller().line(), std::panic::Location::caller().file().len()),
    );
}
