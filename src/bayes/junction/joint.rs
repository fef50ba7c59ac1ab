//! The joint posterior of a few variables, from one run for each combination of states of
//! all but the last: P(x, y | e) = P(x, e) / P(e) · P(y | x, e).

use super::block::WIDE_COST;
use super::plan::role;
use super::tree::JunctionTree;
use crate::bayes::readings::store::Reading;
use crate::error::{At, OrRefuse, require};
use crate::memory::words_for;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Real, Result, Word};

const MAX_VARIABLES: usize = 8;

/// The joint posterior of up to eight variables, given a tree's latest readings.
#[derive(Debug)]
pub struct Joint<'a, T = f32> {
    tree: JunctionTree<'a, T>,
    /// Each variable but the last, with its own reading.
    clamped: heapless::Vec<(u32, Reading), { MAX_VARIABLES - 1 }>,
    last: u32,
    table: &'a mut [T],
    /// P(evidence), once the first run has found it.
    evidence: Option<Wide<T>>,
    /// The rows of the table that are done.
    rows: usize,
    outcome: Result<()>,
}

/// Supposes a state, in place of the variable's own `reading`. Returns the likelihood that the
/// reading gives the state.
fn suppose<T: Real>(
    tree: &mut JunctionTree<T>,
    variable: u32,
    reading: Reading,
    state: u32,
) -> Result<Wide<T>> {
    tree.observe(variable, state)?;
    let (readings, slot) = (&tree.run.readings, tree.run.plan.slot(variable)?);
    Ok(match readings.latest(variable)? {
        Reading::IMPOSSIBLE => Wide::ZERO,
        Reading(index) if reading.is_soft() => {
            let weights = readings.likelihood(reading, slot.place as usize)?;
            (tree.run.engine.widen)(*weights.at(usize::from(index))?)
        }
        supposed if reading == Reading::NONE || reading == supposed => Wide::ONE,
        _ => Wide::ZERO,
    })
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
        let (&last, others) = variables.split_last().or_refuse(Error::BadArgument)?;
        require(tree.run.plan.slot(last)?.queried != 0, Error::OutsidePlan)?;
        let (mut clamped, mut entries) =
            (heapless::Vec::new(), tree.run.plan.states(last)? as usize);
        for (index, &variable) in others.iter().enumerate() {
            let slot = tree.run.plan.slot(variable)?;
            require(slot.role != role::HIDDEN, Error::OutsidePlan)?;
            require(!variables.at(index + 1..)?.contains(&variable), Error::Duplicate)?;
            let reading = tree.run.readings.latest(variable)?;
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
            trace!("joint: a run ends with {}", self.outcome);
        }
        self.outcome.map(|()| Progress::Done)
    }

    fn fill(&mut self, budget: &mut Budget) -> Flow {
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => *self.evidence.insert(self.tree.weigh(budget)?),
        };
        require(!evidence.is_zero(), Error::ImpossibleEvidence)?;
        let width = self.tree.run.plan.states(self.last)? as usize;
        while let Some(row) = self.table.at_mut(self.rows * width..)?.get_mut(..width) {
            // Supposing the same states again, after a pause, changes nothing.
            let (mut rest, mut likelihood) = (self.rows as u32, Wide::ONE);
            for &(variable, reading) in self.clamped.iter().rev() {
                let states = self.tree.run.plan.states(variable)?.max(1);
                likelihood *= suppose(&mut self.tree, variable, reading, rest % states)?;
                rest /= states;
            }
            let weight = if likelihood.is_zero() {
                likelihood
            } else {
                likelihood * self.tree.weigh(budget)?
            };
            if weight.is_zero() {
                budget.pay_in_a_call(WIDE_COST * (1 + self.clamped.len() as u32))?;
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
        self.outcome.map_err(Error::traced).map(|()| &*self.table)
    }
}
