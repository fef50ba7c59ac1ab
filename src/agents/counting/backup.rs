//! One state's Bellman backup, V(s) = the mean over its masks of the max over allowed actions.
//!
//! An array of values has an entry for each state, then one for the end of an episode, then one for
//! elsewhere. An entry has `N` numbers, since several plans are kept for the same counts.

use core::iter::zip;

use super::counts::{Counts, Pair, Sums};
use super::masks::{MASKS, Masks, Mixture};
use crate::error::At;
use crate::work::budget::Budget;
use crate::{Error, Real, Result};

/// The entries that an array of values has after the states'.
pub(super) const EXTRA_VALUES: usize = 2;
/// The first number is the best estimate of the return: untried pairs and elsewhere are the worst.
/// It is always kept, so that an agent can be frozen, or asked for evidence, at any moment.
pub(in crate::agents) const ESTIMATE: usize = 0;
/// The slots in a block of work.
const BLOCK: u32 = 64;
/// The work units in passing a state, apart from its slots.
pub(super) const STATE_WORK: u32 = 2;

/// The further work units in each action of a state that has had so many masks.
pub(super) const fn mask_work(masks: usize) -> u32 {
    masks as u32 / 4
}

/// One way to value states from counts.
pub(in crate::agents) trait Valuation<T, const N: usize> {
    /// The work units for each slot.
    const UNITS: u32;
    /// The values of a state of which nothing is known.
    fn unknown(&self) -> [T; N];
    /// The values of a state whose return is known.
    fn solved(&self, value: T) -> [T; N];
    /// The least that each number can be.
    fn floor(&self) -> [T; N];
    /// For each number, a magnitude beside which rounding is judged.
    fn scale(&self) -> [T; N];
    /// For each number, 1 if elsewhere is the worst place seen, −1 if the best, and 0 if it is 0.
    fn elsewhere(&self) -> [T; N];
    /// The values of a pair, given their means over its next states.
    fn pair(&self, pair: &Pair<T>, future: [T; N]) -> Result<[T; N]>;
    /// The values of a state under one mask, given the greatest of each over the allowed pairs.
    fn state(&self, best: [T; N]) -> [T; N] {
        best
    }
}

/// Combines two entries, number by number. A chip's compiler would not unroll a loop.
#[inline(always)]
pub(super) fn merge<T: Copy, const N: usize>(
    mut own: [T; N],
    other: [T; N],
    combine: impl Fn(T, T) -> T,
) -> [T; N] {
    const { assert!(N <= 3) };
    macro_rules! unroll {
        ($($index:literal)*) => {
            $(if let (Some(own), Some(&other)) = (own.get_mut($index), other.get($index)) {
                *own = combine(*own, other);
            })*
        };
    }
    unroll!(0 1 2);
    own
}

/// The means of the values over a pair's next states.
pub(super) fn future<T: Real, const N: usize>(
    pair: &Pair<T>,
    successors: u32,
    values: &[[T; N]],
) -> Result<[T; N]> {
    let mut sums = Sums::ZERO;
    pair.sum(0..successors as usize, |next| values.at(next as usize).copied(), &mut sums)?;
    Ok(pair.mean(sums, values.last().ok_or(Error::OutOfRange)?))
}

/// A backup in progress. It can stop between blocks, however many actions and slots there are.
#[derive(Debug)]
pub(in crate::agents) struct Backup<T, const N: usize> {
    action: u32,
    slot: u32,
    sums: Sums<T, N>,
    /// For each mask.
    best: [[T; N]; MASKS],
}

impl<T: Real, const N: usize> Backup<T, N> {
    pub const NEW: Self =
        Self { action: 0, slot: 0, sums: Sums::ZERO, best: [[T::ZERO; N]; MASKS] };

    /// Drops the work so far, as when the counts have changed.
    pub fn restart(&mut self) {
        (self.action, self.slot) = (0, 0);
    }

    /// The values of a state, or `None` if the budget ran out first.
    pub(super) fn resume<V: Valuation<T, N>>(
        &mut self,
        (counts, masks, values): (&Counts<T>, &Masks, &[[T; N]]),
        valuation: &V,
        state: u32,
        budget: &mut Budget,
    ) -> Result<Option<[T; N]>> {
        if !masks.is_seen(state) {
            return Ok(budget.spend(V::UNITS * STATE_WORK).then(|| valuation.unknown()));
        }
        let mut mixture = Mixture::new();
        masks.read(state, &mut mixture)?;
        if (self.action, self.slot) == (0, 0) {
            self.best.at_mut(..mixture.len())?.fill(valuation.floor());
        }
        let (first, elsewhere) = (counts.index(state, 0)?, values.last().ok_or(Error::OutOfRange)?);
        while self.action < counts.actions {
            let end = counts.successors.min(self.slot + BLOCK);
            let opening = match (self.action, self.slot) {
                (0, 0) => V::UNITS + mask_work(mixture.len()) + STATE_WORK,
                (_, 0) => V::UNITS + mask_work(mixture.len()),
                _ => 0,
            };
            if !budget.spend(opening + V::UNITS * (end - self.slot)) {
                return Ok(None);
            }
            let pair = counts.pair_at(first + self.action as usize)?;
            let mut sums = if self.slot == 0 { Sums::ZERO } else { self.sums };
            let value_of = |next| values.at(next as usize).copied();
            pair.sum(self.slot as usize..end as usize, value_of, &mut sums)?;
            if end < counts.successors {
                (self.slot, self.sums) = (end, sums);
                continue;
            }
            let own = valuation.pair(&pair, pair.mean(sums, elsewhere))?;
            for (&(mask, _), best) in zip(&mixture, &mut self.best) {
                if mask >> self.action.min(31) & 1 != 0 {
                    *best = merge(*best, own, T::larger);
                }
            }
            (self.action, self.slot) = (self.action + 1, 0);
        }
        self.restart();
        Ok(Some(self.mean(&mixture, valuation)))
    }

    #[inline(always)]
    fn mean(&self, mixture: &Mixture, valuation: &impl Valuation<T, N>) -> [T; N] {
        let [first, others @ ..] = &self.best;
        let mut mean = valuation.state(*first);
        let mut weights = mixture.iter().map(|&(_, weight)| weight);
        let mut total = weights.next().unwrap_or(0);
        for (weight, &best) in zip(weights, others) {
            total += weight;
            let share = T::from_u32(weight) / T::from_u32(total);
            mean = merge(mean, valuation.state(best), |mean, value| mean + share * (value - mean));
        }
        mean
    }
}
