//! The Bayesian belief update: b′(s′) ∝ P(o | a, s′)·Σ P(s′ | s, a)·b(s).
//!
//! An update is linear in one action's transitions. While some entry is so small that a product
//! could underflow, the belief is carried in wide floats, so an unlikely state is never lost and
//! only a true zero makes an observation impossible.

use core::ops::{Add, Div, Mul};

use super::PomdpView;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::wide::Wide;
use crate::{Decision, Error, Real, Result, Word, kernels};

/// A plain or a wide probability.
pub(super) trait Mass<T>:
    Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(probability: T) -> Self;
    fn is_positive(self) -> bool;
}

impl<T: Real> Mass<T> for T {
    #[inline(always)]
    fn of(probability: T) -> Self {
        probability
    }

    #[inline(always)]
    fn is_positive(self) -> bool {
        self > T::ZERO
    }
}

impl<T: Real> Mass<T> for Wide<T> {
    fn of(probability: T) -> Self {
        Self::new(probability)
    }

    fn is_positive(self) -> bool {
        !self.is_zero()
    }
}

/// Writes where `action` leads from `belief`.
pub(super) fn predict<T: Real, M: Mass<T>>(
    model: &PomdpView<'_, T>,
    action: u32,
    belief: &[M],
    predicted: &mut [M],
) -> Result<()> {
    require(action < model.actions(), Error::OutOfRange)?;
    predicted.fill(M::of(T::ZERO));
    for (state, &mass) in belief.iter().enumerate().filter(|(_, mass)| mass.is_positive()) {
        for (next, probability) in model.successors(action, state)? {
            let slot = predicted.at_mut(next)?;
            *slot = *slot + mass * M::of(probability);
        }
    }
    Ok(())
}

/// The probability of `observation`.
pub(super) fn evidence<T: Real, M: Mass<T>>(
    model: &PomdpView<'_, T>,
    (action, observation): (u32, u32),
    predicted: &[M],
) -> Result<M> {
    let mut total = M::of(T::ZERO);
    for (state, likelihood) in model.likelihoods(action, observation)? {
        total = total + *predicted.at(state)? * M::of(likelihood);
    }
    Ok(total)
}

/// Applies Bayes' rule to a prediction, and gives the observation's probability. Leaves `belief`
/// alone if that is zero.
pub(super) fn correct<T: Real, M: Mass<T>>(
    model: &PomdpView<'_, T>,
    (action, observation): (u32, u32),
    predicted: &[M],
    belief: &mut [M],
) -> Result<M> {
    let total = evidence(model, (action, observation), predicted)?;
    require(total.is_positive(), Error::ImpossibleEvidence)?;
    belief.fill(M::of(T::ZERO));
    for (state, likelihood) in model.likelihoods(action, observation)? {
        *belief.at_mut(state)? = *predicted.at(state)? * M::of(likelihood) / total;
    }
    Ok(total)
}

fn step<T: Real, M: Mass<T>>(
    model: &PomdpView<'_, T>,
    (action, observation): (u32, Option<u32>),
    belief: &mut [M],
    predicted: &mut [M],
) -> Result<M> {
    predict(model, action, belief, predicted)?;
    if let Some(observation) = observation {
        return correct(model, (action, observation), predicted, belief);
    }
    // Rescaling stops rounding in the rows from building up.
    let total = predicted.iter().fold(M::of(T::ZERO), |total, &mass| total + mass);
    belief.iter_mut().zip(predicted).for_each(|(mass, next)| *mass = *next / total);
    Ok(M::of(T::ONE))
}

/// A distribution over a POMDP's states, kept up to date with actions and observations.
///
/// It is also a [`Simulator`](crate::lookahead::Simulator) whose states are the bytes of
/// [`probabilities`](Self::probabilities), for planning ahead from a belief. Its leaves take their
/// values from the alpha vectors.
#[derive(Debug)]
pub struct Belief<'a, T = f32> {
    pub(super) model: PomdpView<'a, T>,
    plain: &'a mut [T],
    /// The belief itself while `is_wide`; `plain` is then its rounded copy.
    wide: &'a mut [Wide<T>],
    /// Room for a wide prediction, or a plain one.
    pub(super) scratch: &'a mut [T],
    is_wide: bool,
}

impl<'a, T: Real> Belief<'a, T> {
    /// The memory needed for so many states.
    pub const fn memory_words(states: usize) -> usize {
        words_for::<T>(states) + 2 * words_for::<Wide<T>>(states)
    }

    /// The model's start belief.
    pub fn new(model: PomdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.states() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        let (plain, wide) = (arena.take_as_found(states)?, arena.take_as_found(states)?);
        let scratch = arena.take_as_found(2 * states)?;
        let mut belief = Self { model, plain, wide, scratch, is_wide: false };
        belief.reset();
        Ok(belief)
    }

    /// The model.
    pub fn model(&self) -> &PomdpView<'a, T> {
        &self.model
    }

    /// Goes back to the start belief.
    pub fn reset(&mut self) {
        kernels::copy(self.plain, self.model.start);
        self.is_wide = false;
    }

    /// Replaces the belief. The probabilities must sum to within 1e-4 of 1, and are rescaled.
    pub fn set(&mut self, probabilities: &[T]) -> Result<()> {
        require(probabilities.len() == self.plain.len(), Error::BadArgument)?;
        let total = kernels::distribution_sum(probabilities)?;
        self.plain.iter_mut().zip(probabilities).for_each(|(mass, &p)| *mass = p / total);
        self.is_wide = false;
        Ok(())
    }

    /// Takes in an action and what was observed after it, and gives that observation's probability.
    ///
    /// # Errors
    ///
    /// [`Error::ImpossibleEvidence`] if the probability is zero. The belief is then as it was.
    pub fn update(&mut self, action: u32, observation: u32) -> Result<T> {
        self.advance((action, Some(observation)))
    }

    /// Takes in an action after which nothing was observed.
    pub fn predict(&mut self, action: u32) -> Result<()> {
        self.advance((action, None)).map(drop)
    }

    fn advance(&mut self, event: (u32, Option<u32>)) -> Result<T> {
        let safe_mass = self.model.safe_mass;
        if !self.is_wide {
            if self.plain.iter().all(|&mass| mass >= safe_mass || mass == T::ZERO) {
                let predicted = self.scratch.at_mut(..self.plain.len())?;
                return step::<T, T>(&self.model, event, self.plain, predicted);
            }
            self.wide.iter_mut().zip(&*self.plain).for_each(|(wide, &p)| *wide = Wide::new(p));
        }
        let predicted =
            bytemuck::try_cast_slice_mut(self.scratch).map_err(|_| Error::Misaligned)?;
        let probability = step::<T, Wide<T>>(&self.model, event, self.wide, predicted)?;
        self.is_wide = false;
        for (plain, wide) in self.plain.iter_mut().zip(&*self.wide) {
            *plain = wide.narrow();
            self.is_wide |= *plain < safe_mass && !wide.is_zero();
        }
        Ok(probability.narrow())
    }

    /// The probability of each state.
    pub fn probabilities(&self) -> &[T] {
        self.plain
    }

    /// The mean reward of taking `action` now.
    pub fn expected_reward(&self, action: u32) -> Result<T> {
        self.model.expected_reward(self.plain, action)
    }

    /// The allowed action of the best alpha vector, with that vector's value. Costs one unit for
    /// each state of each vector. Gives [`Error::NoAction`] if no vector's action is allowed.
    pub fn decide(&self, allowed: u32) -> Result<Decision<T>> {
        self.model.decide(self.plain, allowed)
    }
}
