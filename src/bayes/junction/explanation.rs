//! The most probable explanation: the forward steps with the largest product in place of the
//! sum, then a walk back through the products that won.

use super::block::Term;
use super::plan::{Operand, flag};
use super::run::Stage;
use super::tables::Form;
use super::tree::JunctionTree;
use crate::error::{At, require};
use crate::number::logarithm::Log;
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Error, Progress, Real, Result, Word};

/// The likeliest state of every variable at once, given a tree's latest readings.
#[derive(Debug)]
pub struct Explanation<'a, T = f32> {
    /// Its forward stage maximises, and its backward stage walks back. Its evidence is the
    /// largest joint probability so far.
    tree: JunctionTree<'a, T>,
    /// For each cell of each forward step, the winning entries of the two operands.
    journal: &'a mut [[u32; 2]],
    /// Where the current step's part of the journal starts.
    page: usize,
    /// For each variable, an index among its possible states.
    choices: &'a mut [u16],
}

impl<'a, T: Real> Explanation<'a, T> {
    /// The memory for [`new`](Self::new).
    pub fn memory_words(tree: &JunctionTree<T>) -> usize {
        tree.fork_words() + tree.run.plan.header.journal_words()
    }

    /// Copies the tree's readings, and leaves it as it is. The plan must be a general one with
    /// no noisy gates, or made with `--mpe`.
    pub fn new(tree: &JunctionTree<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let header = tree.run.plan.header;
        require(tree.run.plan.has(flag::EXPLAINS), Error::OutsidePlan)?;
        let (tree, mut arena) = tree.fork(memory, header.journal_words())?;
        let journal = arena.take_as_found(header.forward_cells as usize)?;
        let choices = arena.take(header.variables as usize)?;
        Ok(Self { tree, journal, page: 0, choices })
    }

    /// Works until the explanation is ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let budget = &mut Budget::new(budget);
        loop {
            let flow = match self.tree.run.pass.stage {
                Stage::Done => return Ok(Progress::Done),
                Stage::Failed(error) => return Err(error),
                Stage::Forward => self.maximise(budget),
                Stage::Backward => self.walk_back(budget),
                _ => self.begin(budget),
            };
            match flow {
                Ok(()) => {}
                Err(Stop::Paused) => return Ok(Progress::Pending),
                Err(Stop::Failed(error)) => self.tree.run.pass.stage = Stage::Failed(error),
            }
        }
    }

    fn begin(&mut self, budget: &mut Budget) -> Flow {
        self.tree.run.adopt_readings(budget)?;
        let form = self.tree.run.tables.careful.max(Form::Wide);
        (self.tree.run.tables.forms, self.tree.run.pass.evidence) = ([form; 2], Wide::ZERO);
        Ok(self.tree.run.next_combination(true)?)
    }

    fn next_combination(&mut self) -> Flow {
        self.page = 0;
        Ok(self.tree.run.next_combination(false)?)
    }

    fn maximise(&mut self, budget: &mut Budget) -> Flow {
        let (plan, index) = (self.tree.run.plan, self.tree.run.pass.at.step);
        let step = plan.steps.at(index as usize)?;
        let page = self.journal.at_mut(self.page..)?;
        let mut note = |term: Term| {
            page.at_mut(term.out).map(|winners| *winners = [term.left as u32, term.right as u32])
        };
        let run = &mut self.tree.run;
        if run.tables.form == Form::Logarithm {
            run.term_by_term(budget, |tables, step, [left, right], term| {
                let product = tables.logarithm(step.left, left, term.left)?
                    * tables.logarithm(step.right, right, term.right)?;
                let cell = tables.cells.at_mut(step.out as usize + term.out)?;
                if term.adds && product.0 >= Log::held_in(*cell).0 {
                    return Ok(());
                }
                *cell = product.stored();
                note(term)
            })?;
        } else {
            run.widely(budget, |so_far, product, term| match so_far {
                Some(so_far) if !product.exceeds(so_far) => Ok(so_far),
                _ => note(term).map(|()| product),
            })?;
        }
        if self.tree.run.pass.at.step > index {
            self.page += plan.size(step)? as usize;
        }
        if self.tree.run.pass.at.step == plan.header.forward_steps {
            let run = &self.tree.run;
            let largest = run.load(step.out as usize)? * run.pass.weight;
            if !largest.exceeds(self.tree.run.pass.evidence) {
                return self.next_combination();
            }
            (self.tree.run.pass.evidence, self.tree.run.pass.stage) = (largest, Stage::Backward);
            *self.tree.run.tables.cells.at_mut(step.out as usize)? = T::from_payload(0);
        }
        Ok(())
    }

    /// Undoes one forward step. Its reader has left, in the first cell of its table, the index of
    /// the entry that won. The journal says which entries of the operands made that one, and those
    /// indices are left likewise. A table's cells were its own until it was read, so none is overwritten.
    fn walk_back(&mut self, budget: &mut Budget) -> Flow {
        let Some(index) = self.tree.run.pass.at.step.checked_sub(1) else {
            return self.next_combination();
        };
        budget.pay_in_a_call(4)?;
        let (step, cells) =
            (self.tree.run.plan.steps.at(index as usize)?, &mut self.tree.run.tables.cells);
        self.page -= self.tree.run.plan.size(step)? as usize;
        let chosen = cells.at(step.out as usize)?.payload() as usize;
        let winners = self.journal.at(self.page..)?.at(chosen)?;
        for (operand, &entry) in [step.left, step.right].iter().zip(winners) {
            match (operand.kind(), self.choices.get_mut(operand.index())) {
                (Operand::CELLS, _) => *cells.at_mut(operand.index())? = T::from_payload(entry),
                (Operand::READING, Some(choice)) => *choice = entry as u16,
                _ => {}
            }
        }
        self.tree.run.pass.at.step = index;
        Ok(())
    }

    /// A variable's state in the explanation.
    pub fn state(&self, variable: u32) -> Result<u32> {
        let slot = self.tree.run.plan.slot(variable)?;
        self.tree.ready()?;
        let reading = self.tree.run.readings.in_use(variable)?.0;
        let index =
            if reading < slot.possible { reading } else { *self.choices.at(variable as usize)? };
        Ok(self.tree.run.plan.state_at(slot, index.into())? as u32)
    }

    /// ln P(explanation, evidence).
    pub fn log_probability(&self) -> Result<T> {
        self.tree.ready().map(|()| self.tree.run.pass.evidence.ln())
    }
}
