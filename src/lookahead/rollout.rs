//! The value of a leaf: some steps of the rollout policy, and then the simulator's leaf value.

use super::keys::mix;
use super::sampler::Sampler;
use super::simulator::Simulator;
use crate::error::require;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result, Word};

#[derive(Debug, Default)]
pub(super) struct Rollout<T> {
    /// Of the last step. Each has its own stream, so that rollouts which start with one key keep
    /// the same luck however many numbers their steps draw.
    key: u64,
    /// The bits of the state's mask, or 0 once nothing more is earned.
    allowed: u32,
    steps_left: u32,
    /// The discounted return so far.
    pub total: T,
    /// The discount of the next reward.
    weight: T,
}

impl<T: Real> Rollout<T> {
    /// From a state whose mask has these bits, or 0 if it is terminal.
    pub fn new(key: u64, allowed: u32, steps: u32) -> Self {
        Self { key, allowed, steps_left: steps, total: T::ZERO, weight: T::ONE }
    }

    /// Goes on from `state` until `total` is the return. After a failure, start from the leaf again.
    #[inline(never)]
    pub fn finish(
        &mut self,
        sampler: &mut Sampler<T>,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
        budget: &mut Budget,
    ) -> Flow {
        while self.allowed != 0 {
            if self.steps_left > 0 {
                budget.pay(sampler.rollout_work(simulator))?;
            }
            self.advance(sampler, simulator, state)?;
        }
        Ok(require(self.total.is_finite(), Error::NotFinite)?)
    }

    /// Makes a step, or once none is left, adds the leaf value.
    #[inline(never)]
    fn advance(
        &mut self,
        sampler: &mut Sampler<T>,
        simulator: &mut impl Simulator<T>,
        state: &mut [Word],
    ) -> Result<()> {
        self.key = mix(self.key, u64::MAX);
        sampler.seed(self.key);
        let earned;
        if self.steps_left == 0 {
            (earned, self.allowed) = (sampler.leaf_value(simulator, state)?, 0);
        } else {
            let allowed = sampler.every_action.with_bits(self.allowed);
            let action = sampler.policy_action(simulator, state, allowed)?;
            let action = action.unwrap_or_else(|| allowed.draw(sampler.random.bits()));
            let step = sampler.step(simulator, state, action)?;
            (earned, self.allowed) = (step.reward, step.allowed);
            self.steps_left -= 1;
        }
        self.total += self.weight * earned;
        self.weight *= sampler.discount;
        Ok(())
    }
}
