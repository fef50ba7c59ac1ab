#!/usr/bin/env bash
# Runs Python with what the tests, the benchmarks and the lints need, installing it first.
set -euo pipefail
. "$(dirname "$0")/env.sh"

venv=$TOOLS/venv
if ! cmp -s "$ROOT/tools/requirements.txt" "$venv/installed.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$ROOT/tools/requirements.txt" >&2
    cp "$ROOT/tools/requirements.txt" "$venv/installed.txt"
fi
exec "$venv/bin/python" "$@"
