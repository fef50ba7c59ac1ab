//! One run of a plan, from wherever the last budget left it: the part that is the same in any numbers.

use super::block::{Block, Position, Term, WIDE_COST, pay};
use super::evidence;
use super::marks::Marks;
use super::plan::{Operand, Output, PlanView, Step, flag};
use super::tables::{Form, Spread, Tables, far_from_underflow, window};
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::{At, require};
use crate::number::logarithm::Log;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// The cells that are measured or scaled at a time.
pub(super) const CHUNK: usize = 256;

/// What a run does next. With a byte for its tag, it is quicker to test than if the tag shared
/// the error's code.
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

/// What is being done to the current step's table.
#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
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
    pub task: Task,
    /// Whether the plan shows that the plain form loses nothing: with these readings, and so far.
    pub starts_in_range: bool,
    pub is_in_range: bool,
    /// Before the forward steps end, what undoes their scaling; then their result.
    pub weight: Wide<T>,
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
            starts_in_range: false,
            is_in_range: false,
            weight: Wide::ZERO,
            evidence: Wide::ZERO,
            sum: Wide::ZERO,
        }
    }
}

/// Makes a run's next move. Optional parts are reached through these, so the linker can drop them.
pub(super) type Driver<T> = for<'a> fn(&mut Run<'a, T>, &mut Budget) -> Flow;

/// An entry's index in its output, and its part of their sum; or `None` after the last.
pub(super) type Share<T> = Option<(usize, T)>;

/// All of a run's arithmetic. It is reached through these too, so that firmware links only that of
/// floats, or only that of logarithms.
#[derive(Debug)]
pub(super) struct Engine<T> {
    /// The [`Driver`] until there is a focus.
    pub proceed: Driver<T>,
    /// Works on the steps before one.
    pub advance: for<'a> fn(&mut Run<'a, T>, u32, &mut Budget) -> Flow,
    /// Under a budget, gives each call the next of an output's shares, and leaves their sum in the
    /// pass. After the last, it is ready for another output.
    pub next_share: for<'a> fn(&mut Run<'a, T>, &Output, &mut Budget) -> Flow<Share<T>>,
    /// Writes a finished output, normalised.
    pub posterior: for<'a> fn(&Run<'a, T>, &Output, &mut [T]) -> Result<()>,
    /// From a likelihood's weight to how it is held, and back from that, or from a logarithm's cell.
    pub hold: fn(T) -> T,
    pub widen: fn(T) -> Wide<T>,
}

/// A plan at work, with all that its steps read and write.
#[derive(Debug)]
pub(super) struct Run<'a, T> {
    pub plan: PlanView<'a, T>,
    /// One for each slot.
    pub readings: Readings<'a, T>,
    /// The required variables with no reading, and the readings that are never possible.
    pub missing: i32,
    pub impossible: i32,
    pub tables: Tables<'a, T>,
    pub marks: Marks<'a>,
    pub pass: Pass<T>,
    pub engine: &'a Engine<T>,
    pub likelihood_surveyor: Option<Driver<T>>,
}

impl<T: Real> Run<'_, T> {
    /// Takes the readings, and starts on the first combination of conditioned states.
    #[inline(always)]
    pub fn start(&mut self, budget: &mut Budget) -> Flow {
        self.adopt_readings(budget)?;
        self.pass.evidence = Wide::ZERO;
        Ok(self.next_combination(true)?)
    }

    /// Starts a run, unless one has started, and chooses the forms to try.
    #[inline(always)]
    pub fn begin(&mut self) -> Result<()> {
        if self.pass.stage == Stage::Idle {
            // The kernels rely on these, since a reading is an index into their tables.
            require(self.missing == 0, Error::MissingReading)?;
            require(self.impossible == 0, Error::ImpossibleEvidence)?;
            self.readings.far_in_use = self.readings.far_latest;
            let careful = self.tables.careful;
            let first = if self.plan.has(flag::BOUNDED) { Form::Plain } else { careful };
            let pass = &mut self.pass;
            (pass.stage, self.tables.forms) = (Stage::Adopt, [first, careful]);
            (pass.at, pass.output) = (Position::default(), 0);
            pass.starts_in_range = self.plan.has(flag::IN_RANGE);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn adopt_readings(&mut self, budget: &mut Budget) -> Flow {
        self.begin()?;
        // Until the stage ends, a change of reading ends it first, so this may be said again.
        self.readings.begin_run();
        self.readings.adopt(budget)?;
        self.likelihood_surveyor.map_or(Ok(()), |survey| survey(self, budget))
    }

    /// Rules out the forms that the soft readings do not allow, or finds that they would take
    /// logarithms out of their range. The position has the variable, its weights that are done, and the
    /// range taken so far.
    pub fn survey_likelihoods(&mut self, budget: &mut Budget) -> Flow {
        let Self { plan, readings, pass, tables, .. } = self;
        let Position { step: variable, block: done, part: spanned } = &mut pass.at;
        while *variable < plan.variables() {
            let (reading, mut weights) = (readings.in_use(*variable)?, &[][..]);
            if reading.is_soft() {
                let slot = plan.slot(*variable)?;
                weights = readings
                    .likelihood(reading, slot.place as usize)?
                    .at(..slot.possible.into())?;
                pass.starts_in_range = false;
            }
            let end = weights.len().min(*done as usize + CHUNK);
            let chunk = weights.at(*done as usize..end)?;
            budget.pay_in_a_call(1 + chunk.len() as u32)?;
            let [first, careful] = &mut tables.forms;
            if *first == Form::Logarithm {
                let span = Log::span(chunk.iter().copied().map(Log::held_in));
                *spanned = spanned.saturating_add(span);
                require(
                    *spanned <= plan.numbers.last().map_or(0, |room| room.payload()),
                    Error::TooLarge,
                )?;
            } else if !Spread::EMPTY.including(chunk).is_in(&window::<T>()) {
                *careful = Form::Wide;
            }
            if *first != Form::Plain || !chunk.iter().all(|weight| weight.is_up_to(T::ONE)) {
                *first = *careful;
            }
            (*variable, *done) =
                if end < weights.len() { (*variable, end as u32) } else { (*variable + 1, 0) };
        }
        Ok(())
    }

    #[inline(never)]
    pub fn restart(&mut self, form: Form, stage: Stage) {
        trace!("junction tree: a run starts in the {} form", form);
        self.tables.form = form;
        let pass = &mut self.pass;
        (pass.stage, pass.at, pass.output, pass.task) =
            (stage, Position::default(), 0, Task::Multiply);
        pass.is_in_range = pass.starts_in_range;
        pass.weight = Wide::power_of_two(-self.plan.header.scale());
    }

    /// The number in a cell, in any form.
    pub fn load(&self, cell: usize) -> Result<Wide<T>> {
        match self.tables.form {
            Form::Logarithm => self.tables.cells.at(cell).copied().map(self.engine.widen),
            _ => self.tables.load(cell),
        }
    }

    pub fn may_have_underflowed(&self, evidence: Wide<T>) -> bool {
        !self.pass.is_in_range
            && self.tables.form == Form::Plain
            && (evidence.is_zero() || evidence.exponent() < far_from_underflow::<T>())
    }

    /// Starts on the first or the next combination of conditioned states, or ends the run.
    #[inline(never)]
    pub fn next_combination(&mut self, from_start: bool) -> Result<()> {
        if condition(&self.plan, &mut self.readings, from_start)? {
            self.restart(self.tables.forms[0], Stage::Forward);
            return Ok(());
        }
        trace!("junction tree: a run ends in the {} form", self.tables.form);
        self.pass.stage = Stage::Done;
        require(!self.pass.evidence.is_zero(), Error::ImpossibleEvidence)
    }

    /// Visits the products of a block, or of part of one, with the operands that are not in the cells.
    #[inline(always)]
    pub fn term_by_term(
        &mut self,
        budget: &mut Budget,
        mut visit: impl FnMut(&mut Tables<T>, &Step, [&[T]; 2], Term) -> Result<()>,
    ) -> Flow {
        let Self { plan, readings, tables, pass, .. } = self;
        let step = plan.steps.at(pass.at.step as usize)?;
        let Some(block) = Block::find(plan.loops(step)?, pass.at.block) else {
            pass.at = Position { step: pass.at.step + 1, block: 0, part: 0 };
            return Ok(());
        };
        let (done, left_to_do) = (pass.at.part, step.block_work() - pass.at.part);
        let count = left_to_do.min((budget.left() / WIDE_COST).max(1));
        pay(budget, count * WIDE_COST)?;
        let numbers = |operand: Operand| match operand.kind() {
            Operand::CELLS => Ok(&[][..]),
            _ => evidence::table(plan, readings, operand),
        };
        let operands = [numbers(step.left)?, numbers(step.right)?];
        for index in done..done + count {
            visit(tables, step, operands, block.term(step, plan.offsets, index)?)?;
        }
        (pass.at.block, pass.at.part) =
            if count < left_to_do { (pass.at.block, done + count) } else { (pass.at.block + 1, 0) };
        Ok(())
    }
}

/// Moves the conditioned variables to their first combination of states, or their next, and says
/// whether there was one. A variable with a reading keeps to it.
fn condition<T: Real>(
    plan: &PlanView<T>,
    readings: &mut Readings<T>,
    from_start: bool,
) -> Result<bool> {
    for index in plan.variables() as usize..plan.slots.len() {
        let slot = plan.slots.at(index)?;
        let Reading(observed) = readings.in_use(slot.place)?;
        let (first, end) =
            if observed < slot.possible { (observed, observed + 1) } else { (0, slot.possible) };
        let Reading(current) = &mut readings.pairs.at_mut(index)?.in_use;
        if !from_start && *current + 1 < end {
            *current += 1;
            return Ok(true);
        }
        *current = first;
    }
    Ok(from_start)
}
