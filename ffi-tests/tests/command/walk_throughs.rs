//! A page that shows a whole file, in a block marked `file=PATH`, is followed to the letter.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use surmise_ffi_tests::{Board, run};
use surmise_testing::repository;

use crate::Desk;
use crate::manual::{blocks, commands, pages};

/// The pages' own tools, but with no warning allowed, and an end to a program that hangs.
const STRICT_TOOLS: &str = r#". "$TOOLS_SCRIPT"
    cc() { command cc -std=c99 -Wall -Wextra -Werror "$@"; }
    arm-none-eabi-gcc() { command arm-none-eabi-gcc -Wall -Wextra -Werror -Wl,--fatal-warnings "$@"; }
    qemu-system-arm() { timeout --foreground 600 qemu-system-arm "$@"; }"#;

/// The path and the text of each file that a page shows whole.
fn whole_files(page: &str) -> impl Iterator<Item = (&str, &str)> {
    blocks(page).filter_map(|(heading, text)| Some((heading.split_once(" file=")?.1, text)))
}

pub fn is_walk_through(page: &str) -> bool {
    whole_files(page).next().is_some()
}

/// Whether the lines are the same, where a shown `…` stands for any number of them.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["…", rest @ ..] => (0..=printed.len()).any(|skip| matches(rest, &printed[skip..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Stands in for `make lib`, with the folder that the same `cargo pack` has made for all the tests.
fn provide_library(desk: &Desk, board: Board) {
    let dist = desk.path().join("dist");
    fs::create_dir_all(&dist).unwrap();
    symlink(board.library().ancestors().nth(2).unwrap(), dist.join(board.rust_target())).unwrap();
}

fn follow(path: &Path, page: &str) {
    for (file, shown) in whole_files(page) {
        assert_eq!(shown, fs::read_to_string(repository(file)).unwrap(), "{}", path.display());
    }
    let desk = Desk::with_examples();
    for (command, shown) in commands(page) {
        let board = if command.contains("thumbv6m") || command.starts_with("qemu") {
            Board::M0
        } else {
            Board::Host
        };
        if board == Board::M0 && !board.is_selected() {
            continue;
        }
        if command == "make lib" || command == format!("make lib TARGET={}", board.rust_target()) {
            provide_library(&desk, board);
            continue;
        }
        let mut shell = desk.shell(&format!("{STRICT_TOOLS}\n{command}"));
        let output = run(shell.env("TOOLS_SCRIPT", repository("tools/env.sh")));
        let [shown, printed] =
            [&shown, &output].map(|text| Vec::from_iter(text.lines().map(str::trim_end)));
        assert!(matches(&shown, &printed), "{}: {command}\n{output}", path.display());
    }
}

#[test]
fn every_command_prints_exactly_what_is_shown() {
    let mut pages = pages();
    pages.retain(|page| is_walk_through(&page.1));
    pages.iter().for_each(|(path, page)| follow(path, page));
    assert!(pages.iter().filter(|page| page.1.contains("$ qemu-system-arm")).count() >= 4);
}

#[test]
fn only_an_ellipsis_lets_lines_differ() {
    assert!(matches(&["a", "…", "d", "…"], &["a", "b", "c", "d"]));
    for printed in [&["b", "a"][..], &["a"], &["a", "b", "c"], &["a", "c", "b"]] {
        assert!(!matches(&["a", "b"], printed));
    }
    assert!(!matches(&["…", "b"], &["b", "c"]));
}
