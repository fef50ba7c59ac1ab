//! The planners and the monitors have the same bits in Python and on the boards.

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
fn monitors_answer_as_on_the_boards() {
    let program = Program::new("python-monitors");
    let pump = program.folder().join("pump.json");
    let log = repository("examples/monitor/simulated_log.csv");
    let learn = ["learn".as_ref(), &*log, "--target=wear,inlet".as_ref(), "-o".as_ref(), &pump];
    surmise_cli::run(learn).unwrap();
    let fan = "examples/healthy/fan.json";
    let program = (program.source("python/tests/python/monitors.c"))
        .flag(format!("-I{}", repository("ffi-tests/c").display()))
        .model("pump", &pump, &[])
        .model("fan", fan, &[])
        .model("stripped", fan, &["--strip-names"]);
    script(&program, "monitors");
    let results = program.run_everywhere();
    let output = Board::ALL.into_iter().filter_map(|board| results.output(board));
    fs::write(program.folder().join("printed"), output.collect::<String>()).unwrap();
    script(&program, "field_snapshots");
}
