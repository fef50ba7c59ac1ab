//! Python, with the package that cargo has just built.

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use surmise_ffi_tests::run;
use surmise_testing::repository;

/// A folder with links to the package's sources and to its module, laid out as in a wheel.
static STAGED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python");
    let package = folder.join("surmise");
    let _ = fs::remove_dir_all(&package);
    fs::create_dir_all(&package).unwrap();
    for source in fs::read_dir(repository("python/surmise")).unwrap().map(Result::unwrap) {
        symlink(source.path(), package.join(source.file_name())).unwrap();
    }
    let module = std::env::current_exe().unwrap().with_file_name(format!("lib_native{DLL_SUFFIX}"));
    symlink(module, package.join("_native.abi3.so")).unwrap();
    // Two tests must not install the interpreter's packages at once.
    run(Command::new(repository("tools/python.sh")).arg("--version"));
    folder
});

pub fn python() -> Command {
    let mut command = Command::new(repository("tools/python.sh"));
    command.env("PYTHONPATH", &*STAGED).current_dir(&*STAGED);
    command
}
