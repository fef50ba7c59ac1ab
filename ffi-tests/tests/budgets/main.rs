//! A budget bounds a call, whatever the model: `run(100)` is under 20,000 instructions on the
//! Cortex-M4F, with hundreds of states, actions, parents or children.

mod inference;
mod planning;
mod sequences;

use surmise_ffi_tests::{Board, Program, Results};

fn program(name: &str, file: &str) -> Program {
    Program::new(&format!("budgets-{name}")).source(format!("ffi-tests/c/budgets/{file}.c"))
}

/// Writes a model's text to `file`, and links its image as `model`.
fn with_model(program: Program, file: &str, text: &str, flags: &[&str]) -> Program {
    let path = program.folder().join(file);
    program.header(file, text).model("model", path, &[flags, &["--strip-names"]].concat())
}

#[track_caller]
fn assert_short(results: &Results, calls: &[&str]) {
    for call in calls {
        results.at_most(Board::M4F, &format!("{call}: instructions"), 20_000);
    }
}

/// Runs a program that is too large for the Cortex-M0.
#[track_caller]
fn keeps_to_its_budget(program: Program, calls: &[&str]) {
    assert_short(&program.run_on(&[Board::Host, Board::M4F]), calls);
}
