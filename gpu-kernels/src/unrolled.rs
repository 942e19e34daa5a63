//! A loop that every build unrolls.

/// Runs `$body` for each `$index` below the constant `$len`. In a dev build LLVM may not derive the trip
/// count of a `for` loop that ends in a branch, which leaves the arrays that it indexes in local memory.
macro_rules! unrolled {
    ($index:ident in $len:expr => $body:block) => {{
        let mut $index = 0;
        while $index < $len {
            $body
            $index += 1;
        }
    }};
}
