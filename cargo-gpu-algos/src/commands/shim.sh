#!/usr/bin/env bash
# Written by `cargo gpu-algos init`. Cargo runs this as @PROGRAM@, so that closures get device code.
# Not sh: dash drops variables such as CARGO_BIN_EXE_my-program.
PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
tool=$(command -v cargo-gpu-algos)

# Cargo caches the compiler's version until this file or a rustup toolchain changes.
if [ "$1" = -vV ] && { [ -z "$tool" ] || [ -z "$RUSTUP_TOOLCHAIN" ]; }; then
    touch "$0" 2>/dev/null
fi

# Without the tool the package still builds. A launch on a GPU then reports the missing device code.
exec ${tool:+"$tool"} @PROGRAM@ "$@"
