//! Public models with independent answers, and the tests that skip without them.

use std::env::{current_exe, var_os};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use crate::repository;

/// Where `tools/reference.sh` puts the part of the data that packages hold.
fn fetched() -> Option<PathBuf> {
    let folder = |name| var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = || folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
    Some(folder("SURMISE_TOOLS").or_else(|| Some(cache()?.join("surmise")))?.join("reference"))
}

/// Says so on standard error, and in the list that `tools/test.sh` counts. In CI, fails.
fn skip(path: &str) {
    let test = std::thread::current().name().unwrap_or("?").to_owned();
    let message = format!("{test}: the reference data has no {path:?}");
    assert!(var_os("CI").is_none(), "{message}");
    // The test runner would hide `eprintln!`.
    let _ = writeln!(std::io::stderr(), "SKIPPED {message}");
    if let Some(list) = var_os("SURMISE_SKIPS") {
        // One write, so that the lines of two tests cannot mix.
        let line = format!("{} {test}\n", current_exe().unwrap().display());
        File::options().append(true).open(list).unwrap().write_all(line.as_bytes()).unwrap();
    }
}

/// A path inside the reference data: `SURMISE_DATA` or `../shared/data`, or else what has been
/// fetched. Without it, the calling test counts as skipped.
pub fn find_data(path: &str) -> Option<PathBuf> {
    let whole = var_os("SURMISE_DATA").map_or_else(|| repository("../shared/data"), PathBuf::from);
    if whole.is_dir() {
        return Some(whole.join(path));
    }
    let found =
        fetched().map(|part| part.join(path)).filter(|own| !path.is_empty() && own.exists());
    if found.is_none() {
        skip(path);
    }
    found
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
