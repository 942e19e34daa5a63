//! The public print macros.

/// Prints to standard output with a C format string, on the device or on the host.
///
/// A call that is valid in C prints what glibc's `printf` prints. The format is a string literal, and is
/// checked against the arguments at compile time.
///
/// A specifier is `%[n$][flags][width][.precision][length]conversion`, with the flags `-+ #0'`.
///
/// | Conversion | Argument | Bound in generic code |
/// |---|---|---|
/// | `d i u o x X`, and `*` | Any integer, `bool` | [`Integer`](crate::printf::Integer) |
/// | `f F e E g G a A` | `f32`, `f64` | [`Float`](crate::printf::Float) |
/// | `c` | `char` as UTF-8; an integer's low byte | [`Character`](crate::printf::Character) |
/// | `s` | `str`, `CStr`; bytes, up to the first NUL | [`Text`](crate::printf::Text) |
/// | `p` | Raw pointers, references, `usize` | [`Pointer`](crate::printf::Pointer) |
///
/// The argument's type determines its width, so `l ll z j t L` are accepted and never needed, and `%d` prints
/// any integer's true value. `hh` and `h` truncate it to 8 and 16 bits. Under `u o x X` a negative number is in
/// two's complement, as wide as its type but at least 32 bits. Widths and precisions count bytes.
///
/// # Panics
///
/// If `*` gives a width, or a precision for anything but `%s`, above 65,535.
///
/// # Examples
///
/// ```
/// use gpu_algos::{capture, dprintf};
///
/// let text = capture(|| dprintf!("%-5s|%+.2f|%#06x|%*d\n", "ab", 1.5, 255, 4, u8::MAX));
/// assert_eq!(text, "ab   |+1.50|0x00ff| 255\n");
/// ```
#[macro_export]
macro_rules! dprintf {
    ($format:expr $(, $argument:expr)* $(,)?) => {
        $crate::format::print_c!($crate Out $format $($argument)*)
    };
}

/// Prints to standard output as [`print!`] does, on the device or on the host.
///
/// The device copies each argument's bytes, and the host runs its `Display` or `Debug`. Up to four
/// levels of reference are dereferenced first, so `&str`, `&[T]` and `&mut f32` all print. A value
/// with a pointer inside it, such as an `Option<&str>`, prints on the host, and is a build error in a kernel.
///
/// To find those references, the macro must know each argument's type: one that is inferred only from
/// later code needs an annotation. In generic code, a `T` is copied unchanged, and a `&T` is dereferenced.
///
/// # Examples
///
/// ```
/// use gpu_algos::{capture, dprint};
///
/// let (name, width) = ("pi", 6);
/// assert_eq!(capture(|| dprint!("{name} ={:width$.2}", 3.14159)), "pi =  3.14");
/// ```
#[macro_export]
macro_rules! dprint {
    ($format:expr $(, $argument:expr)* $(,)?) => {
        $crate::format::print_rust!($crate Out $format $($argument)*)
    };
}

/// Prints a line to standard output as [`println!`] does. Its arguments are as for [`dprint!`].
///
/// # Examples
///
/// ```
/// use gpu_algos::{capture, dprintln};
///
/// let pair = (1, Some('x'));
/// assert_eq!(capture(|| dprintln!("{pair:?}")), "(1, Some('x'))\n");
/// ```
#[macro_export]
macro_rules! dprintln {
    () => {
        $crate::dprintln!("")
    };
    ($format:expr $(, $argument:expr)* $(,)?) => {
        $crate::format::print_rust_line!($crate Out $format $($argument)*)
    };
}

/// Prints to standard error as [`eprint!`] does. Its arguments are as for [`dprint!`].
///
/// # Examples
///
/// ```
/// gpu_algos::deprint!("{} left... ", 3);
/// ```
#[macro_export]
macro_rules! deprint {
    ($format:expr $(, $argument:expr)* $(,)?) => {
        $crate::format::print_rust!($crate Err $format $($argument)*)
    };
}

/// Prints a line to standard error as [`eprintln!`] does. Its arguments are as for [`dprint!`].
///
/// # Examples
///
/// ```
/// let mass = -1.5;
/// gpu_algos::deprintln!("negative mass: {mass}");
/// ```
#[macro_export]
macro_rules! deprintln {
    () => {
        $crate::deprintln!("")
    };
    ($format:expr $(, $argument:expr)* $(,)?) => {
        $crate::format::print_rust_line!($crate Err $format $($argument)*)
    };
}

/// Prints expressions and their values to standard error, and returns the values, as [`dbg!`] does.
///
/// It takes the values that [`dprint!`] takes.
///
/// # Examples
///
/// ```
/// let side = 3;
/// let area = gpu_algos::ddbg!(side * side); // [src/main.rs:2:12] side * side = 9
/// assert_eq!(area, 9);
/// ```
#[macro_export]
macro_rules! ddbg {
    () => {
        $crate::deprintln!("{}", $crate::__constant_text!($crate::__location!()))
    };
    ($value:expr $(,)?) => {
        match $value {
            __value => {
                $crate::deprintln!(
                    "{} = {:#?}",
                    $crate::__constant_text!(::core::concat!($crate::__location!(), " ", ::core::stringify!($value))),
                    __value,
                );
                __value
            }
        }
    };
    ($($value:expr),+ $(,)?) => {
        ($($crate::ddbg!($value),)+)
    };
}

/// `[file:line:column]` of the user's call.
#[doc(hidden)]
#[macro_export]
macro_rules! __location {
    () => {
        ::core::concat!("[", ::core::file!(), ":", ::core::line!(), ":", ::core::column!(), "]")
    };
}

/// A value that displays as `$text` and occupies no bytes in the log.
#[doc(hidden)]
#[macro_export]
macro_rules! __constant_text {
    ($text:expr) => {
        $crate::format::rust::ConstantText(|| $text)
    };
}
