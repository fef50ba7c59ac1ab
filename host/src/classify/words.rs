//! The words that the core finds in a text, as text.

use surmise::classify::internal::{Piece, Rules, for_each_piece};
use unicode_normalization::UnicodeNormalization;

/// A word's letters, each with its marks as they were written.
#[derive(Clone, Default)]
pub(super) struct Word(Vec<(char, Vec<char>)>);

impl Word {
    /// As a model's file shows it.
    pub fn spelling(&self, rules: Rules) -> String {
        let parts = self.0.iter().flat_map(|(letter, marks)| [letter].into_iter().chain(marks));
        if rules == Rules::Runs { parts.collect() } else { parts.copied().nfc().collect() }
    }

    /// What the core hashes, to which the order of a letter's marks is nothing.
    pub fn key(&self) -> Vec<char> {
        let mut key = Vec::with_capacity(self.0.len());
        for (letter, marks) in &self.0 {
            key.push(*letter);
            let first_mark = key.len();
            key.extend(marks);
            key[first_mark..].sort_unstable();
        }
        key
    }
}

/// A pair comes after both its halves, so a text that is one word has that word last.
pub(super) fn words_of(text: &str, rules: Rules) -> Vec<Word> {
    let (mut words, mut word, mut previous) = (Vec::<Word>::new(), Word::default(), 0);
    let collected = for_each_piece(text.as_bytes(), rules, |piece| {
        match piece {
            Piece::Letter(letter) => word.0.push((letter, Vec::new())),
            Piece::Mark(mark) => word.0.last_mut().into_iter().for_each(|last| last.1.push(mark)),
            Piece::End { pairs } => {
                let pair = pairs.then(|| Word([&words[previous].0[..], &word.0].concat()));
                previous = words.len();
                words.push(std::mem::take(&mut word));
                words.extend(pair);
            }
        }
        Ok(())
    });
    collected.map_or(Vec::new(), |()| words)
}
