# Shared by the scripts: where tools are kept, and what each target needs.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=${SURMISE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/surmise}
BUILD=${CARGO_TARGET_DIR:-$ROOT/target}
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
RUST_VERSION=$(rustc --version | cut -d' ' -f2)
# Holds `core` for the targets that rustup could not fetch.
SYSROOT=$TOOLS/sysroot-$RUST_VERSION
PATH=$PATH:$TOOLS/bin

BOARD_TARGETS="thumbv6m-none-eabi thumbv7em-none-eabihf riscv32imac-unknown-none-elf"

fail() {
    echo "error: $*" >&2
    exit 1
}

rustup_has_target() {
    [ -d "$(rustc --print sysroot)/lib/rustlib/$1/lib" ]
}

# Prints the rustc flags that find `core` for a target.
sysroot_flags() {
    rustup_has_target "$1" || echo "--sysroot=$SYSROOT"
}

# Prints the prefix of the GNU binutils for a target.
binutils_prefix() {
    case $1 in
    thumb*) echo arm-none-eabi- ;;
    riscv32*) echo riscv64-unknown-elf- ;;
    esac
}

# Copies a template from cmake/ with the version and a target filled in.
# Usage: fill NAME TARGET FOLDER
fill() {
    mkdir -p "$3"
    sed "s/@VERSION@/$VERSION/; s/@TARGET@/$2/" "$ROOT/tools/cmake/$1.in" >"$3/$1"
}

# Links objects into an archive of one, in which only the names in a file stay global and
# only what they reach is kept. A second Rust library then cannot clash with it.
# Usage: prelink TOOL_PREFIX EXPORTS_FILE ARCHIVE LD_ARGUMENTS...
prelink() {
    local tools=$1 exports=$2 archive=$3 object=$2.o
    shift 3
    # shellcheck disable=SC2046
    "${tools}ld" -r --gc-sections --unique --force-group-allocation $(sed 's/^/-u /' "$exports") "$@" -o "$object"
    "${tools}objcopy" --strip-debug -R .llvmbc -R .llvmcmd --keep-global-symbols="$exports" "$object"
    "${tools}ar" rcsD "$exports.a" "$object"
    mv "$exports.a" "$archive"
}
