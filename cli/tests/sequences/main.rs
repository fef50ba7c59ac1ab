//! Hidden Markov models, grammars and text classifiers.

mod classify;
mod grammar;
mod hmm;
mod words;

use std::path::Path;

use surmise_host::Result;
use surmise_testing::Value;

/// A folder for a test's files.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        text(&self.0.path().join(name))
    }

    fn file(&self, name: &str, contents: &str) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

fn run(arguments: &[&str]) -> Result<Value> {
    surmise_cli::run(arguments)
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

/// Asserts that all the numbers in two values agree to a relative tolerance.
#[track_caller]
fn assert_close(actual: &Value, expected: &Value, tolerance: f64) {
    let (found, wanted) = (numbers(actual), numbers(expected));
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.into_iter().zip(wanted) {
        assert!((found - wanted).abs() <= tolerance * wanted.abs(), "{found} is not {wanted}");
    }
}
