//! The index in docs/c.md has every object of surmise.h, under its true names in Rust and C++.

use std::collections::BTreeSet;
use std::fs;

use surmise_ffi_tests::run;
use surmise_testing::repository;

use crate::Desk;

/// Each row's names in C, Rust and C++.
fn index() -> Vec<[String; 3]> {
    let page = fs::read_to_string(repository("docs/c.md")).unwrap();
    let rows = page.lines().filter(|line| line.starts_with("| `surmise_"));
    rows.map(|row| [1, 3, 5].map(|place| row.split('`').nth(place).unwrap().to_owned())).collect()
}

#[test]
fn every_handle_has_a_row() {
    let header = fs::read_to_string(repository("include/surmise.h")).unwrap();
    let handles = header.lines().filter_map(|line| {
        Some(line.strip_prefix("typedef struct ")?.strip_suffix(';')?.split_once(' ')?.0.to_owned())
    });
    let handles = BTreeSet::from_iter(handles);
    assert!(handles.contains("surmise_bn"));
    assert_eq!(handles, index().into_iter().map(|[c, ..]| c).collect());
}

/// Instantiating a class compiles all its methods, even those that no other test calls.
#[test]
fn each_class_compiles_and_holds_its_handle() {
    let mut source = "#include \"surmise.hpp\"\n".to_owned();
    for [c, _, cpp] in index() {
        let class = cpp
            .strip_suffix("<State>")
            .map_or(format!("{cpp}<1>"), |name| format!("{name}<int, 1>"));
        source += &format!("template class surmise::{class};\n");
        source += &format!("{c} *handle(surmise::{class} &object) {{ return object.handle(); }}\n");
    }
    let desk = Desk::new();
    for compiler in ["g++", "clang++"] {
        let flags = "-std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I \"$INCLUDE\"";
        let mut shell =
            desk.write("all.cpp", &source).shell(&format!("{compiler} {flags} all.cpp"));
        run(shell.env("INCLUDE", repository("include")));
    }
}

#[test]
fn each_rust_name_is_defined_in_its_module() {
    for [_, rust, _] in index() {
        let (module, name) = rust.rsplit_once("::").unwrap_or(("", &rust));
        let place = module.replace("::", "/");
        let files = [format!("{place}.rs"), format!("{place}/mod.rs"), format!("{place}/lib.rs")];
        let read = |file: &String| fs::read_to_string(repository(&format!("src/{file}"))).ok();
        let source = files.iter().find_map(read).unwrap_or_default();
        let mut exports =
            source.split("\npub ").skip(1).filter_map(|rest| rest.split([';', '<']).next());
        let is_named =
            |export: &str| export.split([' ', ':', ',', '{', '}', '\n']).any(|word| word == name);
        assert!(exports.any(is_named), "{rust}");
    }
}
