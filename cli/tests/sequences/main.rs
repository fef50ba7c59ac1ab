//! Hidden Markov models, grammars and text classifiers.

mod classify;
mod grammar;
mod hmm;
mod words;

use surmise_testing::{Json, Value};

/// Asserts that all the numbers in two values agree to a relative tolerance.
#[track_caller]
fn assert_close(actual: &Value, expected: &Value, tolerance: f64) {
    let (found, wanted) = (actual.numbers(), expected.numbers());
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.into_iter().zip(wanted) {
        assert!((found - wanted).abs() <= tolerance * wanted.abs(), "{found} is not {wanted}");
    }
}
