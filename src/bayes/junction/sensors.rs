//! Which sensor to read next: the mutual information of each with a target, given the evidence.
//!
//! I(X; Y) = H(Y) − Σ P(x) H(Y | x) holds either way round. Where the plan allows, X is the
//! target, and one run for each of its states serves every sensor. Otherwise X is each sensor.

use core::ops::Range;

use super::block::WIDE_COST;
use super::plan::{Slot, role};
use super::tree::JunctionTree;
use crate::bayes::readings::store::Reading;
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Real, Result, Word};

/// How much each optional variable with no reading would tell about a target, in nats.
#[derive(Debug)]
pub struct SensorValues<'a, T = f32> {
    tree: JunctionTree<'a, T>,
    target: u32,
    /// Negative for a variable that is not a candidate.
    values: &'a mut [T],
    supposes_target: bool,
    /// P(evidence), once the first run has found it.
    evidence: Option<Wide<T>>,
    /// The variable being supposed, and its state.
    supposed: (u32, u32),
    /// The sensors whose entropies under this supposition have been added.
    added: u32,
    outcome: Result<()>,
}

impl<'a, T: Real> SensorValues<'a, T> {
    /// The memory for [`new`](Self::new).
    pub fn memory_words(tree: &JunctionTree<T>) -> usize {
        tree.fork_words() + tree.run.plan.header.sensor_words::<T>()
    }

    /// Copies the tree's readings, and leaves it as it is. The plan must let the target be asked about.
    pub fn new(tree: &JunctionTree<'a, T>, target: u32, memory: &'a mut [Word]) -> Result<Self> {
        let plan = tree.run.plan;
        require(plan.slot(target)?.queried != 0, Error::OutsidePlan)?;
        let (mut tree, mut arena) = tree.fork(memory, plan.header.sensor_words::<T>())?;
        let values: &mut [T] = arena.take(plan.variables() as usize)?;
        let is_free =
            |slot: &Slot, reading| slot.role == role::OPTIONAL && reading == Reading::NONE;
        let mut supposes_target = true;
        for (variable, value) in (0..).zip(values.iter_mut()) {
            let slot = plan.slot(variable)?;
            let is_free = is_free(slot, tree.run.readings.latest(variable)?);
            if variable == target || !is_free {
                *value = -T::ONE;
            }
            supposes_target &=
                if variable == target { is_free } else { !is_free || slot.queried != 0 };
        }
        if !supposes_target {
            tree.focus(&[target])?;
        }
        let outcome = Err(Error::NotReady);
        Ok(Self {
            tree,
            target,
            values,
            supposes_target,
            evidence: None,
            supposed: (0, 0),
            added: 0,
            outcome,
        })
    }

    /// Works until the values are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome == Err(Error::NotReady) {
            match progress(self.measure(&mut Budget::new(budget))) {
                Ok(Progress::Pending) => return Ok(Progress::Pending),
                finished => self.outcome = finished.map(drop),
            }
            trace!("sensor values: a run ends with {}", self.outcome);
        }
        self.outcome.map(|()| Progress::Done)
    }

    fn measure(&mut self, budget: &mut Budget) -> Flow {
        let variables = self.tree.run.plan.variables();
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => {
                let evidence = self.tree.weigh(budget)?;
                require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
                self.add_entropies(0..variables, T::ONE, budget)?;
                *self.evidence.insert(evidence)
            }
        };
        while self.supposed.0 < variables {
            let (variable, state) = self.supposed;
            let is_supposed = if self.supposes_target {
                variable == self.target
            } else {
                self.is_candidate(variable)
            };
            if is_supposed && state < self.tree.run.plan.states(variable)? {
                self.tree.observe(variable, state)?;
                let weight = self.tree.weigh(budget)?;
                if weight.is_zero() {
                    budget.pay_in_a_call(WIDE_COST)?;
                } else {
                    let sensors =
                        if self.supposes_target { 0..variables } else { variable..variable + 1 };
                    self.add_entropies(sensors, -(weight / evidence).narrow(), budget)?;
                }
                self.supposed.1 += 1;
            } else {
                budget.pay_in_a_call(1)?;
                if is_supposed {
                    self.tree.forget(variable)?;
                }
                self.supposed = (variable + 1, 0);
            }
        }
        Ok(())
    }

    fn is_candidate(&self, variable: u32) -> bool {
        self.values.get(variable as usize).is_some_and(|&value| value > -T::HALF)
    }

    /// Adds `weight` times the entropy of Y to the value of each of these sensors.
    fn add_entropies(&mut self, sensors: Range<u32>, weight: T, budget: &mut Budget) -> Flow {
        for sensor in sensors.start + self.added..sensors.end {
            if self.is_candidate(sensor) {
                let asked = if self.supposes_target { sensor } else { self.target };
                let value = self.values.at_mut(sensor as usize)?;
                self.tree.visit_marginal(asked, budget, |_, p| {
                    if p > T::ZERO {
                        *value -= weight * p * p.ln();
                    }
                })?;
            } else {
                budget.pay_in_a_call(1)?;
            }
            self.added += 1;
        }
        self.added = 0;
        Ok(())
    }

    /// The expected fall in the target's entropy from reading a sensor. [`Error::NotFound`] if
    /// it has a reading, cannot have one, or is the target.
    pub fn value(&self, sensor: u32) -> Result<T> {
        let value = *self.values.at(sensor as usize)?;
        self.outcome.map_err(Error::traced)?;
        require(self.is_candidate(sensor), Error::NotFound).map(|()| T::ZERO.larger(value))
    }

    /// The sensor with the highest value; the first, if several tie.
    pub fn best(&self) -> Result<u32> {
        self.outcome.map_err(Error::traced)?;
        let mut best = (Err(Error::NotFound), -T::HALF);
        for (sensor, &value) in (0..).zip(self.values.iter()) {
            if value > best.1 {
                best = (Ok(sensor), value);
            }
        }
        best.0
    }
}
