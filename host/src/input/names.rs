//! Numbering names, finding them as people type them, and suggesting the nearest when one is unknown.

use std::borrow::Cow;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::name_index::NameIndex;
use crate::{Error, Result, error};

/// The most zeros that an exponent in a name may stand for.
const LARGEST_EXPONENT: u32 = 30;

/// A name that is a decimal number, in its shortest plain form: `1` for `01`, `1.0` and `1e+00`.
/// No float is involved, so long identifiers stay apart.
fn plain_number(name: &str) -> Option<Cow<'_, str>> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if is_digits(name) && !name.starts_with('0') {
        return (!name.is_empty()).then_some(name.into());
    }
    let unsigned = name.strip_prefix(['-', '\u{2212}', '+']).unwrap_or(name);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        // `12e3` is more often a code than a number.
        Some((mantissa, power)) if mantissa.contains('.') || power.starts_with(['+', '-']) => {
            let exponent =
                power.parse().ok().filter(|n: &i32| n.unsigned_abs() <= LARGEST_EXPONENT)?;
            (mantissa, exponent)
        }
        _ => (unsigned, 0),
    };
    // `1,1` and `1,10` are more often coordinates than one number, and `1,000` is a thousand.
    let with_comma = mantissa.split_once(',').filter(|parts| ["0", "00"].contains(&parts.1));
    let (whole, fraction) = with_comma.or(mantissa.split_once('.')).unwrap_or((mantissa, ""));
    if !is_digits(whole) || !is_digits(fraction) || whole.len() + fraction.len() == 0 {
        return None;
    }
    let zeros = "0".repeat(exponent.unsigned_abs() as usize);
    let digits = format!("{zeros}{whole}{fraction}{zeros}");
    let (whole, fraction) =
        digits.split_at((zeros.len() + whole.len()).saturating_add_signed(exponent as isize));
    let size = match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => return Some("0".into()),
        (whole, "") => whole.to_owned(),
        (whole, fraction) => format!("{whole:0>1}.{fraction}"),
    };
    Some(if name.starts_with(['-', '\u{2212}']) { format!("-{size}") } else { size }.into())
}

/// What all forms of one name share: its padding, the encoding of its accents and the way that
/// it writes a number do not matter.
pub fn identity(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    plain_number(name)
        .unwrap_or_else(|| if name.is_ascii() { name.into() } else { name.nfc().collect() })
}

/// The number that a name is, if that is whole and not negative.
pub fn whole_number(name: &str) -> Option<u64> {
    plain_number(name)?.parse().ok()
}

/// A name with plain letters for wide ones, and without a full stop after a word.
pub(super) fn plain_letters(name: &str) -> Cow<'_, str> {
    let stem = name.strip_suffix('.').filter(|stem| stem.ends_with(char::is_alphabetic));
    let name = stem.unwrap_or(name);
    if name.is_ascii() {
        identity(name)
    } else {
        identity(&name.nfkc().collect::<String>()).into_owned().into()
    }
}

/// What names share that differ only in letter case or spacing: `Low_flow` and `low flow`, or
/// `(0,1)` and `(0, 1)`.
pub(super) fn fold(name: &str) -> Cow<'_, str> {
    let plain = plain_letters(name);
    if plain.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        return plain;
    }
    let (mut folded, mut rest) = (String::new(), plain.chars().peekable());
    while let Some(character) = rest.next() {
        if !character.is_whitespace() && !"_-".contains(character) {
            // Through upper case, `ß` meets `SS`, and a final sigma any other.
            folded.extend(character.to_uppercase().flat_map(char::to_lowercase));
            continue;
        }
        while character.is_whitespace() && rest.next_if(|next| next.is_whitespace()).is_some() {}
        let stands_between = |kind: fn(char) -> bool, after: Option<&char>| {
            folded.ends_with(kind) && after.is_some_and(|&after| kind(after))
        };
        match character {
            '-' if !stands_between(char::is_alphabetic, rest.peek()) => folded.push('-'),
            '_' => folded.push('_'),
            _ if stands_between(char::is_alphanumeric, rest.peek()) => folded.push('_'),
            _ => {}
        }
    }
    folded.into()
}

/// How a name is looked for once its exact spelling has failed, the stricter way first.
const LIKENESSES: [fn(&str) -> Cow<'_, str>; 2] = [identity, fold];

/// Distinct names, numbered in order of first appearance.
#[derive(Clone, Debug, Default)]
pub struct NameList {
    names: Vec<String>,
    /// Built at the first search.
    numbers: OnceLock<NameIndex>,
    /// For each of [`LIKENESSES`], the numbers by it, and `None` where several names share one.
    /// Built at the first inexact search.
    alike: OnceLock<[FxHashMap<String, Option<usize>>; 2]>,
}

impl PartialEq for NameList {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl NameList {
    /// The names `0`, `1` and so on.
    pub fn counting(count: usize) -> Self {
        Self { names: (0..count).map(|number| number.to_string()).collect(), ..Self::default() }
    }

    /// The name's number, which is new if the name is.
    #[inline]
    pub fn insert(&mut self, name: &str) -> usize {
        self.get(name).unwrap_or_else(|| self.push(name))
    }

    #[cold]
    fn push(&mut self, name: &str) -> usize {
        let numbers = self.numbers.get_mut().expect("`get` built them");
        numbers.insert(name, self.names.len() as u32);
        self.names.push(name.to_owned());
        self.alike.take();
        self.names.len() - 1
    }

    #[inline]
    pub(super) fn index(&self) -> &NameIndex {
        self.numbers.get_or_init(|| NameIndex::of(&self.names))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<usize> {
        self.index().get(name).map(|number| number as usize)
    }

    /// Like [`place_of`], in constant time.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        let index = |likeness: fn(&str) -> Cow<'_, str>| {
            let mut numbers = FxHashMap::default();
            for (number, name) in self.names.iter().enumerate() {
                let entry = numbers.entry(likeness(name).into_owned());
                entry.and_modify(|shared| *shared = None).or_insert(Some(number));
            }
            numbers
        };
        self.get(name).or_else(|| {
            let indices = self.alike.get_or_init(|| LIKENESSES.map(index));
            indices.iter().zip(LIKENESSES).find_map(|(index, like)| *index.get(&*like(name))?)
        })
    }

    /// Like [`find_name`], in constant time.
    pub fn find(&self, what: &str, name: &str) -> Result<usize> {
        self.place_of(name).ok_or_else(|| unknown_name(what, name, &self.names))
    }

    /// Adds a name that must be new, with underscores after it until it is, and gives its number.
    pub fn insert_new(&mut self, name: &str) -> usize {
        let mut name = name.to_owned();
        while self.get(&name).is_some() {
            name.push('_');
        }
        self.insert(&name)
    }
}

/// What is on the two sides of each `=`. A name may hold one, as `load>=5` does, and so may a state.
pub fn sides(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('=').map(|(at, _)| (text[..at].trim(), text[at + 1..].trim()))
}

/// The place of `name`, or else of the only name that is another spelling of it.
pub fn place_of(name: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    let only_one = |likeness: fn(&str) -> Cow<'_, str>| {
        let wanted = likeness(name);
        names.iter().positions(|other| likeness(other.as_ref()) == wanted).exactly_one().ok()
    };
    let exact = names.iter().position(|other| other.as_ref() == name);
    exact.or_else(|| LIKENESSES.into_iter().find_map(only_one))
}

/// [`place_of`] a name, or an error such as `unknown state "x"`, with the nearest names.
pub fn find_name(what: &str, name: &str, names: &[impl AsRef<str>]) -> Result<usize> {
    place_of(name, names).ok_or_else(|| unknown_name(what, name, names))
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
    let likeness = |candidate| (strsim::jaro_winkler(&wanted, &folded(candidate)), candidate);
    let nearest =
        known.iter().map(AsRef::as_ref).map(likeness).sorted_by(|a, b| b.0.total_cmp(&a.0));
    let list = nearest.take(SUGGESTIONS).map(|(_, name)| format!("{name:?}")).join(", ");
    let hint = if list.is_empty() { "there are none".into() } else { format!("nearest: {list}") };
    error!("unknown_name", "unknown {what} {name:?}; {hint}")
}
