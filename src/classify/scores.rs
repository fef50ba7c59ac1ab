//! What both classifiers keep for one text.

use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::{Error, Real, Result};

#[derive(Debug)]
pub struct Scores<'a, T> {
    /// A score for each label, and in the end its log probability.
    pub labels: &'a mut [T],
    /// A bit for each word, for models in which a word counts once.
    seen: &'a mut [u8],
    is_ready: bool,
}

impl<'a, T: Real> Scores<'a, T> {
    pub const fn memory_words(labels: usize, words: usize) -> usize {
        words_for::<T>(labels) + words_for::<u8>(words.div_ceil(8))
    }

    pub fn new(labels: usize, words: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            labels: arena.take(labels)?,
            seen: arena.take(words.div_ceil(8))?,
            is_ready: false,
        })
    }

    /// Starts a text.
    pub fn clear(&mut self) {
        self.seen.fill(0);
        self.is_ready = false;
    }

    /// Notes a word, and says whether the text had it already.
    pub fn repeats(&mut self, word: usize) -> Result<bool> {
        let (byte, bit) = (self.seen.at_mut(word / 8)?, 1 << (word % 8));
        Ok(core::mem::replace(byte, *byte | bit) & bit != 0)
    }

    /// Turns scores into log probabilities, of one label among all or of each by itself. Returns
    /// the likeliest label, the first if several tie.
    pub fn finish(&mut self, are_independent: bool) -> Result<u32> {
        let scores = (0..).zip(self.labels.iter().copied());
        let (best, highest) =
            scores.reduce(|a, b| if b.1 > a.1 { b } else { a }).ok_or(Error::OutOfRange)?;
        require(highest.is_finite(), Error::NotFinite)?;
        let log_total =
            self.labels.iter().fold(T::ZERO, |sum, &score| sum + (score - highest).exp()).ln();
        for score in self.labels.iter_mut() {
            *score = match are_independent {
                true => score.smaller(T::ZERO) - (-score.abs()).exp().ln_1p(),
                false => *score - highest - log_total,
            };
        }
        self.is_ready = true;
        trace!("classifier: label {=u32}", best);
        Ok(best)
    }

    pub fn log_probability(&self, label: u32) -> Result<T> {
        let log = *self.labels.at(label as usize)?;
        require(self.is_ready, Error::NotReady).map(|()| log)
    }
}
