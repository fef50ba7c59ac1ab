#!/usr/bin/env bash
# Records what a release promises, in a new folder that the tests then hold every later one to.
# Usage: [SURMISE=command] freeze.sh VERSION PROGRAM.c
# The program is the last release's stored.c, or a copy that also opens any new kinds of file.
# Until a version is released, naming its own stored.c records it afresh.
set -euo pipefail
. "$(dirname "$0")/../../tools/env.sh"

[ -n "${SURMISE:-}" ] || cargo build -q --release -p surmise-cli
binary=$(realpath -e "${SURMISE:-$BUILD/release/surmise}")
surmise() { "$binary" "$@"; }
release=$ROOT/ffi-tests/releases/$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cp "$2" "$scratch/stored.c"
[ ! "$2" -ef "$release/stored.c" ] || rm -r "$release"
mkdir "$release"
cd "$release"
mkdir images snapshots
cp "$scratch/stored.c" .
cp "$ROOT/examples/pump/diagnose.c" pump.c
cp -r "$ROOT/examples/models" .
# shellcheck disable=SC2016
git -C "$ROOT" grep -h '^ *//[/!]' host/src src | sed 's|^ *//. \?||' | sed -n '/^```/,/^```/p' >examples.md
# They are run as the host crate's.
sed -i 's|include_bytes!("\.\./\(.*\)")|include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/\1"))|' examples.md
cd models
for format in xml net xdsl uai dne dsc; do surmise convert burglar.bif burglar.$format; done
for format in xml xdsl dne; do surmise convert seal-check.net seal-check.$format; done
surmise convert mill.bif mill.dne
surmise convert "$ROOT/tests/fuzz/seeds/gates.xdsl" gates.xdsl
cp "$ROOT/examples/healthy/fan.json" .
head -n 6 "$ROOT/examples/healthy/fan-later.csv" >fan-log.csv
head -n 6 "$ROOT/examples/monitor/simulated_log.csv" >monitor-log.csv
surmise learn "$ROOT/examples/monitor/simulated_log.csv" --target wear --bins 2 -o monitor.json
for format in csv json; do
    surmise solve radio.csv --discount 0.99 --start 0,good --limit energy=60 -o radio-policy.$format
done
surmise solve battery.csv --horizon 3 -o battery-schedule.json
surmise train battery.csv --agent optimistic --discount 0.9 --steps 2000 --runs 1 -o battery-learned.bin
surmise solve corridor.pomdp --method qmdp -o corridor.alpha
surmise classify requests.csv --method logistic -o topics.json
surmise solve corridor.pomdp --nodes 3 --time-limit 1 -o corridor-policy.json
surmise solve tiger.pomdp --nodes 5 --time-limit 10 -o tiger-policy.json
surmise convert tiger-policy.json tiger.pg
surmise simulate-calls --dialogues 4 -o calls.csv

# A policy with few changes of action is stored as a tree.
{
    echo state,action,next_state,probability,reward
    for state in {0..899}; do
        printf '%s\n' "$state,0,$state,1,0" "$state,1,$state,1,$((state < 300 || state >= 700 ? 1 : -1))"
    done
} >"$scratch/bands.csv"
# A diagram with too many branches to search is stored with tables.
{
    echo 'node S0 { states = ("ok" "worn"); } potential (S0) { data = (0.9 0.1); }'
    for now in {0..7}; do
        echo "decision D$now { states = (\"run\" \"fix\"); } potential (D$now | S$now) { }"
        echo "utility U$now { } potential (U$now | S$now D$now) { data = (3 0 1 -1); }"
        echo "node S$((now + 1)) { states = (\"ok\" \"worn\"); }"
        echo "potential (S$((now + 1)) | S$now D$now) { data = (0.7 0.3 1 0 0 1 1 0); }"
    done
} >"$scratch/stages.net"
printf '%s\n' cause,effect,weight ,a,0.3 ,b,0.6 a,x,0.5 b,x,-0.25 a,y,1 b,y,0.5 >"$scratch/weights.csv"

while read -r name arguments; do
    # shellcheck disable=SC2086
    surmise compile $arguments -o "$scratch/$name"
    cp "$scratch/$name.smi" ../images
done <<IMAGES
junction pump.bif
sensors pump.bif --observed Noise,Flow --optional Heat --query Wear,Clog --mpe
incremental pump.bif --incremental
cutset pump.bif --method cutset
polytree burglar.bif --method polytree
adaptive burglar.bif --method adaptive
layered roaster.csv
dynamic two-faults.xdsl
mdp battery.csv --discount 0.9
policy battery.csv --discount 0.9 --policy-only
pomdp corridor.pomdp --time-limit 1 --max-flash 2048
controller corridor.pomdp --time-limit 1 --method controller --nodes 4
hmm drill.json
grammar lift.pcfg
classifier topics.json
sigmoid $scratch/weights.csv --method bounds
cut-polytree oven.bif --method polytree
integer-plan pump.bif --integer
integer-polytree burglar.bif --method polytree --integer
derived-plan mill.bif
derived-integer-plan mill.bif --integer
pruned-dynamic two-faults.xdsl --observed Alarm --query Leak
healthy fan.json
diagram-search seal-check.net
diagram-tables $scratch/stages.net --strip-names
integer-mdp battery.csv --discount 0.9 --integer
policy-average press.csv --average --policy-only
policy-horizon battery.csv --horizon 3 --policy-only
policy-bits battery.csv --discount 0.9 --actions-only
policy-tree $scratch/bands.csv --discount 0.9 --actions-only --strip-names
policy-lots radio.csv --discount 0.99 --start 0,good --limit energy=60 --randomised
IMAGES

# As in the tests, commands find the models and the images in one folder.
mkdir "$scratch/desk"
cp ./* ../images/* "$scratch/desk"
cd "$scratch/desk"
while read -r arguments; do
    # shellcheck disable=SC2086
    echo "$arguments =>" $(surmise $arguments --json | sed -n 's/^  "\([a-z_]*\)":.*/\1/p')
done >"$release/keys.txt" <<'COMMANDS'
info burglar.bif
info burglar.xml
info burglar.net
info burglar.xdsl
info burglar.uai
info topics.json
evaluate corridor.pomdp --policy corridor-policy.json
dialogue calls.csv --state filled,confirmed --discount 0.9
infer pump.bif --given Noise=loud --mpe --joint Clog,Wear --sensors-for Wear
infer pump.bif --cases pump-readings.csv
infer pump.bif --method gibbs --budget 1000000
infer roaster.csv --method bounds
infer two-faults.xdsl --cases two-faults-log.csv
independent burglar.bif Burglary Earthquake
solve battery.csv --discount 0.9
solve battery.csv --horizon 3
solve corridor.pomdp --time-limit 0.1
evaluate battery.csv --policy battery-policy.csv --discount 0.9
track corridor.pomdp --step right,door
train battery.csv --agent e3 --discount 0.9 --steps 100 --runs 2 --seed 1
plan battery.csv --discount 0.9 --start low --depth 2 --width 2 --seed 1
learn pump-readings.csv --structure pump.bif
classify requests.csv --test requests.csv --method multinomial
hmm score drill.json drill.txt
grammar parse lift.pcfg lift.txt
decide seal-check.net
solve radio.csv --discount 0.99 --start 0,good --limit energy=60
infer fan.json --cases fan-log.csv
info junction.smi
info battery-learned.bin --model battery.csv
COMMANDS

# A number from each stored file, with its place in the command's JSON.
while read -r pointer arguments; do
    # shellcheck disable=SC2086
    figure=$(surmise $arguments --json | python3 -c 'import json, sys
value = json.load(sys.stdin)
for key in sys.argv[1].split("/")[1:]:
    value = value[int(key) if isinstance(value, list) else key]
print(f"{value:.9g}")' "$pointer")
    echo "$arguments => $pointer $figure"
done >"$release/figures.txt" <<'FIGURES'
/marginals/Burglary/yes infer burglar.dne --given Alarm=yes
/marginals/Burglary/yes infer burglar.dsc --given Alarm=yes
/marginals/C/yes infer gates.xdsl
/marginals/strain/high infer mill.bif --given speed=1800 --given torque=50
/marginals/strain/high infer mill.dne --given speed=1800 --given torque=50
/expected_utility decide seal-check.net
/expected_utility decide seal-check.xml
/expected_utility decide seal-check.xdsl
/expected_utility decide seal-check.dne
/cases/4/score infer fan.json --cases fan-log.csv
/cases/4/marginals/wear/good infer monitor.json --cases monitor-log.csv --ignore wear,inlet
/values/ok solve press.csv --discount 0.9
/start_value solve radio.csv --discount 0.99 --start 0,good --limit energy=60
/start_value evaluate radio.csv --discount 0.99 --start 0,good --policy radio-policy.csv
/start_value evaluate radio.csv --discount 0.99 --start 0,good --policy radio-policy.json
/start_value evaluate radio.csv --discount 0.99 --start 0,good --policy policy-lots.smi
/values/low evaluate battery.csv --horizon 3 --policy battery-schedule.json
/values/low evaluate battery.csv --discount 0.9 --policy battery-learned.bin
/vectors info corridor.alpha
/value evaluate tiger.pomdp --policy tiger.pg
/value evaluate tiger.pomdp --policy tiger-policy.json
/log_loss classify topics.json --test requests.csv
FIGURES
cd "$release"

list_flags() {
    local help
    help=$(surmise "$@" --help)
    # shellcheck disable=SC2046
    echo "$* =>" $(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    for command in $(sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p' <<<"$help" | grep -vx help); do
        list_flags "$@" "$command"
    done
}
list_flags >flags.txt

pack library host "$scratch"
cc -I"$ROOT/include" stored.c "$scratch/lib/libsurmise.a" -o "$scratch/stored"
"$scratch/stored" write >answers.txt
SURMISE_RECORD=1 cargo test -q -p surmise-ffi-tests --test command the_headers_only_grow
SURMISE_RECORD=1 PYTEST_ADDOPTS="-k test_releases" cargo test -q -p surmise-python --test python pytest_passes
