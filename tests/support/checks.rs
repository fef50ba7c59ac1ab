//! Reading answers, and comparing them.

use std::fmt::Display;

use serde_json::{Map, Value};

/// The parts of a JSON value, which must be of the type that is asked for.
pub trait Json {
    fn number(&self) -> f64;
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn fields(&self) -> &Map<String, Value>;
    /// A number, or all those in lists of any depth.
    fn numbers(&self) -> Vec<f64>;
}

impl Json for Value {
    #[track_caller]
    fn number(&self) -> f64 {
        self.as_f64().unwrap_or_else(|| panic!("{self} is no number"))
    }

    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().unwrap()
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        self.as_array().unwrap()
    }

    #[track_caller]
    fn fields(&self) -> &Map<String, Value> {
        self.as_object().unwrap()
    }

    fn numbers(&self) -> Vec<f64> {
        match self {
            Value::Array(items) => items.iter().flat_map(Json::numbers).collect(),
            number => vec![number.number()],
        }
    }
}

/// A float of either width, or a number in JSON.
pub trait Number {
    fn widened(self) -> f64;
}

impl Number for f32 {
    fn widened(self) -> f64 {
        self.into()
    }
}

impl Number for f64 {
    fn widened(self) -> f64 {
        self
    }
}

impl Number for &Value {
    fn widened(self) -> f64 {
        self.number()
    }
}

/// Asserts agreement within `tolerance`, times the expected magnitude where that exceeds 1.
#[track_caller]
pub fn assert_near(actual: impl Number, expected: impl Number, tolerance: f64, what: impl Display) {
    let (actual, expected) = (actual.widened(), expected.widened());
    let allowed = tolerance * expected.abs().max(1.0);
    assert!(
        (actual - expected).abs() <= allowed,
        "{what}: {actual} is not within {allowed:e} of {expected}"
    );
}

/// [`assert_near`] for two lists of one length.
#[track_caller]
pub fn assert_all_near(actual: &[impl Number + Copy], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, &actual) in actual.iter().enumerate() {
        assert_near(actual, expected[index], tolerance, format_args!("{index} of {expected:?}"));
    }
}

/// Asserts that an error names this line, and has these words in its cause.
#[track_caller]
pub fn assert_fault(error: surmise_host::Error, line: usize, cause: &str) {
    assert!(error.line() == Some(line) && error.cause().contains(cause), "{cause}: {error}");
}
