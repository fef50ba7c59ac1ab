//! The exploit and explore models, backed up together from the same counts.
//!
//! A state has three values: the best estimate of its return; its return when unknown states earn
//! the least; and its discounted chance of reaching an unknown state. That starts at 1, so a stale
//! plan favours exploring.

use crate::agents::counting::counts::Pair;
use crate::agents::counting::settings::Rewards;
use crate::agents::counting::valuation::Valuation;
use crate::{Real, Result};

/// The second of a state's values.
pub(super) const EXPLOIT: usize = 1;

#[derive(Clone, Copy, Debug)]
pub struct Models<T> {
    /// m.
    pub known: u32,
    /// T, or 0 for the discounted return.
    pub mixing_time: u32,
    pub rewards: Rewards<T>,
    discount: T,
    escape_discount: T,
    /// The return from an unknown state.
    worst: T,
}

impl<T: Real> Models<T> {
    /// With a mixing time T, escape is still discounted, by 1 − 1/T, or putting it off would cost
    /// nothing.
    pub fn new(known: u32, mixing_time: u32, rewards: Rewards<T>, discount: T) -> Self {
        let (discount, escape_discount, horizon) = match T::from_u32(mixing_time) {
            steps if mixing_time > 0 => (T::ONE, T::ONE - T::ONE / steps, steps),
            _ => (discount, discount, T::ONE / (T::ONE - discount)),
        };
        Self {
            known,
            mixing_time,
            rewards,
            discount,
            escape_discount,
            worst: rewards.worst(horizon),
        }
    }

    /// The same models, with so many steps to go.
    pub fn with_steps(self, steps: u32) -> Self {
        Self { worst: self.rewards.worst(T::from_u32(steps)), ..self }
    }

    /// A return as the caller sees it: with a mixing time, the mean reward.
    pub fn reported(&self, value: T) -> T {
        value / T::from_u32(self.mixing_time.max(1))
    }
}

impl<T: Real> Valuation<T> for Models<T> {
    type Entry = [T; 3];
    const UNITS: u32 = 2;
    const TAKES_CENSUS: bool = false;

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

    /// To take an action that has had fewer than m tries is to escape.
    fn pair(&self, pair: &Pair<T>, [estimate, exploit, escape]: [T; 3]) -> Result<[T; 3]> {
        let escape = if pair.visits() < self.known {
            T::ONE
        } else {
            self.escape_discount * escape.smaller(T::ONE)
        };
        Ok([pair.reward + self.discount * estimate, pair.reward + self.discount * exploit, escape])
    }

    /// A state with such an action is unknown, and earns the least in the exploit model.
    fn state(&self, [estimate, exploit, escape]: [T; 3]) -> [T; 3] {
        [estimate, if escape < T::ONE { exploit } else { self.worst }, escape]
    }
}
