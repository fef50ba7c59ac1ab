//! What an agent has observed: the counts of each pair, the masks of each state, and the rewards.

use super::counts::{Census, Counts, Record};
use super::masks::Masks;
use super::settings::{ModelSettings, Rewards};
use super::valuation::Valuation;
use crate::decision::Mask;
use crate::error::require;
use crate::memory::Arena;
use crate::{ALL_ACTIONS, Error, Real, Result};

/// A reward is noisy if it strays from its mean by this share of the unit of rewards.
const NOISE: f32 = 0.125;

#[derive(Debug)]
pub struct Model<'a, T> {
    pub counts: Counts<'a, T>,
    pub(super) masks: Masks<'a>,
    pub(super) every_action: Mask,
    pub stated: Rewards<T>,
    /// The lowest and the highest reward seen.
    pub(super) seen: [T; 2],
    /// The steps counted, up to `u32::MAX`.
    pub steps: u32,
    /// The samples that found no slot.
    pub overflowed: u32,
    pub census: Census,
}

impl<'a, T: Real> Model<'a, T> {
    pub(super) const NONE_SEEN: [T; 2] = [T::INFINITY, T::NEG_INFINITY];

    // Out of line, its result would be copied twice more, at a cost in flash.
    #[inline(always)]
    pub(super) fn new(
        settings: &ModelSettings<T>,
        stated: Rewards<T>,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let ModelSettings { states, actions, successors, .. } = *settings;
        let words = Counts::<T>::words(states as usize, actions as usize, successors as usize);
        Ok(Self {
            counts: Counts::new(states, actions, successors, arena.take(words)?),
            masks: Masks::new(
                actions,
                arena.take(Masks::words(states as usize, actions as usize))?,
            ),
            every_action: Mask::new(ALL_ACTIONS, actions)?,
            stated,
            seen: Self::NONE_SEEN,
            steps: 0,
            overflowed: 0,
            census: Census::default(),
        })
    }

    pub(super) fn seen(&self) -> Rewards<T> {
        Rewards { lowest: self.seen[0], highest: self.seen[1] }
    }

    pub(super) fn note_reward(&mut self, reward: T) {
        let Rewards { lowest, highest } = self.seen().including(reward);
        self.seen = [lowest, highest];
    }

    /// The rewards that have been stated or seen.
    pub fn rewards(&self) -> Rewards<T> {
        self.seen().joined(self.stated)
    }

    /// Checks a state and its mask.
    pub fn mask(&self, state: u32, allowed: u32) -> Result<Mask> {
        require(state < self.counts.states, Error::OutOfRange)?;
        self.every_action.restrict(allowed)
    }

    pub fn visits(&self, state: u32, action: u32) -> Result<u32> {
        Ok(self.counts.pair(self.counts.index(state, action)?)?.visits())
    }

    /// Changes a pair's record, and keeps the census. `change` returns the visits that found no slot.
    pub(super) fn change<V: Valuation<T>>(
        &mut self,
        index: usize,
        change: impl FnOnce(Record) -> Result<u32>,
    ) -> Result<()> {
        self.take_census::<V>(index, -1)?;
        self.overflowed = self.overflowed.saturating_add(change(self.counts.record(index)?)?);
        self.take_census::<V>(index, 1)
    }

    pub(super) fn take_census<V: Valuation<T>>(&mut self, index: usize, weight: i32) -> Result<()> {
        if V::TAKES_CENSUS {
            self.census.note(&self.counts.pair(index)?, weight);
        }
        Ok(())
    }

    /// Counts a step from a pair to a state, or to the place after the states for an end.
    pub(super) fn count<V: Valuation<T>>(
        &mut self,
        index: usize,
        reward: T,
        next: u32,
        dither: u32,
    ) -> Result<()> {
        self.note_reward(reward);
        self.steps = self.steps.saturating_add(1);
        let noise = V::TAKES_CENSUS.then(|| T::from_f32(NOISE) * self.seen().unit());
        self.change::<V>(index, |mut record| record.add(reward, noise, next, dither))
    }

    /// Halves a state's counts if it has had `most` visits, and says whether it did. Time passes for
    /// a state only as it is visited, so one that is rare loses nothing.
    pub(super) fn forget<V: Valuation<T>>(
        &mut self,
        state: u32,
        most: u32,
        mut dither: u32,
    ) -> Result<bool> {
        let (actions, mut visits) = (0..self.counts.actions, 0_u32);
        for action in actions.clone() {
            visits = visits.saturating_add(self.visits(state, action)?);
        }
        if visits < most {
            return Ok(false);
        }
        for action in actions {
            let index = self.counts.index(state, action)?;
            self.change::<V>(index, |mut record| {
                record.fade(&mut dither);
                Ok(0)
            })?;
        }
        Ok(true)
    }
}
