//! The lowest Rust that the manual promises.

use std::fs;
use std::process::Command;

use surmise_ffi_tests::{Board, Chip, Program, digest, run, scratch, tool};
use surmise_testing::repository;

const VERSION: &str = "1.88";

fn old_cargo(arguments: &str) -> Command {
    let script = format!("PATH=$TOOLS/rust-{VERSION}/bin:$PATH cargo {arguments}");
    let mut shell = tool("eval");
    shell.arg(script).current_dir(repository(""));
    shell.env("CARGO_TARGET_DIR", scratch().join("oldest-rust"));
    shell
}

#[test]
fn the_oldest_rust_builds_everything_that_users_get() {
    assert!(run(&mut old_cargo("--version")).starts_with(&format!("cargo {VERSION}.")));
    for page in ["README.md", "docs/building.md"] {
        let text = fs::read_to_string(repository(page)).unwrap();
        assert!(text.contains(&format!("Rust {VERSION} ")), "{page}");
    }
    run(&mut old_cargo(
        "check -q --locked -p surmise -p surmise-cli -p surmise-host-c -p surmise-python \
         --features surmise/ffi,surmise/defmt,surmise/embedded-storage",
    ));

    // The Cortex-M0's library has the most assembly language.
    let folder = tempfile::tempdir().unwrap();
    run(&mut old_cargo(&format!("pack library {} {}", Chip::M0.target, folder.path().display())));
    let oven = Program::new("oldest-rust")
        .source("examples/integer/oven.c")
        .source("ffi-tests/c/integer/oven.c")
        .model("oven", "examples/models/oven.bif", &["--integer"]);
    let old = oven.build_with("old", Some(Chip::M0), &folder.path().join("lib/libsurmise.a"));
    let expected = Board::Host.execute(&oven.build(Board::Host));
    assert_eq!(digest(&Chip::M0.execute(&old)).unwrap(), digest(&expected).unwrap());
}
