//! A finite horizon, by backward induction: one synchronous sweep for each step.

use super::certificate::Certificate;
use super::sweep::Sweeper;
use crate::error::{At, require};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

#[derive(Debug)]
pub(super) struct Horizon<'a> {
    pub steps: u32,
    /// Each state's pair with 1 step left, with 2, and so on; or nothing, if they are not kept.
    pub schedule: &'a mut [u32],
    /// The sweeps whose pairs have been dealt with.
    pub steps_done: u32,
}

impl Horizon<'_> {
    pub fn run<T: Real>(
        &mut self,
        sweeper: &mut Sweeper<T>,
        certificate: &mut Certificate<T>,
        budget: &mut Budget,
    ) -> Flow {
        while self.steps_done < self.steps {
            if sweeper.rounds == self.steps_done {
                let noise = sweeper.back_up_every_state(budget)?.noise;
                let earlier = if self.steps_done == 0 { T::ZERO } else { certificate.bound };
                certificate.bound = (sweeper.tables.model.discount() * earlier + noise).next_up();
                let is_finite = (certificate.bound + sweeper.read.magnitude()).is_finite();
                require(is_finite, Error::NotFinite)?;
            }
            if !self.schedule.is_empty() {
                self.keep_pairs(sweeper, budget)?;
            }
            self.steps_done += 1;
        }
        certificate.is_ready = true;
        Ok(certificate.require_tolerance()?)
    }

    fn keep_pairs<T: Real>(&mut self, sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow {
        let policy = &*sweeper.tables.policy;
        let row = self.schedule.at_mut(self.steps_done as usize * policy.len()..)?;
        sweeper.pass.each_state(budget, |state, _, _| {
            *row.at_mut(state)? = *policy.at(state)?;
            Ok(false)
        })?;
        Ok(())
    }
}
