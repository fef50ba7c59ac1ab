//! Learning networks from data, and following them over time.

mod logs;
mod parameters;
mod series;
mod structure;

use std::path::{Path, PathBuf};

use surmise_host::Model;
use surmise_host::bayes::Network;
use surmise_testing::Value;

/// Runs a command line, in which each `{}` stands for the next of `paths`.
fn try_run(line: &str, paths: &[&Path]) -> surmise_host::Result<Value> {
    let mut paths = paths.iter();
    surmise_cli::run(
        line.split(' ').map(|word| {
            if word == "{}" { paths.next().unwrap().as_os_str() } else { word.as_ref() }
        }),
    )
}

#[track_caller]
fn run(line: &str, paths: &[&Path]) -> Value {
    try_run(line, paths).unwrap_or_else(|error| panic!("{line}: {error}"))
}

#[track_caller]
fn number(json: &Value) -> f64 {
    json.as_f64().unwrap()
}

fn load(path: &Path) -> Network {
    Model::load(path).unwrap().network().unwrap().into_owned()
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn network(&self, name: &str, network: &Network) -> PathBuf {
        Model::new(network.clone()).save(self.path(name)).unwrap();
        self.path(name)
    }
}
