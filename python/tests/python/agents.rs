//! Agents that were trained in Gymnasium go on from their snapshots on a Cortex-M0, and come back.

use std::fs;

use surmise_ffi_tests::{Board, Program, run};
use surmise_testing::repository;

use crate::interpreter::python;

#[test]
fn agents_trained_in_gymnasium_go_on_on_the_board_with_the_same_decisions() {
    let program = Program::new("python-agents")
        .source("python/tests/python/agents/lake.c")
        .flag(format!("-I{}", repository("ffi-tests/c").display()));
    let script = |stage: &str| {
        run(python()
            .arg(repository("python/tests/python/agents/lake.py"))
            .arg(stage)
            .arg(program.folder()))
    };
    script("train");
    let results = program.run_on(&[Board::M0]);
    if let Some(output) = results.output(Board::M0) {
        fs::write(program.folder().join("output.txt"), output).unwrap();
        script("compare");
    }
}
