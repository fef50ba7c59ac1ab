//! What tests and benchmarks share: paths, reference answers and one tolerance rule.

pub mod experiments;
pub mod exploration;
pub mod layered;
pub mod worlds;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use serde_json::{Value, json};

/// The public networks in the reference data.
pub const NETWORKS: [&str; 16] = [
    "asia",
    "cancer",
    "earthquake",
    "survey",
    "sachs",
    "child",
    "alarm",
    "insurance",
    "win95pts",
    "hepar2",
    "hailfinder",
    "andes",
    "pathfinder",
    "pigs",
    "water",
    "munin1",
];

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A path inside the reference data: `SURMISE_DATA`, or `../shared/data`. Without the data,
/// says so on standard error, and in CI fails.
pub fn find_data(path: &str) -> Option<PathBuf> {
    let root = std::env::var_os("SURMISE_DATA")
        .map_or_else(|| repository("../shared/data"), PathBuf::from);
    if root.is_dir() {
        return Some(root.join(path));
    }
    let thread = std::thread::current();
    let message =
        format!("{}: no reference data at {}", thread.name().unwrap_or("?"), root.display());
    assert!(std::env::var_os("CI").is_none(), "{message}");
    // The test runner would hide `eprintln!`.
    let _ = writeln!(std::io::stderr(), "SKIPPED {message}");
    None
}

/// [`find_data`] with a format string, returning from the test if there is no data.
#[macro_export]
macro_rules! data {
    ($($path:tt)*) => {
        match $crate::find_data(&format!($($path)*)) {
            Some(path) => path,
            None => return,
        }
    };
}

/// Parses a JSON file.
pub fn read_json(path: impl AsRef<Path>) -> Value {
    let path = path.as_ref();
    let text = std::fs::read_to_string(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
    serde_json::from_str(&text).unwrap()
}

/// Asserts agreement within `tolerance`, times the expected magnitude where that exceeds 1.
#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64, what: impl std::fmt::Display) {
    let allowed = tolerance * expected.abs().max(1.0);
    assert!(
        (actual - expected).abs() <= allowed,
        "{what}: {actual} is not within {allowed:e} of {expected}"
    );
}
