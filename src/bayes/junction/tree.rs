//! Readings in, marginals out.

use core::iter::zip;

use super::block::{WIDE_COST, pay};
use super::focus;
use super::logarithms;
use super::marks::Marks;
use super::plan::{NONE, Output, PlanView, Slot, flag, role};
use super::run::{Driver, Engine, Pass, Run, Stage};
use super::tables::{Form, PACKED_BIAS, Spread, Tables, window};
use crate::bayes::readings::cuts::less_q16;
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::{At, OrRefuse, require};
use crate::memory::Arena;
use crate::number::logarithm::{Log, normalise};
use crate::number::soft_float::plus;
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{CERTAIN_Q16, Error, Image, Progress, Real, Result, UNLIMITED, Word};

/// A marginal with no more states than this is one block.
const FEW_STATES: usize = 16;

/// Exact marginals and P(evidence) for any network, from a plan.
///
/// A run finishes on the readings that it began with; those that arrive while it is pending
/// wait for the next. Any other change of a reading withdraws the answers until the next run.
#[derive(Debug)]
pub struct JunctionTree<'a, T = f32> {
    pub(super) run: Run<'a, T>,
    driver: Driver<T>,
    /// Sets or removes a state. The first raw value changes it, so the linker can drop the code for
    /// those. With wider pointers a C handle has no room for this, and flash is plentiful.
    #[cfg(target_pointer_width = "32")]
    pub(super) recorder: Recorder<T>,
}

#[cfg(target_pointer_width = "32")]
type Recorder<T> = for<'a> fn(&mut JunctionTree<'a, T>, u32, Option<u32>) -> Result<()>;

/// Sets or removes a state, and does nothing else. As a method, a pointer to it would cost a further call.
#[inline(never)]
pub(super) fn record<T: Real>(
    tree: &mut JunctionTree<T>,
    variable: u32,
    state: Option<u32>,
) -> Result<()> {
    let (slot, mut reading) = (tree.run.plan.slot(variable)?, Reading::NONE);
    if let Some(state) = state {
        require(state < slot.states.into(), Error::OutOfRange)?;
        require(slot.role != role::HIDDEN, Error::OutsidePlan)?;
        reading = tree.run.plan.index_of(slot, state).map_or(Reading::IMPOSSIBLE, Reading);
    }
    if tree.run.pass.stage == Stage::Adopt && tree.run.readings.latest(variable)? != reading {
        tree.finish_adopting();
    }
    let before = tree.run.readings.replace(variable, reading)?;
    if before != reading {
        tree.note_change(slot, before, reading);
    }
    Ok(())
}

impl<'a, T: Real> JunctionTree<'a, T> {
    /// Starts with no readings. Takes [`PlanView::memory_words`].
    // Inlined, a C handle is built in place, which halves the stack of its `init`.
    #[inline(always)]
    pub fn new(plan: PlanView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(!plan.has(flag::INTEGER), Error::WrongKind)?;
        let can_scale = Spread::EMPTY.including(plan.numbers).is_in(&window::<T>());
        let careful = if can_scale { Form::Scaled } else { Form::Wide };
        Self::with_engine(plan, const { &Engine::FLOATS }, careful, memory)
    }

    #[inline(always)]
    fn with_engine(
        plan: PlanView<'a, T>,
        engine: &'a Engine<T>,
        careful: Form,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let mut arena = Arena::with_words(memory, plan.memory_words())?;
        let cells = plan.header.cells as usize;
        let required = plan.slots.iter().filter(|slot| slot.role == role::REQUIRED).count() as i32;
        let run = Run {
            readings: Readings::new(&mut arena, plan.slots.len())?,
            // The second slot of a conditioned variable is required too, but takes no reading.
            missing: required - plan.header.conditioned as i32,
            impossible: 0,
            marks: Marks::new(arena.take_as_found(plan.header.marks())?),
            tables: Tables {
                cells: arena.take_as_found(cells)?,
                exponents: arena.take_as_found(if plan.header.packs::<T>() { 0 } else { cells })?,
                form: Form::Plain,
                forms: [Form::Plain; 2],
                careful,
                packed_bias: (PACKED_BIAS - plan.header.scale()) as i16,
            },
            pass: Pass::new(),
            engine,
            likelihood_surveyor: None,
            plan,
        };
        Ok(Self {
            run,
            driver: engine.proceed,
            #[cfg(target_pointer_width = "32")]
            recorder: record,
        })
    }

    /// The plan.
    pub fn plan(&self) -> PlanView<'a, T> {
        self.run.plan
    }

    /// Sets or changes a reading. Repeating one costs nothing.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        self.set(variable, Some(state))
    }

    /// Removes a reading, if there is one.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.set(variable, None)
    }

    /// Removes every reading.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.run.plan.variables()).try_for_each(|variable| self.forget(variable))
    }

    #[inline(always)]
    fn set(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        #[cfg(target_pointer_width = "32")]
        let recorder = self.recorder;
        #[cfg(not(target_pointer_width = "32"))]
        let recorder =
            if self.run.readings.has_values { Self::record_with_no_value } else { record };
        recorder(self, variable, state)
    }

    /// A run must have the readings that it began with, so this comes before any of them changes.
    #[cold]
    #[inline(never)]
    pub(super) fn finish_adopting(&mut self) {
        if let Err(Stop::Failed(error)) = (self.driver)(&mut self.run, &mut Budget::new(UNLIMITED))
        {
            self.run.pass.stage = Stage::Failed(error);
        }
    }

    #[inline(always)]
    fn note_change(&mut self, slot: &Slot, before: Reading, after: Reading) {
        let change = |reading| i32::from(after == reading) - i32::from(before == reading);
        if slot.role == role::REQUIRED {
            self.run.missing += change(Reading::NONE);
        }
        self.run.impossible += change(Reading::IMPOSSIBLE);
        self.withdraw_answers();
    }

    pub(super) fn withdraw_answers(&mut self) {
        if matches!(self.run.pass.stage, Stage::Done | Stage::Failed(_)) {
            self.run.pass.stage = Stage::Idle;
        }
    }

    /// Makes room for soft evidence, once, and abandons any run. Takes
    /// [`PlanView::likelihood_words`].
    pub fn enable_likelihoods(&mut self, memory: &'a mut [Word]) -> Result<()> {
        let run = &mut self.run;
        require(!run.readings.has_likelihoods(), Error::OutOfOrder)?;
        let mut arena = Arena::with_words(memory, run.plan.likelihood_words())?;
        run.readings.enable_likelihoods(&mut arena, run.plan.header.likelihoods as usize)?;
        run.likelihood_surveyor = Some(|run, budget| run.survey_likelihoods(budget));
        if let exponents @ 1.. = run.plan.header.soft_exponents::<T>() {
            run.tables.exponents = arena.take_as_found(exponents)?;
        }
        run.marks.discard_messages(&run.plan);
        run.pass.stage = Stage::Idle;
        Ok(())
    }

    /// Sets a soft reading: for each state, how likely what was seen is in that state.
    /// Only the ratios affect the marginals; the scale is part of P(evidence).
    pub fn observe_likelihood(&mut self, variable: u32, likelihood: &[T]) -> Result<()> {
        let (plan, slot) = (self.run.plan, self.run.plan.slot(variable)?);
        require(slot.role == role::OPTIONAL, Error::OutsidePlan)?;
        self.run.readings.check_likelihood(likelihood, slot.states.into())?;
        let hold = self.run.engine.hold;
        let weight = |index| Ok(hold(*likelihood.at(plan.state_at(slot, index)?)?));
        let place = slot.place as usize..slot.place as usize + usize::from(slot.possible);
        if !self.run.readings.holds_likelihood(variable, place.clone(), weight)? {
            // Any raw value goes with the reading that it gave.
            self.forget(variable)?;
            if self.run.pass.stage == Stage::Adopt {
                self.finish_adopting();
            }
            // An abandoned run's adoption must not go on, unseen by an incremental plan.
            self.run.readings.is_adopting = false;
            self.run.readings.set_likelihood(variable, place, weight)?;
            self.withdraw_answers();
        }
        Ok(())
    }

    /// Limits later runs to the marginals of `variables`, or with none, lifts the limit.
    /// Abandons any run, and withdraws the answers. From the first call on, an incremental plan
    /// keeps its messages between runs.
    pub fn focus(&mut self, variables: &[u32]) -> Result<()> {
        let plan = self.run.plan;
        for &variable in variables {
            require(plan.slot(variable)?.queried != 0, Error::OutsidePlan)?;
        }
        let outputs = variables.iter().filter_map(|&variable| plan.slot(variable).ok());
        let outputs = outputs.map(|slot| slot.output).filter(|&output| output != NONE);
        (self.run.pass.stage, self.driver) = (Stage::Idle, focus::proceed);
        self.run.marks.set_focus((!variables.is_empty()).then_some(outputs))
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        if !matches!(self.run.pass.stage, Stage::Done | Stage::Failed(_)) {
            self.run.pass.stage = Stage::Idle;
        }
    }

    /// Works until the answers are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        self.resume(&mut Budget::new(budget))
    }

    fn resume(&mut self, budget: &mut Budget) -> Result<Progress> {
        if !self.run.readings.changed().is_empty() {
            self.withdraw_answers();
        }
        loop {
            let flow = match self.run.pass.stage {
                Stage::Done => return Ok(Progress::Done),
                Stage::Failed(error) => return Err(error),
                _ => (self.driver)(&mut self.run, budget),
            };
            match flow {
                Ok(()) => {}
                Err(Stop::Paused) => return Ok(Progress::Pending),
                Err(Stop::Failed(error)) => {
                    trace!("junction tree: a run ends with {}", error);
                    self.run.pass.stage = Stage::Failed(error);
                }
            }
        }
    }

    pub(super) fn ready(&self) -> Result<()> {
        match self.run.pass.stage {
            Stage::Done => Ok(()),
            Stage::Failed(error) => Err(error),
            _ => Err(Error::NotReady.traced()),
        }
    }

    /// ln P(evidence), less [`FAR_NATS`](crate::bayes::readings::FAR_NATS) for each far reading.
    pub fn log_evidence(&self) -> Result<T> {
        self.ready()
            .map(|()| self.run.pass.evidence.ln() - T::from_i32(self.run.readings.far_nats()))
    }

    /// Writes P(state | evidence) for each of a variable's states at the start of `out`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn marginal(&self, variable: u32, out: &mut [T]) -> Result<()> {
        #[cfg(not(target_os = "none"))]
        if super::desktop::usual_marginal(&self.run, variable, out).is_some() {
            return Ok(());
        }
        self.any_marginal(variable, out)
    }

    #[cfg_attr(target_os = "none", inline(always))]
    #[cfg_attr(not(target_os = "none"), inline(never))]
    fn any_marginal(&self, variable: u32, out: &mut [T]) -> Result<()> {
        self.marginal_as(
            variable,
            out,
            T::ONE,
            #[inline(always)]
            |output, out| self.write_floats(output, out),
        )
    }

    /// A marginal in any form of number, given what is `certain` and how to `write` an output.
    #[inline(always)]
    fn marginal_as<P: Copy + Default>(
        &self,
        variable: u32,
        out: &mut [P],
        certain: P,
        write: impl FnOnce(&Output, &mut [P]) -> Result<()>,
    ) -> Result<()> {
        let slot = self.run.plan.slot(variable)?;
        require(slot.queried != 0 || slot.role == role::REQUIRED, Error::OutsidePlan)?;
        let out = out.get_mut(..slot.states.into()).or_refuse(Error::TooLittleMemory)?;
        self.ready()?;
        if let Some(state) = self.certain_state(variable, slot)? {
            out.fill(P::default());
            return out.at_mut(state).map(|probability| *probability = certain);
        }
        write(self.output(slot.output)?, out.at_mut(..slot.possible.into())?)?;
        if slot.possible == slot.states { Ok(()) } else { self.spread_over_states(slot, out) }
    }

    /// The state of a variable that was observed, or that has only one possible.
    #[inline(always)]
    pub(super) fn certain_state(&self, variable: u32, slot: &Slot) -> Result<Option<usize>> {
        let reading = self.run.readings.in_use(variable)?.0;
        let is_observed = reading < slot.possible;
        if !is_observed && slot.output != NONE {
            return Ok(None);
        }
        self.run.plan.state_at(slot, if is_observed { reading.into() } else { 0 }).map(Some)
    }

    /// Moves each probability from its index among the possible states to its state.
    #[inline(never)]
    fn spread_over_states<P: Copy + Default>(&self, slot: &Slot, out: &mut [P]) -> Result<()> {
        out.at_mut(usize::from(slot.possible)..)?.fill(P::default());
        // Last first, since a state is never below its index.
        for index in (0..slot.possible.into()).rev() {
            let probability = core::mem::take(out.at_mut(index)?);
            *out.at_mut(self.run.plan.state_at(slot, index)?)? = probability;
        }
        Ok(())
    }

    /// Writes one of the plan's outputs, normalised. `out` has its size.
    #[doc(hidden)]
    pub fn posterior(&self, index: u32, out: &mut [T]) -> Result<()> {
        self.ready()?;
        self.write_floats(self.output(index)?, out)
    }

    /// An output that is in focus.
    #[inline(always)]
    fn output(&self, index: u32) -> Result<&'a Output> {
        require(self.run.marks.wants(index), Error::OutsidePlan)?;
        self.run.plan.outputs()?.at(index as usize)
    }

    /// Whether the outputs' totals are plain floats that sum to 1.
    fn has_means(&self) -> bool {
        self.run.plan.header.conditioned > 0 && self.run.tables.careful != Form::Logarithm
    }

    #[inline(always)]
    fn write_floats(&self, output: &Output, out: &mut [T]) -> Result<()> {
        let is_plain = self.run.tables.form < Form::Wide && !self.run.readings.has_likelihoods();
        if !is_plain && !self.has_means() {
            return (self.run.engine.posterior)(&self.run, output, out);
        }
        let cells = self.run.tables.cells.at(output.total as usize..)?.at(..out.len())?;
        let mut sum = *cells.at(0)?;
        for &cell in cells.at(1..)? {
            sum = plus(sum, cell);
        }
        for (probability, &cell) in zip(out, cells) {
            *probability = cell / sum;
        }
        Ok(())
    }

    /// The memory for [`fork`](Self::fork).
    pub(super) fn fork_words(&self) -> usize {
        let is_soft = self.run.readings.has_likelihoods();
        self.run.plan.memory_words() + if is_soft { self.run.plan.likelihood_words() } else { 0 }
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
        let Run { plan, engine, ref tables, .. } = self.run;
        let memory = arena.take_as_found(plan.memory_words())?;
        let mut fork = JunctionTree::with_engine(plan, engine, tables.careful, memory)?;
        if self.run.readings.has_likelihoods() {
            fork.enable_likelihoods(arena.take_as_found(self.run.plan.likelihood_words())?)?;
        }
        fork.run.readings.copy_from(&self.run.readings);
        (fork.run.missing, fork.run.impossible) = (self.run.missing, self.run.impossible);
        Ok((fork, arena))
    }

    /// Like [`marginal`](Self::marginal), but gives the states to `visit` once each, over as
    /// many calls as it takes. It may leave out those that have no chance.
    pub(super) fn visit_marginal(
        &mut self,
        variable: u32,
        budget: &mut Budget,
        mut visit: impl FnMut(usize, T),
    ) -> Flow {
        let slot = self.run.plan.slot(variable)?;
        if let Some(few) = [T::ZERO; FEW_STATES].get_mut(..slot.states.into()) {
            pay(budget, u32::from(slot.states) * WIDE_COST)?;
            self.marginal(variable, few)?;
            few.iter().enumerate().for_each(|(state, &probability)| visit(state, probability));
            return Ok(());
        }
        if let Some(state) = self.certain_state(variable, slot)? {
            pay(budget, WIDE_COST)?;
            visit(state, T::ONE);
            return Ok(());
        }
        let output = self.run.plan.outputs()?.at(slot.output as usize)?;
        if !self.has_means() {
            while let Some((index, share)) =
                (self.run.engine.next_share)(&mut self.run, output, budget)?
            {
                visit(self.run.plan.state_at(slot, index)?, share);
            }
            return Ok(());
        }
        for index in self.run.pass.at.part as usize..output.size as usize {
            pay(budget, WIDE_COST)?;
            let total = *self.run.tables.cells.at(output.total as usize + index)?;
            visit(self.run.plan.state_at(slot, index)?, total);
            self.run.pass.at.part += 1;
        }
        self.run.pass.at.part = 0;
        Ok(())
    }

    /// Runs, and gives P(evidence), which may be zero.
    pub(super) fn weigh(&mut self, budget: &mut Budget) -> Flow<Wide<T>> {
        match self.resume(budget) {
            Ok(Progress::Pending) => Err(Stop::Paused),
            Ok(Progress::Done) => Ok(self.run.pass.evidence),
            Err(Error::ImpossibleEvidence) => Ok(Wide::ZERO),
            Err(error) => Err(error.into()),
        }
    }
}

/// For chips with no floating-point unit. These need no float helper, and nor does giving readings,
/// choosing a focus or running.
impl<'a> JunctionTree<'a> {
    /// Checks an image from `compile --integer`, and starts with no readings. Takes
    /// [`Image::memory_words`].
    #[inline(always)]
    pub fn from_integer_image(image: Image<'a>, memory: &'a mut [Word]) -> Result<Self> {
        let plan = PlanView::from_integer_image(image)?;
        Self::with_engine(plan, &logarithms::ENGINE, Form::Logarithm, memory)
    }

    /// Like [`marginal`](Self::marginal), with [`CERTAIN_Q16`] for 1. A plan of floats is
    /// [`Error::WrongKind`].
    pub fn marginal_q16(&self, variable: u32, out: &mut [u32]) -> Result<()> {
        require(self.run.tables.careful == Form::Logarithm, Error::WrongKind)?;
        self.marginal_as(
            variable,
            out,
            CERTAIN_Q16,
            #[inline(always)]
            |output, out| {
                logarithms::write_entries(&self.run, output, out)
                    .map(|()| normalise(out, Log::to_q16))
            },
        )
    }

    /// ln P(evidence), times 65,536. A plan of floats is [`Error::WrongKind`].
    pub fn log_evidence_q16(&self) -> Result<i32> {
        require(self.run.tables.careful == Form::Logarithm, Error::WrongKind)?;
        let log = self.ready().map(|()| Log::from_wide(self.run.pass.evidence).ln_q16())?;
        Ok(less_q16(log.into(), self.run.readings.far_nats()))
    }
}
