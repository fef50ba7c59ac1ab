//! The problem as a caller states it, and the range of its rewards.

use crate::error::require;
use crate::{Error, Real, Result};

/// The problem, for an agent that counts transitions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModelSettings<T = f32> {
    /// The number of states, below 2²⁰.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// The next states that are told apart for each pair, at most 2,048.
    pub successors: u32,
    /// In [0, 1).
    pub discount: T,
    /// A lower reward is refused. Default: −∞, which leaves the agent to learn it.
    pub lowest_reward: T,
    /// A higher reward is refused. Default: ∞, which leaves the agent to learn it.
    pub highest_reward: T,
    /// The work units in `act` and `observe` together: at least three backups of a state.
    /// Default: 0, which means 4,096, or three backups if that is more.
    pub budget: u32,
    /// The chance of a random action, for a cautious agent only. Default: 0.1.
    pub epsilon: T,
    /// Default: 0.
    pub seed: u64,
}

impl<T: Real> ModelSettings<T> {
    /// The defaults for a problem.
    pub fn new(states: u32, actions: u32, successors: u32, discount: T) -> Self {
        Self {
            states,
            actions,
            successors,
            discount,
            lowest_reward: T::NEG_INFINITY,
            highest_reward: T::INFINITY,
            budget: 0,
            epsilon: T::from_f32(0.1),
            seed: 0,
        }
    }
}

/// A range of rewards, and so of returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rewards<T> {
    pub lowest: T,
    pub highest: T,
}

/// Whether there is room to multiply any return of such rewards by any count.
pub(super) fn is_reward<T: Real>(number: T) -> bool {
    (number * T::power_of_two(64)).is_finite()
}

impl<T: Real> Rewards<T> {
    pub const EMPTY: Self = Self { lowest: T::INFINITY, highest: T::NEG_INFINITY };

    /// A range whose ends are infinite where they are not known.
    pub fn stated(lowest: T, highest: T) -> Result<Self> {
        require(lowest == T::NEG_INFINITY || is_reward(lowest), Error::NotFinite)?;
        require(highest == T::INFINITY || is_reward(highest), Error::NotFinite)?;
        require(lowest <= highest, Error::BadArgument).map(|()| Self { lowest, highest })
    }

    pub fn is_empty(&self) -> bool {
        self.lowest > self.highest
    }

    pub fn check(&self, reward: T) -> Result<()> {
        require(is_reward(reward), Error::NotFinite)?;
        require(self.lowest <= reward && reward <= self.highest, Error::BadArgument)
    }

    pub fn including(self, reward: T) -> Self {
        Self { lowest: self.lowest.smaller(reward), highest: self.highest.larger(reward) }
    }

    /// These rewards and the finite ends of `stated`, or with none at all, 0.
    pub fn joined(self, stated: Self) -> Self {
        let mut range = self;
        if stated.lowest > T::NEG_INFINITY {
            range = range.including(stated.lowest);
        }
        if stated.highest < T::INFINITY {
            range = range.including(stated.highest);
        }
        if range.is_empty() { Self { lowest: T::ZERO, highest: T::ZERO } } else { range }
    }

    /// The worst return over a horizon, in an episode that may end after any step.
    pub fn worst(&self, horizon: T) -> T {
        self.lowest.smaller(self.lowest * horizon)
    }

    pub fn best(&self, horizon: T) -> T {
        self.highest.larger(self.highest * horizon)
    }

    pub fn magnitude(&self) -> T {
        self.lowest.abs().larger(self.highest.abs())
    }

    /// The size of a reward that matters: the lesser of the highest and the span, unless that is 0.
    /// So neither a rare penalty, which widens the span, nor an offset to all rewards inflates it.
    pub fn unit(&self) -> T {
        let (size, span) = (self.highest.abs(), self.highest - self.lowest);
        if size.smaller(span) > T::ZERO { size.smaller(span) } else { size.larger(span) }
    }
}
