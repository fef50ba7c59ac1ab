//! Every object behind the C boundary. `make miri` and `make unwritten` run this in memory that is
//! not initialised.

use surmise_fuzz::{every_object, successes};

/// Miri takes minutes for a round, and MemorySanitizer a second or two.
const ROUNDS: u8 = match (cfg!(miri), cfg!(feature = "unwritten")) {
    (true, _) => 1,
    (false, true) => 64,
    (false, false) => 8,
};

#[test]
fn every_object_takes_its_calls() {
    (0..ROUNDS).for_each(every_object);
    let (reached, missed) = successes();
    println!("never succeeded: {missed:?}");
    for name in [
        "surmise_mdp_action_value_q16",
        "surmise_q_integer_act",
        "surmise_q_integer_observe",
        "surmise_policy_action",
        "surmise_healthy_tick",
    ] {
        assert!(cfg!(miri) || !missed.contains(&name), "{name} was not reached");
    }
    assert!(reached > missed.len(), "{reached} functions succeeded, but not {missed:?}");
}
