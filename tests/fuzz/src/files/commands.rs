//! Files that only a command reads. In a command's line, `FILE` stands for the input.

use std::fs;

use surmise::internal::image::{LENGTH_WORD, checksum};
use surmise_host::Result;
use surmise_testing::{Folder, Value, repository};

use super::{find, inputs, parts, read};

const SENSOR_LOGS: &str = "dated.csv stamped.csv clocks.csv";

/// A command, and samples of what people write for it.
const LOGS: &[(&str, &str)] = &[
    ("infer pump.bif --cases FILE", "pump-readings.csv"),
    ("infer pump.bif --evidence FILE", "pump.evid"),
    ("infer two-faults.xdsl --cases FILE", "two-faults-log.csv"),
    ("infer ticking.bif --cases FILE --ignore pressure,temperature --predict 2", SENSOR_LOGS),
    ("infer ticking.bif --cases FILE --ignore pressure,temperature --plot @a.svg", SENSOR_LOGS),
    ("infer fan.json --cases FILE --ignore wear", SENSOR_LOGS),
    ("learn fan.json --test FILE --target clogged", "fan-later.csv"),
    ("learn FILE --iterations 2 --restarts 1", "pump-readings.csv missing-marks.csv row-names.csv"),
    ("learn FILE --structure pump.bif --iterations 2 --restarts 1", "pump-readings.csv"),
    ("learn FILE --bins 2 --iterations 2 --restarts 1", "two-faults-log.csv dated.csv clocks.csv"),
    ("learn FILE --target wear --iterations 2 --folds 2 -o @a.json", "simulated_log.csv dated.csv"),
    ("learn FILE --healthy -o @a.json", "fan.csv"),
    ("solve FILE --discount 0.5", "battery.csv press.csv costs.csv radio.csv done-column.csv"),
    ("solve FILE --discount 0.5 --start 0,no --limit heat=1", "costs.csv"),
    ("evaluate battery.csv --discount 0.5 --policy FILE", "battery-policy.csv"),
    ("classify FILE --test FILE --method multinomial", "requests.csv label-case.csv no-spaces.csv"),
    ("hmm decode drill.json FILE", "drill.txt"),
    ("hmm score actions.json FILE", "actions.txt"),
    ("hmm init FILE --states 2 -o @a.json", "hmm-commas.txt hmm-one-to-a-line.txt"),
    ("grammar parse lift.pcfg FILE", "lift.txt"),
    ("dialogue FILE --state filled,confirmed --discount 0.5", "calls.csv"),
];

const FLAGS: [&str; 8] = [
    "",
    "--normalize",
    "--exact-names",
    "--merge-names",
    "--decimal comma",
    "--dates day-first",
    "--encoding windows-1252",
    "--device",
];

const SNAPSHOTS: &[&str] = &[
    "train battery.csv --discount 0.5 --steps 99 --runs 1 -o FILE --agent q",
    "train battery.csv --discount 0.5 --steps 99 --runs 1 -o FILE --agent q --integer",
    "train battery.csv --discount 0.5 --steps 99 --runs 1 -o FILE --agent phased",
    "train battery.csv --discount 0.5 --steps 99 --runs 1 -o FILE --agent e3",
    "train battery.csv --discount 0.5 --steps 99 --runs 1 -o FILE --agent optimistic",
];
const POLICY_IMAGES: &[&str] = &[
    "compile costs.csv --discount 0.5 -o @a --policy-only",
    "compile costs.csv --discount 0.5 -o @a --actions-only",
    "compile costs.csv --discount 0.5 -o @a --randomised --start 0,no --limit heat=0.5",
];
const LEARNED: &[&str] = &[
    "learn pump-readings.csv --iterations 2 -o FILE",
    "learn dated.csv --target wear --bins 2 --folds 2 -o FILE",
];
const POLICIES: &[&str] = &[
    "solve costs.csv --discount 0.5 -o FILE",
    "solve costs.csv --discount 0.5 --start 0,no --limit heat=0.5 -o FILE",
];
const SCHEDULES: &[&str] = &["solve battery.csv --horizon 2 -o FILE"];
const VECTORS: &str = "solve corridor.pomdp --method qmdp -o FILE";
const CONTROLLER: &str = "convert corridor-policy.json FILE";

/// A saved file's name, a command that reads it, and commands that write it.
const SAVED: &[(&str, &str, &[&str])] = &[
    ("a.bin", "info FILE", SNAPSHOTS),
    ("a.bin", "info FILE --model battery.csv", SNAPSHOTS),
    ("a.bin", "evaluate battery.csv --discount 0.5 --policy FILE", SNAPSHOTS),
    ("a.smi", "evaluate costs.csv --discount 0.5 --policy FILE", POLICY_IMAGES),
    ("a.csv", "evaluate costs.csv --discount 0.5 --policy FILE", POLICIES),
    ("a.json", "evaluate costs.csv --discount 0.5 --policy FILE", POLICIES),
    ("a.csv", "evaluate battery.csv --horizon 2 --policy FILE", SCHEDULES),
    ("a.json", "compile battery.csv --horizon 2 --policy FILE -o @b", SCHEDULES),
    ("a.pg", "evaluate corridor.pomdp --horizon 2 --episodes 2 --policy FILE", &[CONTROLLER]),
    ("a.alpha", "evaluate corridor.pomdp --horizon 2 --episodes 2 --policy FILE", &[VECTORS]),
    ("a.json", "evaluate corridor.pomdp --horizon 2 --episodes 2 --policy FILE", &[VECTORS]),
    ("a.json", "draw FILE -o @b.svg", &[CONTROLLER]),
    ("a.json", "compile FILE -o @b", LEARNED),
    ("a.json", "learn FILE --test dated.csv", LEARNED),
    ("a.json", "learn dated.csv --keep-interface FILE --folds 2", LEARNED),
    ("a.json", "infer FILE --cases fan-later.csv", &["learn fan.csv --healthy -o FILE"]),
];

/// Runs a line in which samples go by their names.
fn run(folder: &Folder, line: &str, file: &str) -> Result<Value> {
    let argument = |word: &str| match word.contains('.').then(|| find(word)).flatten() {
        Some(path) => path.display().to_string(),
        None => word.replace("FILE", &format!("@{file}")),
    };
    folder.try_run(&line.split_whitespace().map(argument).collect::<Vec<_>>().join(" "))
}

fn run_on(line: &str, file: &str, bytes: &[u8]) -> Result<Value> {
    run(Folder::beside(repository("")).with(file, bytes), line, file)
}

/// A command that took none of its seeds would be fuzzed no further than its refusal.
fn checked(line: &str, file: &str, seeds: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let outcomes: Vec<_> = seeds.iter().map(|seed| run_on(line, file, seed).map(drop)).collect();
    assert!(outcomes.iter().any(Result::is_ok), "{line}: {outcomes:?}");
    seeds
}

/// An input has the extension of its command's first sample.
fn log_name(samples: &str) -> &str {
    samples.split(' ').next().unwrap()
}

pub fn logs(input: &[u8]) {
    let Some(((line, samples), choice, text)) = parts(LOGS, input) else { return };
    _ = run_on(&format!("{line} {}", FLAGS[choice % FLAGS.len()]), log_name(samples), text);
}

pub fn log_seeds() -> Vec<Vec<u8>> {
    inputs(LOGS, |&(line, samples)| {
        let seeds = samples.split(' ').map(|name| read(find(name).unwrap()));
        checked(line, log_name(samples), seeds.collect())
    })
}

/// An image or snapshot gets its length and CRC mended, or nothing past them would be reached.
fn mended(bytes: &[u8]) -> Vec<u8> {
    let mut words: Vec<_> = bytes.as_chunks().0.iter().map(|&w| u32::from_le_bytes(w)).collect();
    if !bytes.starts_with(b"SUR") || words.len() <= LENGTH_WORD + 1 {
        return bytes.to_vec();
    }
    words[LENGTH_WORD] = words.len() as u32;
    words.pop();
    words.push(checksum(&words));
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// With some options, the file comes twice, as in a dump of a store's two slots.
pub fn saved_files(input: &[u8]) {
    let Some(((name, line, _), choice, bytes)) = parts(SAVED, input) else { return };
    let dump = || [bytes, &[0xff; 8], &mended(bytes)].concat();
    _ = run_on(line, name, &if choice % 8 == 1 { dump() } else { mended(bytes) });
}

pub fn saved_seeds() -> Vec<Vec<u8>> {
    let made = inputs(SAVED, |&(name, line, writers)| {
        let written = |writer: &&str| {
            let folder = Folder::beside(repository(""));
            run(&folder, writer, name).unwrap_or_else(|error| panic!("{writer}: {error}"));
            fs::read(folder.path(name)).unwrap()
        };
        checked(line, name, writers.iter().map(written).collect())
    });
    // The first command shows any kind of image or snapshot.
    let stored = ["images", "snapshots"].map(crate::stored::files).concat();
    [made, inputs(&SAVED[..1], |_| stored.clone())].concat()
}
