//! One run of a plan, from wherever the last budget left it.

use super::JunctionTree;
use super::block::{Block, Term};
use super::kernels::{self, Position};
use super::plan::{Operand, Step};
use super::tables::{Form, Spread, far_from_underflow, ratio};
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Error, Progress, Real, Result};

/// The work units in one multiply-add of the wide form.
pub const WIDE_COST: u32 = 8;
/// The fewest units that a block costs, since starting one takes longer than a few products.
pub const LEAST_COST: u32 = 4;
/// The cells that are measured or scaled at a time.
const CHUNK: usize = 256;

/// A tag of its own takes fewer instructions to test than one among the error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Stage {
    /// There is no answer, and no run.
    Idle,
    /// Taking the readings for a run.
    Adopt,
    Forward,
    Backward,
    /// Adding the outputs for one combination of conditioned states to their totals.
    Gather,
    /// Finding the steps of an incremental plan that changed readings make stale.
    Invalidate,
    /// Redoing the stale steps of an incremental plan.
    Refresh,
    Done,
    Failed(Error),
}

/// What is being done to the current step's table in the scaled form.
#[derive(Clone, Copy, Debug)]
enum Task {
    Multiply,
    Measure(Spread),
    Shift(i16),
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pass<T> {
    pub stage: Stage,
    pub at: Position,
    /// No output before this one still matters.
    pub output: u32,
    task: Task,
    /// The first two forms to try.
    pub forms: [Form; 2],
    /// Before the forward steps end, the scale that they have taken out; then their result.
    weight: Wide<T>,
    /// P(evidence), over the combinations of conditioned states so far.
    pub evidence: Wide<T>,
    /// Of the entries of the output being normalised.
    pub sum: Wide<T>,
}

impl<T: Real> Pass<T> {
    pub fn new() -> Self {
        Self {
            stage: Stage::Idle,
            at: Position::default(),
            output: 0,
            task: Task::Multiply,
            forms: [Form::Wide; 2],
            weight: Wide::ONE,
            evidence: Wide::ZERO,
            sum: Wide::ZERO,
        }
    }
}

/// Makes a run's next move. It is a pointer, so that firmware which sets no focus links none of
/// the code for one.
pub(super) type Driver<T> = for<'a> fn(&mut JunctionTree<'a, T>, &mut Budget) -> Flow;

/// Pays for a block of so many `units`, or pauses.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn pay(budget: &mut Budget, units: u32) -> Flow {
    budget.pay(units.max(LEAST_COST))
}

impl<T: Real> JunctionTree<'_, T> {
    pub(super) fn resume(&mut self, budget: &mut Budget) -> Result<Progress> {
        if matches!(self.pass.stage, Stage::Done | Stage::Failed(_))
            && !self.readings.changed.is_empty()
        {
            self.pass.stage = Stage::Idle;
        }
        loop {
            let flow = match self.pass.stage {
                Stage::Done => return Ok(Progress::Done),
                Stage::Failed(error) => return Err(error),
                _ => (self.driver)(self, budget),
            };
            match flow {
                Ok(()) => {}
                Err(Stop::Paused) => return Ok(Progress::Pending),
                Err(Stop::Failed(error)) => self.pass.stage = Stage::Failed(error),
            }
        }
    }

    /// The [`Driver`] until there is a focus.
    pub(super) fn proceed(tree: &mut JunctionTree<T>, budget: &mut Budget) -> Flow {
        match tree.pass.stage {
            Stage::Forward => tree.forward(budget),
            Stage::Backward if tree.pass.at.step < tree.plan.header.steps => {
                tree.advance(tree.plan.header.steps, budget)
            }
            Stage::Backward => {
                (tree.pass.output, tree.pass.stage) = (0, Stage::Gather);
                Ok(())
            }
            Stage::Gather => tree.gather(budget),
            _ => {
                tree.adopt_readings(budget)?;
                tree.pass.evidence = Wide::ZERO;
                Ok(tree.next_combination(true)?)
            }
        }
    }

    #[inline(never)]
    pub(super) fn restart(&mut self, form: Form, stage: Stage) {
        trace!("junction tree: a run starts in the {} form", form);
        self.tables.form = form;
        let Pass { forms, evidence, .. } = self.pass;
        self.pass = Pass { stage, forms, evidence, ..Pass::new() };
    }

    fn forward(&mut self, budget: &mut Budget) -> Flow {
        let end = self.plan.header.forward_steps;
        if self.pass.at.step < end {
            return self.advance(end, budget);
        }
        let root = self.tables.load(self.plan.steps.at(end as usize - 1)?.out as usize)?;
        if self.may_have_underflowed(root) {
            self.restart(self.pass.forms[1], Stage::Forward);
        } else if root.is_zero() {
            self.next_combination(false)?;
        } else {
            self.pass.weight *= root;
            self.pass.stage = Stage::Backward;
        }
        Ok(())
    }

    pub(super) fn may_have_underflowed(&self, evidence: Wide<T>) -> bool {
        self.tables.form == Form::Plain
            && (evidence.is_zero() || evidence.exponent() < far_from_underflow::<T>())
    }

    /// Totals are weighted means, so they stay in range however small the weights are.
    fn gather(&mut self, budget: &mut Budget) -> Flow {
        let (before, weight) = (self.pass.evidence, self.pass.weight);
        let evidence = if before.is_zero() { weight } else { before + weight };
        if self.plan.header.conditioned > 0 {
            let (kept, share) = (ratio(before, evidence), ratio(weight, evidence));
            while let Some(output) = self.plan.outputs()?.get(self.pass.output as usize) {
                if !self.marks.wants(self.pass.output) {
                    pay(budget, 1)?;
                } else {
                    while let Some((index, posterior)) = self.next_share(output, budget)? {
                        let mean = self.tables.cells.at_mut(output.total as usize + index)?;
                        *mean = if before.is_zero() {
                            posterior
                        } else if share < T::HALF {
                            // Over many light combinations, this form rounds far less.
                            *mean + (posterior - *mean) * share
                        } else {
                            // The other would cancel a rare fault that was certain until now.
                            *mean * kept + posterior * share
                        };
                    }
                }
                self.pass.output += 1;
            }
        }
        self.pass.evidence = evidence;
        Ok(self.next_combination(false)?)
    }

    fn next_combination(&mut self, from_start: bool) -> Result<()> {
        if self.readings.condition(&self.plan, from_start)? {
            self.restart(self.pass.forms[0], Stage::Forward);
            return Ok(());
        }
        self.pass.stage = Stage::Done;
        require(!self.pass.evidence.is_zero(), Error::ImpossibleEvidence)
    }

    /// Works on the steps before `end`, in the current form.
    pub(super) fn advance(&mut self, end: u32, budget: &mut Budget) -> Flow {
        let step = self.plan.steps.at(self.pass.at.step as usize)?;
        match (self.tables.form, self.pass.task) {
            (Form::Plain, _) => self.multiply(end, budget),
            (Form::Scaled, Task::Multiply) => {
                self.multiply(self.pass.at.step + 1, budget)?;
                self.pass.at.step -= 1;
                self.pass.task = Task::Measure(Spread::EMPTY);
                Ok(())
            }
            (Form::Scaled, _) => self.rescale(step, budget),
            (Form::Wide, _) => self.widely(step, budget, |so_far, product, _| {
                Ok(so_far.map_or(product, |so_far| so_far + product))
            }),
        }
    }

    fn multiply(&mut self, end: u32, budget: &mut Budget) -> Flow {
        let span = (&mut self.pass.at, end);
        kernels::multiply(&self.plan, &self.readings, self.tables.cells, span, budget)
    }

    /// Measures or shifts one chunk of the step's table.
    fn rescale(&mut self, step: &Step, budget: &mut Budget) -> Flow {
        let (size, done) = (self.plan.size(step)? as usize, self.pass.at.block as usize);
        let end = size.min(done + CHUNK);
        let chunk = self.tables.cells.at_mut(step.out as usize..)?.at_mut(done..end)?;
        pay(budget, chunk.len() as u32)?;
        let task = self.pass.task;
        self.pass.task = crate::number::kernels::vectorised(
            #[inline(always)]
            || match task {
                Task::Measure(spread) => Task::Measure(spread.including(chunk)),
                Task::Shift(shift) => {
                    crate::number::kernels::scale(chunk, T::power_of_two(shift.into()));
                    task
                }
                Task::Multiply => task,
            },
        );
        self.pass.at.block = if end < size { end as u32 } else { 0 };
        match self.pass.task {
            _ if end < size => {}
            Task::Measure(spread) if !spread.is_in_window::<T>() => match spread.shift::<T>() {
                Some(shift) => {
                    self.pass.task = Task::Shift(shift as i16);
                    // The backward steps' scales cancel when a marginal is normalised.
                    if self.pass.stage == Stage::Forward {
                        self.pass.weight *= Wide::scaled(T::ONE, -shift);
                    }
                }
                None => self.restart(Form::Wide, Stage::Forward),
            },
            _ => (self.pass.task, self.pass.at.step) = (Task::Multiply, self.pass.at.step + 1),
        }
        Ok(())
    }

    /// Does a block, or part of one, in the wide form. `combine` gets the cell's value so far, and a product.
    #[inline(always)]
    pub(super) fn widely(
        &mut self,
        step: &Step,
        budget: &mut Budget,
        mut combine: impl FnMut(Option<Wide<T>>, Wide<T>, Term) -> Result<Wide<T>>,
    ) -> Flow {
        let Self { plan, readings, tables, pass, .. } = self;
        let Some(block) = Block::find(plan.loops(step)?, pass.at.block) else {
            pass.at = Position { step: pass.at.step + 1, block: 0, part: 0 };
            return Ok(());
        };
        let (done, left_to_do) = (pass.at.part, step.block_work() - pass.at.part);
        let count = left_to_do.min((budget.left() / WIDE_COST).max(1));
        pay(budget, count * WIDE_COST)?;
        let numbers = |operand: Operand| match operand.kind() {
            Operand::CELLS => Ok(&[][..]),
            _ => readings.table(plan, operand),
        };
        let (left, right) = (numbers(step.left)?, numbers(step.right)?);
        plan.for_each_term(step, (block, done..done + count), |term| {
            let product = tables.entry(step.left, left, term.left)?
                * tables.entry(step.right, right, term.right)?;
            let cell = step.out as usize + term.out;
            let so_far = if term.adds { Some(tables.load(cell)?) } else { None };
            tables.store(cell, combine(so_far, product, term)?)
        })?;
        (pass.at.block, pass.at.part) =
            if count < left_to_do { (pass.at.block, done + count) } else { (pass.at.block + 1, 0) };
        Ok(())
    }
}
