//! Directives: the interface from this crate to `cargo-gpu-algos`.
//!
//! A directive is an `asm!` block that holds only a comment: `/* gpu-algos:KIND BODY @@ OPERANDS */`.
//! It costs nothing on the host and reaches the bitcode with its operands typed, where the compiler
//! rewrites it. On platforms without the compiler, directives vanish and `on_device!()` is `false`.

/// Whether this code runs on a GPU. The compiler removes the other branch before its reachability analysis,
/// so that branch may use host-only operations.
#[doc(hidden)]
#[macro_export]
macro_rules! on_device {
    () => {{
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        {
            let is_device: u32;
            #[allow(unused_unsafe)]
            // SAFETY: the instruction only sets its output register.
            unsafe {
                ::core::arch::asm!(
                    "/* gpu-algos:on-device @@ */ mov {:e}, 0",
                    lateout(reg) is_device,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            is_device != 0
        }
        #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
        false
    }};
}

/// Annotates the enclosing function for the compiler.
macro_rules! directive {
    ($text:expr $(, $($operands:tt)*)?) => {
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        #[allow(unused_unsafe)]
        // SAFETY: the assembly is only a comment.
        unsafe {
            ::core::arch::asm!(
                concat!("/* gpu-algos:", $text, " */"),
                $($($operands)*,)?
                options(nomem, nostack, preserves_flags),
            );
        }
    };
}

/// Declares operations that exist only on the GPU.
///
/// Each is a line of `ptx` (the result is `$0`, the arguments follow) or the body of an `llvm` function (the
/// arguments are `%0`, `%1`, ...). Braces are doubled. Operands are `u32`, `u64` or thin pointers; floats are
/// passed as their bits. A `pure` operation depends only on its arguments, and an `effect` is ordered with
/// memory accesses.
///
/// The functions are `unsafe`: on the host they do nothing and return an unspecified value, so call them only
/// where `on_device!()` is true.
macro_rules! device_ops {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis $purity:ident fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?
            = $kind:ident $body:expr;
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        #[allow(asm_sub_register, unused_variables, clippy::pointers_in_nomem_asm_block)]
        $visibility unsafe fn $name($($argument: $type),*) $(-> $result)? {
            #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
            {
                device_ops!(@asm $purity $kind $body, [$($argument)*] $($result)?)
            }
            #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
            unreachable!("a GPU operation ran on the host")
        }
    )*};
    (@asm pure $($rest:tt)*) => { device_ops!(@options (pure, nomem,) $($rest)*) };
    (@asm effect $($rest:tt)*) => { device_ops!(@options () $($rest)*) };
    (@options $options:tt $kind:ident $body:expr, $arguments:tt $result:ty) => {{
        let result: $result;
        device_ops!(@emit $options $kind $body, $arguments result);
        result
    }};
    (@options $options:tt $kind:ident $body:expr, $arguments:tt) => {
        device_ops!(@emit $options $kind $body, $arguments)
    };
    (@emit ($($option:tt)*) $kind:ident $body:expr, [$($argument:ident)*] $($result:ident)?) => {
        // SAFETY: the assembly is only a comment, and the caller reads the result only on a GPU.
        unsafe {
            ::core::arch::asm!(
                concat!(
                    "/* gpu-algos:", stringify!($kind), " ", $body, " @@ ",
                    $("{", stringify!($result), "}",)? $("{", stringify!($argument), "}",)* " */"
                ),
                $($result = lateout(reg) $result,)?
                $($argument = in(reg) $argument,)*
                options($($option)* nostack, preserves_flags),
            )
        }
    };
}
