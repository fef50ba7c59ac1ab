//! How a variable depends on its parents: by a table, or by a gate with far fewer numbers.

use crate::Real;
use crate::number::weight::Weight;
use crate::number::wide::Wide;

/// How a variable depends on its parents, and so what its parameters mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Gate {
    /// A distribution for each combination of the parents' states, the last parent fastest.
    Table = 0,
    /// A distribution for each state of each parent in turn, then one for the leak. Each
    /// parent and the leak draw a state, and the variable takes the highest. With two
    /// states, this is noisy-OR.
    NoisyMax = 1,
    /// Like `NoisyMax`, but the variable takes the lowest.
    NoisyMin = 2,
    /// Two states. A weight for each state of each parent in turn, then a bias; state 1 has
    /// probability 1/(1 + exp(−z)), where z is the sum of the bias and the weights selected.
    Sigmoid = 3,
}

impl Gate {
    pub(super) fn is_noisy(self) -> bool {
        matches!(self, Self::NoisyMax | Self::NoisyMin)
    }

    /// In a noisy gate, the state that beats `rank` others.
    pub(super) fn weakest_first(self, rank: usize, states: usize) -> usize {
        if self == Self::NoisyMax { rank } else { states - 1 - rank }
    }
}

/// What some of a noisy gate's draws do to one of its states. With all the draws, `reach` is that
/// state's probability.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draws<W> {
    /// The chance that every draw is weaker than the state.
    pub fall_short: W,
    /// The chance that the strongest draw is the state itself.
    pub reach: W,
}

impl<W> Draws<W> {
    /// Either these or `others`, which cannot both happen.
    pub fn or<T>(&self, others: &Self) -> Self
    where
        W: Weight<T>,
    {
        Self { fall_short: self.fall_short + others.fall_short, reach: self.reach + others.reach }
    }

    /// These and some independent `others`. Nothing is subtracted, so a rare state keeps its digits.
    pub fn and<T>(&self, others: &Self) -> Self
    where
        W: Weight<T>,
    {
        Self {
            fall_short: self.fall_short * others.fall_short,
            reach: self.reach * (others.fall_short + others.reach) + self.fall_short * others.reach,
        }
    }
}

/// The probability of one of a sigmoid's two states, given the sum of its weights.
pub(super) fn sigmoid<T: Real>(state: usize, sum: T) -> Wide<T> {
    let z = (if state == 0 { -sum } else { sum }).larger(T::from_i32(-700_000));
    // Far below zero, 1/(1 + exp(−z)) is exp(z), from which whole powers of two are set aside.
    let (one, exponent) =
        if z > T::from_i32(-60) { (T::ONE, 0) } else { (T::ZERO, (z / T::LN_2).to_i32()) };
    Wide::scaled(T::ONE / (one + (T::from_i32(exponent) * T::LN_2 - z).exp()), exponent)
}
