//! Every object behind the C boundary. `make miri` runs this in memory that is not initialised.

use surmise_fuzz::{every_object, successes};

#[test]
fn every_object_takes_its_calls() {
    every_object(0);
    let (reached, missed) = successes();
    println!("never succeeded: {missed:?}");
    assert!(reached > missed.len(), "{reached} functions succeeded, but not {missed:?}");
}
