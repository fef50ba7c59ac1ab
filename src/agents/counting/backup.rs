//! One state's Bellman backup, V(s) = the mean over its masks of the max over allowed actions.
//!
//! An array of values has an entry for each state, then one for the end of an episode, then one for
//! elsewhere.

use core::iter::zip;

use bytemuck::Zeroable;

use super::counts::Counts;
use super::masks::{MASKS, Mixture};
use super::model::Model;
use super::valuation::{Entry, Valuation};
use crate::error::At;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// The entries that an array of values has after the states'.
pub const EXTRA_VALUES: usize = 2;
/// The slots in a block of work.
const BLOCK: u32 = 64;
/// The work units in passing a state, apart from its slots.
pub const STATE_WORK: u32 = 2;

/// The further work units in each action of a state that has had so many masks.
pub const fn mask_work(masks: usize) -> u32 {
    masks as u32 / 4
}

/// A pair's values, worked out from some of its slots.
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Evaluation<E> {
    /// The slots so far. With none, the rest is unset.
    slots: u32,
    /// The samples in those slots, and the sums of their next states' values.
    samples: u32,
    sums: E,
    /// With the other samples going elsewhere.
    pub values: E,
    pub visits: u32,
}

impl<E> Evaluation<E> {
    /// Of no slots yet.
    pub fn new(unknown: E) -> Self
    where
        E: Copy,
    {
        Self { slots: 0, samples: 0, sums: unknown, values: unknown, visits: 0 }
    }

    /// Takes in `more` of the slots of the pair that has this index.
    #[inline(never)]
    pub fn extend<T: Real>(
        &mut self,
        (counts, index): (&Counts<T>, usize),
        &(valuation, values): &(&impl Valuation<T, Entry = E>, &[E]),
        more: u32,
    ) -> Result<()>
    where
        E: Entry<T>,
    {
        let pair = counts.pair(index)?;
        let (mut samples, mut sums) =
            if self.slots == 0 { (0, E::all(T::ZERO)) } else { (self.samples, self.sums) };
        let add =
            |sums: E, count, next| sums.merge(next, |sum, value| sum + T::from_u32(count) * value);
        for (next, count) in pair.successors(self.slots as usize, more as usize) {
            (samples, sums) = (samples + count, add(sums, count, *values.at(next as usize)?));
        }
        (self.slots, self.samples, self.sums) = (self.slots + more, samples, sums);
        if samples < pair.total() {
            sums = add(sums, pair.total() - samples, *values.last().ok_or(Error::OutOfRange)?);
        }
        self.visits = pair.visits();
        self.values = match self.visits {
            0 => valuation.unknown(),
            _ => valuation.pair(&pair, sums.merge(E::all(T::from_u32(pair.total())), T::div))?,
        };
        Ok(())
    }
}

/// A backup in progress. It can stop between blocks, however many actions and slots there are.
#[derive(Debug, Zeroable)]
pub struct Backup<E> {
    action: u32,
    pair: Evaluation<E>,
    /// The state's values, once the backup has ended.
    pub values: E,
    /// For each mask, the greatest values of its actions so far.
    best: [E; MASKS],
}

impl<E> Backup<E> {
    /// Drops the work so far, as when the counts have changed.
    pub fn restart(&mut self) {
        (self.action, self.pair.slots) = (0, 0);
    }

    /// Goes on until it has the values of a state, under a valuation and from an array of values.
    #[inline(never)]
    pub fn resume<T: Real, V: Valuation<T, Entry = E>>(
        &mut self,
        (model, state): (&Model<T>, u32),
        source @ &(valuation, _): &(&V, &[E]),
        budget: &mut Budget,
    ) -> Flow
    where
        E: Entry<T>,
    {
        let (counts, mut mixture) = (&model.counts, Mixture::new());
        model.masks.read(state, &mut mixture);
        if mixture.is_empty() {
            self.values = valuation.unknown();
            return budget.pay(V::UNITS * STATE_WORK);
        }
        let mut opening = 0;
        if (self.action, self.pair.slots) == (0, 0) {
            zip(&mut self.best, &mixture).for_each(|(best, _)| *best = valuation.floor());
            opening = STATE_WORK;
        }
        let pair_work = V::UNITS + mask_work(mixture.len());
        while self.action < counts.actions {
            let left = counts.successors - self.pair.slots;
            opening += if self.pair.slots == 0 { pair_work } else { 0 };
            budget.pay(core::mem::take(&mut opening) + V::UNITS * left.min(BLOCK))?;
            let index = state as usize * counts.actions as usize + self.action as usize;
            self.pair.extend((counts, index), source, left.min(BLOCK))?;
            if left <= BLOCK {
                for (&(mask, _), best) in zip(&mixture, &mut self.best) {
                    if mask >> self.action.min(31) & 1 != 0 {
                        *best = best.merge(self.pair.values, T::larger);
                    }
                }
                (self.action, self.pair.slots) = (self.action + 1, 0);
            }
        }
        let (mut mean, mut total) = (E::all(T::ZERO), 0);
        for (&(_, weight), &best) in zip(&mixture, &self.best) {
            let best = valuation.state(best);
            mean = match total {
                0 => best,
                _ => {
                    let share = T::from_u32(weight) / T::from_u32(total + weight);
                    mean.merge(best, |mean, value| mean + share * (value - mean))
                }
            };
            total += weight;
        }
        (self.action, self.values) = (0, mean);
        Ok(())
    }
}
