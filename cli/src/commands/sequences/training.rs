//! What the trainers share: showing their progress, and saving what they reach.

use std::path::Path;

use indicatif::ProgressBar;
use surmise_host::input::extension;
use surmise_host::output::write_files;
use surmise_host::watch::checkpoint;
use surmise_host::{ModelKind, Result};

/// Writes a model in the format that the extension names, but never over one of `inputs`.
pub(super) fn save(model: &dyn ModelKind, path: &Path, inputs: &[&Path]) -> Result<()> {
    let text = model.write(&extension(path)).map_err(|error| error.in_file(path))?;
    write_files(&[(path, text)], inputs)
}

/// Shows each update's log likelihood, given also the most updates that there can be.
pub(super) fn show_update(bar: &ProgressBar) -> impl Fn(f64, usize) {
    move |log_likelihood, most| {
        checkpoint();
        bar.set_length(most as u64);
        bar.set_message(format!("log likelihood {log_likelihood:.2}"));
        bar.inc(1);
    }
}
