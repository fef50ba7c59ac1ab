#!/usr/bin/env bash
# Makes Rust's `core` available for each target named: through rustup, or
# where rustup can fetch nothing, built once from the matching source.
set -euo pipefail
. "$(dirname "$0")/env.sh"

build_core() {
    local target=$1 source=$TOOLS/rust-src-$RUST_VERSION scratch
    local library=$source/lib/rustlib/src/rust/library
    if [ ! -d "$library" ]; then
        command -v micromamba >/dev/null ||
            fail "rustup cannot add $target, and building it needs micromamba to fetch Rust's source"
        micromamba create -q -y -p "$source" -c conda-forge --no-deps "rust-src=$RUST_VERSION"
    fi
    scratch=$(mktemp -d)
    printf '[package]\nname = "empty"\nedition = "2021"\n[lib]\npath = "lib.rs"\n' >"$scratch/Cargo.toml"
    echo '#![no_std]' >"$scratch/lib.rs"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library RUSTFLAGS=-Cembed-bitcode=yes \
        cargo build -q --release --manifest-path "$scratch/Cargo.toml" --target-dir "$scratch/target" \
        --target "$target" -Zbuild-std=core,compiler_builtins -Zbuild-std-features=compiler-builtins-mem
    mkdir -p "$scratch/done/lib" "$SYSROOT/lib/rustlib"
    cp "$scratch/target/$target"/release/deps/lib{core,compiler_builtins}-*.{rlib,rmeta} "$scratch/done/lib"
    mv "$scratch/done" "$SYSROOT/lib/rustlib/$target"
    rm -rf "$scratch"
}

try_rustup=true
for target in "$@"; do
    if rustup_has_target "$target" || [ -d "$SYSROOT/lib/rustlib/$target" ]; then
        continue
    fi
    if $try_rustup && timeout 45 rustup target add "$target"; then
        continue
    fi
    try_rustup=false
    echo "building core for $target from source" >&2
    build_core "$target"
done
