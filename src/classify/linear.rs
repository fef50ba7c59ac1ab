//! A trained classifier. Each kind adds, for each word, a weight to each label's score.
//!
//! Structure: the numbers of labels and words; flags; the bits of a weight's code, or 0 for plain
//! numbers; the hash's seed; the words' hashes, rising; the codes, word after word, from the low
//! bits up. Numbers: each label's bias; then the weights, or what code 0 means and the step.

use super::scores::Scores;
use super::words::{Rules, for_each_hash};
use crate::error::{At, OrRefuse, require};
use crate::image::{Kind, Reader};
use crate::memory::Arena;
use crate::number::kernels;
use crate::{Error, Image, Real, Result, Word};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// A flag: a repeated word counts only once.
pub const COUNTS_ONCE: u32 = 1;
/// A flag: each label is a yes or no of its own.
pub const MANY_LABELS: u32 = 2;
/// A flag: words follow [`Rules::Scripts`], and not [`Rules::Runs`].
pub const SCRIPT_RULES: u32 = 4;

/// Classifies texts with a model from `surmise compile`.
#[derive(Debug)]
pub struct Classifier<'a, T = f32> {
    flags: u32,
    bits: usize,
    seed: u32,
    hashes: &'a [u32],
    codes: &'a [u32],
    biases: &'a [T],
    weights: &'a [T],
    scores: Scores<'a, T>,
}

impl<'a> Classifier<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>, memory: &'a mut [Word]) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Classifier, VERSION)?;
        Self::from_parts(structure, numbers, memory)
    }
}

impl<'a, T: Real> Classifier<'a, T> {
    /// The memory needed for so many labels and words. Only Bernoulli models need any for words.
    pub const fn memory_words(labels: usize, words: usize) -> usize {
        Scores::<T>::memory_words(labels, words)
    }

    #[doc(hidden)]
    pub fn from_parts(
        structure: &'a [u32],
        numbers: &'a [T],
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let (mut reader, mut rest) = (Reader::new(structure), Reader::new(numbers));
        let [labels, words, flags, bits, seed] = reader.array()?;
        require(
            flags <= COUNTS_ONCE | MANY_LABELS | SCRIPT_RULES && matches!(bits, 0 | 4 | 8),
            Error::NewerFormat,
        )?;
        let (labels, words, bits) = (labels as usize, words as usize, bits as usize);
        let (hashes, entries) = (
            reader.take(words)?,
            labels.checked_mul(words).filter(|&n| n < 1 << 28).or_refuse(Error::DamagedImage)?,
        );
        let codes = reader.take((entries * bits).div_ceil(32))?;
        let (biases, weights) =
            (rest.take(labels)?, rest.take(if bits == 0 { entries } else { 2 })?);
        let is_sound = labels > 0
            && hashes.is_sorted_by(|a, b| a < b)
            && numbers.iter().all(|number| number.is_finite());
        require(is_sound, Error::DamagedImage)?;
        let marked = if flags & COUNTS_ONCE != 0 { words } else { 0 };
        let scores = Scores::new(
            labels,
            marked,
            &mut Arena::with_words(memory, Self::memory_words(labels, marked))?,
        )?;
        Ok(Self { flags, bits, seed, hashes, codes, biases, weights, scores })
    }

    /// The number of labels.
    pub fn labels(&self) -> u32 {
        self.biases.len() as u32
    }

    fn weight(&self, entry: usize) -> Result<T> {
        if self.bits == 0 {
            return self.weights.at(entry).copied();
        }
        let bit = entry * self.bits;
        let code = self.codes.at(bit / 32)? >> (bit % 32) & ((1 << (self.bits % 32)) - 1);
        Ok(*self.weights.at(0)? + *self.weights.at(1)? * T::from_u32(code))
    }

    /// Returns the likeliest label. Takes time in proportion to the text's words times the labels.
    pub fn classify(&mut self, text: impl AsRef<[u8]>) -> Result<u32> {
        self.scores.clear();
        kernels::copy(self.scores.labels, self.biases);
        let rules = if self.flags & SCRIPT_RULES != 0 { Rules::Scripts } else { Rules::Runs };
        for_each_hash(text.as_ref(), rules, self.seed, &mut |hash| {
            let Ok(word) = self.hashes.binary_search(&hash) else { return Ok(()) };
            if self.flags & COUNTS_ONCE == 0 || !self.scores.repeats(word)? {
                for label in 0..self.biases.len() {
                    let weight = self.weight(word * self.biases.len() + label)?;
                    *self.scores.labels.at_mut(label)? += weight;
                }
            }
            Ok(())
        })?;
        self.scores.finish(self.flags & MANY_LABELS != 0)
    }

    /// A label's log probability for the last text. In a model of several labels to a text, each
    /// has a probability of its own, and they need not sum to 1.
    pub fn log_probability(&self, label: u32) -> Result<T> {
        self.scores.log_probability(label)
    }
}
