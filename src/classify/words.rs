//! Splitting text into words. Training and the device share this code.
//!
//! Images and snapshots hold hashes of words, so neither a set of [`Rules`] nor the hash ever changes.

use super::letters::{decomposed, is_ignored, is_mark, is_unspaced};
use crate::Result;

/// What a word is. A model keeps the rules that it was trained with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// A run of letters and digits.
    Runs = 1,
    /// The same with their marks, in any Unicode form. Where a script has no spaces, each
    /// character is a word, and so is each pair of neighbours.
    Scripts = 2,
}

/// A part of a word, in lower case.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    /// Or a digit.
    Letter(char),
    /// The marks of one letter come in any order, and are the same word in all.
    Mark(char),
    /// The word ends.
    End {
        /// Whether the word before and this one together are a word too.
        pairs: bool,
    },
}

/// The word that is being read.
#[derive(Clone, Copy, Default)]
struct Word {
    last_letter: Option<char>,
    is_unspaced: bool,
    pairs: bool,
}

/// Calls `visit` with the pieces of each word. Bytes that are not UTF-8 separate words.
#[inline(always)]
pub fn for_each_piece(
    text: &[u8],
    rules: Rules,
    mut visit: impl FnMut(Piece) -> Result<()>,
) -> Result<()> {
    let mut word = Word::default();
    for chunk in text.utf8_chunks() {
        for written in chunk.valid().chars().chain([' ']).flat_map(char::to_lowercase) {
            // Greek has two lower-case forms of one capital.
            let written = if written == 'ς' { 'σ' } else { written };
            let is_plain = rules == Rules::Runs || written.is_ascii();
            let parts = if is_plain { [written, '\0', '\0', '\0'] } else { decomposed(written) };
            for (index, part) in parts.into_iter().enumerate() {
                if index > 0 && part == '\0' {
                    break;
                }
                word.take(part, is_plain, &mut visit)?;
            }
        }
    }
    Ok(())
}

impl Word {
    #[inline(always)]
    fn take(
        &mut self,
        part: char,
        is_plain: bool,
        visit: &mut impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        if !is_plain && is_ignored(part) {
            return Ok(());
        }
        if !is_plain && is_mark(part) {
            // The dot of a Turkish İ is no more than that of an i.
            let counts = self.last_letter.is_some_and(|letter| (letter, part) != ('i', '\u{307}'));
            return if counts { visit(Piece::Mark(part)) } else { Ok(()) };
        }
        let is_letter = part.is_alphanumeric();
        let is_unspaced = is_letter && !is_plain && is_unspaced(part);
        if self.last_letter.is_some() && (!is_letter || is_unspaced || self.is_unspaced) {
            visit(Piece::End { pairs: self.pairs })?;
        }
        let pairs = is_unspaced && self.is_unspaced;
        *self = Self { last_letter: is_letter.then_some(part), is_unspaced, pairs };
        if is_letter { visit(Piece::Letter(part)) } else { Ok(()) }
    }
}

fn mixed(hash: u32, next: u32) -> u32 {
    let product = (hash ^ next).wrapping_mul(0x9e37_79b1);
    product ^ product >> 15
}

/// Calls `visit` with a hash of each word, which is never 0. A pair comes after both its halves.
pub fn for_each_hash(
    text: &[u8],
    rules: Rules,
    seed: u32,
    visit: &mut dyn FnMut(u32) -> Result<()>,
) -> Result<()> {
    let start = seed ^ 0x811c_9dc5;
    let (mut hash, mut previous) = (start, 0);
    for_each_piece(text, rules, |piece| {
        match piece {
            Piece::Letter(letter) => hash = mixed(hash, letter.into()),
            // A sum needs no table of the marks' canonical order.
            Piece::Mark(mark) => hash = hash.wrapping_add(mixed(mixed(start, mark.into()), 0)),
            Piece::End { pairs } => {
                visit(hash.max(1))?;
                if pairs {
                    visit(mixed(mixed(start, previous), hash).max(1))?;
                }
                (previous, hash) = (hash, start);
            }
        }
        Ok(())
    })
}
