//! What earlier releases promised, as `ffi-tests/releases/freeze.sh` recorded it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use surmise::internal::image::checksum;
use surmise_ffi_tests::{Board, run};
use surmise_testing::{assert_near, repository};

use crate::Desk;

fn releases() -> Vec<PathBuf> {
    let entries =
        fs::read_dir(repository("ffi-tests/releases")).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    releases
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

#[test]
fn old_programs_open_old_images_and_snapshots() {
    for release in releases() {
        let (desk, library) = (Desk::new(), Board::Host.library());
        let cc = format!("cc -std=c99 -Wall -Wextra -Werror -I{:?}", repository("include"));
        let script = format!(
            "{cc} {release:?}/stored.c {library:?} -o stored
            cd {release:?}; $OLDPWD/stored"
        );
        let (answers, expected) = (run(&mut desk.shell(&script)), read(&release, "answers.txt"));
        assert_eq!(answers.lines().count(), expected.lines().count());
        for (answer, expected) in answers.lines().zip(expected.lines()) {
            let number = |line: &str| line.split_once(' ').unwrap().1.parse::<f64>().unwrap();
            assert_near(number(answer), number(expected), 1e-4, expected);
        }
        let script = format!(
            "surmise compile {release:?}/models/pump.bif -o pump
            {cc} -I. {release:?}/pump.c pump.c {library:?} && ./a.out"
        );
        assert!(run(&mut desk.shell(&script)).contains("backflush"));
    }
}

/// Each declaration, each macro with its value, and each struct up to its closing brace.
fn declarations(header: &str) -> Vec<String> {
    let code: String = header
        .split("/*")
        .map(|part| part.split_once("*/").map_or(part, |parts| parts.1))
        .collect();
    let code = code.replace("\\\n", "");
    let (macros, rest): (Vec<_>, Vec<_>) = code.lines().partition(|line| line.starts_with('#'));
    let rest = rest.join(" ").replace("extern \"C\" {", "");
    let mut statements: Vec<String> = Vec::new();
    let is_open =
        |text: &str| text.contains("typedef struct") && text.contains('{') && !text.contains('}');
    for part in rest.split_inclusive(';') {
        match statements.last_mut() {
            Some(last) if is_open(last) && !part.contains('}') => *last += part,
            _ => statements.push(part.to_owned()),
        }
    }
    // An initialiser grows with its struct, and a size may change.
    let fixed =
        macros.into_iter().map(|line| match line.split_whitespace().nth(1).unwrap_or_default() {
            name if ["_INIT", "_WORDS", "VERSION"].iter().any(|word| name.contains(word)) => {
                format!("#define {name}")
            }
            _ => format!("{line}#"),
        });
    let is_declaration = |text: &String| {
        let is_directive = ["#if", "#include", "#endif"].iter().any(|word| text.starts_with(word));
        text.to_lowercase().contains("surmise_") && !is_directive
    };
    statements.into_iter().chain(fixed).filter(is_declaration).collect()
}

/// Stands for a declaration: the name that it declares, its length and a hash of its text.
fn fingerprint(text: &str) -> String {
    let words = text.split(['(', '{', ';', '#']).find(|head| !head.trim().is_empty()).unwrap();
    let mut words = words.split([' ', '*']).filter(|word| !word.is_empty());
    let name = if text.starts_with('#') { words.nth(1) } else { words.next_back() };
    let bytes: Vec<_> =
        text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(u32::from).collect();
    format!("{}:{}:{:08x}", name.unwrap(), bytes.len(), checksum(&bytes))
}

#[test]
fn the_headers_only_grow() {
    let headers = ["include/surmise.h", "include/surmise_host.h"];
    let now = headers.map(|name| declarations(&read(&repository(""), name))).concat();
    // A struct may gain fields, so an old one is the new one up to the end of some field.
    let beginnings = |text: &String| {
        let ends = text.match_indices(';').map(|end| end.0 + 1).chain([text.len()]);
        ends.map(|end| fingerprint(&text[..end])).collect::<Vec<_>>()
    };
    let known: HashSet<_> = now.iter().flat_map(beginnings).collect();
    for release in releases() {
        let record = release.join("declarations.txt");
        if !record.exists() && std::env::var_os("SURMISE_RECORD").is_some() {
            fs::write(&record, now.iter().map(|text| fingerprint(text) + "\n").collect::<String>())
                .unwrap();
        }
        for old in read(&release, "declarations.txt").lines() {
            assert!(known.contains(old), "the headers have lost or changed {old}");
        }
    }
}

#[test]
fn flags_and_json_keys_stay() {
    for release in releases() {
        let desk = Desk::new();
        run(&mut desk.shell(&format!("cp {release:?}/models/* .")));
        let [flags, keys] = ["flags.txt", "keys.txt"].map(|name| read(&release, name));
        for (command, flags) in flags.lines().filter_map(|line| line.split_once("=>")) {
            let help = run(&mut desk.shell(&format!("surmise {command} --help")));
            let words: Vec<_> = help.split([' ', '\n', '[', '=']).collect();
            let lost = flags.split_whitespace().find(|flag| !words.contains(flag));
            assert_eq!(lost, None, "{command}");
        }
        for (command, keys) in keys.lines().filter_map(|line| line.split_once("=>")) {
            let json = desk.json(command);
            let has_all = keys.split_whitespace().all(|key| json.get(key).is_some());
            assert!(keys.len() > 1 && has_all, "{command}: {json}");
        }
    }
}
