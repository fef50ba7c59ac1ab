//! The belief-state MDP as a simulator, so that the look-ahead planners can search it. A step
//! draws an observation and updates the belief, so no choice sees the hidden state.

use super::Belief;
use super::update::{correct, evidence, predict};
use crate::error::{At, require};
use crate::lookahead::{Outcome, Simulator};
use crate::{ALL_ACTIONS, Error, Random, Real, Result};

impl<T: Real> Simulator<T> for Belief<'_, T> {
    fn step(&mut self, state: &mut [u8], action: u32, random: &mut Random) -> Result<Outcome<T>> {
        let model = &self.model;
        let belief: &mut [T] =
            bytemuck::try_cast_slice_mut(state).map_err(|_| Error::Misaligned)?;
        require(belief.len() == model.start.len(), Error::BadArgument)?;
        let reward = model.expected_reward(belief, action)?;
        let predicted = self.scratch.at_mut(..belief.len())?;
        predict(model, action, belief, predicted)?;

        let (mut left, mut drawn) = (random.uniform::<T>(), 0);
        for observation in 0..model.observations() {
            let probability = evidence(model, (action, observation), predicted)?;
            if probability > T::ZERO {
                (left, drawn) = (left - probability, observation);
            }
            if left < T::ZERO {
                break;
            }
        }
        correct(model, (action, drawn), predicted, belief)?;
        Ok(Outcome::new(reward))
    }

    fn leaf_value(&mut self, state: &[u8], _: &mut Random) -> Result<T> {
        let belief = bytemuck::try_cast_slice(state).map_err(|_| Error::Misaligned)?;
        match self.model.decide(belief, ALL_ACTIONS) {
            Err(Error::NoAction) => Ok(T::ZERO),
            decision => decision.map(|decision| decision.value),
        }
    }

    fn work(&self) -> u32 {
        self.model.step_work
    }
}
