//! Writing C that needs no library, whatever the model: comments, long lines, and helpers that
//! appear only if they are used.

use std::fmt::Debug;

use rustc_hash::{FxHashMap, FxHashSet};

use super::c_source::{NOTICE, prefix};
use crate::{Result, bail};

const LINE_WIDTH: usize = 100;

/// A model as C, which lacks only its name.
pub trait Standalone: Debug + Send + Sync {
    /// The text of `name.c` and of `name.h`.
    fn files(&self, name: &str) -> Result<[String; 2]>;
}

/// The start of a source file, which includes its own header.
pub fn opening(name: &str) -> Result<String> {
    if name.contains(['"', '\\']) || name.contains(char::is_control) || name.contains("??") {
        bail!("usage", "C cannot include a header with this name; choose another for -o");
    }
    Ok(format!("{NOTICE}#include \"{name}.h\"\n\n#include <stddef.h>\n\n"))
}

/// Our own text, with the model's name for each `model_` and `MODEL_`.
pub fn named(text: &str, name: &str) -> String {
    let own = prefix(name) + "_";
    let parts = text.split("model_").map(|part| part.replace("MODEL_", &own.to_ascii_uppercase()));
    parts.collect::<Vec<_>>().join(&own)
}

/// Breaks a line at its spaces. It starts after `first`, and each later line after `rest`.
pub fn wrapped<'a>(first: &str, rest: &str, words: impl IntoIterator<Item = &'a str>) -> String {
    let (mut text, mut width) = (first.to_owned(), first.len());
    for (index, word) in words.into_iter().enumerate() {
        if index > 0 && width + 1 + word.len() > LINE_WIDTH {
            text.extend(["\n", rest]);
            width = rest.len();
        } else if index > 0 {
            text.push(' ');
            width += 1;
        }
        text += word;
        width += word.len();
    }
    text + "\n"
}

/// Any text as a comment. Whatever a compiler might act on, or a reader not see, is spelt out.
pub fn comment(indent: &str, text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        if matches!(
            (safe.chars().last(), character),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        match character {
            ' '..='[' | ']'..='~' => safe.push(character),
            _ if character.is_alphanumeric() => safe.push(character),
            _ => safe += &format!("<U+{:04X}>", character as u32),
        }
    }
    let words = safe.split(' ').chain(["*/"]);
    wrapped(&format!("{indent}/* "), &format!("{indent} * "), words)
        .replace(&format!("\n{indent} * */"), &format!("\n{indent} */"))
}

/// The words of some code, outside its comments.
pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split("*/").filter_map(|piece| piece.split("/*").next());
    pieces.flat_map(|piece| piece.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

/// Definitions to choose from, since compilers warn of a static function that nothing calls.
#[derive(Default)]
pub struct Helpers {
    /// Each name's text, and about the bytes of flash that it takes.
    definitions: FxHashMap<String, (String, usize)>,
}

impl Helpers {
    /// Adds a definition, unless the name has one.
    pub fn define(&mut self, name: &str, bytes: usize, text: String) {
        self.definitions.entry(name.to_owned()).or_insert((text, bytes));
    }

    /// Adds the definitions in a file, each of which follows a line `//: NAME BYTES`.
    pub fn read(&mut self, file: &str) {
        for (heading, text) in file.split("//: ").skip(1).filter_map(|part| part.split_once('\n')) {
            let (name, bytes) = heading.split_once(' ').unwrap_or((heading, "0"));
            let bytes = bytes.parse().expect("a helper's size is a number");
            self.define(name, bytes, text.trim_end().to_owned() + "\n");
        }
    }

    /// The definitions that `code` needs, each after those that it needs in turn, and their bytes.
    pub fn needed_by(&self, code: &str) -> (String, usize) {
        let mut needed = (String::new(), 0);
        self.gather(code, &mut FxHashSet::default(), &mut needed);
        needed
    }

    fn gather<'a>(&'a self, code: &str, seen: &mut FxHashSet<&'a str>, all: &mut (String, usize)) {
        for word in identifiers(code) {
            if let Some((name, (text, bytes))) = self.definitions.get_key_value(word)
                && seen.insert(name)
            {
                self.gather(text, seen, all);
                all.0.extend([text, "\n"]);
                all.1 += bytes;
            }
        }
    }
}
