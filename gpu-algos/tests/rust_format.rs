//! Compares the macros that take Rust format strings with std's.

#![forbid(unsafe_code)]

use gpu_algos::{capture, ddbg, deprint, deprintln, dprint, dprintln};
use std::any::type_name_of_val;
use std::fmt::{self, Debug, Display};
use std::process::Command;

macro_rules! assert_matches_std {
    ($($call:tt)+) => {
        assert_eq!(capture(|| dprint!($($call)+)), format!($($call)+))
    };
}

#[derive(Debug)]
struct Point {
    x: i8,
    y: f64,
}

impl Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

impl Point {
    fn print_self(&self) {
        dprint!("{self}");
    }
}

#[test]
fn lines_end_with_a_newline() {
    assert_eq!(capture(|| dprintln!()), "\n");
    assert_eq!(capture(|| dprintln!("{{{}}}", 1,)), "{1}\n");
}

#[test]
fn positional_named_and_inline_arguments() {
    const LIMIT: u8 = 9;
    let (v, r#type, größe) = (1, 'x', 2.5);
    assert_matches_std!("{1} {} {0} {name} {v:?} {v} {LIMIT} {type} {größe }", 5, "b", name = -3);
    assert_matches_std!("{} {v} {{v}}", v == 1, v = v + 1);
    assert_matches_std!("{}", u8::max(1, 2) + <Result<u8, u8>>::Ok(v).iter().sum::<u8>() * 2);
}

#[test]
fn flags_widths_and_precisions() {
    let (w, p, x) = (9, 2, 1.23456);
    assert_matches_std!("{x:w$.p$} {x:+0w$e} {:}<w$} {x:{^12.1} {x:p>7} {w:#06x} {w:#b} {w:02X?}", 'c');
    assert_matches_std!("{:.*} {} {x:0$} {x:<1$.*} {:.w$}", 3, 8, 7, 1, "text");
}

#[test]
fn values_that_are_not_copy_are_borrowed() {
    let (point, owned) = (Point { x: 1, y: 2.0 }, String::from("text"));
    assert_matches_std!("{point} {point:#?} {owned:>6} {}", owned.to_uppercase().as_str());
    assert_eq!(capture(|| point.print_self()), "(1, 2)");
}

#[test]
fn strings_slices_and_references() {
    let (float, slice) = (&mut 1.5f32, &[1u16, 2, 3][..]);
    assert_matches_std!("{float} {slice:?} {:?} {:?} {:?} {}", &&"a\n", c"c", &mut [(); 3][..], "{}%d");
}

#[test]
fn the_referent_is_recorded() {
    macro_rules! recorded_type {
        ($argument:expr) => {
            type_name_of_val(gpu_algos::__referent!(&$argument))
        };
    }
    assert_eq!(recorded_type!(1), "i32");
    assert_eq!(recorded_type!(&mut 1f32), "f32");
    assert_eq!(recorded_type!(&&mut &"text"), "str");
    assert_eq!(recorded_type!(&[1u8][..]), "[u8]");
    assert!(recorded_type!(c"text").ends_with("::CStr"));
    assert!(recorded_type!(std::ptr::null::<u8>()).ends_with("::Address"));
}

#[test]
fn values_with_pointers_print_on_the_host() {
    let erased: &dyn Debug = &Some("text");
    assert_matches_std!("{erased:?} {:?} {}", vec!["a"], std::path::Path::new("b").display());
}

#[test]
fn generic_functions_print() {
    fn print_all<T: Display, U: Debug, V: Display + ?Sized>(value: T, slice: &[U], any: &V) {
        dprint!("{value} {slice:?} {any}");
    }
    assert_eq!(capture(|| print_all(1, &['a'], "b")), "1 ['a'] b");
}

#[test]
fn pointers_print_their_address() {
    let (number, slice, text) = (&7, &mut [1, 2][..], "text");
    let raw = slice.as_mut_ptr();
    assert_matches_std!("{number:p} {number:x} {slice:p} {text:p} {text} {raw:#p} {raw:?} {:20p}", &number);
}

#[test]
fn the_format_may_come_from_a_macro() {
    assert_matches_std!(concat!("{:1$}", " {name:?}"), 1, 4, name = "x");
}

#[test]
fn arguments_are_evaluated_once_and_in_order() {
    let mut numbers = 1..;
    let text = capture(|| dprint!("{1} {0} {1}", numbers.next().unwrap(), numbers.next().unwrap()));
    assert_eq!((text.as_str(), numbers.next()), ("2 1 2", Some(3)));
}

#[test]
fn closures_capture_inline_arguments() {
    fn make_printer(value: u64) -> impl Fn() + 'static {
        move || dprint!("{value}")
    }
    assert_eq!(capture(make_printer(3)), "3");
}

#[test]
fn expansion_is_hygienic() {
    macro_rules! with_own_value {
        ($format:literal) => {{
            let value = "inner";
            dprint!($format, value);
        }};
    }
    let (value, __output, __recorded_0) = ("outer", 1, 2);
    assert_eq!(capture(|| with_own_value!("{} {value}")), "inner outer");
    assert_matches_std!("{__output} {__recorded_0}");
}

#[test]
fn ddbg_returns_its_arguments() {
    let () = ddbg!();
    assert_eq!(ddbg!(String::from("moved"),), "moved");
    assert_eq!(ddbg!(1, "two"), (1, "two"));
}

/// Runs itself in a child process, whose standard error can be read.
#[test]
fn stderr_matches_std() {
    const CHILD_VARIABLE: &str = "RUST_FORMAT_TEST_CHILD";
    // Both macros report the source location of the `debug_with!` call.
    macro_rules! debug_with {
        ($($debug:ident),+) => {$(
            $debug!();
            $debug!(Point { x: 1, y: 2.0 }, "{}");
            deprint!("{}", 1);
            deprintln!("{}", 2);
            deprintln!();
        )+};
    }
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        debug_with!(dbg, ddbg);
        return;
    }

    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "stderr_matches_std", "--nocapture"]).env(CHILD_VARIABLE, "1");
    let stderr = String::from_utf8(child.output().unwrap().stderr).unwrap();
    let (expected, actual) = stderr.split_at(stderr.len() / 2);
    assert_eq!(actual, expected);
    assert!(actual.ends_with("] \"{}\" = \"{}\"\n12\n\n"), "{actual}");
}
