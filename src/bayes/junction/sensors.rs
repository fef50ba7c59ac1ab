//! Which sensor to read next: the mutual information of each with a target, given the evidence.
//!
//! I(X; Y) = H(Y) − Σ P(x) H(Y | x) holds either way round. Where the plan allows, X is the
//! target, and one run for each of its states serves every sensor. Otherwise X is each sensor.

use super::JunctionTree;
use super::plan::{Slot, role};
use super::readings::UNOBSERVED;
use crate::budget::Budget;
use crate::error::{At, require};
use crate::wide::Wide;
use crate::{Error, Progress, Real, Result, Word};

/// How much each optional variable with no reading would tell about a target, in nats.
#[derive(Debug)]
pub struct SensorValues<'a, T = f32> {
    tree: JunctionTree<'a, T>,
    target: u32,
    /// Negative for a variable that is not a candidate.
    values: &'a mut [T],
    marginal: &'a mut [T],
    supposes_target: bool,
    /// P(evidence), once the first run has found it.
    evidence: Option<Wide<T>>,
    /// The variable being supposed, and its state.
    supposed: (u32, u32),
    outcome: Result<()>,
}

impl<'a, T: Real> SensorValues<'a, T> {
    /// The memory for [`new`](Self::new).
    pub fn memory_words(tree: &JunctionTree<T>) -> usize {
        tree.fork_words() + tree.plan.header.sensor_words::<T>()
    }

    /// Copies the tree's readings, and leaves it as it is. The plan must let the target be asked about.
    pub fn new(tree: &JunctionTree<'a, T>, target: u32, memory: &'a mut [Word]) -> Result<Self> {
        let plan = tree.plan;
        require(plan.slot(target)?.queried != 0, Error::OutsidePlan)?;
        let (mut tree, mut arena) = tree.fork(memory, plan.header.sensor_words::<T>())?;
        let values: &mut [T] = arena.take(plan.variables() as usize)?;
        let is_free =
            |slot: &Slot, reading: u16| slot.role == role::OPTIONAL && reading == UNOBSERVED;
        let mut supposes_target = true;
        for (variable, value) in (0..).zip(values.iter_mut()) {
            let slot = plan.slot(variable)?;
            let is_free = is_free(slot, tree.readings.all.at(variable as usize)?.latest);
            if variable == target || !is_free {
                *value = -T::ONE;
            }
            supposes_target &=
                if variable == target { is_free } else { !is_free || slot.queried != 0 };
        }
        if !supposes_target {
            tree.focus(&[target])?;
        }
        let marginal = arena.take(plan.header.widest as usize)?;
        let outcome = Err(Error::NotReady);
        Ok(Self {
            tree,
            target,
            values,
            marginal,
            supposes_target,
            evidence: None,
            supposed: (0, 0),
            outcome,
        })
    }

    /// Works until the values are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome == Err(Error::NotReady) {
            match self.measure(&mut Budget::new(budget)) {
                Ok(Progress::Pending) => return Ok(Progress::Pending),
                finished => self.outcome = finished.map(drop),
            }
        }
        self.outcome.map(|()| Progress::Done)
    }

    fn measure(&mut self, budget: &mut Budget) -> Result<Progress> {
        let variables = self.tree.plan.variables();
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => {
                let Some(evidence) = self.tree.weigh(budget)? else { return Ok(Progress::Pending) };
                require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
                self.add_entropies(0..variables, T::ONE)?;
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
            if is_supposed && state < self.tree.plan.states(variable)? {
                self.tree.observe(variable, state)?;
                let Some(weight) = self.tree.weigh(budget)? else { return Ok(Progress::Pending) };
                if !weight.is_zero() {
                    let sensors =
                        if self.supposes_target { 0..variables } else { variable..variable + 1 };
                    self.add_entropies(sensors, -(weight / evidence).narrow())?;
                }
                self.supposed.1 += 1;
            } else {
                if is_supposed {
                    self.tree.forget(variable)?;
                }
                self.supposed = (variable + 1, 0);
            }
        }
        Ok(Progress::Done)
    }

    fn is_candidate(&self, variable: u32) -> bool {
        self.values.get(variable as usize).is_some_and(|&value| value > -T::HALF)
    }

    /// Adds `weight` times the entropy of Y to the value of each of these sensors.
    fn add_entropies(&mut self, sensors: core::ops::Range<u32>, weight: T) -> Result<()> {
        for sensor in sensors {
            if self.is_candidate(sensor) {
                let asked = if self.supposes_target { sensor } else { self.target };
                self.tree.marginal(asked, self.marginal)?;
                let value = self.values.at_mut(sensor as usize)?;
                for &p in self.marginal.at(..self.tree.plan.states(asked)? as usize)? {
                    if p > T::ZERO {
                        *value -= weight * p * p.ln();
                    }
                }
            }
        }
        Ok(())
    }

    /// The expected fall in the target's entropy from reading a sensor. [`Error::NotFound`] if
    /// it has a reading, cannot have one, or is the target.
    pub fn value(&self, sensor: u32) -> Result<T> {
        let value = *self.values.at(sensor as usize)?;
        self.outcome?;
        require(self.is_candidate(sensor), Error::NotFound).map(|()| T::ZERO.larger(value))
    }

    /// The sensor with the highest value; the first, if several tie.
    pub fn best(&self) -> Result<u32> {
        self.outcome?;
        let mut best = (Err(Error::NotFound), -T::HALF);
        for (sensor, &value) in (0..).zip(self.values.iter()) {
            if value > best.1 {
                best = (Ok(sensor), value);
            }
        }
        best.0
    }
}
