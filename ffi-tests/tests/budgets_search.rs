//! A budget bounds a call of each planner, whatever the model.

use surmise_ffi_tests::{Board, Program};

const BOARDS: [Board; 2] = [Board::Host, Board::M4F];
const MOST_INSTRUCTIONS: u64 = 20_000;

#[test]
fn a_slice_of_look_ahead_is_short() {
    Program::new("budgets-lookahead")
        .source("ffi-tests/c/budgets/lookahead.c")
        .run_on(&BOARDS)
        .at_most(Board::M4F, "sparse sampling: instructions", MOST_INSTRUCTIONS)
        .at_most(Board::M4F, "UCT: instructions", MOST_INSTRUCTIONS);
}

#[test]
fn a_slice_of_an_mdp_is_short_and_so_is_a_change() {
    let results = Program::new("budgets-mdp").source("ffi-tests/c/budgets/mdp.c").run_on(&BOARDS);
    for call in ["run", "set_reward", "replace"] {
        results.at_most(Board::M4F, &format!("{call}: instructions"), MOST_INSTRUCTIONS);
    }
}
