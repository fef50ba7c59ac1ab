//! The most probable explanation: the forward steps with the largest product in place of the
//! sum, then a walk back through the products that won.

use super::JunctionTree;
use super::pass::Stage;
use super::plan::{Operand, flag};
use super::tables::Form;
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Error, Progress, Real, Result, Word};

/// The likeliest state of every variable at once, given a tree's latest readings.
#[derive(Debug)]
pub struct Explanation<'a, T = f32> {
    /// Its forward stage maximises, and its backward stage walks back.
    tree: JunctionTree<'a, T>,
    /// For each cell of each forward step, the winning entries of the two operands.
    journal: &'a mut [[u32; 2]],
    /// Where the current step's part of the journal starts.
    page: usize,
    /// For each variable, an index among its possible states.
    choices: &'a mut [u16],
    best: Wide<T>,
}

impl<'a, T: Real> Explanation<'a, T> {
    /// The memory for [`new`](Self::new).
    pub fn memory_words(tree: &JunctionTree<T>) -> usize {
        tree.fork_words() + tree.plan.header.journal_words()
    }

    /// Copies the tree's readings, and leaves it as it is. The plan must be a general one with
    /// no noisy gates, or made with `--mpe`.
    pub fn new(tree: &JunctionTree<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let header = tree.plan.header;
        require(tree.plan.has(flag::EXPLAINS), Error::OutsidePlan)?;
        let (tree, mut arena) = tree.fork(memory, header.journal_words())?;
        let journal = arena.take_as_found(header.forward_cells as usize)?;
        let choices = arena.take(header.variables as usize)?;
        Ok(Self { tree, journal, page: 0, choices, best: Wide::ZERO })
    }

    /// Works until the explanation is ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let budget = &mut Budget::new(budget);
        loop {
            let flow = match self.tree.pass.stage {
                Stage::Done => return Ok(Progress::Done),
                Stage::Failed(error) => return Err(error),
                Stage::Forward => self.maximise(budget),
                Stage::Backward => self.walk_back(budget),
                _ => self.begin(budget),
            };
            match flow {
                Ok(()) => {}
                Err(Stop::Paused) => return Ok(Progress::Pending),
                Err(Stop::Failed(error)) => self.tree.pass.stage = Stage::Failed(error),
            }
        }
    }

    fn begin(&mut self, budget: &mut Budget) -> Flow {
        self.tree.adopt_readings(budget)?;
        Ok(self.condition(true)?)
    }

    fn condition(&mut self, from_start: bool) -> Result<()> {
        if self.tree.readings.condition(&self.tree.plan, from_start)? {
            self.tree.restart(Form::Wide, Stage::Forward);
            self.page = 0;
            return Ok(());
        }
        self.tree.pass.stage = Stage::Done;
        require(!self.best.is_zero(), Error::ImpossibleEvidence)
    }

    fn maximise(&mut self, budget: &mut Budget) -> Flow {
        let (plan, index) = (self.tree.plan, self.tree.pass.at.step);
        let step = plan.steps.at(index as usize)?;
        let page = self.journal.at_mut(self.page..)?;
        self.tree.widely(step, budget, |so_far, product, term| match so_far {
            Some(so_far) if !product.exceeds(so_far) => Ok(so_far),
            _ => {
                *page.at_mut(term.out)? = [term.left as u32, term.right as u32];
                Ok(product)
            }
        })?;
        if self.tree.pass.at.step > index {
            self.page += plan.size(step)? as usize;
        }
        if self.tree.pass.at.step == plan.header.forward_steps {
            let largest = self.tree.tables.load(step.out as usize)?;
            if !largest.exceeds(self.best) {
                return Ok(self.condition(false)?);
            }
            (self.best, self.tree.pass.stage) = (largest, Stage::Backward);
            *self.tree.tables.cells.at_mut(step.out as usize)? = T::from_payload(0);
        }
        Ok(())
    }

    /// Each table's first cell carries the index of its chosen entry back to the step that
    /// wrote it. No other table used that cell in between.
    fn walk_back(&mut self, budget: &mut Budget) -> Flow {
        let Some(index) = self.tree.pass.at.step.checked_sub(1) else {
            return Ok(self.condition(false)?);
        };
        budget.pay(4)?;
        let (step, cells) = (self.tree.plan.steps.at(index as usize)?, &mut self.tree.tables.cells);
        self.page -= self.tree.plan.size(step)? as usize;
        let chosen = cells.at(step.out as usize)?.payload() as usize;
        let winners = self.journal.at(self.page..)?.at(chosen)?;
        for (operand, &entry) in [step.left, step.right].iter().zip(winners) {
            match (operand.kind(), self.choices.get_mut(operand.index())) {
                (Operand::CELLS, _) => *cells.at_mut(operand.index())? = T::from_payload(entry),
                (Operand::READING, Some(choice)) => *choice = entry as u16,
                _ => {}
            }
        }
        self.tree.pass.at.step = index;
        Ok(())
    }

    /// A variable's state in the explanation.
    pub fn state(&self, variable: u32) -> Result<u32> {
        let slot = self.tree.plan.slot(variable)?;
        self.tree.ready()?;
        let reading = self.tree.readings.all.at(variable as usize)?.in_use;
        let index =
            if reading < slot.possible { reading } else { *self.choices.at(variable as usize)? };
        Ok(self.tree.plan.state_at(slot, index.into())? as u32)
    }

    /// ln P(explanation, evidence).
    pub fn log_probability(&self) -> Result<T> {
        self.tree.ready().map(|()| self.best.ln())
    }
}
