//! Saving a trained model.

use std::path::Path;

use surmise_host::input::extension;
use surmise_host::output::write_files;
use surmise_host::{ModelKind, Result};

/// Writes a model in the format that the extension names, but never over one of `inputs`.
pub(super) fn save(model: &dyn ModelKind, path: &Path, inputs: &[&Path]) -> Result<()> {
    let text = model.write(&extension(path)).map_err(|error| error.in_file(path))?;
    write_files(&[(path, text.as_bytes())], inputs)
}
