//! Every object behind the C boundary. `make miri` runs this in memory that is not initialised.

use surmise_fuzz::{every_object, successes};

#[test]
fn every_object_takes_its_calls() {
    (0..if cfg!(miri) { 1 } else { 8 }).for_each(every_object);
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
