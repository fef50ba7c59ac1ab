//! Writing files whole or not at all.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::{Error, Result};

/// False while a temporary file may exist, so that a signal's handler can wait until none does.
pub static NOTHING_STAGED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Writes each file beside its place, then renames them all, making folders as needed.
/// Refuses to replace any of `inputs`.
pub fn write_files(files: &[(&Path, impl AsRef<[u8]>)], inputs: &[&Path]) -> Result<()> {
    NOTHING_STAGED.store(false, Ordering::SeqCst);
    let written = stage_and_rename(files, inputs);
    NOTHING_STAGED.store(true, Ordering::SeqCst);
    written
}

fn stage_and_rename(files: &[(&Path, impl AsRef<[u8]>)], inputs: &[&Path]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut staged = Vec::new();
    for (path, contents) in files {
        // Following a link keeps it a link.
        let place = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
        if inputs.contains(&place) {
            return Err(Error::io(path, "this is an input, so it was not overwritten"));
        }
        if place.exists() && !place.is_file() {
            return Err(Error::io(path, "this exists and is not a regular file"));
        }
        let file = stage(&place, contents.as_ref()).map_err(|error| Error::io(path, error))?;
        staged.push((file, place));
    }
    for (file, place) in staged {
        file.persist(&place).map_err(|error| Error::io(&place, error.error))?;
    }
    Ok(())
}

fn stage(place: &Path, bytes: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = place.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opening it here gives the usual permissions, not a private file's.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    Ok(file)
}
