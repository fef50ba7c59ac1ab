//! What the three methods share: readings, runs and answers.

use super::answer::{Answer, Bounded, Slot};
use super::network::LayeredView;
use super::work::{Cursor, Work};
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::work::budget::Flow;
use crate::{Error, Progress, Real, Result};

/// The room for a C handle.
pub const HANDLE_WORDS: usize = 128;
const PENDING: Option<Result<Progress>> = Some(Ok(Progress::Pending));
/// Readings are packed so densely that a run can copy them all in its first block.
const UNITS_PER_WORD: usize = 16;

/// What a run works on: the network, and the readings that it started with.
#[derive(Debug)]
pub struct Evidence<'a, T> {
    pub(super) network: LayeredView<'a, T>,
    /// Two bits a unit: 0 if unobserved, else 1 + the state.
    codes: &'a mut [u32],
}

impl<T: Real> Evidence<'_, T> {
    /// Whether the unit is on, if it is observed.
    #[inline]
    pub(super) fn reading(&self, unit: usize) -> Option<bool> {
        let code = self.codes.get(unit / UNITS_PER_WORD)? >> (2 * (unit % UNITS_PER_WORD)) & 3;
        (code != 0).then_some(code == 2)
    }

    /// The unit and reading of the effect in hand, in a loop over those that are observed.
    pub(super) fn finding_in_hand(&self, work: &mut Work) -> Flow<Option<(usize, bool)>> {
        let (causes, effects) = (self.network.causes() as usize, self.network.effects() as usize);
        let effect =
            work.wanted_item(effects, 2, |effect| self.reading(causes + effect).is_some())?;
        Ok(effect.map(|effect| (causes + effect, self.reading(causes + effect) == Some(true))))
    }
}

/// One way of bounding.
pub trait Method<T> {
    /// Goes back to the beginning.
    fn restart(&mut self);

    /// Narrows `answer`, from where the last call paused.
    fn advance(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow;
}

/// Bounds on a layered network, a budget at a time. Make one as a [`NoisyOr`](super::NoisyOr),
/// a [`Sigmoid`](super::Sigmoid) or a [`LargeDeviation`](super::LargeDeviation).
#[derive(Debug)]
pub struct Bounds<'a, T, M> {
    evidence: Evidence<'a, T>,
    /// The codes for the next run.
    readings: &'a mut [u32],
    readings_changed: bool,
    /// `None` before a run starts.
    outcome: Option<Result<Progress>>,
    cursor: Cursor,
    answer: Answer<'a, T>,
    pub(super) method: M,
}

/// The memory that [`Shared::new`] takes.
pub(super) const fn shared_words<T>(variables: usize, posteriors: usize) -> usize {
    2 * words_for::<u32>(variables.div_ceil(UNITS_PER_WORD)) + words_for::<Slot<T>>(posteriors)
}

/// The arrays that every method's [`Bounds`] has.
pub(super) struct Shared<'a, T>(Evidence<'a, T>, &'a mut [u32], &'a mut [Slot<T>]);

impl<'a, T: Real> Shared<'a, T> {
    /// Also returns the rest of the memory.
    pub fn new(
        network: LayeredView<'a, T>,
        posteriors: usize,
        mut arena: Arena<'a>,
    ) -> Result<(Self, Arena<'a>)> {
        let words = network.bases.len().div_ceil(UNITS_PER_WORD);
        let evidence = Evidence { network, codes: arena.take(words)? };
        Ok((Self(evidence, arena.take(words)?, arena.take(posteriors)?), arena))
    }
}

impl<'a, T: Real, M: Method<T>> Bounds<'a, T, M> {
    pub(super) fn around(Shared(evidence, readings, causes): Shared<'a, T>, method: M) -> Self {
        let log_evidence = Slot::LOG_PROBABILITY;
        let answer = Answer { log_evidence, causes, is_ready: false, is_exact: false };
        let cursor = Cursor::default();
        Self { evidence, readings, readings_changed: false, outcome: None, cursor, answer, method }
    }

    /// Records that a variable is off (0) or on (1). A pending run finishes on the evidence that
    /// it started with.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        require(state < 2, Error::OutOfRange)?;
        self.set_reading(variable, 1 + state)
    }

    /// Withdraws a reading.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.set_reading(variable, 0)
    }

    fn set_reading(&mut self, variable: u32, code: u32) -> Result<()> {
        let unit = self.evidence.network.unit_of(variable)?;
        let (word, shift) =
            (self.readings.at_mut(unit / UNITS_PER_WORD)?, 2 * (unit % UNITS_PER_WORD));
        let changed = *word & !(3 << shift) | code << shift;
        if core::mem::replace(word, changed) != changed {
            self.invalidate();
        }
        Ok(())
    }

    /// Makes the next run start afresh, once any pending one has ended.
    pub(super) fn invalidate(&mut self) {
        self.readings_changed = true;
        self.outcome = self.outcome.filter(|_| self.outcome == PENDING);
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        self.outcome = self.outcome.filter(|_| self.outcome != PENDING);
    }

    /// Works for about `budget` units. Answers can be read as soon as there are first bounds,
    /// and from then on their intervals only narrow.
    ///
    /// # Errors
    ///
    /// [`Error::ImpossibleEvidence`]. For noisy-OR, [`Error::NotConverged`] if a tolerance was
    /// set and missed, though the intervals hold; and [`Error::TooLittleMemory`] if there are
    /// more positive findings than the memory was sized for.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome.is_none() || (self.readings_changed && self.outcome != PENDING) {
            // A plain copy would become `memcpy`, which on a chip may move a byte at a time.
            for (in_use, &latest) in self.evidence.codes.iter_mut().zip(&*self.readings) {
                if *in_use != latest {
                    *in_use = latest;
                }
            }
            (self.cursor, self.readings_changed, self.outcome) =
                (Cursor::default(), false, PENDING);
            self.method.restart();
            self.answer.log_evidence = Slot::LOG_PROBABILITY;
            (self.answer.is_ready, self.answer.is_exact) = (false, false);
        }
        if self.outcome == PENDING {
            let mut work = Work::new(&mut self.cursor, budget);
            let flow = self.method.advance(&mut work, &self.evidence, &mut self.answer);
            self.outcome = Some(work.finish(flow));
            if self.outcome != PENDING {
                trace!(
                    "bounds: {} after {} units, with a gap of {} nats",
                    self.outcome,
                    self.cursor.spent,
                    self.answer.gap().to_f32()
                );
            }
        }
        self.outcome.or_refuse(Error::NotReady)?
    }

    fn answer(&self) -> Result<&Answer<'a, T>> {
        match self.outcome.or_refuse(Error::NotReady)? {
            Err(error) if error != Error::NotConverged => Err(error),
            _ => require(self.answer.is_ready, Error::NotReady).map(|()| &self.answer),
        }
    }

    /// ln P(evidence).
    pub fn log_evidence(&self) -> Result<Bounded<T>> {
        Ok(self.answer()?.log_evidence.get())
    }

    /// Whether nothing but rounding separates the bounds.
    pub fn is_exact(&self) -> Result<bool> {
        Ok(self.answer()?.is_exact)
    }

    /// The probability that a cause is on, given the evidence. An effect, and under large
    /// deviations any variable, is [`Error::OutsidePlan`]: see [`Bounded::posterior`].
    pub fn posterior(&self, variable: u32) -> Result<Bounded<T>> {
        let unit = self.evidence.network.unit_of(variable)?;
        Ok(self.answer()?.causes.get(unit).or_refuse(Error::OutsidePlan)?.get())
    }

    /// Fills `out` with the causes whose estimates are highest, in falling order, and returns how
    /// many it wrote. Takes time in proportion to the causes times the length of `out`.
    pub fn rank(&self, out: &mut [u32]) -> Result<usize> {
        let causes = &*self.answer()?.causes;
        // Ties go to the earlier cause.
        let precedes = |a: (T, usize), b: (T, usize)| a.0 > b.0 || (a.0 == b.0 && a.1 < b.1);
        let mut last = (T::INFINITY, 0);
        for slot in out.iter_mut().take(causes.len()) {
            let mut next = (T::NEG_INFINITY, 0);
            for key in causes.iter().map(|cause| cause.get().estimate()).zip(0..) {
                if precedes(last, key) && key.0 > next.0 {
                    next = key;
                }
            }
            require(next.0 > T::NEG_INFINITY, Error::NotFinite)?;
            last = next;
            *slot = self.evidence.network.variable_of(last.1);
        }
        Ok(out.len().min(causes.len()))
    }

    /// The work units spent on the current run.
    pub fn work(&self) -> u64 {
        self.cursor.spent
    }
}
