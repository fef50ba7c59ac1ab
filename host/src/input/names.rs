//! Numbering names, finding them as people type them, and suggesting the nearest when one is unknown.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// A name whatever its letter case, and however its accents and wide letters are encoded.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return name.into();
    }
    name.nfkc().flat_map(char::to_lowercase).collect()
}

/// Distinct names, numbered in order of first appearance.
#[derive(Clone, Debug, Default)]
pub struct NameList {
    names: Vec<String>,
    numbers: FxHashMap<String, u32>,
    /// By folded name, and `None` where several share one. Built at the first inexact search.
    folded: OnceLock<FxHashMap<String, Option<usize>>>,
}

impl PartialEq for NameList {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl NameList {
    /// The name's number, which is new if the name is.
    pub fn insert(&mut self, name: &str) -> usize {
        self.get(name).unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.names.len() as u32);
            self.names.push(name.to_owned());
            self.folded.take();
            self.names.len() - 1
        })
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).map(|&number| number as usize)
    }

    /// Like [`find_name`], in constant time.
    pub fn find(&self, what: &str, name: &str) -> Result<usize> {
        let index = || {
            let mut folded = FxHashMap::default();
            for (number, name) in self.names.iter().enumerate() {
                folded.entry(fold(name).into()).and_modify(|n| *n = None).or_insert(Some(number));
            }
            folded
        };
        (self.get(name).or_else(|| *self.folded.get_or_init(index).get(&*fold(name))?))
            .ok_or_else(|| unknown_name(what, name, &self.names))
    }
}

/// The place of `name`, or else of the only name that folds alike.
pub fn place_of(name: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    names.iter().position(|other| other.as_ref() == name).or_else(|| {
        let folded = fold(name);
        let mut alike = (0..names.len()).filter(|&place| fold(names[place].as_ref()) == folded);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// [`place_of`] a name, or an error such as `unknown state "x"`, with the nearest names.
pub fn find_name(what: &str, name: &str, names: &[impl AsRef<str>]) -> Result<usize> {
    place_of(name, names).ok_or_else(|| unknown_name(what, name, names))
}

/// Where a file brings its own names, `Ask`, `ask` and `ask.`, or `1` and `1.0`, would count apart
/// unnoticed. Gives the place of the first such second spelling, and a warning.
pub fn second_spelling(what: &str, names: &[String]) -> Option<(usize, String)> {
    let folded: Vec<_> = names.iter().map(|name| fold(name)).collect();
    let mut first_places = FxHashMap::default();
    folded.iter().enumerate().find_map(|(place, name)| {
        let is_zeros = |(_, fraction): &(&str, &str)| fraction.bytes().all(|digit| digit == b'0');
        let plain = name.rsplit_once(['.', ',']).filter(is_zeros).map_or(&**name, |parts| parts.0);
        let (first, second) = (&names[first_places.insert(plain, place)?], &names[place]);
        Some((
            place,
            format!("{what} include both {first:?} and {second:?}, which count as different"),
        ))
    })
}

impl std::ops::Deref for NameList {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

impl<S: AsRef<str>> FromIterator<S> for NameList {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut list = Self::default();
        for name in names {
            list.insert(name.as_ref());
        }
        list
    }
}

/// An error that lists the `known` names nearest to `name`.
pub fn unknown_name(what: &str, name: &str, known: &[impl AsRef<str>]) -> Error {
    const SUGGESTIONS: usize = 3;
    /// Comparing is quadratic in length.
    const COMPARED_CHARACTERS: usize = 80;
    let folded =
        |name: &str| name.chars().take(COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let wanted = folded(name);
    let mut nearest: Vec<_> = (known.iter().map(AsRef::as_ref))
        .map(|candidate| (strsim::jaro_winkler(&wanted, &folded(candidate)), candidate))
        .collect();
    nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let list: Vec<_> =
        nearest.iter().take(SUGGESTIONS).map(|(_, name)| format!("{name:?}")).collect();
    let hint = if list.is_empty() {
        "there are none".into()
    } else {
        format!("nearest: {}", list.join(", "))
    };
    Error::new("unknown_name", format!("unknown {what} {name:?}; {hint}"))
}
