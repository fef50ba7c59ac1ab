//! Naive Bayes that learns on the device, with add-one smoothing.

use core::iter::zip;

use super::scores::Scores;
use super::words::{Rules, for_each_hash};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::snapshot::{Contents, Identity, Kind, SCALARS, Scalars, Snapshot};
use crate::{Error, Real, Result, Word};

/// What a text is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Events {
    /// A series of words, each drawn from the label's distribution.
    Multinomial = 0,
    /// A yes or no for every known word.
    Bernoulli = 1,
}

/// Counts words by label, in a hash table of fixed size.
#[derive(Debug)]
pub struct NaiveBayes<'a, T = f32> {
    events: Events,
    rules: Rules,
    /// For each label, its texts and its words.
    texts: &'a mut [u32],
    totals: &'a mut [u32],
    /// For each slot, its word's hash or 0, and that word's count under each label.
    hashes: &'a mut [u32],
    counts: &'a mut [u32],
    words: u32,
    capacity: u32,
    revision: u32,
    scores: Scores<'a, T>,
}

/// A fifth of the table stays empty, so that searches are short.
const fn slots(words: usize) -> usize {
    words.saturating_add(words / 4 + 1)
}

impl<'a, T: Real> NaiveBayes<'a, T> {
    /// The memory needed for so many labels, and a vocabulary of up to `words`.
    pub const fn memory_words(labels: usize, words: usize) -> usize {
        2 * words_for::<u32>(labels)
            + words_for::<u32>(slots(words))
            + words_for::<u32>(slots(words).saturating_mul(labels))
            + Scores::<T>::memory_words(labels, slots(words))
    }

    /// Starts with no texts and no words.
    pub fn new(events: Events, labels: u32, words: u32, memory: &'a mut [Word]) -> Result<Self> {
        require(labels > 0, Error::BadArgument)?;
        let (labels, slots) = (labels as usize, slots(words as usize));
        let mut arena = Arena::with_words(memory, Self::memory_words(labels, words as usize))?;
        Ok(Self {
            events,
            rules: Rules::Scripts,
            texts: arena.take(labels)?,
            totals: arena.take(labels)?,
            hashes: arena.take(slots)?,
            counts: arena.take(slots * labels)?,
            words: 0,
            capacity: words,
            revision: 0,
            scores: Scores::new(labels, slots, &mut arena)?,
        })
    }

    /// The number of labels.
    pub fn labels(&self) -> u32 {
        self.texts.len() as u32
    }

    /// The words known so far. Once they reach the capacity, new words are ignored.
    pub fn words(&self) -> u32 {
        self.words
    }

    /// The slot that has this hash, or else the empty one where it belongs.
    fn slot(&self, hash: u32) -> Option<(usize, bool)> {
        let first = ((u64::from(hash) * self.hashes.len() as u64) >> 32) as usize;
        let holds = |slot: usize| {
            Some((slot, self.hashes.get(slot).filter(|&&held| held == hash || held == 0)? == &hash))
        };
        (first..self.hashes.len()).chain(0..first).find_map(holds)
    }

    fn counts_again(&mut self, slot: usize) -> Result<bool> {
        Ok(self.events == Events::Multinomial || !self.scores.repeats(slot)?)
    }

    /// Makes room to count on. Rounding up keeps every word that was seen.
    #[cold]
    fn halve(&mut self) {
        let halve = |count: &mut u32| *count = count.div_ceil(2);
        self.texts.iter_mut().for_each(halve);
        self.counts.iter_mut().for_each(halve);
        self.totals.iter_mut().for_each(halve);
    }

    /// Counts a text under its label. When a label's texts or words reach 2³², all counts are
    /// halved, in time linear in the memory.
    pub fn learn(&mut self, text: impl AsRef<[u8]>, label: u32) -> Result<()> {
        let (label, labels) = (label as usize, self.texts.len());
        if *self.texts.at(label)? == u32::MAX {
            self.halve();
        }
        let increment = |count: &mut u32| *count = count.saturating_add(1);
        increment(self.texts.at_mut(label)?);
        self.revision = self.revision.wrapping_add(1);
        self.scores.clear();
        for_each_hash(text.as_ref(), self.rules, 0, &mut |hash| {
            let Some((slot, is_known)) =
                self.slot(hash).filter(|slot| slot.1 || self.words < self.capacity)
            else {
                return Ok(());
            };
            (*self.hashes.at_mut(slot)?, self.words) = (hash, self.words + u32::from(!is_known));
            if self.counts_again(slot)? {
                if *self.totals.at(label)? == u32::MAX {
                    self.halve();
                }
                increment(self.counts.at_mut(slot * labels + label)?);
                increment(self.totals.at_mut(label)?);
            }
            Ok(())
        })
    }

    /// Returns the likeliest label, or [`Error::NotReady`] before anything is learned. Takes a
    /// logarithm for each label and word of the text; Bernoulli also for each known word.
    pub fn classify(&mut self, text: impl AsRef<[u8]>) -> Result<u32> {
        require(self.texts.iter().any(|&texts| texts > 0), Error::NotReady)?;
        let (labels, plus) =
            (self.texts.len(), |count: u32, extra: u32| T::from_u32(count) + T::from_u32(extra));
        self.scores.clear();
        zip(&mut *self.scores.labels, &*self.texts)
            .for_each(|(score, &texts)| *score = T::from_u32(texts).ln());
        if self.events == Events::Bernoulli {
            // Start as if every word were absent.
            for (slot, _) in self.hashes.iter().enumerate().filter(|slot| *slot.1 != 0) {
                let counts = self.counts.at(slot * labels..)?;
                for (score, (&count, &texts)) in
                    zip(&mut *self.scores.labels, zip(counts, &*self.texts))
                {
                    // A share near 1 would round to it, after 2²⁴ texts.
                    let without = texts.saturating_sub(count);
                    *score += match count < without {
                        true => (-plus(count, 1) / plus(texts, 2)).ln_1p(),
                        false => (plus(without, 1) / plus(texts, 2)).ln(),
                    };
                }
            }
        }
        for_each_hash(text.as_ref(), self.rules, 0, &mut |hash| {
            let Some((slot, true)) = self.slot(hash) else { return Ok(()) };
            for label in 0..if self.counts_again(slot)? { labels } else { 0 } {
                let count = *self.counts.at(slot * labels + label)?;
                let rest = match self.events {
                    Events::Multinomial => plus(*self.totals.at(label)?, self.words),
                    Events::Bernoulli => plus(self.texts.at(label)?.saturating_sub(count), 1),
                };
                *self.scores.labels.at_mut(label)? += (plus(count, 1) / rest).ln();
            }
            Ok(())
        })?;
        self.scores.finish(false)
    }

    /// A label's log probability for the last text classified.
    pub fn log_probability(&self, label: u32) -> Result<T> {
        self.scores.log_probability(label)
    }
}

impl Snapshot for NaiveBayes<'_> {}

/// The first scalar is 1 for [`Rules::Scripts`], and 0 for [`Rules::Runs`]. Arrays: the texts, the
/// totals, the hashes and the counts.
impl Contents for NaiveBayes<'_> {
    fn identity(&self) -> Identity {
        Identity {
            kind: Kind::Classifier,
            version: 1,
            shape: [self.labels(), self.capacity, self.events as u32, 0],
        }
    }

    fn revision(&self) -> u32 {
        self.revision
    }

    fn scalars(&self) -> Scalars {
        let mut scalars = [0; SCALARS];
        scalars[0] = (self.rules == Rules::Scripts).into();
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        [&*self.texts, self.totals, self.hashes, self.counts].get(index).copied()
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        [&mut *self.texts, self.totals, self.hashes, self.counts].into_iter().nth(index)
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        scalars[0] <= 1
    }

    fn accepts(&self, array: usize, _: usize, word: u32, known: &mut u32) -> bool {
        *known += u32::from(array == 2 && word != 0);
        *known <= self.capacity
    }

    fn restore(&mut self, scalars: &Scalars) {
        self.words = self.hashes.iter().filter(|&&hash| hash != 0).count() as u32;
        // Hashes cannot be split anew, so their rules last as long as they do.
        self.rules = if scalars[0] == 0 && self.words > 0 { Rules::Runs } else { Rules::Scripts };
        self.revision = self.revision.wrapping_add(1);
        self.scores.clear();
    }

    fn forget(&mut self) {
        [&mut *self.texts, self.totals, self.hashes, self.counts]
            .into_iter()
            .for_each(|array| array.fill(0));
        self.restore(&[0; SCALARS]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes it as if each text so far had been learned so many times.
    fn repeat(learner: &mut NaiveBayes, times: u32) {
        for array in [&mut *learner.texts, learner.totals, learner.counts] {
            array.iter_mut().for_each(|count| *count *= times);
        }
    }

    fn chance(learner: &mut NaiveBayes, text: &str) -> f32 {
        learner.classify(text).and_then(|_| learner.log_probability(0)).unwrap().exp()
    }

    #[test]
    fn a_word_in_every_one_of_a_billion_texts_tells_nothing() {
        let mut memory = [0; NaiveBayes::<f32>::memory_words(2, 4)];
        let mut learner = NaiveBayes::new(Events::Bernoulli, 2, 4, &mut memory).unwrap();
        for (text, label) in
            [("pump on", 0), ("pump", 0), ("pump on", 1), ("pump on", 1), ("pump", 1)]
        {
            learner.learn(text, label).unwrap();
        }
        repeat(&mut learner, 200_000_000);
        assert!((chance(&mut learner, "pump on") - 1.0 / 3.0).abs() < 1e-5);
    }

    #[test]
    fn shares_stay_right_when_counts_pass_32_bits() {
        let mut memory = [0; NaiveBayes::<f32>::memory_words(2, 4)];
        let mut learner = NaiveBayes::new(Events::Multinomial, 2, 4, &mut memory).unwrap();
        learner.learn("on on off", 0).and_then(|()| learner.learn("on off off", 1)).unwrap();
        repeat(&mut learner, u32::MAX / 3);
        for _ in 0..1_000_000 {
            learner.learn("on on off", 0).unwrap();
        }
        // A label's words are still in the same shares, and the million texts raise its prior.
        let odds = 1.0 + 1e6 / f64::from(u32::MAX / 6);
        assert!((f64::from(chance(&mut learner, "on off")) - odds / (1.0 + odds)).abs() < 1e-5);
    }
}
