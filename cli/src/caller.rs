//! A program that runs a command in its own process, and keeps its models and files in memory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use indicatif::WeakProgressBar;
use surmise_host::Model;
use surmise_host::input::HeldFiles;

/// A model, with what the reader of its table had no use for.
#[derive(Clone)]
pub struct Loaded {
    pub model: Arc<Model>,
    pub unused_columns: Option<Vec<String>>,
}

/// What an MDP's report says of each state, in the model's order. As JSON, a million states would
/// take longer to list than to solve.
pub enum ByState {
    Numbers(Vec<f64>),
    /// A row for each state, and a column for each action.
    Rows(Vec<f64>),
    Actions(Vec<Option<u32>>),
}

/// What a command leaves besides its JSON.
#[derive(Default)]
pub struct Returned {
    pub warnings: Vec<String>,
    /// The last model that it read from a file.
    pub loaded: Option<Loaded>,
    /// The outputs that were asked for in `kept`.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// With the keys that lead to each in the JSON. Keys that repeat have one for each step.
    pub arrays: Vec<(Vec<String>, ByState)>,
}

#[derive(Default)]
pub struct Caller {
    models: HashMap<PathBuf, Loaded>,
    pub(crate) files: HeldFiles,
    kept: Vec<PathBuf>,
    returned: Mutex<Returned>,
    pub(crate) bar: Mutex<WeakProgressBar>,
}

impl Caller {
    /// The `models` and `files` stand in for what is at their paths, and outputs at the `kept` paths
    /// come back in place of being written.
    pub fn new(models: HashMap<PathBuf, Loaded>, files: HeldFiles, kept: Vec<PathBuf>) -> Self {
        Self { models, files, kept, ..Self::default() }
    }

    pub(crate) fn model(&self, path: &Path) -> Option<&Loaded> {
        self.models.get(path)
    }

    pub(crate) fn keeps(&self, path: &Path) -> bool {
        self.kept.iter().any(|kept| kept == path)
    }

    pub(crate) fn add_array(&self, keys: &[&str], array: ByState) {
        self.returned().arrays.push((keys.iter().map(|&key| key.into()).collect(), array));
    }

    pub fn returned(&self) -> MutexGuard<'_, Returned> {
        self.returned.lock().unwrap()
    }

    /// What the command's progress bar would show, if it has one: its words, and the share that is
    /// done if that is known.
    pub fn progress(&self) -> Option<(String, Option<f64>)> {
        let bar = self.bar.lock().unwrap().upgrade().filter(|bar| !bar.is_finished())?;
        let share = bar.length().map(|steps| bar.position() as f64 / steps.max(1) as f64);
        Some((format!("{} {}", bar.prefix(), bar.message()).trim_end().into(), share))
    }
}
