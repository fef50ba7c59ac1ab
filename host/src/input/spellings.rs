//! Where a file brings its own names: which of its spellings are one name.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::names::{fold, identity, plain_letters};
use super::{Input, NameList, Spelling};
use crate::{Error, Result};

/// Two letters may be a gene, a unit or an element, unless they are one of these words.
const SHORT_WORDS: [&str; 20] = [
    "ok", "no", "on", "up", "go", "in", "hi", "lo", "to", "do", "at", "of", "is", "it", "by", "or",
    "ja", "si", "sí", "да",
];
/// A single letter may matter too, unless the names are just such a pair.
const ANSWERS: [[&str; 2]; 2] = [["n", "y"], ["f", "t"]];

/// The spellings in a column or a file, numbered as they appear.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    spellings: NameList,
    /// For each, where it first appears, and how often.
    uses: Vec<(usize, usize)>,
    /// Whether the file has shown that it means two things by `a b` and `a_b`.
    pub spacing_matters: bool,
}

/// The names that some spellings stand for.
#[derive(Clone, Debug, Default)]
pub struct Settled {
    /// In order of first appearance, each in its commonest spelling.
    pub names: NameList,
    /// For each spelling, its name's number.
    pub numbers: Vec<u32>,
    /// For each name, where it first appears.
    pub offsets: Vec<usize>,
}

/// Whether a word is in one of the ways that people write any word: `low`, `LOW`, `Low`, `lowFlow`.
fn is_usual_casing(word: &str) -> bool {
    let mut parts = word.split(char::is_uppercase).map(|part| part.chars().count());
    !word.contains(char::is_lowercase)
        || !word.chars().skip(1).any(char::is_uppercase)
        || (parts.next() != Some(1) && parts.all(|letters| letters >= 2))
}

/// Whether two spellings of a word could hardly mean two things, as `Aa` and `AA` or `mW` and `MW`
/// could. A letter that has a number after it, as in `s1`, is a word.
fn is_one_word(words: [&str; 2], is_numbered: bool) -> bool {
    let lower = words[0].to_lowercase();
    let letters: Vec<_> = lower.chars().collect();
    let is_genotype = letters.chunk_by(|a, b| a == b).all(|same| same.len() > 1);
    words[0] == words[1]
        || match letters.len() {
            1 => is_numbered,
            2 => SHORT_WORDS.contains(&lower.as_str()),
            _ => !is_genotype && words.into_iter().all(is_usual_casing),
        }
}

fn is_gap(character: char) -> bool {
    !character.is_alphabetic()
}

/// What stands between a spelling's words.
fn spacing(spelling: &str) -> String {
    plain_letters(spelling).matches(is_gap).collect()
}

/// Whether two spellings that fold alike are surely one name.
fn leaves_no_doubt(spellings: [&str; 2]) -> bool {
    let [first, second] = spellings.map(plain_letters);
    // Each piece is a word, which may be empty, and the character after it.
    let pieces = first.split_inclusive(is_gap).zip(second.split_inclusive(is_gap));
    spacing(&first) == spacing(&second)
        && pieces.into_iter().all(|(one, other)| {
            let words = [one, other].map(|piece| piece.trim_end_matches(is_gap));
            is_one_word(words, one.ends_with(char::is_numeric))
        })
}

impl Spellings {
    /// Stands for the offset of a spelling that is not in this file.
    pub const IN_EARLIER_FILE: usize = usize::MAX;

    /// Counts a use of a spelling at an offset of the file, and gives the spelling's number.
    #[inline]
    pub fn add(&mut self, spelling: &str, offset: usize) -> u32 {
        let number = self.add_uncounted(spelling, offset);
        self.uses[number as usize].1 += 1;
        number
    }

    /// The numbers of many spellings, each with its offset. Their uses are not counted, since they
    /// will be [appended](Self::append) to others.
    pub fn add_batch(&mut self, batch: &[(&str, usize)]) -> Vec<u32> {
        let known = self.spellings.index().peek(batch.iter().map(|own| own.0));
        let number = |(known, &(spelling, offset)): (Option<u32>, _)| {
            known.unwrap_or_else(|| self.add_uncounted(spelling, offset))
        };
        known.into_iter().zip(batch).map(number).collect()
    }

    #[inline]
    fn add_uncounted(&mut self, spelling: &str, offset: usize) -> u32 {
        let number = self.spellings.insert(spelling);
        if number == self.uses.len() {
            self.uses.push((offset, 0));
        }
        number as u32
    }

    /// Adds the spellings of another column after these, and gives the number here of each.
    pub fn append(&mut self, other: Self) -> Vec<u32> {
        let add = |(spelling, &(offset, _)): (&String, _)| self.add(spelling, offset);
        other.spellings.iter().zip(&other.uses).map(add).collect()
    }

    /// All but some spellings, and for each of the present ones its number there, if it has one.
    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> (Self, Vec<Option<usize>>) {
        let mut kept = Self::default();
        let keep = |(spelling, &uses): (&String, _)| {
            (!is_dropped(spelling)).then(|| {
                kept.uses.push(uses);
                kept.spellings.insert(spelling)
            })
        };
        let places = self.iter().zip(&self.uses).map(keep).collect();
        (kept, places)
    }

    /// Where a spelling first appears.
    pub fn offset(&self, spelling: usize) -> usize {
        self.uses[spelling].0
    }

    /// Whether two of these spellings differ in their spacing, and otherwise at most in case.
    pub fn differ_in_spacing(&self, spellings: impl IntoIterator<Item = u32>) -> bool {
        let mut spacings = FxHashMap::default();
        spellings.into_iter().map(|spelling| &self[spelling as usize]).any(|spelling| {
            *spacings.entry(fold(spelling)).or_insert_with(|| spacing(spelling))
                != spacing(spelling)
        })
    }

    /// For each spelling, the number of its name, by first appearance. Refuses two spellings that
    /// may or may not be one name. `what` is in the plural, such as `the states`.
    pub fn numbers(&self, what: &str, input: &Input) -> Result<Vec<u32>> {
        let rule = input.options().spelling;
        let (mut by_key, mut numbers) = (FxHashMap::<Cow<str>, u32>::default(), Vec::new());
        by_key.reserve(self.len());
        for spelling in self.iter() {
            let key = match rule {
                Some(Spelling::Exact) => spelling.into(),
                None if self.spacing_matters => {
                    format!("{} {}", fold(spelling), spacing(spelling)).into()
                }
                _ => fold(spelling),
            };
            let next = by_key.len() as u32;
            numbers.push(*by_key.entry(key).or_insert(next));
        }
        let is_answer = |pair: &[&str; 2]| pair.iter().all(|&letter| by_key.contains_key(letter));
        if rule.is_some() || (by_key.len() == 2 && ANSWERS.iter().any(is_answer)) {
            return Ok(numbers);
        }
        let mut firsts = Vec::new();
        for (spelling, &name) in numbers.iter().enumerate() {
            match firsts.get(name as usize) {
                None => firsts.push(spelling),
                Some(&first) if leaves_no_doubt([&self[first], &self[spelling]]) => {}
                Some(&first) => return Err(self.doubt(what, [first, spelling], input)),
            }
        }
        Ok(numbers)
    }

    /// Like [`numbers`](Self::numbers), with the names.
    pub fn settle(&self, what: &str, input: &Input) -> Result<Settled> {
        let numbers = self.numbers(what, input)?;
        // On a tie the plainest form wins, and then lower case, whatever the order of the rows.
        let merit = |spelling: usize| {
            (self.uses[spelling].1, identity(&self[spelling]) == self[spelling], &self[spelling])
        };
        let is_exact = input.options().spelling == Some(Spelling::Exact);
        let composed = |spelling: usize| match self[spelling].as_str() {
            name if is_exact || name.is_ascii() => Cow::Borrowed(name),
            name => name.nfc().collect(),
        };
        let (mut best, mut offsets) = (Vec::new(), Vec::new());
        for (spelling, &name) in numbers.iter().enumerate() {
            match best.get_mut(name as usize) {
                Some(other) if merit(spelling) > merit(*other) => *other = spelling,
                Some(_) => {}
                None => {
                    best.push(spelling);
                    offsets.push(self.offset(spelling));
                }
            }
        }
        let names = best.into_iter().map(composed).collect();
        Ok(Settled { names, numbers, offsets })
    }

    /// The refusal of two spellings that may or may not be one name.
    pub fn doubt(&self, what: &str, [first, second]: [usize; 2], input: &Input) -> Error {
        let place = match self.offset(first) {
            Self::IN_EARLIER_FILE => "in an earlier file".to_owned(),
            offset => format!("line {}", input.line_at(offset)),
        };
        let cause = format!(
            "{what} include {:?} ({place}) and {:?}, which may be two spellings of one name; \
             --exact-names keeps them apart, and --merge-names makes them one",
            self[first], self[second],
        );
        input.locate(self.offset(second), Error::new("ambiguous", cause))
    }
}

impl std::ops::Deref for Spellings {
    type Target = NameList;

    fn deref(&self) -> &NameList {
        &self.spellings
    }
}
