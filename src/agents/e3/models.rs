//! The exploit and explore models, backed up together from the same counts.
//!
//! A state has two values: its return when unknown states earn the least, and its discounted
//! chance of reaching an unknown state. That starts at 1, so a stale plan favours exploring.

use crate::agents::agent::Best;
use crate::agents::counts::{Counts, Pair};
use crate::agents::replanner::{Replanner, Rewards, Valuation};
use crate::decision::Mask;
use crate::error::require;
use crate::{Error, Real, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Models<T> {
    /// m.
    pub known: u32,
    /// T, or 0 for the discounted return.
    pub mixing_time: u32,
    pub rewards: Rewards<T>,
    /// Of the return, and of escape.
    discounts: [T; 2],
    /// The return from an unknown state.
    worst: T,
}

/// What each of E³'s three moods would do in a state. Every value is the exploit model's.
pub(super) struct Choices<T> {
    pub wander: Best<T>,
    pub exploit: Best<T>,
    pub explore: Best<T>,
    /// The explore model's value of its choice.
    pub escape: T,
}

impl<T: Real> Models<T> {
    pub fn discounted(known: u32, discount: T, planner: &Replanner<T, 2>) -> Self {
        let (rewards, worst) = (planner.rewards, planner.rewards.worst(planner.horizon));
        Self { known, mixing_time: 0, rewards, discounts: [discount; 2], worst }
    }

    /// Escape is still discounted, by 1 − 1/T, or putting it off would cost nothing.
    pub fn average(known: u32, mixing_time: u32, planner: &Replanner<T, 2>) -> Self {
        let (rewards, steps) = (planner.rewards, T::from_u32(mixing_time));
        let discounts = [T::ONE, T::ONE - T::ONE / steps];
        Self { known, mixing_time, rewards, discounts, worst: rewards.worst(steps) }
    }

    /// The same models, with so many steps to go.
    pub fn with_steps(self, steps: u32) -> Self {
        Self { worst: self.rewards.worst(T::from_u32(steps)), ..self }
    }

    /// A return as the caller sees it: with a mixing time, the mean reward.
    pub fn reported(&self, value: T) -> T {
        value / T::from_u32(self.mixing_time.max(1))
    }

    #[inline(always)]
    pub fn values(&self, pair: Pair<T>, values: &[[T; 2]]) -> Result<[T; 2]> {
        if pair.visits == 0 {
            return Ok(self.unknown());
        }
        let ([future, escape], [discount, patience]) = (pair.expect(values)?, self.discounts);
        Ok([pair.reward + discount * future, patience * escape])
    }

    pub fn choices(
        &self,
        counts: &Counts<T>,
        values: &[[T; 2]],
        state: u32,
        allowed: Mask,
    ) -> Result<Choices<T>> {
        let (mut wander, mut exploit) = (Best { visits: u32::MAX, ..Best::NONE }, Best::NONE);
        let (mut explore, mut escape) = (Best::NONE, Best::NONE);
        for action in allowed.iter() {
            let pair = counts.pair(state, action)?;
            let ([value, chance], visits) = (self.values(pair, values)?, pair.visits);
            if visits < wander.visits {
                wander = Best { action, value, visits };
            }
            exploit.offer(action, value, visits);
            escape.offer(action, chance, visits);
            if escape.action == action {
                explore = Best { action, value, visits };
            }
        }
        require(exploit.value.is_finite() && escape.value.is_finite(), Error::NotFinite)?;
        Ok(Choices { wander, exploit, explore, escape: escape.value })
    }
}

impl<T: Real> Valuation<T, 2> for Models<T> {
    fn unknown(&self) -> [T; 2] {
        [self.worst, T::ONE]
    }

    fn scale(&self) -> [T; 2] {
        [self.rewards.magnitude(), T::ONE]
    }

    fn is_optimistic(&self) -> bool {
        false
    }

    fn back_up(
        &self,
        counts: &Counts<T>,
        values: &[[T; 2]],
        state: u32,
        allowed: Mask,
    ) -> Result<[T; 2]> {
        let (mut best_return, mut best_escape) = (T::NEG_INFINITY, T::ZERO);
        for action in allowed.iter() {
            let pair = counts.pair(state, action)?;
            if pair.visits < self.known {
                return Ok(self.unknown());
            }
            let [value, escape] = self.values(pair, values)?;
            (best_return, best_escape) = (best_return.larger(value), best_escape.larger(escape));
        }
        Ok([best_return, best_escape])
    }
}
