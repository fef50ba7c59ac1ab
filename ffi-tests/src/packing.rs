//! Surmise as users get it: as a bundle, or as source that CMake builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use surmise_testing::repository;

use crate::{run, scratch};

/// Optimising the command or the host's library takes minutes. libsurmise stays as it is shipped.
pub const QUICK_BUILD: [(&str, &str); 2] =
    [("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"), ("CARGO_PROFILE_LIBRARY_OPT_LEVEL", "3")];

/// A git repository of the sources as they are now.
pub fn git_copy() -> &'static Path {
    static COPY: OnceLock<PathBuf> = OnceLock::new();
    COPY.get_or_init(|| {
        let copy = scratch().join("repository");
        let _ = fs::remove_dir_all(&copy);
        fs::create_dir_all(&copy).unwrap();
        let script = r#"tar -C "$0" --exclude=target --exclude=dist --exclude=.git -c . | tar -x
            git init -q -b main && git add -A && git -c user.name=test -c user.email= commit -qm copy"#;
        run(Command::new("sh").args(["-ec", script]).arg(repository("")).current_dir(&copy));
        copy
    })
}

/// `cargo pack`, with its first arguments.
pub fn pack<const COUNT: usize>(arguments: [&str; COUNT]) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.arg("pack").args(arguments).current_dir(repository(""));
    cargo
}

/// The flag with which rustc finds a target's standard library, if it needs one.
pub fn sysroot_flag(target: &str) -> String {
    run(pack(["sysroot", target]).stderr(Stdio::inherit())).trim().to_owned()
}

/// Writes the `libother.a` that ffi-tests/c/host_library.c links beside ours.
pub fn write_other_rust_library(target: &str, folder: &Path) {
    let other = "#[unsafe(no_mangle)] pub extern \"C\" fn other_rust_library(n: u32) -> u32 {
            (0..n).collect::<Vec<_>>().iter().sum()
        }";
    fs::write(folder.join("other.rs"), other).unwrap();
    run(Command::new("rustc")
        .args(["--edition=2024", "--crate-type=staticlib", "other.rs"])
        .args((target != "host").then(|| format!("--target={target}")))
        .args(Some(sysroot_flag(target)).filter(|flag| !flag.is_empty()))
        .current_dir(folder));
}

/// Makes a bundle around a command that is built already, and unpacks it as `folder`.
pub fn unpack_bundle(target: &str, command: impl AsRef<Path>, folder: PathBuf) -> PathBuf {
    let packed = folder.with_added_extension("packed");
    let said = run(pack(["bundle", target]).arg(&packed).arg(command.as_ref()).envs(QUICK_BUILD));
    let archive = said.lines().next().unwrap();
    fs::create_dir(&folder).unwrap();
    run(Command::new("tar").args(["--strip-components=1", "-xf", archive, "-C"]).arg(&folder));
    fs::remove_dir_all(packed).unwrap();
    folder
}

/// Settings for an example's CMake, which build it from this checkout, sharing cargo's work with the
/// other tests, and with a command that is built already.
pub fn from_source(command: &str) -> [String; 3] {
    [
        format!("-DSURMISE_SOURCE={}", repository("").display()),
        format!("-DSURMISE_CARGO_DIR={}", scratch().parent().unwrap().display()),
        format!("-DSURMISE_EXECUTABLE={command}"),
    ]
}
