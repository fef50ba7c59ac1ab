//! What earlier releases promised, as `ffi-tests/releases/freeze.sh` recorded it.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use surmise::Error;
use surmise::internal::image::{LENGTH_WORD, checksum};
use surmise_ffi_tests::{Board, run};
use surmise_testing::{assert_near, read_image, repository};

use crate::Desk;

/// The oldest first.
fn releases() -> Vec<PathBuf> {
    let entries =
        fs::read_dir(repository("ffi-tests/releases")).unwrap().map(|entry| entry.unwrap().path());
    let mut releases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    releases.sort();
    assert!(!releases.is_empty());
    releases
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

fn desk_with_files_of(release: &Path) -> Desk {
    let desk = Desk::new();
    run(&mut desk.shell(&format!("cp {release:?}/models/* {release:?}/images/* .")));
    desk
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
        // Only the first release's program goes on to choose an action.
        let sign = if release.ends_with("0.1") { "backflush" } else { "loud, hot        0." };
        assert!(run(&mut desk.shell(&script)).contains(sign));
    }
}

/// The files in a folder of images or snapshots, by their kind and the version of its layout.
fn specimens(folder: &Path) -> Vec<((u32, u32), PathBuf)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let layout = |word: u32| (word & 0xffff, word >> 16);
    paths.map(|path| (layout(read_image(&path)[1]), path)).collect()
}

/// The numbers of the `enum Kind` in a source file.
fn kinds(source: &str) -> Vec<u32> {
    let source = read(&repository("src"), source);
    let list = source.split_once("pub enum Kind {").unwrap().1.split_once('}').unwrap().0;
    list.split('=')
        .skip(1)
        .map(|rest| rest.split(',').next().unwrap().trim().parse().unwrap())
        .collect()
}

/// No table lists the versions, so the library is asked: it must call the one after the last that is
/// stored a newer format.
#[test]
fn every_kind_and_version_has_a_stored_specimen() {
    const ADVICE: &str = "ffi-tests/releases/freeze.sh stores them";
    let (desk, releases) = (Desk::new(), releases());
    let (latest, library) = (releases.last().unwrap(), Board::Host.library());
    let include = repository("include");
    run(&mut desk.shell(&format!(
        "cp -r {latest:?}/* . && cc -I{include:?} stored.c {library:?} -o stored"
    )));
    for (folder, source) in [("images", "image/format.rs"), ("snapshots", "snapshot/contents.rs")] {
        let stored = releases.iter().flat_map(|release| specimens(&release.join(folder)));
        let layouts: BTreeSet<_> = stored.map(|specimen| specimen.0).collect();
        for kind in kinds(source) {
            let lacking = (1..).find(|&version| !layouts.contains(&(kind, version))).unwrap();
            let mut own = specimens(&desk.path().join(folder)).into_iter();
            let Some((_, path)) = own.find(|specimen| specimen.0.0 == kind) else {
                panic!("there are no {folder} of kind {kind}; {ADVICE}");
            };
            let (whole, mut words) = (fs::read(&path).unwrap(), read_image(&path));
            let last = words[LENGTH_WORD] as usize - 1;
            words[1] = lacking << 16 | kind;
            words[last] = checksum(&words[..last]);
            fs::write(&path, Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes))).unwrap();
            let printed = run(&mut desk.shell("./stored | tail -n 1 || true"));
            let refusal = format!("failed with {}:", Error::NewerFormat as i32);
            assert!(
                printed.contains(&refusal),
                "there are no {folder} of kind {kind} in version {lacking}; {ADVICE}: {printed}"
            );
            fs::write(path, whole).unwrap();
        }
    }
}

#[test]
fn stored_models_and_policies_give_their_figures() {
    // Release 0.1 recorded none.
    for release in &releases()[1..] {
        let desk = desk_with_files_of(release);
        for line in read(release, "figures.txt").lines() {
            let (arguments, figure) = line.split_once(" => ").unwrap();
            let (pointer, expected) = figure.split_once(' ').unwrap();
            let json = desk.json(arguments);
            assert_near(
                json.pointer(pointer).unwrap(),
                expected.parse::<f64>().unwrap(),
                1e-5,
                line,
            );
        }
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
        let desk = desk_with_files_of(&release);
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
