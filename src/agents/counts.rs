//! A sparse empirical model: for each pair, a total, a mean reward and a few successors.
//!
//! A slot is one word, with a next state above its count. Filled slots come first. Samples that
//! found no slot are the difference between the total and the counts, and lead "elsewhere".
//! Arrays of values have an entry for each state, then one for the end of an episode, then one
//! for elsewhere.

use super::TERMINAL;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::mdp::MdpView;
use crate::memory::{Arena, words_for};
use crate::{ALL_ACTIONS, Error, Real, Result, snapshot};

/// Past 2²⁰ samples, one more would hardly move an `f32` mean.
const MOST_COUNT_BITS: u32 = 20;
/// Leaves 12 bits for a count.
const MOST_STATES: u32 = (1 << 20) - 1;
/// The entries that an array of values has after the states'.
pub(super) const EXTRA_VALUES: usize = 2;

#[derive(Debug)]
pub(super) struct Counts<'a, T> {
    rewards: &'a mut [T],
    /// For each pair, its total and then its slots.
    tallies: &'a mut [u32],
    /// For each state, the mask that it last had, or 0 if it was never seen. The last entry is not
    /// 0 once an episode has ended.
    masks: &'a mut [u32],
    pub states: u32,
    pub actions: u32,
    pub successors: u32,
    count_bits: u32,
    /// The samples that found no slot.
    pub overflowed: u32,
}

/// What is known of one action in one state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair<'a, T> {
    pub index: usize,
    pub reward: T,
    pub visits: u32,
    slots: &'a [u32],
    count_bits: u32,
}

impl<T: Real> Pair<'_, T> {
    /// The mean of each of `N` values over the next states of a pair that has been tried.
    #[inline(always)]
    pub fn expect<const N: usize>(&self, values: &[[T; N]]) -> Result<[T; N]> {
        let (mut sums, mut elsewhere) = ([T::ZERO; N], self.visits);
        let mut add = |count: u32, values: &[T; N]| {
            for (sum, &value) in sums.iter_mut().zip(values) {
                *sum += T::from_u32(count) * value;
            }
        };
        for &slot in self.slots.iter().take_while(|&&slot| slot != 0) {
            let count = slot & ((1 << self.count_bits) - 1);
            add(count, values.at((slot >> self.count_bits) as usize)?);
            elsewhere = elsewhere.wrapping_sub(count);
        }
        if elsewhere != 0 {
            add(elsewhere, values.last().ok_or(Error::OutOfRange)?);
        }
        for sum in &mut sums {
            *sum /= T::from_u32(self.visits);
        }
        Ok(sums)
    }
}

impl<'a, T: Real> Counts<'a, T> {
    pub const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        let pairs = states.saturating_mul(actions);
        words_for::<T>(pairs)
            + words_for::<u32>(pairs.saturating_mul(successors.saturating_add(1)))
            + words_for::<u32>(states.saturating_add(1))
    }

    /// The count at which a pair's counts are halved.
    pub fn count_limit(states: u32) -> Result<u32> {
        require(states <= MOST_STATES, Error::TooLarge)?;
        Ok((1 << states.leading_zeros().min(MOST_COUNT_BITS)) - 1)
    }

    pub fn new(states: u32, actions: u32, successors: u32, arena: &mut Arena<'a>) -> Result<Self> {
        let pairs = states as usize * actions as usize;
        Ok(Self {
            count_bits: Self::count_limit(states)?.trailing_ones(),
            rewards: arena.take(pairs)?,
            tallies: arena.take(pairs * (successors as usize + 1))?,
            masks: arena.take(states as usize + 1)?,
            states,
            actions,
            successors,
            overflowed: 0,
        })
    }

    pub fn limit(&self) -> u32 {
        (1 << self.count_bits) - 1
    }

    /// The most visits that can be asked of a pair: halving never takes it below this.
    pub fn most_known(&self) -> u32 {
        self.limit() / 2
    }

    #[inline(always)]
    fn index(&self, state: u32, action: u32) -> Result<usize> {
        require(state < self.states && action < self.actions, Error::OutOfRange)?;
        Ok(state as usize * self.actions as usize + action as usize)
    }

    #[inline(always)]
    pub fn pair(&self, state: u32, action: u32) -> Result<Pair<'_, T>> {
        let (index, width) = (self.index(state, action)?, self.successors as usize + 1);
        let tally = self.tallies.at(index * width..)?.at(..width)?;
        let (&visits, slots) = tally.split_first().ok_or(Error::OutOfRange)?;
        let (reward, count_bits) = (*self.rewards.at(index)?, self.count_bits);
        Ok(Pair { index, reward, visits, slots, count_bits })
    }

    fn tally_mut(&mut self, index: usize) -> Result<(&mut u32, &mut [u32])> {
        let width = self.successors as usize + 1;
        let tally = self.tallies.at_mut(index * width..)?.at_mut(..width)?;
        tally.split_first_mut().ok_or(Error::OutOfRange)
    }

    /// Checks a state and its mask.
    pub fn mask(&self, state: u32, allowed: u32) -> Result<Mask> {
        require(state < self.states, Error::OutOfRange)?;
        Mask::new(allowed, self.actions)
    }

    /// The actions that a state last allowed, if it has been seen.
    #[inline(always)]
    pub fn last_mask(&self, state: u32) -> Option<Mask> {
        Mask::new(*self.masks.get(state as usize)?, self.actions).ok()
    }

    /// Records a checked state's mask, and says whether that is news.
    pub fn see(&mut self, state: u32, allowed: u32) -> Result<bool> {
        let entry = self.masks.at_mut(state.min(self.states) as usize)?;
        let allowed = if state == TERMINAL { ALL_ACTIONS } else { allowed };
        Ok(core::mem::replace(entry, allowed) != allowed)
    }

    pub fn has_seen_an_end(&self) -> bool {
        self.masks.last() != Some(&0)
    }

    /// Adds `count` samples that led to `next`, a checked state or [`TERMINAL`].
    fn tally(&mut self, index: usize, next: u32, count: u32) -> Result<u32> {
        let (bits, next) = (self.count_bits, next.min(self.states));
        let (total, slots) = self.tally_mut(index)?;
        *total += count;
        let total = *total;
        match slots.iter_mut().find(|slot| **slot == 0 || **slot >> bits == next) {
            Some(slot) => *slot = (*slot | next << bits) + count,
            None => self.overflowed = self.overflowed.saturating_add(count),
        }
        Ok(total)
    }

    /// Counts one checked step, and returns the pair's visits.
    pub fn add(&mut self, state: u32, action: u32, reward: T, next: u32) -> Result<u32> {
        let (index, limit) = (self.index(state, action)?, self.limit());
        let (total, slots) = self.tally_mut(index)?;
        if *total == limit {
            // Each count loses the smaller half, so that no successor is forgotten.
            let mut elsewhere = *total;
            for slot in slots {
                let count = *slot & limit;
                elsewhere -= count;
                (*slot, *total) = (*slot - count / 2, *total - count / 2);
            }
            *total -= elsewhere / 2;
        }
        let visits = self.tally(index, next, 1)?;
        let mean = self.rewards.at_mut(index)?;
        *mean += (reward - *mean) / T::from_u32(visits);
        Ok(visits)
    }

    /// Sets a state's mask and pairs from a model of the same size, with `visits` up to the limit.
    pub fn copy_state(&mut self, model: &MdpView<T>, state: u32, visits: u32) -> Result<()> {
        let pairs_of = |state: usize| model.pairs_of(state).unwrap_or_default();
        let mut allowed = 0;
        for pair in pairs_of(state as usize) {
            let row = model.row(pair)?;
            let index = self.index(state, row.action)?;
            let (total, slots) = self.tally_mut(index)?;
            *total = 0;
            slots.fill(0);
            *self.rewards.at_mut(index)? = row.reward;
            allowed |= 1 << row.action.min(31);
            // Rounding the running sum, and not each probability, keeps the total.
            let (mut reached, mut counted) = (T::ZERO, 0);
            let whole = row.outcomes().fold(T::ZERO, |sum, (_, probability)| sum + probability);
            for (next, probability) in row.outcomes() {
                reached += probability;
                let due = (reached / whole * T::from_u32(visits) + T::HALF).to_i32() as u32;
                if due > counted {
                    let next = if pairs_of(next).is_empty() { TERMINAL } else { next as u32 };
                    counted = self.tally(index, next, due - counted)?;
                    if next == TERMINAL {
                        self.see(TERMINAL, 0)?;
                    }
                }
            }
        }
        self.see(state, allowed).map(drop)
    }

    pub fn clear(&mut self) {
        self.rewards.fill(T::ZERO);
        self.tallies.fill(0);
        self.masks.fill(0);
        self.overflowed = 0;
    }
}

/// The arrays of a snapshot: mean rewards, tallies, masks.
impl Counts<'_, f32> {
    pub const ARRAYS: usize = 3;

    pub fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            0 => snapshot::as_words(self.rewards),
            1 => Some(self.tallies),
            _ => Some(self.masks),
        }
    }

    pub fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            0 => snapshot::as_words_mut(self.rewards),
            1 => Some(self.tallies),
            _ => Some(self.masks),
        }
    }

    /// Checks a word of the tallies. `left` is the part of the pair's total not yet in a slot.
    pub fn accepts_tally(&self, position: usize, word: u32, left: &mut u32) -> bool {
        if position.checked_rem((self.successors as usize).wrapping_add(1)) == Some(0) {
            *left = word;
            return word <= self.limit();
        }
        let count = word & self.limit();
        let valid =
            word == 0 || (count > 0 && count <= *left && word >> self.count_bits <= self.states);
        // No slot may be filled after an empty one.
        *left = if word == 0 { 0 } else { left.wrapping_sub(count) };
        valid
    }

    pub fn accepts_mask(&self, word: u32) -> bool {
        word == 0 || Mask::new(word, self.actions).is_ok()
    }
}
