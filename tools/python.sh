#!/usr/bin/env bash
# Runs Python with what the tests and the lints need, installing it first.
# With --peers first, it runs in an environment that also has the benchmarks' peers.
set -euo pipefail
. "$(dirname "$0")/env.sh"

# compiled-knowledge needs Python 3.12, which is newer than Debian 12's.
recent_python() {
    local python
    for python in python3 python3.1{2,3,4} "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-4]*/bin/python3; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "the benchmarks' peers need Python 3.12 or later on the PATH"
}

venv=$TOOLS/venv python=python3 lists=("$ROOT/tools/requirements.txt")
if [ "${1:-}" = --peers ]; then
    shift
    venv=$TOOLS/bench-venv python=$(recent_python)
    lists+=("$ROOT/benches/requirements.txt")
fi
if ! cat "${lists[@]}" | cmp -s - "$venv/installed.txt"; then
    "$python" -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check "${lists[@]/#/--requirement=}" >&2
    cat "${lists[@]}" >"$venv/installed.txt"
fi
exec "$venv/bin/python" "$@"
