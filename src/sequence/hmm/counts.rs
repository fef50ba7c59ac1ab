//! Expected counts that go on growing after any number of steps.

use core::iter::zip;

use super::HmmView;
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::work::pace::Pacing;
use crate::{Error, Real, Result};

/// The steps after which recent counts are settled.
const RECENT_STEPS: usize = 256;
const SETTLING_COST: u32 = 4;

/// A count for each of a model's numbers. A transition's still lacks the factor of its own
/// probability.
///
/// An `f32` stops counting at 2²⁴, and drifts long before. So steps add to small `recent` counts,
/// which now and then move to the `settled` ones, leaving behind what would round away.
#[derive(Debug)]
pub struct Counts<'a, T> {
    recent: &'a mut [T],
    /// Empty for `f64`.
    settled: &'a mut [T],
    recent_steps: usize,
}

/// The counts, as the model's three tables.
pub struct Tables<'c, T> {
    pub start: &'c mut [T],
    pub transitions: &'c mut [T],
    pub emissions: &'c mut [T],
}

impl<'c, T> Tables<'c, T> {
    #[inline(always)]
    pub fn new(numbers: &'c mut [T], states: usize, transitions: usize) -> Result<Self> {
        let (start, rest) = numbers.split_at_mut_checked(states).ok_or(Error::OutOfRange)?;
        let (transitions, emissions) =
            rest.split_at_mut_checked(transitions).ok_or(Error::OutOfRange)?;
        Ok(Self { start, transitions, emissions })
    }
}

impl<'a, T: Real> Counts<'a, T> {
    const fn settled_counts(numbers: usize) -> usize {
        if size_of::<T>() == size_of::<f32>() { numbers } else { 0 }
    }

    pub const fn memory_words(numbers: usize) -> usize {
        words_for::<T>(numbers) + words_for::<T>(Self::settled_counts(numbers))
    }

    pub fn new(numbers: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let (recent, settled) = (arena.take(numbers)?, arena.take(Self::settled_counts(numbers))?);
        Ok(Self { recent, settled, recent_steps: 0 })
    }

    /// The counts to add to.
    #[inline(always)]
    pub fn recent(&mut self, model: &HmmView<T>) -> Result<Tables<'_, T>> {
        Tables::new(self.recent, model.start.len(), model.transitions.len())
    }

    /// Ends a step that has counted so many `positions`.
    #[inline(always)]
    pub fn end_step(&mut self, positions: usize, pace: &mut impl Pacing) -> Flow {
        let is_due = self.recent_steps >= RECENT_STEPS;
        if is_due {
            let part = pace.take(self.settled.len(), SETTLING_COST);
            settle(self.settled.at_mut(part.clone())?, self.recent.at_mut(part)?);
        }
        pace.end_step()?;
        self.recent_steps = if is_due { 0 } else { self.recent_steps + positions };
        Ok(())
    }

    /// All the counts, which the caller is to clear.
    pub fn gather(&mut self) -> &mut [T] {
        zip(&mut *self.recent, &mut *self.settled)
            .for_each(|(recent, settled)| *recent += core::mem::take(settled));
        self.recent_steps = 0;
        self.recent
    }
}

/// Knuth's exact sum of each pair.
#[inline(never)]
fn settle<T: Real>(settled: &mut [T], recent: &mut [T]) {
    for (settled, recent) in zip(settled, recent) {
        let sum = *settled + *recent;
        let moved = sum - *settled;
        let remainder = (*settled - (sum - moved)) + (*recent - moved);
        (*settled, *recent) = (sum, if sum.is_finite() { remainder } else { T::ZERO });
    }
}
