//! Readings in, marginals out.

use core::iter::zip;

use super::incremental::Marks;
use super::pass::{Driver, Pass, Stage};
use super::plan::{NONE, Operand, Output, PlanView, Slot, role};
use super::readings::{IMPOSSIBLE, Readings, SOFT, UNOBSERVED};
use super::soft_float::plus;
use super::tables::{Form, Spread, Tables, ratio};
use crate::error::{At, require};
use crate::memory::Arena;
use crate::number::wide::Wide;
use crate::work::budget::Budget;
use crate::{Error, Progress, Real, Result, Word};

/// Exact marginals and P(evidence) for any network, from a plan.
///
/// A run finishes on the readings that it began with; those that arrive while it is pending
/// wait for the next. Any other change of a reading withdraws the answers until the next run.
#[derive(Debug)]
pub struct JunctionTree<'a, T = f32> {
    pub(super) plan: PlanView<'a, T>,
    pub(super) readings: Readings<'a, T>,
    pub(super) tables: Tables<'a, T>,
    pub(super) marks: Marks<'a>,
    pub(super) pass: Pass<T>,
    pub(super) driver: Driver<T>,
    /// A pointer, so that firmware with no soft evidence does not link it.
    pub(super) likelihood_adopter: Option<Driver<T>>,
    /// Whether the plan's own numbers allow the scaled form.
    pub(super) can_scale: bool,
}

impl<'a, T: Real> JunctionTree<'a, T> {
    /// Starts with no readings. Takes [`PlanView::memory_words`].
    pub fn new(plan: PlanView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut arena = Arena::with_words(memory, plan.memory_words())?;
        let cells = plan.header.cells as usize;
        Ok(Self {
            readings: Readings::new(&plan, arena.take_as_found(plan.slots.len())?),
            marks: Marks::new(arena.take(plan.header.marks())?),
            tables: Tables {
                cells: arena.take_as_found(cells)?,
                exponents: arena.take_as_found(if plan.header.packs::<T>() { 0 } else { cells })?,
                form: Form::Plain,
            },
            pass: Pass::new(),
            driver: Self::proceed,
            likelihood_adopter: None,
            can_scale: Spread::EMPTY.including(plan.numbers).is_in_window::<T>(),
            plan,
        })
    }

    /// The plan.
    pub fn plan(&self) -> PlanView<'a, T> {
        self.plan
    }

    /// Sets or changes a reading. Repeating one costs nothing.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        self.record(variable, Some(state))
    }

    /// Removes a reading, if there is one.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.record(variable, None)
    }

    /// Removes every reading.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.plan.variables()).try_for_each(|variable| self.forget(variable))
    }

    #[inline(never)]
    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        let (slot, mut value) = (self.plan.slot(variable)?, UNOBSERVED);
        if let Some(state) = state {
            require(state < slot.states.into(), Error::OutOfRange)?;
            require(slot.role != role::HIDDEN, Error::OutsidePlan)?;
            value = self.plan.index_of(slot, state).unwrap_or(IMPOSSIBLE);
        }
        self.set(variable, slot, value)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, variable: u32, slot: &Slot, value: u16) -> Result<()> {
        if self.pass.stage == Stage::Adopt
            && self.readings.all.at(variable as usize)?.latest != value
        {
            self.finish_adopting();
        }
        let latest = &mut self.readings.all.at_mut(variable as usize)?.latest;
        let before = core::mem::replace(latest, value);
        if before != value {
            self.note_change(variable, slot, before, value);
        }
        Ok(())
    }

    #[inline(always)]
    fn note_change(&mut self, variable: u32, slot: &Slot, before: u16, after: u16) {
        self.readings.note_change(variable, slot, before, after);
        if matches!(self.pass.stage, Stage::Done | Stage::Failed(_)) {
            self.pass.stage = Stage::Idle;
        }
    }

    /// Makes room for soft evidence, once, and abandons any run. Takes
    /// [`PlanView::likelihood_words`].
    pub fn enable_likelihoods(&mut self, memory: &'a mut [Word]) -> Result<()> {
        require(self.readings.likelihoods.is_empty(), Error::OutOfOrder)?;
        let mut arena = Arena::with_words(memory, self.plan.likelihood_words())?;
        self.readings.likelihoods = arena.take(2 * self.plan.header.likelihoods as usize)?;
        self.likelihood_adopter = Some(Self::adopt_likelihoods);
        if self.plan.header.packs::<T>() {
            self.tables.exponents = arena.take_as_found(self.tables.cells.len())?;
        }
        self.discard_messages();
        self.pass.stage = Stage::Idle;
        Ok(())
    }

    /// Sets a soft reading: for each state, how likely what was seen is in that state.
    /// Only the ratios affect the marginals; the scale is part of P(evidence).
    pub fn observe_likelihood(&mut self, variable: u32, likelihood: &[T]) -> Result<()> {
        let slot = self.plan.slot(variable)?;
        require(slot.role == role::OPTIONAL, Error::OutsidePlan)?;
        require(!self.readings.likelihoods.is_empty(), Error::TooLittleMemory)?;
        require(likelihood.len() == slot.states.into(), Error::BadArgument)?;
        require(likelihood.iter().all(|weight| weight.is_finite()), Error::NotFinite)?;
        require(likelihood.iter().all(|&weight| weight >= T::ZERO), Error::BadProbability)?;
        self.set(variable, slot, SOFT)?;
        for (index, place) in Readings::<T>::place(slot).enumerate() {
            let weight = likelihood.at(self.plan.state_at(slot, index)?)?.abs();
            let latest = self.plan.header.likelihoods as usize + place;
            if *self.readings.likelihoods.at(latest)? != weight {
                if self.pass.stage == Stage::Adopt {
                    self.finish_adopting();
                }
                *self.readings.likelihoods.at_mut(latest)? = weight;
                self.note_change(variable, slot, SOFT, SOFT);
            }
        }
        Ok(())
    }

    /// Limits later runs to the marginals of `variables`, or with none, lifts the limit.
    /// Abandons any run, and withdraws the answers. From the first call on, an incremental plan
    /// keeps its messages between runs.
    pub fn focus(&mut self, variables: &[u32]) -> Result<()> {
        let plan = self.plan;
        for &variable in variables {
            require(plan.slot(variable)?.queried != 0, Error::OutsidePlan)?;
        }
        let outputs = variables.iter().filter_map(|&variable| plan.slot(variable).ok());
        let outputs = outputs.map(|slot| slot.output).filter(|&output| output != NONE);
        (self.pass.stage, self.driver) = (Stage::Idle, Self::proceed_in_focus);
        self.marks.set_focus((!variables.is_empty()).then_some(outputs))
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        if !matches!(self.pass.stage, Stage::Done | Stage::Failed(_)) {
            self.pass.stage = Stage::Idle;
        }
    }

    /// Works until the answers are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        self.resume(&mut Budget::new(budget))
    }

    #[inline(always)]
    pub(super) fn ready(&self) -> Result<()> {
        match self.pass.stage {
            Stage::Done => Ok(()),
            Stage::Failed(error) => Err(error),
            _ => Err(Error::NotReady),
        }
    }

    /// ln P(evidence).
    pub fn log_evidence(&self) -> Result<T> {
        self.ready().map(|()| self.pass.evidence.ln())
    }

    /// Writes P(state | evidence) for each of a variable's states at the start of `out`.
    pub fn marginal(&self, variable: u32, out: &mut [T]) -> Result<()> {
        let slot = self.plan.slot(variable)?;
        require(slot.queried != 0 || slot.role == role::REQUIRED, Error::OutsidePlan)?;
        let out = out.get_mut(..slot.states.into()).ok_or(Error::TooLittleMemory)?;
        self.ready()?;
        if let Some(certain) = self.certain_state(variable, slot)? {
            out.fill(T::ZERO);
            return out.at_mut(certain).map(|probability| *probability = T::ONE);
        }
        self.posterior(slot.output, out.at_mut(..slot.possible.into())?)?;
        if slot.possible == slot.states { Ok(()) } else { self.spread_over_states(slot, out) }
    }

    /// The state of a variable that was observed, or that has only one possible.
    #[inline(always)]
    pub(super) fn certain_state(&self, variable: u32, slot: &Slot) -> Result<Option<usize>> {
        let reading = self.readings.all.at(variable as usize)?.in_use;
        let is_observed = reading < slot.possible;
        if !is_observed && slot.output != NONE {
            return Ok(None);
        }
        self.plan.state_at(slot, if is_observed { reading.into() } else { 0 }).map(Some)
    }

    /// Moves each probability from its index among the possible states to its state.
    #[inline(never)]
    fn spread_over_states(&self, slot: &Slot, out: &mut [T]) -> Result<()> {
        out.at_mut(usize::from(slot.possible)..)?.fill(T::ZERO);
        // Last first, since a state is never below its index.
        for index in (0..slot.possible.into()).rev() {
            let probability = core::mem::take(out.at_mut(index)?);
            *out.at_mut(self.plan.state_at(slot, index)?)? = probability;
        }
        Ok(())
    }

    /// Writes one of the plan's outputs, normalised. `out` has its size.
    #[doc(hidden)]
    #[inline(always)]
    pub fn posterior(&self, index: u32, out: &mut [T]) -> Result<()> {
        self.ready()?;
        require(self.marks.wants(index), Error::OutsidePlan)?;
        let output = self.plan.outputs()?.at(index as usize)?;
        let is_plain = self.tables.form != Form::Wide && self.readings.likelihoods.is_empty();
        if !is_plain && self.plan.header.conditioned == 0 {
            return self.wide_posterior(output, out);
        }
        let cells = self.tables.cells.at(output.total as usize..)?.at(..out.len())?;
        let mut sum = *cells.at(0)?;
        for &cell in cells.at(1..)? {
            sum = plus(sum, cell);
        }
        for (probability, &cell) in zip(out, cells) {
            *probability = cell / sum;
        }
        Ok(())
    }

    #[inline(never)]
    fn wide_posterior(&self, output: &Output, out: &mut [T]) -> Result<()> {
        let mut sum = Wide::ZERO;
        for index in 0..out.len() {
            sum += self.output_entry(output, index)?;
        }
        for (index, probability) in out.iter_mut().enumerate() {
            *probability = ratio(self.output_entry(output, index)?, sum);
        }
        Ok(())
    }

    /// An entry of an output as its step left it, times its variable's reading.
    pub(super) fn output_entry(&self, output: &Output, index: usize) -> Result<Wide<T>> {
        let entry =
            self.tables.load(self.plan.steps.at(output.step as usize)?.out as usize + index)?;
        if output.variable == NONE {
            return Ok(entry);
        }
        let reading = Operand::new(Operand::READING, output.variable % Operand::LIMIT);
        Ok(entry * Wide::new(*self.readings.table(&self.plan, reading)?.at(index)?))
    }

    /// The memory for [`fork`](Self::fork).
    pub(super) fn fork_words(&self) -> usize {
        let is_soft = !self.readings.likelihoods.is_empty();
        self.plan.memory_words() + if is_soft { self.plan.likelihood_words() } else { 0 }
    }

    /// A tree with the same latest readings, and the `extra` words after its memory.
    pub(super) fn fork<'b>(
        &self,
        memory: &'b mut [Word],
        extra: usize,
    ) -> Result<(JunctionTree<'b, T>, Arena<'b>)>
    where
        'a: 'b,
    {
        let mut arena = Arena::with_words(memory, self.fork_words() + extra)?;
        let mut fork =
            JunctionTree::new(self.plan, arena.take_as_found(self.plan.memory_words())?)?;
        if !self.readings.likelihoods.is_empty() {
            fork.enable_likelihoods(arena.take_as_found(self.plan.likelihood_words())?)?;
        }
        fork.readings.copy_from(&self.readings, self.plan.variables());
        Ok((fork, arena))
    }
}
