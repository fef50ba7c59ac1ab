#!/usr/bin/env bash
# Runs fuzz targets, all of them unless some are named, each for so many seconds of processor time.
# Usage: [SECONDS_EACH=600] fuzz.sh [TARGET...]
# The corpus, the logs and any input that fails are kept in target/corpus.
set -euo pipefail
. "$(dirname "$0")/env.sh"

cd "$ROOT"
corpus=$BUILD/corpus

build() {
    RUSTC_WORKSPACE_WRAPPER=$ROOT/tests/fuzz/rustc/$1 \
        cargo build -q --config tests/fuzz/profile.toml --profile fuzz -p surmise-fuzz --features libfuzzer "${@:2}"
}

SURMISE_CORPUS=$corpus cargo test -q -p surmise-fuzz --test replay -- files logs
# Any word that the readers spell out may be a keyword.
LC_ALL=C git grep -hoE '"[[:alnum:]_@#<:.-]{2,20}"' host/src/{input,bayes/formats,mdp/table,pomdp/cassandra} | sort -u >"$corpus/words"

for target in ${*:-$(basename -s .rs tests/fuzz/fuzz_targets/*)}; do
    case $target in
    images | snapshots | calls)
        build sanitised --bin "$target" --no-default-features
        fuzzer=("$BUILD/fuzz/$target" -max_len=512 -len_control=0 -entropic=0)
        ;;
    *)
        # The readers have no `unsafe` code for a sanitiser to watch.
        build counted --bin "$target"
        fuzzer=("$BUILD/fuzz/$target" -max_len=4096 -dict="$corpus/words" -close_fd_mask=2 -entropic_scale_per_exec_time=1)
        ;;
    esac
    mkdir -p "$corpus/$target"
    # Recording where each buffer came from, and holding back freed ones, would take most of a run.
    ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=1:detect_stack_use_after_return=0:detect_leaks=0 RAYON_NUM_THREADS=1 \
        "${fuzzer[@]}" "$corpus/$target" -timeout=20 -print_final_stats=1 \
        -artifact_prefix="$corpus/$target-" 2>"$corpus/$target.log" &
    # libFuzzer's own limit is on the clock, which says little on a busy machine.
    spent=0
    while [ "$spent" -lt "${SECONDS_EACH:-600}" ] && now=$(ps -o times= -p $!); do
        spent=$((now))
        sleep 1
    done
    kill -USR1 $! 2>/dev/null || true
    wait $! || fail "after $spent s: $(tail -n 40 "$corpus/$target.log")"
    runs=$(awk '/number_of_executed_units/ {print $2}' "$corpus/$target.log")
    echo "$target: $runs runs in $spent s, $((runs / spent)) a second"
done
