//! Compares `dprintf!` with glibc's `snprintf`, and tests the cases that C leaves undefined.

use gpu_algos::{capture, capture_bytes, dprintf, printf};

macro_rules! assert_prints {
    ($expected:expr, $($call:tt)+) => {
        assert_eq!(capture(|| dprintf!($($call)+)), $expected)
    };
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod against_glibc {
    use super::*;
    use gpu_algos::format::c::{self, Field};
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;
    use std::ffi::CString;

    macro_rules! snprintf {
        ($format:expr $(, $argument:expr)*) => {{
            let format = CString::new($format).unwrap();
            let mut text = vec![0u8; 1 << 17];
            // SAFETY: `text.len()` is the buffer's size, and each caller's arguments match its format.
            let len = unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr() $(, $argument)*) };
            text[..len as usize].escape_ascii().to_string()
        }};
    }

    macro_rules! assert_glibc_eq {
        ($format:literal $(, $argument:expr)*) => {
            assert_eq!(
                capture_bytes(|| dprintf!($format $(, $argument)*)).escape_ascii().to_string(),
                snprintf!($format $(, $argument)*),
                $format
            )
        };
    }

    /// A specifier chosen at run time. The macro takes only literals, so tests call the formatter directly.
    #[derive(Clone, Debug)]
    struct Specifier {
        flags: Vec<u8>,
        width: i32,
        precision: i32,
        conversion: u8,
    }

    macro_rules! assert_field {
        ($specifier:expr, $length:literal, $function:path, $argument:expr, $c_argument:expr) => {{
            let Specifier { flags, width, precision, conversion } = $specifier.clone();
            let mut out = b"<".to_vec();
            $function(
                &mut out,
                Field::new(&flags, conversion).with_width(width).with_precision(precision),
                $argument,
            );
            let format = [b"<%", &flags[..], b"*.*", $length, &[conversion]].concat();
            assert_eq!(out.escape_ascii().to_string(), snprintf!(format, width, precision, $c_argument));
        }};
    }

    fn arb_specifier(conversions: &'static [u8]) -> impl Strategy<Value = Specifier> {
        let flags = subsequence(b"-+ #0'".to_vec(), 0..=6).prop_shuffle();
        let precision = prop_oneof![2 => Just(-1), 6 => 0..8, 4 => -2..60, 1 => 0..1200];
        (flags, -30..30, precision, select(conversions)).prop_map(|(flags, width, precision, conversion)| {
            Specifier { flags, width, precision, conversion }
        })
    }

    fn arb_integer() -> impl Strategy<Value = i64> {
        let edges = vec![0, i64::MIN, i64::MAX, i32::MIN.into()];
        prop_oneof![1 => select(edges), 9 => (any::<i64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)]
    }

    fn arb_double() -> impl Strategy<Value = f64> {
        let edges = vec![0.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE, 5e-324];
        let magnitude = prop_oneof![
            select(edges),
            any::<u64>().prop_map(f64::from_bits),
            any::<u32>().prop_map(|bits| f32::from_bits(bits).into()),
            // Subnormals.
            (any::<u64>(), 12..64).prop_map(|(bits, shift)| f64::from_bits(bits >> shift)),
            (1.0..10.0, -45..45).prop_map(|(digits, power): (f64, _)| digits * 10f64.powi(power)),
            // Ties, in binary and in decimal.
            (0..4096, -70..20).prop_map(|(digits, power)| f64::from(digits) * 2f64.powi(power)),
            (0..200, 0..20).prop_map(|(digits, power)| f64::from(digits * 5) * 10f64.powi(power)),
            // Runs of nines, which carry.
            (1..18, -8..24).prop_map(|(nines, power)| (1.0 - 0.1f64.powi(nines)) * 10f64.powi(power)),
        ];
        (magnitude, any::<bool>()).prop_map(|(value, negative)| if negative { -value } else { value })
    }

    fn make_seeded_config(cases: u32) -> ProptestConfig {
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
    }

    proptest! {
        #![proptest_config(make_seeded_config(20_000))]

        #[test]
        fn floats_match(specifier in arb_specifier(b"fFeEgGaA"), value in arb_double()) {
            assert_field!(specifier, b"", c::write_float, &value, value);
        }
    }

    proptest! {
        #![proptest_config(make_seeded_config(2_000))]

        #[test]
        fn integers_match(specifier in arb_specifier(b"diuoxX"), value in arb_integer()) {
            assert_field!(specifier, b"ll", c::write_integer, &value, value);
            assert_field!(specifier, b"", c::write_integer, &(value as i32), value as i32);
            assert_field!(specifier, b"", c::write_integer, &(value as i8), i32::from(value as i8));
            assert_field!(specifier, b"", c::write_integer, &(value as u16), i32::from(value as u16));
        }

        #[test]
        fn pointers_match(specifier in arb_specifier(b"p"), value in arb_integer()) {
            assert_field!(specifier, b"", c::write_pointer, &(value as usize), value as *const u8);
        }

        #[test]
        fn characters_match(specifier in arb_specifier(b"c"), byte: u8) {
            assert_field!(specifier, b"", c::write_character, &byte, i32::from(byte));
        }

        #[test]
        fn strings_match(specifier in arb_specifier(b"s"), bytes: Vec<u8>) {
            let terminated = [&bytes[..], &[0]].concat();
            assert_field!(specifier, b"", c::write_text, &bytes[..], terminated.as_ptr());
        }

        #[test]
        fn literal_formats_match(long in arb_integer(), x in arb_double(), width in -20..20i32, precision in -3..20i32) {
            let (int, size) = (long as i32, long as usize);
            assert_glibc_eq!("%d|%+i|% 5d|%-8u|%#o|%#010x|%.0X|%'d|%c", int, int, int, int, int, int, int, int, int);
            assert_glibc_eq!("%hhd|%hhu|%hd|%hx|%#hho", int, int, int, int, int);
            assert_glibc_eq!("%ld|%llu|%zx|%jd|%td|%020.18lld", long, long, size, long, long as isize, long);
            assert_glibc_eq!("%f|%lf|%.f|%#.0F|%+012.3e|%-14E|%g|%#G|%a|%.2A", x, x, x, x, x, x, x, x, x, x);
            assert_glibc_eq!("%*d|%.*f|%0*.*g|100%%", width, int, precision, x, width, precision, x);
            assert_glibc_eq!("%2$*1$d|%4$.*3$e|%2$#x|%5$20p", width, int, precision, x, size as *const u8);
        }
    }

    #[test]
    fn rounding_changes_the_notation() {
        assert_glibc_eq!("%g|%#g|%#g", 999_999.5, 999_999.5, 1e6);
        assert_glibc_eq!("%#.2g|%#g|%#.1g", 99.9, 0.000_099_999_999, 9.5);
    }

    #[test]
    fn maximum_width_and_precision_match() {
        assert_glibc_eq!("%65535d", 1);
        assert_glibc_eq!("%.65535f", 0.1);
        assert_glibc_eq!("%.65535e", 2.225_073_858_507_201e-308);
        assert_glibc_eq!("%#.*g", 65_535, 0.1);
    }
}

#[test]
fn argument_type_determines_the_width() {
    assert_prints!("168 -1", "%zd %d", 168usize, -1);
    assert_prints!("2 1 1 2", "%d %d %d %d", 2i64, 1i64, 1i64, 2i64);
    assert_prints!("-1 1 0", "%d %d %d", -1, true, false);
    assert_prints!("1.000000 1.000000 -nan", "%f %Lf %f", 1f32, 1f32, -f32::NAN);
    assert_prints!("4294967295 18446744073709551615", "%d %d", u32::MAX, u64::MAX);
    assert_prints!(
        format!("{} {} {:o}", i128::MIN, u128::MAX, -1i128),
        "%d %d %o",
        i128::MIN,
        u128::MAX,
        -1i128
    );
    assert_prints!("ffffffff ffffffffffffffff 44", "%lx %x %hhd", -1i8, -1i64, 300i64);
}

#[test]
fn characters_are_bytes_or_utf8() {
    assert_eq!(capture_bytes(|| dprintf!("%c%c%c", 0xffu8, 0, 256 + 65)), b"\xff\0A");
    assert_eq!(capture(|| "né".bytes().for_each(|byte| dprintf!("%c", byte))), "né");
    assert_prints!("é|  é|é", "%c|%4c|%lc", 'é', 'é', &'é');
}

#[test]
fn all_string_types_print() {
    let owned = String::from("d");
    assert_prints!("a b c d d e", "%s %s %s %s %s %s", "a", &&"b", c"c", owned, &owned, vec![b'e']);
    assert_prints!("%d%n", "%s", "%d%n");
    assert_prints!("whole", "%.*s", u128::MAX, "whole");
}

#[test]
fn bytes_end_at_a_nul_and_strings_do_not() {
    let buffer = *b"ab\0cd";
    assert_prints!("ab|cd|ab\0cd", "%s|%s|%s", buffer, buffer[3..], "ab\0cd");
}

#[test]
fn formats_may_be_c_strings_or_bytes() {
    assert_prints!("1", c"%d", 1);
    assert_eq!(capture_bytes(|| dprintf!(b"\xff%d", 1)), b"\xff1");
}

#[test]
fn references_print_their_referent_except_under_p() {
    let (number, float) = (&7, &mut 0.5f32);
    assert_prints!("7 0.5   7", "%d %g %*d", number, float, &3, &number);
    let address = std::ptr::from_ref(number);
    assert_prints!(
        format!("{0:p} {0:p} {0:p} (nil)", number),
        "%p %p %p %p",
        number,
        address,
        address.addr(),
        0
    );
}

#[test]
fn generic_functions_print() {
    fn print_all(
        n: impl printf::Integer,
        c: impl printf::Character,
        s: impl printf::Text,
        p: impl printf::Pointer,
    ) {
        dprintf!("%d %c %s %p", n, c, s, p);
    }
    assert_eq!(capture(|| print_all(1u8, 'x', "y", 16usize)), "1 x y 0x10");
}

#[test]
fn arguments_are_evaluated_once_and_in_order() {
    let mut numbers = 1..;
    assert_prints!("2 1 2", "%2$d %1$d %2$d", numbers.next().unwrap(), numbers.next().unwrap(),);
    assert_eq!(numbers.next(), Some(3));
}

#[test]
fn expansion_is_hygienic() {
    struct Accepts(i32);
    let __argument_0 = 5;
    assert_prints!("2 5", "%d %d", Accepts(2).0, __argument_0);
}

#[test]
fn two_hundred_arguments_print() {
    let mut numbers = 0..;
    macro_rules! print_times_ten {
        ($($next:expr),+) => {
            dprintf!(
                "%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\
                 %d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\
                 %d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\
                 %d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\
                 %d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d",
                $($next, $next, $next, $next, $next, $next, $next, $next, $next, $next),+
            )
        };
    }
    let mut n = || numbers.next().unwrap();
    #[rustfmt::skip]
    let text = capture(|| print_times_ten!(
        n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n(), n()
    ));
    assert_eq!(text, (0..200).map(|number| number.to_string()).collect::<String>());
}

#[test]
#[should_panic(expected = "a width of 2147483648, and the limit is 65535")]
fn width_above_the_limit_panics() {
    dprintf!("%*d", i32::MIN, 1);
}

#[test]
#[should_panic(expected = "a precision of 65536, and the limit is 65535")]
fn precision_above_the_limit_panics() {
    dprintf!("%.*f", 65_536, 1.0);
}
