//! What tests and benchmarks share: files, reference answers and one tolerance rule.

mod checks;
pub mod diagrams;
pub mod experiments;
pub mod exploration;
mod folder;
pub mod layered;
pub mod mill;
pub mod networks;
mod reference;
pub mod sensor_logs;
pub mod worlds;

use std::path::{Path, PathBuf};

pub use serde_json::{Value, json};
use surmise_host::{Model, ModelKind, ReadOptions};

pub use crate::checks::{Json, Number, assert_all_near, assert_fault, assert_near};
pub use crate::folder::Folder;
pub use crate::reference::find_data;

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

/// Parses a JSON file.
pub fn read_json(path: impl AsRef<Path>) -> Value {
    let path = path.as_ref();
    let text = std::fs::read_to_string(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
    serde_json::from_str(&text).unwrap()
}

/// The words of an image's file.
pub fn read_image(path: impl AsRef<Path>) -> Vec<u32> {
    let bytes = std::fs::read(path).unwrap();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The model in a file, which must be of this kind.
pub fn load<K: ModelKind + Clone>(path: impl AsRef<Path>) -> K {
    Model::load(path).unwrap().get::<K>().unwrap().clone()
}

/// The model in a file with this name and text.
pub fn parse<K: ModelKind + Clone>(name: &str, text: &str) -> surmise_host::Result<K> {
    let model = Model::parse(name, text.as_bytes(), &ReadOptions::default())?;
    Ok(model.get::<K>().unwrap().clone())
}
