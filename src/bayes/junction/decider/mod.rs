//! Influence diagrams: the action of highest expected utility, given the readings.
//!
//! Decisions have one order, and each remembers all that came before. The last costs one run of a plan
//! for each action. An earlier one also tries every reading and action still to come, unless the plan
//! holds the later decisions' policies. One more run gives the marginals.

pub mod layout;
mod search;

pub use self::search::BRANCH_COST;

use self::layout::{Agenda, DiagramHeader};
use self::search::{Level, Search};
use super::block::{WIDE_COST, pay};
use super::plan::{NONE, role};
use super::tree::{JunctionTree, record};
use crate::bayes::readings::store::{Reading, Readings};
use crate::decision::Mask;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Error, Image, Progress, Result, Word};

/// The best action of the next decision.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Choice {
    /// The first decision that has not been taken.
    pub decision: u32,
    /// Its best allowed action; the first, if several tie.
    pub action: u32,
    /// The expected sum of all the utilities, if later decisions are taken at their best.
    pub utility: f32,
    /// How much less the next best allowed action gives. Infinite if there is no other.
    pub margin: f32,
}

/// What a run does next. Those that go through a list keep their place in the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Idle,
    /// Taking the readings, and counting the decisions among them.
    Count,
    /// Giving the readings to the tree.
    Read,
    /// Listing what is still to come.
    List,
    /// Limiting the tree to the scores.
    Focus,
    Search,
    Marginals,
    Done,
    Failed(Error),
}

/// Decides by an influence diagram. To take a decision, observe it.
///
/// As in a [`JunctionTree`], a run finishes on the readings that it began with, and any other change
/// withdraws the answers until the next run.
#[derive(Debug)]
pub struct Decider<'a> {
    agenda: Agenda<'a>,
    /// The user's. The tree's are those that the search supposes.
    readings: Readings<'a, f32>,
    tree: JunctionTree<'a>,
    search: Search<'a>,
    stage: Stage,
    cursor: u32,
    /// The decisions that have been taken, and the step of the first that has not.
    taken: u32,
    next_step: u32,
}

impl DiagramHeader {
    /// The memory for a decider, beyond that of its junction tree.
    pub fn memory_words(&self) -> usize {
        Readings::<f32>::memory_words(self.variables as usize)
            + words_for::<Level>(self.levels as usize)
            + words_for::<f32>(self.actions as usize)
    }
}

impl<'a> Decider<'a> {
    /// Checks the image of a diagram, and starts with no readings. Takes [`Image::memory_words`].
    #[inline(always)]
    pub fn new(image: Image<'a>, memory: &'a mut [Word]) -> Result<Self> {
        let (agenda, plan) = Agenda::with_plan(image)?;
        let header = agenda.header;
        let words = plan.memory_words().saturating_add(header.memory_words());
        let mut arena = Arena::with_words(memory, words)?;
        Ok(Self {
            agenda,
            tree: JunctionTree::new(plan, arena.take_as_found(plan.memory_words())?)?,
            readings: Readings::new(&mut arena, header.variables as usize)?,
            search: Search::new(
                arena.take(header.levels as usize)?,
                arena.take(header.actions as usize)?,
            ),
            stage: Stage::Idle,
            cursor: 0,
            taken: 0,
            next_step: 0,
        })
    }

    /// Sets or changes a reading, or the action that a decision took.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        let slot = self.tree.plan().slot(variable)?;
        let exists = variable < self.agenda.header.variables && state < slot.states.into();
        require(exists, Error::OutOfRange)?;
        require(slot.role != role::HIDDEN, Error::OutsidePlan)?;
        self.record(variable, Reading(state as u16))
    }

    /// Like [`observe`](Self::observe), for a continuous variable. NaN is no reading.
    pub fn observe_value(&mut self, variable: u32, value: f32) -> Result<()> {
        match self.tree.plan().cuts.state(variable, value)? {
            Some(state) => self.observe(variable, state),
            None => self.forget(variable),
        }
    }

    /// Says that a variable will be read before the next decision. There is then no action yet, but
    /// the rise in [`expected_utility`](Self::expected_utility) is what the reading is worth.
    pub fn await_reading(&mut self, variable: u32) -> Result<()> {
        require(!self.agenda.timing(variable)?.is_decision(), Error::BadArgument)?;
        require(self.tree.plan().slot(variable)?.role == role::OPTIONAL, Error::OutsidePlan)?;
        self.record(variable, Reading::AWAITED)
    }

    /// Removes a reading, or opens a decision again.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.record(variable, Reading::NONE)
    }

    /// Removes every reading, and opens every decision.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.agenda.header.variables).try_for_each(|variable| self.forget(variable))
    }

    #[inline(never)]
    fn record(&mut self, variable: u32, reading: Reading) -> Result<()> {
        if self.readings.set(variable, reading)? != reading && self.has_ended() {
            self.stage = Stage::Idle;
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Done | Stage::Failed(_))
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        if !self.has_ended() {
            self.stage = Stage::Idle;
        }
    }

    /// Works until the answers are ready or the budget is spent. A reading that must wait for a decision
    /// that is still open is [`Error::OutOfOrder`].
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let budget = &mut Budget::new(budget);
        if self.has_ended() && !self.readings.changed().is_empty() {
            self.stage = Stage::Idle;
        }
        while !self.has_ended() {
            match self.proceed(budget) {
                Ok(stage) => (self.stage, self.cursor) = (stage, 0),
                Err(Stop::Paused) => return Ok(Progress::Pending),
                Err(Stop::Failed(error)) => self.stage = Stage::Failed(error),
            }
        }
        trace!("decider: a run ends with {}", self.ready());
        self.ready().map(|()| Progress::Done)
    }

    /// Finishes a stage, and gives the next.
    fn proceed(&mut self, budget: &mut Budget) -> Flow<Stage> {
        let DiagramHeader { variables, steps, scores, .. } = *self.agenda.header;
        Ok(match self.stage {
            Stage::Idle => {
                self.readings.begin_run();
                self.search.clear();
                (self.taken, self.next_step) = (0, steps);
                self.tree.focus(&[]).map(|()| Stage::Count)?
            }
            Stage::Count => {
                self.readings.adopt(budget)?;
                self.for_each(steps, Self::count_step, budget).map(|()| Stage::Read)?
            }
            Stage::Read => self.for_each(variables, Self::read, budget).map(|()| Stage::List)?,
            Stage::List => self.for_each(steps, Self::list_step, budget).map(|()| Stage::Focus)?,
            Stage::Focus => self.for_each(scores, Self::focus, budget).map(|()| Stage::Search)?,
            Stage::Search => {
                self.search.roll_back(&mut self.tree, self.agenda.scores, budget)?;
                require(!self.search.outcome().weight.is_zero(), Error::ImpossibleEvidence)?;
                self.tree.focus(&[]).map(|()| Stage::Marginals)?
            }
            _ => self.tree.weigh(budget).map(|_| Stage::Done)?,
        })
    }

    #[inline(never)]
    fn for_each(
        &mut self,
        count: u32,
        visit: fn(&mut Self, u32) -> Result<()>,
        budget: &mut Budget,
    ) -> Flow {
        while self.cursor < count {
            pay(budget, WIDE_COST)?;
            visit(self, self.cursor)?;
            self.cursor += 1;
        }
        Ok(())
    }

    fn count_step(&mut self, index: u32) -> Result<()> {
        let variable = self.agenda.steps.at(index as usize)?.variable;
        if index < self.next_step && self.agenda.timing(variable)?.is_decision() {
            match self.readings.in_use(variable)? {
                Reading::NONE => self.next_step = index,
                _ => self.taken += 1,
            }
        }
        Ok(())
    }

    fn read(&mut self, variable: u32) -> Result<()> {
        let reading = self.readings.in_use(variable)?;
        let is_in_time = u32::from(self.agenda.timing(variable)?.readable) <= self.taken;
        require(is_in_time || reading == Reading::NONE, Error::OutOfOrder)?;
        if reading == Reading::AWAITED {
            self.search.add_level(variable, false)?;
        }
        record(&mut self.tree, variable, reading.state().map(|state| state as u32))
    }

    /// A reading that the next decision should have had, and lacks, is not waited for.
    fn list_step(&mut self, index: u32) -> Result<()> {
        let step = self.agenda.steps.at(index as usize)?;
        let follows_policy = step.switch != NONE && index > self.next_step;
        if step.switch != NONE {
            self.tree.observe(step.switch, follows_policy.into())?;
        }
        let is_unknown = self.readings.in_use(step.variable)? == Reading::NONE;
        if index >= self.next_step && is_unknown && !follows_policy {
            self.search
                .add_level(step.variable, self.agenda.timing(step.variable)?.is_decision())?;
        }
        Ok(())
    }

    fn focus(&mut self, score: u32) -> Result<()> {
        let variable = self.agenda.scores.at(score as usize)?.variable;
        match self.tree.plan().slot(variable)?.output {
            NONE => Ok(()),
            output => self.tree.run.marks.add_to_focus(output),
        }
    }

    fn ready(&self) -> Result<()> {
        match self.stage {
            Stage::Done => Ok(()),
            Stage::Failed(error) => Err(error),
            _ => Err(Error::NotReady.traced()),
        }
    }

    /// The expected sum of all the utilities, those already paid included, if the open decisions are
    /// taken at their best.
    pub fn expected_utility(&self) -> Result<f32> {
        self.ready().map(|()| self.agenda.header.baseline + self.search.outcome().value)
    }

    /// The next decision, and its actions' values above the baseline.
    fn action_values(&self) -> Result<(u32, &[f32])> {
        self.ready()?;
        let next = self.agenda.steps.get(self.next_step as usize).or_refuse(Error::NoAction)?;
        require(self.search.root() == Some(next.variable), Error::MissingReading)?;
        let actions = self.tree.plan().states(next.variable)?;
        Ok((next.variable, self.search.actions.at(..actions as usize)?))
    }

    /// The next decision's best action among those `allowed`. [`Error::NoAction`] if every decision has
    /// been taken, and [`Error::MissingReading`] while a reading is awaited.
    pub fn choose(&self, allowed: u32) -> Result<Choice> {
        let (decision, values) = self.action_values()?;
        let mask = Mask::new(allowed, values.len() as u32)?;
        let (mut action, mut best, mut second) =
            (mask.first(), f32::NEG_INFINITY, f32::NEG_INFINITY);
        for (other, &value) in mask.select((0..).zip(values)) {
            if value > best {
                (action, best, second) = (other, value, best);
            } else if value > second {
                second = value;
            }
        }
        let (utility, margin) = (self.agenda.header.baseline + best, best - second);
        trace!("decider: decision {} takes {}, by {}", decision, action, margin);
        Ok(Choice { decision, action, utility, margin })
    }

    /// Writes the expected utility of each of the next decision's actions at the start of `out`. It
    /// fails as [`choose`](Self::choose) does.
    pub fn utilities(&self, out: &mut [f32]) -> Result<()> {
        let values = self.action_values()?.1;
        let out = out.get_mut(..values.len()).or_refuse(Error::TooLittleMemory)?;
        kernels::copy(out, values);
        out.iter_mut().for_each(|value| *value += self.agenda.header.baseline);
        Ok(())
    }

    /// Writes P(state | readings) for each of a chance variable's states at the start of `out`. One that
    /// an open decision affects is [`Error::OutOfOrder`].
    pub fn marginal(&self, variable: u32, out: &mut [f32]) -> Result<()> {
        let timing = self.agenda.timing(variable)?;
        self.ready()?;
        require(u32::from(timing.settled) <= self.taken, Error::OutOfOrder)?;
        self.tree.marginal(variable, out)
    }
}
