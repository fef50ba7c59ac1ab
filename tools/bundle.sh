#!/usr/bin/env bash
# Packs all that a C project needs for one target, with no Rust: headers, library, CMake and
# pkg-config files, the surmise command for this computer, and licences.
# Usage: bundle.sh TARGET SURMISE_COMMAND FOLDER
set -euo pipefail
. "$(dirname "$0")/env.sh"

target=$1 command=$2 host=$(rustc --print host-tuple)
triple=${target/#host/$host}
name=surmise-$VERSION-$triple
bundle=$3/$name

# Usage: copy_licences PACKAGE TRIPLE FOLDER
copy_licences() {
    local manifests crate version licence source
    manifests=$(cargo metadata -q --manifest-path "$ROOT/Cargo.toml" --format-version 1 --filter-platform "$2" |
        grep -o '"manifest_path":"[^"]*"' | cut -d'"' -f4)
    mkdir -p "$3"
    cargo tree -q --manifest-path "$ROOT/Cargo.toml" -p "$1" --target "$2" -e normal,no-proc-macro \
        --prefix none --no-dedupe --format '{p} {l}' | grep -v '^surmise' | sort -u >"$3/CRATES.txt"
    while read -r crate version licence; do
        source=$(dirname "$(grep -F "/$crate-${version#v}/Cargo.toml" <<<"$manifests")")
        mkdir -p "$3/$crate-${version#v}"
        echo "$licence" >"$3/$crate-${version#v}/SPDX.txt"
        find "$source" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copy*' -o -iname 'notice*' \) \
            -exec cp {} "$3/$crate-${version#v}" \;
    done <"$3/CRATES.txt"
    echo "Rust's standard library $RUST_VERSION MIT OR Apache-2.0" >>"$3/CRATES.txt"
}

rm -rf "$bundle"
"$ROOT/tools/build-lib.sh" "$target" "$bundle"
[ "$target" != host ] || "$ROOT/tools/build-host-lib.sh" "$bundle"
install -D -s "$command" "$bundle/bin/surmise"
copy_licences surmise "$triple" "$bundle/licences/library"
copy_licences surmise-cli "$host" "$bundle/licences/desktop"
cp "$ROOT"/LICENSE-* "$bundle/licences"
rust_notice=$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html
[ ! -f "$rust_notice" ] || cp "$rust_notice" "$bundle/licences/RUST-COPYRIGHT.html"
tar -C "$3" -czf "$bundle.tar.gz" "$name"
echo "$bundle.tar.gz"
