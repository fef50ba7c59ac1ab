//! The manual's examples run, and its links lead somewhere.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use surmise_ffi_tests::run;
use surmise_testing::repository;

use crate::Desk;
use crate::walk_throughs::is_walk_through;

pub fn pages() -> Vec<(PathBuf, String)> {
    let files = ["docs", "docs/start"].map(|folder| fs::read_dir(repository(folder)).unwrap());
    let paths = (files.into_iter().flatten().map(|file| file.unwrap().path()))
        .filter(|path| path.extension() == Some("md".as_ref()))
        .chain([repository("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The language and the text of each block of code.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Each command in a page's consoles, with the lines that are shown below it.
pub fn commands(page: &str) -> Vec<(String, String)> {
    let consoles = blocks(page).filter(|block| block.0 == "console");
    let text: String = consoles.map(|block| block.1.replace("\\\n", "")).collect();
    let text = format!("\n{text}");
    let parts = text.split("\n$ ").skip(1).map(|part| part.split_once('\n').unwrap_or((part, "")));
    parts.map(|(command, shown)| (command.into(), shown.into())).collect()
}

/// Lines below a command are lines of its output. Walk-throughs have a stricter test of their own.
#[test]
fn commands_run_and_print_what_is_shown() {
    let mut count = 0;
    for (path, page) in pages().iter().filter(|page| !is_walk_through(&page.1)) {
        let desk = Desk::with_examples();
        for (command, shown) in commands(page).iter().filter(|pair| pair.0.starts_with("surmise "))
        {
            let output = run(&mut desk.shell(command));
            let is_missing = |line: &&str| *line != "…" && !output.contains(line.trim_end());
            let missing = shown.lines().find(is_missing);
            assert_eq!(missing, None, "{}: {command}\n{output}", path.display());
            count += 1;
        }
    }
    assert!(count > 20);
}

/// The examples and the C tests are built and run, so code quoted from them is too.
#[test]
fn code_is_quoted_from_programs_that_run() {
    let sources = "find examples ffi-tests/c src -type f -not -path '*/target/*' -exec cat {} +";
    let sources = run(Command::new("sh").args(["-c", sources]).current_dir(repository("")));
    let squeezed = |text: &str| {
        text.replace("//!", "").replace("///", "").split_whitespace().collect::<String>()
    };
    let sources = squeezed(&sources);
    for (path, page) in pages() {
        for (_, block) in
            blocks(&page).filter(|block| ["c", "cpp", "cmake", "rust"].contains(&block.0))
        {
            for piece in block.split("\n\n") {
                assert!(sources.contains(&squeezed(piece)), "{}: {piece}", path.display());
            }
        }
    }
}

/// What may follow `#` in a link to a page: its headings as GitHub spells them, and its own marks.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter_map(|line| line.strip_prefix('#')).map(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    });
    let marks = page.split("<a id=\"").skip(1).filter_map(|rest| rest.split('"').next());
    headings.chain(marks.map(str::to_owned)).collect()
}

#[test]
fn links_lead_to_files_and_to_places_in_them() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let desk = Desk::new();
    let help = run(&mut desk.shell("surmise --help"));
    let list = help.split_once("Commands:\n").unwrap().1.split("\n\n").next().unwrap();
    let manual = fs::read_to_string(repository("docs/command-line.md")).unwrap();
    let commands = list.lines().filter_map(|line| line.split_whitespace().next());
    for command in commands.filter(|name| *name != "help") {
        let help = run(&mut desk.shell(&format!("surmise {command} --help")));
        assert!(help.contains(&format!("  surmise {command} ")), "{command}");
        assert!(manual.contains(&format!("| `{command}")), "{command}");
    }
}

#[test]
fn the_guarantees_name_every_place_that_allows_unsafe() {
    let page = fs::read_to_string(repository("docs/guarantees.md")).unwrap();
    let section = page.split_once("## `unsafe`").unwrap().1.split("\n## ").next().unwrap();
    let mut named: Vec<_> = section.split('`').filter(|code| code.starts_with("src/")).collect();
    let search = "grep -rlw unsafe_code src | sed 's|^src/ffi/.*|src/ffi/|' | sort -u";
    let found = run(Command::new("sh").args(["-c", search]).current_dir(repository("")));
    let mut found: Vec<_> = found.lines().collect();
    named.sort();
    found.sort();
    assert_eq!(named, found);
    let manifest = fs::read_to_string(repository("Cargo.toml")).unwrap();
    assert!(manifest.contains("unsafe_code = \"deny\""));
}

#[test]
fn every_call_with_no_budget_has_its_cost_listed() {
    let page = fs::read_to_string(repository("docs/time.md")).unwrap();
    let cells = page.lines().filter_map(|line| line.split('|').nth(2));
    let patterns: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let fits = |pattern: &str, name: &str| {
        let (before, after) = pattern.split_once('*').unwrap_or((pattern, ""));
        match (pattern.contains('*'), after.strip_suffix('*')) {
            (false, _) => name == pattern,
            (true, Some(middle)) => name.contains(middle),
            (true, None) => name.starts_with(before) && name.ends_with(after),
        }
    };
    let header = fs::read_to_string(repository("include/surmise.h")).unwrap();
    let calls = header.split("\nsurmise_status surmise_").skip(1).filter_map(|rest| {
        let (name, parameters) = rest.split_once(';')?.0.split_once('(')?;
        (!parameters.contains("budget")).then_some(name)
    });
    let calls: Vec<_> = calls.collect();
    let unlisted = calls.iter().filter(|name| !patterns.iter().any(|pattern| fits(pattern, name)));
    let unused = patterns.iter().filter(|pattern| !calls.iter().any(|name| fits(pattern, name)));
    assert_eq!(Vec::from_iter(unlisted.chain(unused)), [&""; 0]);
}
