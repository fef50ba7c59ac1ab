//! What earlier releases promised, as `ffi-tests/releases/freeze.sh` recorded it.

use std::fs;
use std::path::{Path, PathBuf};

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
        let cc = format!("cc -std=c99 -Wall -Wextra -Werror -I{release:?}/include");
        let grown = repository("ffi-tests/releases/grown.h");
        let script = format!(
            "{cc} -include {grown:?} {release:?}/stored.c {library:?} -o stored
            cd {release:?}; $OLDPWD/stored"
        );
        let (answers, expected) = (run(&mut desk.shell(&script)), read(&release, "answers.txt"));
        assert_eq!(answers.lines().count(), expected.lines().count());
        for (answer, expected) in answers.lines().zip(expected.lines()) {
            let number = |line: &str| line.split_once(' ').unwrap().1.parse().unwrap();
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
    let rest = rest.join(" ");
    let mut statements: Vec<String> = Vec::new();
    for part in rest.split_inclusive(';') {
        match statements.last_mut() {
            Some(open)
                if open.contains("typedef struct")
                    && open.contains('{')
                    && !part.contains('}')
                    && !open.contains('}') =>
            {
                *open += part
            }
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
    statements.into_iter().chain(fixed).map(|text| text.split_whitespace().collect()).collect()
}

#[test]
fn the_headers_only_grow() {
    for release in releases() {
        for name in ["include/surmise.h", "include/surmise_host.h"] {
            let now = declarations(&read(&repository(""), name));
            for old in
                declarations(&read(&release, name)).iter().filter(|old| !old.contains("extern"))
            {
                assert!(now.iter().any(|new| new.starts_with(old)), "{name} has lost {old}");
            }
        }
    }
}

#[test]
fn flags_and_json_keys_stay() {
    for release in releases() {
        let desk = Desk::new();
        run(&mut desk.shell(&format!("cp {release:?}/models/* .")));
        for (command, flags) in
            read(&release, "flags.txt").lines().filter_map(|line| line.split_once("=>"))
        {
            let help = run(&mut desk.shell(&format!("surmise {command} --help")));
            let words: Vec<_> = help.split([' ', '\n', '[', '=']).collect();
            assert_eq!(
                flags.split_whitespace().find(|flag| !words.contains(flag)),
                None,
                "{command}"
            );
        }
        for (command, keys) in
            read(&release, "keys.txt").lines().filter_map(|line| line.split_once("=>"))
        {
            let json = desk.json(command);
            assert!(
                keys.len() > 1 && keys.split_whitespace().all(|key| json.get(key).is_some()),
                "{command}: {json}"
            );
        }
    }
}
