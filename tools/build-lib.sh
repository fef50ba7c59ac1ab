#!/usr/bin/env bash
# Builds libsurmise.a, with its headers and its CMake and pkg-config files,
# for a Rust target, or "host".
# Usage: build-lib.sh TARGET FOLDER
set -euo pipefail
. "$(dirname "$0")/env.sh"

target=$1 folder=$2 profile=library triple=$1 flags=
if [ "$target" = host ]; then
    triple=$(rustc --print host-tuple)
else
    "$ROOT/tools/rust-target.sh" "$target"
    flags=$(sysroot_flags "$target")
    [[ $target != *-none* ]] || profile=firmware
fi
tools=${BINUTILS_PREFIX-$(binutils_prefix "$target")}
command -v "${tools}ld" >/dev/null || fail "${tools}ld is missing; tools/setup.sh installs it"

# A firmware project's own RUSTFLAGS are not meant for this library.
RUSTFLAGS=$flags cargo rustc -q --manifest-path "$ROOT/Cargo.toml" --target-dir "$BUILD/static" \
    --lib --features ffi --crate-type staticlib --profile $profile --target "$triple" \
    -- --cfg surmise_staticlib
raw=$BUILD/static/$triple/$profile/libsurmise.a
library=$folder/lib/libsurmise.a
mkdir -p "$folder/lib" "$folder/include"
cp -p "$ROOT"/include/surmise.h* "$folder/include/"
fill surmise.pc "$target" "$folder/lib/pkgconfig"
fill surmise-config.cmake "$target" "$folder/lib/cmake/surmise"
fill surmise-config-version.cmake "$target" "$folder/lib/cmake/surmise"
cp -p "$ROOT"/tools/cmake/*.cmake "$folder/lib/cmake/surmise"
[ "$raw" -nt "$library" ] || exit 0

# Only our own object is kept, so helpers such as __aeabi_fmul come from the C toolchain.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${tools}ar" p "$raw" "$("${tools}ar" t "$raw" | grep '^surmise-')" >"$scratch/whole.o"
"${tools}objcopy" -R .llvmbc -R .llvmcmd "$scratch/whole.o"
"${tools}nm" -g --defined-only "$scratch/whole.o" |
    awk '$3 ~ /^surmise_/ && $3 !~ /^surmise_internal/ {print $3}' >"$scratch/surmise"
emulation=
[[ $target != riscv32* ]] || emulation=-melf32lriscv
prelink "$tools" "$scratch/surmise" "$library" $emulation "$scratch/whole.o"
