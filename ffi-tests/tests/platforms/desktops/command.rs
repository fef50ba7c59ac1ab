//! The jobs in jobs.txt, and all that they print and write.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use surmise_ffi_tests::run;
use surmise_testing::{find_data, repository};

use super::{SURMISE, wine};

/// Each job's output, and each file's contents.
pub type Results = BTreeMap<String, Vec<u8>>;

fn jobs() -> impl Iterator<Item = &'static str> {
    include_str!("jobs.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn without_timings(json: &str) -> String {
    let mut parts = json.split("\"seconds\":");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |kept, part| kept + part.trim_start_matches(|c| " 0123456789.e-".contains(c)))
}

/// The files in a folder, by name.
pub fn files(folder: &Path) -> Results {
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    files.map(|f| (f.file_name().into_string().unwrap(), fs::read(f.path()).unwrap())).collect()
}

fn results(surmise: &dyn Fn() -> Command, data: &Path) -> Results {
    let place = tempfile::tempdir().unwrap();
    let place = place.path();
    symlink(data, place.join("data")).unwrap();
    for examples in ["models", "healthy"] {
        symlink(repository("examples").join(examples), place.join(examples)).unwrap();
    }
    let log = fs::read_to_string(repository("examples/monitor/simulated_log.csv")).unwrap();
    let start: String = log.split_inclusive('\n').take(401).collect();
    fs::write(place.join("simulated_log.csv"), start).unwrap();

    let mut results = Results::new();
    for job in jobs() {
        let arguments = job.trim_start_matches("text ").trim_start_matches("refused ");
        let mut command = surmise();
        command.args(arguments.split(' ')).args((!job.starts_with("text ")).then_some("--json"));
        let output = command.current_dir(place).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let text = format!("{}\n{}", output.status, wine::programs_own(&text));
        assert_eq!(output.status.success(), !job.starts_with("refused "), "{command:?}\n{text}");
        results.insert(job.to_owned(), without_timings(&text).into_bytes());
    }
    results.extend(files(&place.join("out")));
    results
}

/// The results on this computer, if it has the reference data. They are made with half the stack
/// that Microsoft's linker gives a program.
pub fn expected() -> Option<&'static Results> {
    static EXPECTED: OnceLock<Option<Results>> = OnceLock::new();
    let surmise = || {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -s 512 && exec "$0" "$@""#, SURMISE]);
        shell
    };
    EXPECTED.get_or_init(|| Some(results(&surmise, &find_data("")?))).as_ref()
}

pub fn gives_the_same_bytes(surmise: &dyn Fn() -> Command) {
    let Some((expected, data)) = expected().zip(find_data("")) else { return };
    assert_same(&results(surmise, &data), expected);
}

fn lines_then_none(text: &str) -> impl Iterator<Item = Option<&str>> {
    text.split_inclusive('\n').map(Some).chain([None])
}

/// Shows the first line that differs in each, or that one of them lacks.
#[track_caller]
pub fn assert_same(found: &Results, expected: &Results) {
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()));
    let mut differences = Vec::new();
    for (name, bytes) in found.iter().filter(|(name, bytes)| expected[*name] != **bytes) {
        let [own, other] = [bytes, &expected[name]].map(|bytes| String::from_utf8_lossy(bytes));
        let lines = lines_then_none(&own).zip(lines_then_none(&other)).find(|(a, b)| a != b);
        differences.push(format!("{name}: {lines:.200?}"));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_jobs_include_every_command() {
    let help = run(Command::new(SURMISE).arg("--help"));
    let list = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    let commands = list.lines().filter_map(|line| line.split_whitespace().next());
    for command in commands.filter(|name| *name != "help") {
        let starts = |job: &str| job.trim_start_matches("text ").split(' ').next() == Some(command);
        assert!(jobs().any(starts), "jobs.txt has no {command}");
    }
}
