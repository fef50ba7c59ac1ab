#!/usr/bin/env bash
# Builds lib/libsurmise_host.a and its headers in a folder, for this computer.
# Usage: [SURMISE_PROFILE=dev] build-host-lib.sh FOLDER
set -euo pipefail
. "$(dirname "$0")/env.sh"

folder=$1 profile=${SURMISE_PROFILE:-release}
cargo rustc -q --manifest-path "$ROOT/host/c/Cargo.toml" --lib --crate-type staticlib --profile "$profile"
raw=$BUILD/${profile/dev/debug}/libsurmise_host_c.a
library=$folder/lib/libsurmise_host.a
mkdir -p "$folder/lib" "$folder/include"
cp -p "$ROOT"/include/surmise_host.h* "$folder/include/"
fill surmise-host.pc host "$folder/lib/pkgconfig"
[ "$raw" -nt "$library" ] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
grep -o 'surmise_host_[a-z_]*(' "$ROOT/include/surmise_host.h" | tr -d '(' >"$scratch/surmise_host"
prelink "" "$scratch/surmise_host" "$library" "$raw"
# ld keeps the imports of the code that it drops, and makes the weak ones strong. A second Rust
# library's weak imports of newer glibc functions would then fail to link.
objcopy -D --strip-unneeded "$library"
