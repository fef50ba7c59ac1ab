//! Lists of names in which a space may part two names, or lie within one.

use crate::input::NameList;
use crate::{Error, Result};

/// An unquoted name has no more words than this.
const MOST_WORDS: usize = 16;

/// Words and quoted strings, each with whether only spaces part it from the word before.
#[derive(Default)]
pub struct Listed(pub Vec<(String, bool)>);

impl Listed {
    /// Names that stand apart for certain.
    pub fn apart(names: impl Iterator<Item = String>) -> Self {
        Self(names.map(|name| (name, false)).collect())
    }

    pub fn words(&self) -> Vec<String> {
        self.0.iter().map(|word| word.0.clone()).collect()
    }

    /// What stands between commas.
    pub fn phrases(&self) -> Vec<String> {
        let phrases = self.0.chunk_by(|_, next| next.1);
        phrases.map(|words| super::joined(words.iter().map(|word| &word.0), " ")).collect()
    }

    /// The words if there are `count` of them, and otherwise the phrases.
    pub fn names(&self, count: usize) -> Vec<String> {
        if self.0.len() == count { self.words() } else { self.phrases() }
    }
}

/// The one way to cut a phrase into these variables' names.
pub fn cut_into_variables(phrase: &str, names: &NameList) -> Result<Vec<usize>> {
    let words: Vec<_> = phrase.split_whitespace().collect();
    // For the words from each on: the ways to cut them, and one way's first name and length.
    let mut cuts = vec![(0, 0, 0); words.len()];
    cuts.push((1, 0, 0));
    for start in (0..words.len()).rev() {
        for length in 1..=MOST_WORDS.min(words.len() - start) {
            // Loosely spelt, `Fan speed` would also be `Fan_speed`.
            let name = match &words[start..start + length] {
                [word] => names.place_of(word),
                several => names.get(&several.join(" ")),
            };
            if let (Some(name), ways @ 1..) = (name, cuts[start + length].0) {
                cuts[start] = (2.min(cuts[start].0 + ways), name, length);
            }
        }
    }
    match cuts[0].0 {
        0 => names
            .place_of(phrase)
            .map(|name| vec![name])
            .map_or_else(|| words.iter().map(|word| names.find("variable", word)).collect(), Ok),
        1 => {
            let next = |&start: &usize| Some(start + cuts[start].2);
            let starts = std::iter::successors(Some(0), next).take_while(|&s| s < words.len());
            Ok(starts.map(|start| cuts[start].1).collect())
        }
        _ => {
            let cause = format!(
                "{phrase:?} can be cut into the variables' names in two ways; rename one, or use BIF"
            );
            Err(Error::new("ambiguous", cause))
        }
    }
}
