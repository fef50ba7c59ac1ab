//! The parsers. An input's first byte picks the reader, its second the options, and the rest is
//! the file.

mod commands;
mod models;

use std::fs;
use std::path::{Path, PathBuf};

use surmise_testing::repository;

pub use self::commands::{log_seeds, logs, saved_files, saved_seeds};
pub use self::models::{model_files, model_seeds, network_files, network_seeds};

/// The folders whose files are seeds. Of two files with one name, the first counts.
const FOLDERS: [&str; 8] = [
    "tests/fuzz/seeds",
    "examples/models",
    "examples/healthy",
    "examples/monitor",
    "cli/tests/cases/formats",
    "cli/tests/cases/networks",
    "cli/tests/cases/planning",
    "ffi-tests/releases/0.1/models",
];
/// A longer seed loses its last lines, and the fuzzer makes no longer input.
const SEED_BYTES: usize = 4000;

/// The sample with this name, as a path from the repository.
fn find(name: &str) -> Option<PathBuf> {
    let mut paths = FOLDERS.iter().map(|folder| Path::new(folder).join(name));
    paths.find(|path| repository("").join(path).is_file())
}

fn read(path: impl AsRef<Path>) -> Vec<u8> {
    let mut bytes = fs::read(repository("").join(path)).unwrap();
    if bytes.len() > SEED_BYTES {
        bytes.truncate(bytes[..SEED_BYTES].iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
    }
    bytes
}

/// Every sample with this extension.
fn samples(extension: &str) -> Vec<Vec<u8>> {
    let entries = FOLDERS.iter().flat_map(|folder| fs::read_dir(repository(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.iter().map(read).collect()
}

/// The reader that an input picks, the byte that picks its options, and its file.
fn parts<'a, 'b, T>(readers: &'a [T], input: &'b [u8]) -> Option<(&'a T, usize, &'b [u8])> {
    let (&[reader, options], file) = input.split_first_chunk()?;
    Some((&readers[usize::from(reader) % readers.len()], options.into(), file))
}

/// Inputs that give each reader its own files, with no options.
fn inputs<T>(readers: &[T], files: impl Fn(&T) -> Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let of_one = |(choice, reader)| {
        files(reader).into_iter().map(move |file| [vec![choice, 0], file].concat())
    };
    (0..).zip(readers).flat_map(of_one).collect()
}
