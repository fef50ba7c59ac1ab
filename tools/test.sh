#!/usr/bin/env bash
# Runs `cargo test` with these arguments, and then says how many tests were skipped, since it counts
# them as passed.
set -uo pipefail

# Each test that skips, in Rust or in Python, adds a line with its name.
SURMISE_SKIPS=$(mktemp)
export SURMISE_SKIPS
trap 'rm -f "$SURMISE_SKIPS"' EXIT
cargo test "$@"
status=$?
echo "tests skipped for want of reference data: $(sort -u "$SURMISE_SKIPS" | grep -c .)"
exit $status
