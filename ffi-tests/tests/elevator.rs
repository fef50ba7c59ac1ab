//! The elevator example, on the host and on a board.

use std::process::Command;

use surmise_ffi_tests::{Board, Program, run};
use surmise_testing::{read_json, repository};

const BOARDS: [Board; 2] = [Board::Host, Board::M4F];

fn program(name: &str, files: &[&str]) -> Program {
    let program = Program::new(name)
        .flag(format!("-I{}", repository("examples/elevator").display()))
        .source(format!("ffi-tests/c/{name}.c"));
    files
        .iter()
        .fold(program, |program, file| program.source(format!("examples/elevator/{file}.c")))
}

#[test]
fn the_board_decides_as_the_host_does_within_its_budget() {
    let results =
        program("elevator", &["panel", "rules", "model", "controller", "building"]).run_on(&BOARDS);
    let stack = results
        .figure(Board::M4F, "begin: stack bytes")
        .max(results.figure(Board::M4F, "tick: stack bytes"));
    results
        .at_most(Board::M4F, "a decision: instructions", 5_000_000)
        .at_most(Board::M4F, "RAM bytes", 16 * 1024 - stack.unwrap_or(0))
        .record("The elevator example's controller, in quiet and rushed minutes of each traffic.");
}

#[test]
fn the_lift_is_learned_through_a_power_cut() {
    program("lift", &["lift"]).run_on(&BOARDS);
}

#[test]
fn looking_ahead_shortens_the_evenings_waits() {
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("elevator");
    let files = std::fs::read_dir(repository("examples/elevator"))
        .unwrap()
        .map(|file| file.unwrap().path());
    run(Command::new("gcc")
        .args("-std=c99 -O2 -flto -Wall -Wextra -Werror -I".split(' '))
        .arg(repository("include"))
        .args(files.filter(|file| file.extension() == Some("c".as_ref())))
        .args([Board::Host.library(), "-lm".as_ref(), "-o".as_ref(), &binary]));
    run(Command::new(&binary).args(["--traffic", "down-peak", "--output"]).arg(&binary));

    let report = read_json(binary.with_extension("json"));
    let figure = |key: &str, who: &str| report[key][who].as_f64().unwrap();
    assert_eq!(report["hours"], 30);
    for (baseline, share) in [("huff", 0.15), ("lqf", 0.1), ("collective", 0.1)] {
        let saving = figure("mean_wait", baseline) - figure("mean_wait", "surmise");
        assert!(
            saving - figure("saving_margin", baseline) >= share * figure("mean_wait", baseline)
        );
    }
    let svg = std::fs::read_to_string(binary.with_extension("svg")).unwrap();
    assert!(svg.matches("<polyline").count() == 8 && svg.ends_with("</svg>\n"));
}
