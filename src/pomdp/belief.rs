//! A belief that is kept for as long as the controller runs.
//!
//! It is updated in plain numbers while that is safe, and otherwise in fine ones: while some entry
//! is so small that a product could underflow, and once it is so old that rounding could build up.
//! So an unlikely state is never lost, and only a true zero makes an observation impossible.

use super::PomdpView;
use super::update::{self, Event};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::fine::{Fine, Packed};
use crate::number::kernels;
use crate::trace::trace;
use crate::{Decision, Error, Real, Result, Word};

/// Plain updates end once their roundoff adds up to 2 to this power: after 256, with `f32`.
const DRIFT_EXPONENT: i32 = -16;

/// A distribution over a POMDP's states, kept up to date with actions and observations.
///
/// It is also a [`Simulator`](crate::lookahead::Simulator) whose states are the bytes of
/// [`probabilities`](Self::probabilities), for planning ahead from a belief. Its leaves take their
/// values from the alpha vectors.
#[derive(Debug)]
pub struct Belief<'a, T = f32> {
    pub(super) model: PomdpView<'a, T>,
    plain: &'a mut [T],
    /// The belief itself while `is_fine`; `plain` is then its rounded copy.
    fine: &'a mut [Packed<T>],
    /// Room for a fine prediction, or a plain one.
    pub(super) scratch: &'a mut [T],
    is_fine: bool,
    /// The plain updates since the belief was set.
    age: u32,
}

impl<'a, T: Real> Belief<'a, T> {
    /// The memory needed for so many states.
    pub const fn memory_words(states: usize) -> usize {
        words_for::<T>(states) + 2 * words_for::<Packed<T>>(states)
    }

    /// The model's start belief.
    pub fn new(model: PomdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.states() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        let (plain, fine) = (arena.take_as_found(states)?, arena.take_as_found(states)?);
        let scratch = arena.take_as_found(2 * states)?;
        let mut belief = Self { model, plain, fine, scratch, is_fine: false, age: 0 };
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
        (self.is_fine, self.age) = (false, 0);
    }

    /// Replaces the belief. The probabilities must sum to within 1e-4 of 1, and are rescaled.
    pub fn set(&mut self, probabilities: &[T]) -> Result<()> {
        require(probabilities.len() == self.plain.len(), Error::BadArgument)?;
        let total = kernels::distribution_sum(probabilities)?;
        self.plain.iter_mut().zip(probabilities).for_each(|(mass, &p)| *mass = p / total);
        (self.is_fine, self.age) = (false, 0);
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

    fn advance(&mut self, event: Event) -> Result<T> {
        require(event.0 < self.model.actions(), Error::OutOfRange)?;
        require(event.1.is_none_or(|seen| seen < self.model.observations()), Error::OutOfRange)?;
        let safe_mass = self.model.safe_mass;
        let is_old = T::from_u32(self.age) * T::ROUNDOFF >= T::power_of_two(DRIFT_EXPONENT);
        if !self.is_fine {
            if !is_old && self.plain.iter().all(|&mass| mass >= safe_mass || mass == T::ZERO) {
                let predicted = self.scratch.at_mut(..self.plain.len())?;
                let probability = update::plainly(&self.model, event, self.plain, predicted)?;
                self.age = self.age.saturating_add(1);
                return Ok(probability);
            }
            trace!("belief: widened after {=u32} steps", self.age);
            for (fine, &plain) in self.fine.iter_mut().zip(&*self.plain) {
                *fine = Packed::new(Fine::new(plain));
            }
        }
        let predicted =
            bytemuck::try_cast_slice_mut(self.scratch).map_err(|_| Error::Misaligned)?;
        let probability = update::finely(&self.model, event, self.fine, predicted)?;
        self.is_fine = is_old;
        for (plain, fine) in self.plain.iter_mut().zip(self.fine.iter().map(Packed::get)) {
            *plain = fine.narrow();
            self.is_fine |= *plain < safe_mass && !fine.is_zero();
        }
        Ok(probability)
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
        let decision = self.model.decide(self.plain, allowed)?;
        trace!("belief: action {=u32}", decision.action);
        Ok(decision)
    }
}
