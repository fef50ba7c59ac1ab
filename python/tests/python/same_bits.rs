//! The planners and the monitors have the same bits in Python, in a replay and on the boards.

use std::fs;

use surmise_ffi_tests::{Board, Program, run};
use surmise_testing::repository;

use crate::interpreter::python;

/// Runs a function of same_bits.py in the program's folder.
fn script(program: &Program, function: &str) {
    let script = repository("python/tests/python/same_bits.py");
    run(python().arg(script).arg(function).arg(program.folder()));
}

#[test]
fn planners_decide_as_on_the_boards() {
    let program = Program::new("python-planners").source("python/tests/python/planners.c");
    script(&program, "planners");
    program.run_everywhere();
}

#[test]
fn monitors_answer_as_in_a_replay_and_on_the_boards() {
    let program = Program::new("python-monitors");
    let file = |name: &str| program.folder().join(name).display().to_string();
    let example = |name: &str| repository("examples").join(name).display().to_string();
    let (pump, log) = (file("pump.json"), example("monitor/simulated_log.csv"));
    let (fan, later) = (example("healthy/fan.json"), example("healthy/fan-later.csv"));
    surmise_cli::run(["learn", &log, "--target=wear,inlet", "-o", &pump]).unwrap();
    for (name, arguments) in [
        ("floats", &["infer", &pump, "--cases", &log, "--device", "--predict=5"][..]),
        ("integers", &["infer", &pump, "--cases", &log, "--integer", "--predict=5"]),
        ("healthy", &["infer", &fan, "--cases", &later, "--device"]),
    ] {
        fs::write(file(name), surmise_cli::run(arguments).unwrap()["cases"].to_string()).unwrap();
    }
    let program = (program.source("python/tests/python/monitors.c"))
        .flag(format!("-I{}", repository("ffi-tests/c").display()))
        .model("pump", &pump, &[])
        .model("fan", &fan, &[])
        .model("stripped", &fan, &["--strip-names"]);
    script(&program, "monitors");
    let results = program.run_everywhere();
    let output = Board::ALL.into_iter().filter_map(|board| results.output(board));
    fs::write(program.folder().join("printed"), output.collect::<String>()).unwrap();
    script(&program, "field_snapshots");
}
