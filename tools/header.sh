#!/usr/bin/env bash
# Regenerates include/surmise.h, or with --check, fails if it is out of date.
set -euo pipefail
. "$(dirname "$0")/env.sh"

cd "$ROOT"
generated=$(cargo check -q -p surmise --features header --message-format=json-render-diagnostics |
    grep -o '"out_dir":"[^"]*/surmise-[^"/]*/out"' | cut -d'"' -f4)/surmise.h
if [ "${1-}" = --check ]; then
    diff -u include/surmise.h "$generated" || fail "include/surmise.h is out of date: run make header"
else
    cp "$generated" include/surmise.h
fi
