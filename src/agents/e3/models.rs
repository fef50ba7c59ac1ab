//! The exploit and explore models, backed up together from the same counts.
//!
//! A state has three values: the best estimate of its return; its return when unknown states earn
//! the least; and its discounted chance of reaching an unknown state. That starts at 1, so a stale
//! plan favours exploring.

use crate::agents::choice::Choice;
use crate::agents::counting::{Pair, Replanner, Rewards, Valuation};
use crate::decision::Mask;
use crate::error::require;
use crate::{Error, Real, Result};

/// The second of a state's values.
pub(super) const EXPLOIT: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Models<T> {
    /// m.
    pub known: u32,
    /// T, or 0 for the discounted return.
    pub mixing_time: u32,
    rewards: Rewards<T>,
    discount: T,
    /// The discount of escape.
    patience: T,
    /// The return from an unknown state.
    worst: T,
}

/// What each of E³'s three moods would do in a state. Every value is the exploit model's.
pub(super) struct Choices<T> {
    pub wander: Choice<T>,
    pub exploit: Choice<T>,
    pub explore: Choice<T>,
    /// The explore model's value of its choice.
    pub escape: T,
}

impl<T: Real> Models<T> {
    /// With a mixing time T, escape is still discounted, by 1 − 1/T, or putting it off would cost
    /// nothing.
    pub fn new(known: u32, mixing_time: u32, rewards: Rewards<T>, discount: T) -> Self {
        let (discount, patience, horizon) = match T::from_u32(mixing_time) {
            steps if mixing_time > 0 => (T::ONE, T::ONE - T::ONE / steps, steps),
            _ => (discount, discount, T::ONE / (T::ONE - discount)),
        };
        Self { known, mixing_time, rewards, discount, patience, worst: rewards.worst(horizon) }
    }

    /// The same models, with so many steps to go.
    pub fn with_steps(self, steps: u32) -> Self {
        Self { worst: self.rewards.worst(T::from_u32(steps)), ..self }
    }

    /// A return as the caller sees it: with a mixing time, the mean reward.
    pub fn reported(&self, value: T) -> T {
        value / T::from_u32(self.mixing_time.max(1))
    }

    pub fn choices(
        &self,
        planner: &Replanner<T, 3>,
        state: u32,
        allowed: Mask,
    ) -> Result<Choices<T>> {
        let (mut wander, mut exploit) = (Choice { visits: u32::MAX, ..Choice::NONE }, Choice::NONE);
        let (mut explore, mut escape) = (Choice::NONE, Choice::NONE);
        for action in allowed.iter() {
            let ([_, value, chance], visits) = planner.look_up(self, (state, action))?;
            let choice = Choice { action, value, visits };
            if visits < wander.visits {
                wander = choice;
            }
            exploit.offer(choice, 0);
            escape.offer(Choice { value: chance, ..choice }, 0);
            if escape.action == action {
                explore = choice;
            }
        }
        require(exploit.value.is_finite() && escape.value.is_finite(), Error::NotFinite)?;
        Ok(Choices { wander, exploit, explore, escape: escape.value })
    }
}

impl<T: Real> Valuation<T, 3> for Models<T> {
    const UNITS: u32 = 2;

    fn unknown(&self) -> [T; 3] {
        [self.worst, self.worst, T::ONE]
    }

    fn solved(&self, value: T) -> [T; 3] {
        [value, value, T::ZERO]
    }

    fn floor(&self) -> [T; 3] {
        [self.worst, self.worst, T::ZERO]
    }

    fn scale(&self) -> [T; 3] {
        [self.rewards.magnitude(), self.rewards.magnitude(), T::ONE]
    }

    fn elsewhere(&self) -> [T; 3] {
        [T::ONE, T::ONE, T::ZERO]
    }

    /// A pair that is not known has escaped already.
    #[inline(always)]
    fn pair(&self, pair: &Pair<T>, [estimate, exploit, escape]: [T; 3]) -> Result<[T; 3]> {
        if pair.visits() == 0 {
            return Ok(self.unknown());
        }
        let escape = if pair.visits() < self.known {
            T::ONE
        } else {
            self.patience * escape.smaller(T::ONE)
        };
        Ok([pair.reward + self.discount * estimate, pair.reward + self.discount * exploit, escape])
    }

    /// One such pair makes its state unknown.
    #[inline(always)]
    fn state(&self, [estimate, exploit, escape]: [T; 3]) -> [T; 3] {
        [estimate, if escape < T::ONE { exploit } else { self.worst }, escape]
    }
}
