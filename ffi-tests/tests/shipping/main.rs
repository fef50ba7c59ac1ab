//! Surmise in other people's builds, from outside the checkout. Only `make test-platforms` runs these.

mod bundle;
mod choice;
mod cmake;
mod linkers;
mod rust;
mod standalone;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use surmise_ffi_tests::{git_copy, run};
use surmise_testing::repository;

const SURMISE: &str = env!("CARGO_BIN_EXE_surmise-under-test");
/// What examples/pump/diagnose.c makes of a loud, hot pump.
const DIAGNOSIS: &str = "0.933  0.001";

/// An empty folder outside the checkout.
fn folder() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

/// A command's output, without its messages.
fn standard_output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A value for PATH with Rust, a C compiler for this computer, these programs and nothing else: no
/// bash and no binutils. The C compiler alone still finds its assembler and linker.
fn path_of_only(place: &Path, programs: &[&str]) -> PathBuf {
    let folder = place.join("bin");
    fs::create_dir(&folder).unwrap();
    for name in ["cargo", "rustc"].iter().chain(programs) {
        symlink(standard_output(Command::new("which").arg(name)), folder.join(name)).unwrap();
    }
    fs::write(folder.join("cc"), "#!/bin/sh\nPATH=/usr/bin exec cc \"$@\"\n").unwrap();
    fs::set_permissions(folder.join("cc"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn make_demo_needs_only_rust_and_a_c_compiler() {
    let (place, mut make) = (folder(), Command::new("make"));
    make.env("PATH", path_of_only(place.path(), &["make", "echo"]));
    let output =
        run(make.arg("demo").arg(format!("SURMISE={SURMISE}")).current_dir(repository("")));
    // With these costs it stops at a chance of wear that is well under a half.
    assert!(output.contains("0.348  0.003    stop") && output.contains("backflush"), "{output}");
}
