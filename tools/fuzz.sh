#!/usr/bin/env bash
# Runs fuzz targets under AddressSanitizer, all of them unless some are named.
# Usage: [SECONDS_EACH=300] fuzz.sh [TARGET...]
set -euo pipefail
. "$(dirname "$0")/env.sh"

cd "$ROOT"
command -v cargo-fuzz >/dev/null || cargo install --locked --debug --root "$TOOLS" cargo-fuzz
SURMISE_CORPUS=$BUILD/corpus cargo test -q -p surmise-fuzz
for target in ${*:-$(cargo fuzz list --fuzz-dir tests/fuzz)}; do
    # Sanitisers are an unstable flag of the stable compiler. Tracing each comparison and each
    # stack frame would take most of the time in the numerical loops.
    RUSTC_BOOTSTRAP=1 CARGO_PROFILE_DEV_OPT_LEVEL=1 ASAN_OPTIONS=detect_stack_use_after_return=0 \
        cargo fuzz run --fuzz-dir tests/fuzz --dev --no-trace-compares --features libfuzzer "$target" "$BUILD/corpus/$target" -- \
        -max_total_time="${SECONDS_EACH:-300}" -max_len=4096 -timeout=20 -artifact_prefix="$BUILD/corpus/$target-"
done
