//! The images and snapshots that releases have stored.

use std::fs;
use std::path::{Path, PathBuf};

fn paths_in(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The files in every release's folder of this name, the newest release first.
pub fn files(folder: &str) -> Vec<Vec<u8>> {
    let releases = paths_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ffi-tests/releases"));
    let paths = releases.iter().rev().flat_map(|release| paths_in(release.join(folder)));
    paths.map(|path| fs::read(path).unwrap()).collect()
}

/// The same as words.
pub fn words(folder: &str) -> Vec<Vec<u32>> {
    let words =
        |bytes: &Vec<u8>| bytes.as_chunks().0.iter().map(|&w| u32::from_le_bytes(w)).collect();
    files(folder).iter().map(words).collect()
}
