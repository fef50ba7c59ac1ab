//! One run of a plan, from wherever the last budget left it.

use super::block::{Block, Term, WIDE_COST, pay};
use super::evidence;
use super::kernels::{self, Position};
use super::marks::Marks;
use super::plan::{NONE, Operand, Output, PlanView, Step, flag, rescaled_range};
use super::tables::{Form, Spread, Tables, far_from_underflow, ratio, window};
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::{At, require};
use crate::number::kernels::{scale, vectorised};
use crate::number::logarithm::Log;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// The cells that are measured or scaled at a time.
const CHUNK: usize = 256;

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
    /// Whether the plan shows that the plain form loses nothing: with these readings, and so far.
    pub starts_in_range: bool,
    is_in_range: bool,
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

/// All of a run's arithmetic. It is reached through these too, so that firmware links only that of
/// floats, or only that of logarithms.
#[derive(Debug)]
pub(super) struct Engine<T> {
    /// The [`Driver`] until there is a focus.
    pub proceed: Driver<T>,
    /// Works on the steps before one.
    pub advance: for<'a> fn(&mut Run<'a, T>, u32, &mut Budget) -> Flow,
    /// See [`Run::next_share`].
    pub next_share: for<'a> fn(&mut Run<'a, T>, &Output, &mut Budget) -> Flow<Option<(usize, T)>>,
    /// Writes a finished output, normalised.
    pub posterior: for<'a> fn(&Run<'a, T>, &Output, &mut [T]) -> Result<()>,
    /// From a likelihood's weight to how it is held, and back from that, or from a logarithm's cell.
    pub hold: fn(T) -> T,
    pub widen: fn(T) -> Wide<T>,
}

impl<T: Real> Engine<T> {
    pub const FLOATS: Self = Self {
        proceed: |run, budget| run.proceed(budget),
        advance: |run, end, budget| run.advance(end, budget),
        next_share: |run, output, budget| run.next_share(output, budget),
        posterior: |run, output, out| run.wide_posterior(output, out),
        // A weight of −0 would give a probability of −0.
        hold: T::abs,
        widen: Wide::new,
    };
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
    /// Makes the next move in floats.
    #[inline(always)]
    fn proceed(&mut self, budget: &mut Budget) -> Flow {
        let header = self.plan.header;
        match self.pass.stage {
            Stage::Forward if self.pass.at.step < header.forward_steps => {
                (self.engine.advance)(self, header.forward_steps, budget)
            }
            Stage::Forward => Ok(self.weigh_evidence()?),
            Stage::Backward if self.pass.at.step < header.steps => {
                (self.engine.advance)(self, header.steps, budget)
            }
            Stage::Backward => {
                (self.pass.output, self.pass.stage) = (0, Stage::Gather);
                if self.retries() { Ok(()) } else { self.gather(budget) }
            }
            Stage::Gather => self.gather(budget),
            _ => self.start(budget),
        }
    }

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

    /// The last forward step has left P(evidence), scaled.
    fn weigh_evidence(&mut self) -> Result<()> {
        let root =
            self.tables.load(self.plan.steps.at(self.pass.at.step as usize - 1)?.out as usize)?;
        self.pass.weight *= root;
        if self.retries() {
            return Ok(());
        }
        self.pass.stage = Stage::Backward;
        if root.is_zero() { self.next_combination(false) } else { Ok(()) }
    }

    /// Starts again in a more careful form if the plain one may have lost anything, and says so.
    #[inline(never)]
    fn retries(&mut self) -> bool {
        let must = self.may_have_underflowed(self.pass.weight);
        if must {
            self.restart(self.tables.forms[1], Stage::Forward);
        }
        must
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

    /// Adds one combination of conditioned states to the totals. Each total is the mean of the
    /// posteriors so far, weighted by their P(evidence), so it stays in range however small that is.
    #[inline(never)]
    fn gather(&mut self, budget: &mut Budget) -> Flow {
        let (before, weight) = (self.pass.evidence, self.pass.weight);
        let evidence = if before.is_zero() { weight } else { before + weight };
        if self.plan.header.conditioned > 0 {
            let (kept, share) = (ratio(before, evidence), ratio(weight, evidence));
            while let Some(output) = self.plan.outputs()?.get(self.pass.output as usize) {
                if !self.marks.wants(self.pass.output) {
                    pay(budget, 1)?;
                } else {
                    while let Some((index, posterior)) =
                        (self.engine.next_share)(self, output, budget)?
                    {
                        let mean = self.tables.cells.at_mut(output.total as usize + index)?;
                        *mean = if before.is_zero() {
                            posterior
                        } else if share < T::HALF {
                            // Over many light combinations, this form rounds far less.
                            *mean + (posterior - *mean) * share
                        } else {
                            // Here the form above would subtract nearly all of the mean, and lose
                            // the digits of a state that has just become rare.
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

    /// Works on the steps before `end`, in the current form, as far as the next one to rescale.
    #[inline(always)]
    fn advance(&mut self, end: u32, budget: &mut Budget) -> Flow {
        match (self.tables.form, self.pass.task) {
            (Form::Wide, _) => self.sum_widely(budget),
            (_, Task::Multiply) => self.multiply(end, budget),
            _ => self.rescale(budget),
        }
    }

    #[inline(never)]
    fn sum_widely(&mut self, budget: &mut Budget) -> Flow {
        self.widely(budget, |so_far, product, _| {
            Ok(so_far.map_or(product, |so_far| so_far + product))
        })
    }

    #[inline(never)]
    fn multiply(&mut self, end: u32, budget: &mut Budget) -> Flow {
        let span = (&mut self.pass.at, end, self.tables.form == Form::Scaled);
        if kernels::multiply(&self.plan, &self.readings, self.tables.cells, span, budget)? {
            self.pass.task = Task::Measure(Spread::EMPTY);
        }
        Ok(())
    }

    /// Measures or shifts one chunk of the step's table.
    #[inline(never)]
    fn rescale(&mut self, budget: &mut Budget) -> Flow {
        let step = self.plan.steps.at(self.pass.at.step as usize)?;
        let (size, done) = (self.plan.size(step)? as usize, self.pass.at.block as usize);
        let end = size.min(done + CHUNK);
        let chunk = self.tables.cells.at_mut(step.out as usize + done..step.out as usize + end)?;
        pay(budget, chunk.len() as u32)?;
        vectorised(
            #[inline(always)]
            || match &mut self.pass.task {
                Task::Measure(spread) => *spread = spread.including(chunk),
                Task::Shift(shift) => scale(chunk, T::power_of_two((*shift).into())),
                Task::Multiply => {}
            },
        );
        self.pass.at.block = if end < size { end as u32 } else { 0 };
        let range = rescaled_range::<T>();
        let window = if self.tables.form == Form::Plain { -range..=range } else { window::<T>() };
        match self.pass.task {
            _ if end < size => {}
            Task::Measure(spread) if !spread.is_in(&window) => {
                let (shift, fits) = spread.shift::<T>(&window);
                (self.pass.task, self.pass.is_in_range) =
                    (Task::Shift(shift as i16), self.pass.is_in_range && fits);
                if !fits && self.tables.form == Form::Scaled {
                    self.restart(Form::Wide, Stage::Forward);
                } else if self.pass.stage == Stage::Forward {
                    // The backward steps' scales cancel when a marginal is normalised.
                    self.pass.weight *= Wide::power_of_two(-shift);
                }
            }
            _ => (self.pass.task, self.pass.at.step) = (Task::Multiply, self.pass.at.step + 1),
        }
        Ok(())
    }

    /// Does a block, or part of one, in the wide form. `combine` gets the cell's value so far, and a product.
    #[inline(always)]
    pub fn widely(
        &mut self,
        budget: &mut Budget,
        mut combine: impl FnMut(Option<Wide<T>>, Wide<T>, Term) -> Result<Wide<T>>,
    ) -> Flow {
        self.term_by_term(budget, |tables, step, [left, right], term| {
            let product = tables.entry(step.left, left, term.left)?
                * tables.entry(step.right, right, term.right)?;
            let cell = step.out as usize + term.out;
            let so_far = if term.adds { Some(tables.load(cell)?) } else { None };
            tables.store(cell, combine(so_far, product, term)?)
        })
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

    /// Under a budget, gives each call the next of an output's [shares](Self::share). After the last,
    /// it is ready for another output.
    #[inline(always)]
    fn next_share(&mut self, output: &Output, budget: &mut Budget) -> Flow<Option<(usize, T)>> {
        while self.pass.at.part < 2 * output.size {
            pay(budget, WIDE_COST)?;
            let done = self.pass.at.part;
            self.pass.at.part += 1;
            let mut sum = self.pass.sum;
            let share = self.share(output, done, &mut sum)?;
            self.pass.sum = sum;
            if share.is_some() {
                return Ok(share);
            }
        }
        self.pass.at.part = 0;
        Ok(None)
    }

    #[inline(always)]
    fn wide_posterior(&self, output: &Output, out: &mut [T]) -> Result<()> {
        let mut sum = Wide::ZERO;
        for done in 0..2 * output.size {
            if let Some((index, share)) = self.share(output, done, &mut sum)? {
                *out.at_mut(index)? = share;
            }
        }
        Ok(())
    }

    /// An output is normalised in two rounds through its entries, each of which is times its
    /// variable's reading. The first round adds them to `sum`, and the second gives each one's index
    /// and share of that. This does the part after those `done`.
    #[inline(never)]
    fn share(&self, output: &Output, done: u32, sum: &mut Wide<T>) -> Result<Option<(usize, T)>> {
        let index = done.checked_sub(output.size).unwrap_or(done) as usize;
        let mut entry =
            self.tables.load(self.plan.steps.at(output.step as usize)?.out as usize + index)?;
        if output.variable != NONE {
            let reading = Operand::new(Operand::READING, output.variable % Operand::LIMIT);
            entry *= Wide::new(*evidence::table(&self.plan, &self.readings, reading)?.at(index)?);
        }
        if done >= output.size {
            return Ok(Some((index, ratio(entry, *sum))));
        }
        *sum = if done == 0 { entry } else { *sum + entry };
        Ok(None)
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
