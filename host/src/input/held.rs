//! Files that are in memory, for a program that runs commands in its own process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Contents that are read in place of whatever is at their paths.
#[derive(Clone, Debug, Default)]
pub struct HeldFiles(Arc<HashMap<PathBuf, Vec<u8>>>);

impl HeldFiles {
    pub fn get(&self, path: &Path) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }
}

impl FromIterator<(PathBuf, Vec<u8>)> for HeldFiles {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Vec<u8>)>>(files: I) -> Self {
        Self(Arc::new(files.into_iter().collect()))
    }
}
