//! Writing files whole or not at all.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::watch::checkpoint;
use crate::{Error, Result};

/// False while a temporary file may exist, so that a signal's handler can wait until none does.
pub static NOTHING_STAGED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Writes each file beside its place, then renames them all, making folders as needed.
/// Refuses to replace any of `inputs`.
pub fn write_files(files: &[(&Path, impl AsRef<[u8]>)], inputs: &[&Path]) -> Result<()> {
    checkpoint();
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
        #[cfg(windows)]
        check_replaceable(&place).map_err(|error| Error::io(path, error))?;
        let file = stage(&place, contents.as_ref()).map_err(|error| Error::io(path, error))?;
        staged.push((path, file, place));
    }
    for (path, mut file, place) in staged {
        // Unlike `persist`, this takes a path of any length on Windows.
        fs::rename(&file, place).map_err(|error| Error::io(path, error))?;
        file.disable_cleanup(true);
    }
    Ok(())
}

/// Windows will not replace a file that is read-only, or open in a spreadsheet. To find that out
/// while renaming would leave some outputs new and others old.
#[cfg(windows)]
fn check_replaceable(place: &Path) -> std::io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE: u32 = 0x1_0000;
    const FILE_WRITE_DATA: u32 = 2;
    match fs::File::options().access_mode(DELETE | FILE_WRITE_DATA).open(place) {
        Err(error) if place.exists() => Err(std::io::Error::other(format!(
            "this is read-only or open in another program, so nothing was written: {error}"
        ))),
        _ => Ok(()),
    }
}

fn stage(place: &Path, bytes: &[u8]) -> std::io::Result<tempfile::TempPath> {
    let folder = place.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opening it here gives the usual permissions, not a private file's.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}
