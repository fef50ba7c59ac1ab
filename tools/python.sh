#!/usr/bin/env bash
# Runs Python with the benchmark peers and linters, installing them first.
set -euo pipefail
. "$(dirname "$0")/env.sh"

venv=$TOOLS/venv
if ! cmp -s "$ROOT/benches/requirements.txt" "$venv/installed.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$ROOT/benches/requirements.txt" >&2
    cp "$ROOT/benches/requirements.txt" "$venv/installed.txt"
fi
exec "$venv/bin/python" "$@"
