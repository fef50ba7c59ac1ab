//! The joint posterior of a few variables, from one run for each combination of states of
//! all but the last: P(x, y | e) = P(x, e) / P(e) · P(y | x, e).

use super::JunctionTree;
use super::pass::WIDE_COST;
use super::plan::role;
use super::readings::{IMPOSSIBLE, Readings, SOFT, UNOBSERVED};
use crate::error::{At, require};
use crate::memory::words_for;
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow, Stop, progress};
use crate::{Error, Progress, Real, Result, Word};

const MAX_VARIABLES: usize = 8;

/// The joint posterior of up to eight variables, given a tree's latest readings.
#[derive(Debug)]
pub struct Joint<'a, T = f32> {
    tree: JunctionTree<'a, T>,
    /// Each variable but the last, with its own reading.
    clamped: heapless::Vec<(u32, u16), { MAX_VARIABLES - 1 }>,
    last: u32,
    table: &'a mut [T],
    /// P(evidence), once the first run has found it.
    evidence: Option<Wide<T>>,
    /// The rows of the table that are done.
    rows: usize,
    outcome: Result<()>,
}

impl<T: Real> JunctionTree<'_, T> {
    /// Supposes a state, in place of the variable's own `reading`. Returns the likelihood that
    /// the reading gives the state.
    pub(super) fn suppose(&mut self, variable: u32, reading: u16, state: u32) -> Result<T> {
        let slot = self.plan.slot(variable)?;
        let index = self.plan.index_of(slot, state).unwrap_or(IMPOSSIBLE);
        let likelihood = match reading {
            _ if index == IMPOSSIBLE => T::ZERO,
            SOFT => {
                *self.readings.likelihoods.at(Readings::<T>::place(slot))?.at(usize::from(index))?
            }
            _ if reading == UNOBSERVED || reading == index => T::ONE,
            _ => T::ZERO,
        };
        self.set(variable, slot, index).map(|()| likelihood)
    }

    /// Runs, and gives P(evidence), which may be zero.
    pub(super) fn weigh(&mut self, budget: &mut Budget) -> Flow<Wide<T>> {
        match self.resume(budget) {
            Ok(Progress::Pending) => Err(Stop::Paused),
            Ok(Progress::Done) => Ok(self.pass.evidence),
            Err(Error::ImpossibleEvidence) => Ok(Wide::ZERO),
            Err(error) => Err(error.into()),
        }
    }
}

impl<'a, T: Real> Joint<'a, T> {
    /// The memory for a joint with this many entries.
    pub fn memory_words(tree: &JunctionTree<T>, entries: usize) -> usize {
        tree.fork_words() + words_for::<T>(entries)
    }

    /// Copies the tree's readings, and leaves it as it is. The plan must let the last variable
    /// be asked about, and the others be observed.
    pub fn new(
        tree: &JunctionTree<'a, T>,
        variables: &[u32],
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let (&last, others) = variables.split_last().ok_or(Error::BadArgument)?;
        require(tree.plan.slot(last)?.queried != 0, Error::OutsidePlan)?;
        let (mut clamped, mut entries) = (heapless::Vec::new(), tree.plan.states(last)? as usize);
        for (index, &variable) in others.iter().enumerate() {
            let slot = tree.plan.slot(variable)?;
            require(slot.role != role::HIDDEN, Error::OutsidePlan)?;
            require(!variables.at(index + 1..)?.contains(&variable), Error::Duplicate)?;
            let reading = tree.readings.all.at(variable as usize)?.latest;
            clamped.push((variable, reading)).map_err(|_| Error::TooLarge)?;
            entries = entries.saturating_mul(slot.states.into());
        }
        let (mut tree, mut arena) = tree.fork(memory, words_for::<T>(entries))?;
        tree.focus(&[last])?;
        let table = arena.take(entries)?;
        Ok(Self {
            tree,
            clamped,
            last,
            table,
            evidence: None,
            rows: 0,
            outcome: Err(Error::NotReady),
        })
    }

    /// Works until the table is ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome == Err(Error::NotReady) {
            match progress(self.fill(&mut Budget::new(budget))) {
                Ok(Progress::Pending) => return Ok(Progress::Pending),
                finished => self.outcome = finished.map(drop),
            }
        }
        self.outcome.map(|()| Progress::Done)
    }

    fn fill(&mut self, budget: &mut Budget) -> Flow {
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => *self.evidence.insert(self.tree.weigh(budget)?),
        };
        require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
        let width = self.tree.plan.states(self.last)? as usize;
        while let Some(row) = self.table.at_mut(self.rows * width..)?.get_mut(..width) {
            // Supposing the same states again, after a pause, changes nothing.
            let (mut rest, mut likelihood) = (self.rows as u32, Wide::ONE);
            for &(variable, reading) in self.clamped.iter().rev() {
                let states = self.tree.plan.states(variable)?.max(1);
                likelihood *= Wide::new(self.tree.suppose(variable, reading, rest % states)?);
                rest /= states;
            }
            let weight = if likelihood.is_zero() {
                likelihood
            } else {
                likelihood * self.tree.weigh(budget)?
            };
            if weight.is_zero() {
                budget.pay(WIDE_COST * (1 + self.clamped.len() as u32))?;
            } else {
                let share = (weight / evidence).narrow();
                self.tree.visit_marginal(self.last, budget, |state, probability| {
                    row.get_mut(state).into_iter().for_each(|entry| *entry = probability * share);
                })?;
            }
            self.rows += 1;
        }
        Ok(())
    }

    /// The posterior of each combination of states, the last variable changing fastest.
    pub fn table(&self) -> Result<&[T]> {
        self.outcome.map(|()| &*self.table)
    }
}
