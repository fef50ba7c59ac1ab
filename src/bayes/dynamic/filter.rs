//! Readings in, a tick at a time; marginals and forecasts out.

use super::frontier::{Frontier, Tick, TickReadings};
use super::model::DynamicView;
use crate::bayes::junction::plan::role;
use crate::bayes::readings::cuts::{bin, less_q16};
use crate::bayes::readings::values::{BLANK, Values};
use crate::error::{At, OrRefuse, require};
use crate::memory::Arena;
use crate::number::fine::Packed;
use crate::number::kernels;
use crate::number::real::sealed::Arithmetic;
use crate::snapshot::{self, Contents, Identity, SCALARS, Scalars, Snapshot};
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::work::pace::{Mark, Pace};
use crate::{Error, Progress, Real, Result, Word};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Idle,
    Advancing,
    /// Ticks into the future: those done, and those wanted.
    Predicting(u32, u32),
    /// The forecast for so many ticks is ready.
    Predicted(u32),
}

fn halves<I>(items: &mut [I]) -> (&mut [I], &mut [I]) {
    items.split_at_mut(items.len() / 2)
}

/// The exact belief over a two-slice network's variables, given every reading so far.
#[derive(Debug)]
pub struct Filter<'a, T = f32> {
    model: DynamicView<'a, T>,
    frontier: Frontier<'a, T>,
    /// The belief and marginals of the last tick, which change only as a tick ends.
    belief: &'a mut [Packed<T>],
    marginals: &'a mut [T],
    /// Those of a tick in progress, or of a forecast.
    next_belief: &'a mut [Packed<T>],
    next_marginals: &'a mut [T],
    readings: TickReadings<'a, T>,
    /// What is remembered of the next tick's raw values.
    values: &'a mut [u32],
    /// Sets or removes a state. The first raw value changes it, so the linker can drop the code for those.
    recorder: for<'b> fn(&mut Filter<'b, T>, u32, Option<u32>) -> Result<()>,
    /// `None` before the first tick.
    evidence: Option<Packed<T>>,
    /// What the last tick's far readings take from its logarithm.
    far_nats: i32,
    job: Job,
    mark: Mark,
    revision: u32,
}

impl<'a, T: Real> Filter<'a, T> {
    /// Starts before the first tick. Takes [`DynamicView::memory_words`].
    pub fn new(model: DynamicView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut arena = Arena::with_words(memory, model.memory_words())?;
        let mut masses = arena.take(model.masses())?;
        let frontier = Frontier::new(&model, &mut masses)?;
        let (belief, next_belief) = halves(masses);
        let (marginals, next_marginals) = halves(arena.take(2 * model.marginals as usize)?);
        Ok(Self {
            frontier,
            belief,
            marginals,
            next_belief,
            next_marginals,
            readings: TickReadings::new(&mut arena, model.variables() as usize)?,
            values: arena.take_as_found(model.cuts.open().value_words())?,
            recorder: |filter, variable, state| filter.record(variable, state),
            evidence: None,
            far_nats: 0,
            job: Job::Idle,
            mark: Mark::default(),
            revision: 1,
            model,
        })
    }

    /// Goes back to before the first tick, with no readings.
    pub fn reset(&mut self) {
        self.readings.clear();
        (self.readings.has_values, self.readings.far_latest, self.far_nats) = (false, 0, 0);
        (self.evidence, self.job, self.revision) = (None, Job::Idle, self.revision.wrapping_add(1));
    }

    /// Sets a reading for the next tick that starts. A reading holds for that tick alone.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        (self.recorder)(self, variable, Some(state))
    }

    /// Like [`observe`](Self::observe), for a continuous variable. NaN is no reading. A derived
    /// variable has a reading in each tick for which both its operands are given raw values.
    pub fn observe_value(&mut self, variable: u32, value: f32) -> Result<()> {
        let cuts = self.model.cuts.open();
        self.take(&cuts, variable, bin(cuts.points(variable)?, value), value)
    }

    /// Takes back a reading for the next tick.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        (self.recorder)(self, variable, None)
    }

    /// Takes back every reading for the next tick.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.model.variables()).try_for_each(|variable| self.forget(variable))
    }

    /// Starts a tick with the readings so far, or goes on with one that is pending. Until it ends,
    /// the answers are the last tick's. Abandons any forecast.
    ///
    /// # Errors
    ///
    /// [`Error::ImpossibleEvidence`] drops the tick and its readings, and leaves the belief as it
    /// was. To let the time pass all the same, advance again. [`Error::MissingReading`] does the
    /// same, if a pruned plan needs a reading that the tick lacks; time passes only with it.
    pub fn advance(&mut self, budget: u32) -> Result<Progress> {
        if self.job != Job::Advancing {
            self.readings.begin_run();
            self.readings.far_in_use = core::mem::take(&mut self.readings.far_latest);
            self.readings.has_values = false;
            self.start(Job::Advancing);
        }
        let budget = &mut Budget::new(budget);
        if progress(self.readings.adopt(budget))? == Progress::Pending {
            return Ok(Progress::Pending);
        }
        let tick = Tick {
            before: self.evidence.map(|_| &*self.belief),
            readings: Some(&self.readings),
            marginals: Some(self.next_marginals),
            last_marginals: self.marginals,
        };
        let mut pace = Pace::new(self.mark, budget.left());
        let flow = (self.frontier.run(&self.model, tick, &mut pace))
            .and_then(|()| self.frontier.commit(self.next_belief, &mut pace));
        let outcome = pace.finish(flow, &mut self.mark);
        if outcome != Ok(Progress::Pending) {
            trace!("filter: a tick ends with {}", outcome);
            self.job = Job::Idle;
        }
        if outcome == Ok(Progress::Done) {
            core::mem::swap(&mut self.belief, &mut self.next_belief);
            core::mem::swap(&mut self.marginals, &mut self.next_marginals);
            self.evidence = Some(Packed::new(self.frontier.evidence));
            self.far_nats = self.readings.far_nats();
            self.revision = self.revision.wrapping_add(1);
        }
        outcome
    }

    fn start(&mut self, job: Job) {
        self.frontier.restart();
        (self.job, self.mark) = (job, Mark::default());
    }

    /// Works on a forecast for `ticks` after the last, from 1, and leaves the belief alone. While
    /// a tick is pending, this is [`Error::OutOfOrder`].
    pub fn predict(&mut self, ticks: u32, budget: u32) -> Result<Progress> {
        require(ticks > 0, Error::BadArgument)?;
        match self.job {
            Job::Advancing => return Err(Error::OutOfOrder.traced()),
            Job::Predicted(wanted) | Job::Predicting(_, wanted) if wanted == ticks => {}
            _ => self.start(Job::Predicting(0, ticks)),
        }
        let mut pace = Pace::new(self.mark, budget);
        let flow = self.look_ahead(&mut pace);
        pace.finish(flow, &mut self.mark)
    }

    fn look_ahead(&mut self, pace: &mut Pace) -> Flow {
        while let Job::Predicting(done, ticks) = self.job {
            let is_last = done + 1 == ticks;
            let tick = Tick {
                before: if done == 0 {
                    self.evidence.map(|_| &*self.belief)
                } else {
                    Some(&*self.next_belief)
                },
                readings: None,
                marginals: is_last.then_some(&mut *self.next_marginals),
                last_marginals: &[],
            };
            self.frontier.run(&self.model, tick, pace)?;
            self.frontier.commit(self.next_belief, pace)?;
            self.start(if is_last {
                Job::Predicted(ticks)
            } else {
                Job::Predicting(done + 1, ticks)
            });
        }
        Ok(())
    }

    /// The probability of each of a variable's states at the last tick.
    pub fn marginal(&self, variable: u32) -> Result<&[T]> {
        let marginal = self.marginals.at(self.model.marginal(variable)?)?;
        self.evidence.map(|_| marginal).or_refuse(Error::NotReady)
    }

    /// The same for the tick that [`predict`](Self::predict) has reached. A variable that depends
    /// on one that must be read has no forecast, and is [`Error::MissingReading`].
    pub fn forecast(&self, variable: u32) -> Result<&[T]> {
        let marginal = self.next_marginals.at(self.model.marginal(variable)?)?;
        require(self.model.use_of(variable)?.forecasts != 0, Error::MissingReading)?;
        require(matches!(self.job, Job::Predicted(_)), Error::NotReady).map(|()| marginal)
    }

    /// ln P(the last tick's readings | all earlier ones), less
    /// [`FAR_NATS`](crate::bayes::readings::FAR_NATS) for each far one. A low value marks a surprise.
    pub fn log_evidence(&self) -> Result<T> {
        let log: T = self.evidence.or_refuse(Error::NotReady)?.get().ln();
        Ok(log - T::from_i32(self.far_nats))
    }

    /// The same times 65,536, with no float helper. It stops at −32,768.
    pub fn log_evidence_q16(&self) -> Result<i32> {
        let log = self.evidence.or_refuse(Error::NotReady)?.get().ln_q16(0);
        Ok(less_q16(log, self.far_nats))
    }

    /// The joint belief, for the host to set aside or to move across a gap in a log.
    #[doc(hidden)]
    pub fn belief(&self) -> Option<&[Packed<T>]> {
        self.evidence.map(|_| &*self.belief)
    }

    /// Makes a [`belief`](Self::belief) the one that the next tick starts from.
    #[doc(hidden)]
    pub fn resume(&mut self, belief: &[Packed<T>]) {
        self.reset();
        kernels::copy(self.belief, belief);
        self.evidence = Some(Packed::ONE);
    }

    /// Writes the joint belief over the persistent variables, the last changing fastest.
    pub fn joint(&self, out: &mut [T]) -> Result<()> {
        require(out.len() >= self.belief.len(), Error::TooLittleMemory)?;
        require(self.evidence.is_some(), Error::NotReady)?;
        out.iter_mut()
            .zip(&*self.belief)
            .for_each(|(probability, mass)| *probability = mass.get().narrow());
        Ok(())
    }
}

impl<T: Real> Values for Filter<'_, T> {
    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        let states = self.model.states(variable)?;
        let is_hidden = self.model.use_of(variable)?.role == role::HIDDEN;
        require(!is_hidden || state.is_none_or(|state| state >= states), Error::OutsidePlan)?;
        self.readings.observe(variable, state, states).map(drop)
    }

    fn values(&mut self, _: usize) -> Result<&mut [u32]> {
        if !core::mem::replace(&mut self.readings.has_values, true) {
            self.values.fill(BLANK);
            self.recorder = |filter, variable, state| {
                filter.take(&filter.model.cuts.open(), variable, state, f32::NAN)
            };
        }
        Ok(self.values)
    }

    fn count_far(&mut self, variable: u32, change: i16) {
        self.readings.count_far(variable, change);
    }
}

impl Snapshot for Filter<'_> {}

/// The scalars are the last tick's evidence, or zero before the first; then its far readings' nats.
impl Contents for Filter<'_> {
    fn identity(&self) -> Identity {
        let model = &self.model;
        let shape = [model.interface_id, model.belief_size, model.marginals, model.persistent_id];
        Identity { kind: snapshot::Kind::DynamicBelief, version: 1, shape }
    }

    fn revision(&self) -> u32 {
        self.revision
    }

    fn scalars(&self) -> Scalars {
        let mut scalars = [0; SCALARS];
        kernels::copy(
            &mut scalars,
            snapshot::as_words(self.evidence.as_slice()).unwrap_or_default(),
        );
        scalars[2] = self.far_nats as u32;
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            0 => snapshot::as_words(self.belief),
            1 => snapshot::as_words(self.marginals),
            _ => None,
        }
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            0 => snapshot::as_words_mut(self.belief),
            _ => snapshot::as_words_mut(self.marginals),
        }
    }

    fn accepts_scalars(&self, &[high, low, ..]: &Scalars) -> bool {
        Packed::probability(high, low).is_some()
    }

    fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        match array {
            0 => {
                let high = core::mem::replace(carry, word);
                position.is_multiple_of(2) || Packed::probability(high, word).is_some()
            }
            _ => f32::from_bits(word).is_up_to(1.0),
        }
    }

    fn restore(&mut self, &[high, low, far_nats, ..]: &Scalars) {
        self.reset();
        self.far_nats = far_nats as i32;
        self.evidence = Packed::probability(high, low).filter(|_| high != 0);
    }

    fn forget(&mut self) {
        self.reset();
    }
}
