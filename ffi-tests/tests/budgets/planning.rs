//! Planners, and the agents that plan.

use crate::{keeps_to_its_budget, program};

#[test]
fn look_ahead() {
    keeps_to_its_budget(program("lookahead", "lookahead"), &["sparse sampling", "UCT"]);
}

#[test]
fn mdps_and_changes_to_them() {
    keeps_to_its_budget(program("mdp", "mdp"), &["run", "set_reward", "replace"]);
}

#[test]
fn agents() {
    keeps_to_its_budget(program("agents", "agents"), &["longest call"]);
}
