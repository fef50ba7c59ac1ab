//! The public face of every way to solve an MDP: memory, a budgeted run, and the answers.

use super::average::Average;
use super::bellman::NO_PAIR;
use super::certificate::Certificate;
use super::evaluation;
use super::fault::Fault;
use super::gauss_seidel::GaussSeidel;
use super::horizon::Horizon;
use super::model::MdpView;
use super::pass::Pass;
use super::policy_iteration::PolicyIteration;
use super::shortcut::Shortcut;
use super::sweep::{Actions, Sweeper, Tables};
use super::total::Total;
use super::value_iteration::ValueIteration;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::kernels;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Real, Result, UNLIMITED, Word};

/// What is optimised, and how far its algorithm has come.
#[derive(Debug)]
enum Criterion<'a, T> {
    Discounted(ValueIteration<T>, Shortcut<'a, T>),
    Average(Average<T>, Shortcut<'a, T>),
    Total(Total<T>),
    Horizon(Horizon<'a>),
}

impl<'a, T> Criterion<'a, T> {
    /// Only the algorithms that can start from any values have one.
    fn shortcut(&mut self) -> Option<&mut Shortcut<'a, T>> {
        match self {
            Self::Discounted(_, shortcut) | Self::Average(_, shortcut) => Some(shortcut),
            Self::Total(_) | Self::Horizon(_) => None,
        }
    }
}

/// Part of a run. It is called through a pointer so that firmware links only the parts in use.
type Solve<T> = fn(&mut Solver<T>, &mut Budget) -> Flow;

/// Solves an MDP, or evaluates a policy, a budget at a time and with a certified bound.
///
/// A constructor picks what is optimised: [`new`](Self::new) the discounted reward, and
/// [`average`](Self::average), [`total`](Self::total) and [`horizon`](Self::horizon) the others.
/// The method is value iteration, unless a `use_` or `follow` call changes it.
#[derive(Debug)]
pub struct Solver<'a, T = f32> {
    sweeper: Sweeper<'a, T>,
    criterion: Criterion<'a, T>,
    solve: Solve<T>,
    certificate: Certificate<T>,
    /// Whether the values, with the certificate's offset, are worth starting from.
    is_warm: bool,
    /// What the run must do first, after a restart. Firmware that never restarts does not link it.
    prologue: Option<Solve<T>>,
    outcome: Result<Progress>,
}

impl<'a, T: Real> Solver<'a, T> {
    /// The memory that every constructor needs for so many states.
    pub const fn memory_words(states: usize) -> usize {
        2 * words_for::<T>(states) + words_for::<u32>(states)
    }

    /// The extra memory that policy iteration or in-place sweeps need.
    pub const fn extra_words(states: usize) -> usize {
        words_for::<T>(states) + words_for::<u32>(states)
    }

    /// The extra memory that [`keep_schedule`](Self::keep_schedule) needs.
    pub const fn schedule_words(states: usize, steps: usize) -> usize {
        words_for::<u32>(states.saturating_mul(steps))
    }

    /// Maximises the discounted reward. The model's discount must be below 1.
    pub fn new(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(model.stopping > T::ZERO, Error::BadArgument)?;
        Self::with(model, memory, |Solver { criterion, sweeper, certificate, .. }, budget| {
            let Criterion::Discounted(algorithm, shortcut) = criterion else { return Ok(()) };
            algorithm.run(sweeper, shortcut, certificate, budget)
        })
    }

    /// Maximises the average reward a step, ignoring the model's discount. A terminal state
    /// earns 0 for ever. If the best average differs between states, `run` ends with
    /// [`Error::Multichain`].
    pub fn average(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut solver = Self::base(model.with_discount(T::ONE)?, memory)?;
        solver.criterion = Criterion::Average(Average::new(), Shortcut::none());
        solver.solve = |Solver { criterion, sweeper, certificate, .. }, budget| {
            let Criterion::Average(algorithm, shortcut) = criterion else { return Ok(()) };
            algorithm.run(sweeper, shortcut, certificate, budget)
        };
        // Half steps make a periodic chain settle (Schweitzer 1971).
        solver.sweeper.step = T::HALF;
        Ok(solver)
    }

    /// Maximises the total reward until an end, ignoring the model's discount. An end is a
    /// terminal state, or one that can earn 0 for ever. A trap, from which no policy is sure to
    /// reach an end, is worth −∞. `run` ends with [`Error::Unbounded`] if a cycle pays, if one
    /// among the traps does not lose, or if every state that can be left is a trap.
    pub fn total(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut solver = Self::base(model.with_discount(T::ONE)?, memory)?;
        solver.criterion = Criterion::Total(Total::new());
        solver.solve = |Solver { criterion, sweeper, certificate, .. }, budget| {
            let Criterion::Total(algorithm) = criterion else { return Ok(()) };
            algorithm.run(&mut sweeper.tables, &mut sweeper.pass, certificate, budget)
        };
        Ok(solver)
    }

    /// Maximises the sum of the next `steps` rewards, under the model's discount, which may
    /// be 1. [`action`](Self::action) gives the first step's. A horizon that would take more than
    /// some 10¹⁰ units is [`Error::TooLarge`].
    pub fn horizon(model: MdpView<'a, T>, steps: u32, memory: &'a mut [Word]) -> Result<Self> {
        require(steps > 0, Error::BadArgument)?;
        // Keeping a step's actions is a second pass.
        require(steps <= Pass::new(&model).limit / 2, Error::TooLarge)?;
        let mut solver = Self::base(model, memory)?;
        solver.criterion = Criterion::Horizon(Horizon { steps, schedule: &mut [], steps_done: 0 });
        solver.solve = |Solver { criterion, sweeper, certificate, .. }, budget| {
            let Criterion::Horizon(algorithm) = criterion else { return Ok(()) };
            algorithm.run(sweeper, certificate, budget)
        };
        solver.sweeper.recentres = false;
        Ok(solver)
    }

    /// A solver with no algorithm yet. The rarer criteria share this one copy of the set-up.
    #[inline(never)]
    fn base(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        Self::with(model, memory, |_, _| Ok(()))
    }

    #[inline(always)]
    fn with(model: MdpView<'a, T>, memory: &'a mut [Word], solve: Solve<T>) -> Result<Self> {
        let states = model.states() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        let (values, spare) = (arena.take(states)?, arena.take(states)?);
        Ok(Self {
            sweeper: Sweeper::new(Tables { model, values, spare, policy: arena.take(states)? }),
            criterion: Criterion::Discounted(ValueIteration::NEW, Shortcut::none()),
            solve,
            certificate: Certificate::NONE,
            is_warm: false,
            prologue: None,
            outcome: Ok(Progress::Pending),
        })
    }

    /// Starts again, with policy iteration, for the discounted or the average reward. Each
    /// policy is evaluated by at most `evaluation_sweeps`, or if that is 0, to the tolerance.
    /// Takes [`extra_words`](Self::extra_words).
    pub fn use_policy_iteration(
        &mut self,
        evaluation_sweeps: u32,
        extra: &'a mut [Word],
    ) -> Result<()> {
        require(self.criterion.shortcut().is_some() && self.optimises(), Error::Unsupported)?;
        let states = self.sweeper.tables.values.len();
        self.sweeper.guess = Arena::with_words(extra, Self::extra_words(states))?.take(states)?;
        self.restart_with(Shortcut::policy_iteration(PolicyIteration::new(evaluation_sweeps)));
        Ok(())
    }

    /// Starts again, with in-place sweeps for the discounted reward. They suit models that
    /// [have goals](MdpView::has_goals). Takes [`extra_words`](Self::extra_words).
    pub fn use_in_place_sweeps(&mut self, extra: &'a mut [Word]) -> Result<()> {
        let is_discounted = matches!(self.criterion, Criterion::Discounted(..));
        require(is_discounted && self.optimises(), Error::Unsupported)?;
        let states = self.sweeper.tables.values.len();
        let mut arena = Arena::with_words(extra, Self::extra_words(states))?;
        self.sweeper.guess = arena.take(states)?;
        self.restart_with(Shortcut::gauss_seidel(GaussSeidel::new(arena.take(states)?)));
        Ok(())
    }

    /// Keeps the actions of every step to the horizon, and starts again.
    pub fn keep_schedule(&mut self, extra: &'a mut [Word]) -> Result<()> {
        let Criterion::Horizon(horizon) = &mut self.criterion else {
            return require(false, Error::Unsupported);
        };
        let entries = self.sweeper.tables.policy.len().saturating_mul(horizon.steps as usize);
        horizon.schedule = Arena::new(extra).take(entries)?;
        self.restart();
        Ok(())
    }

    /// Starts again, to evaluate the policy that takes `actions[state]`. The entry of a terminal
    /// state is ignored, and an action that is not available is [`Error::NoAction`]. Does not
    /// apply to the total reward.
    pub fn follow(&mut self, actions: &[u32]) -> Result<()> {
        self.evaluate(|sweeper| evaluation::follow(sweeper, actions))
    }

    /// Like [`follow`](Self::follow), for a row of probabilities over all actions in each state.
    /// [`action`](Self::action) then gives the likeliest.
    pub fn follow_randomised(&mut self, probabilities: &'a [T]) -> Result<()> {
        self.evaluate(|sweeper| evaluation::follow_randomised(sweeper, probabilities))
    }

    fn evaluate(&mut self, follow: impl FnOnce(&mut Sweeper<'a, T>) -> Result<()>) -> Result<()> {
        require(!matches!(self.criterion, Criterion::Total(_)), Error::Unsupported)?;
        follow(&mut self.sweeper)?;
        self.restart_with(Shortcut::none());
        Ok(())
    }

    /// Starts again from a value for each state. Total and finite-horizon rewards are built up
    /// from nothing, and ignore them.
    pub fn warm_start(&mut self, values: &[T]) -> Result<()> {
        require(values.len() == self.sweeper.tables.values.len(), Error::BadArgument)?;
        require(values.iter().all(|value| value.is_finite()), Error::NotFinite)?;
        kernels::copy(self.sweeper.tables.values, values);
        (self.certificate.offset, self.is_warm) = (T::ZERO, true);
        self.restart();
        Ok(())
    }

    /// Starts again on a changed model with the same states, from the values so far, and with
    /// the same discount.
    pub fn replan(&mut self, model: MdpView<'a, T>) -> Result<()> {
        let tables = &self.sweeper.tables;
        require(model.pair_ends.len() == tables.values.len(), Error::WrongModel)?;
        require(self.optimises(), Error::Unsupported)?;
        self.sweeper.tables.model = MdpView { stopping: tables.model.stopping, ..model };
        self.restart_later();
        Ok(())
    }

    /// Stops once the error bound is at most `tolerance`. The default, 0, goes on for as
    /// long as the bound usefully shrinks.
    pub fn set_tolerance(&mut self, tolerance: T) -> Result<()> {
        require(tolerance >= T::ZERO, Error::BadArgument)?;
        self.certificate.tolerance = tolerance;
        if self.outcome != Ok(Progress::Pending) {
            self.restart();
        }
        Ok(())
    }

    /// Sets a checked tolerance before the first run, with none of the code that restarts.
    #[cfg(feature = "ffi")]
    pub(crate) fn with_tolerance(mut self, tolerance: T) -> Self {
        self.certificate.tolerance = tolerance;
        self
    }

    /// Works for about `budget` units, and at least one small block.
    ///
    /// # Errors
    ///
    /// [`Error::NotConverged`] if rounding, or a limit of some 10¹⁰ units, keeps the bound above
    /// the tolerance, or a total's above a thousandth of the largest value; the values and their
    /// bound still hold. [`Error::NotFinite`] if they overflow. [`Error::Unbounded`] and
    /// [`Error::Multichain`] as the constructors describe; see
    /// [`state_at_fault`](Self::state_at_fault).
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome == Ok(Progress::Pending) {
            self.outcome = progress(self.advance(&mut Budget::new(budget)));
            trace!("MDP: {} after {=u32} passes", self.outcome, self.sweeps());
        }
        self.outcome
    }

    fn advance(&mut self, budget: &mut Budget) -> Flow {
        if let Some(prologue) = self.prologue {
            prologue(self, budget)?;
            self.prologue = None;
        }
        (self.solve)(self, budget)
    }

    fn restart_with(&mut self, shortcut: Shortcut<'a, T>) {
        if let Some(slot) = self.criterion.shortcut() {
            *slot = shortcut;
        }
        self.restart();
    }

    /// Goes back to the beginning, keeping the values as a start if the criterion can use them.
    fn restart(&mut self) {
        self.restart_later();
        if self.take_over_values(&mut Budget::new(UNLIMITED)).is_ok() {
            self.prologue = None;
        }
    }

    /// The same in constant time, leaving the pass over the values to `run`.
    fn restart_later(&mut self) {
        let takes_any_values = self.criterion.shortcut().is_some();
        self.is_warm = takes_any_values && (self.is_warm || self.certificate.is_ready);
        (self.certificate.bound, self.certificate.is_ready) = (T::INFINITY, false);
        self.prologue = Some(|solver, budget| solver.take_over_values(budget));
        self.outcome = Ok(Progress::Pending);
        self.sweeper.restart();
        self.sweeper.recentres = takes_any_values;
        match &mut self.criterion {
            Criterion::Discounted(algorithm, _) => *algorithm = ValueIteration::NEW,
            Criterion::Average(algorithm, _) => *algorithm = Average::new(),
            Criterion::Total(algorithm) => *algorithm = Total::new(),
            Criterion::Horizon(algorithm) => algorithm.steps_done = 0,
        }
    }

    /// Folds the offset into the values that a new run starts from. They are written aside, so that
    /// the run can be restarted again at any point.
    fn take_over_values(&mut self, budget: &mut Budget) -> Flow {
        let Sweeper { tables: Tables { model, values, spare, .. }, pass, written, .. } =
            &mut self.sweeper;
        while let Some(&old) = values.get(pass.done as usize) {
            budget.pay(1)?;
            let state = pass.done as usize;
            let is_kept = self.is_warm && !model.is_terminal(state) && old.is_finite();
            let new = if is_kept { old + self.certificate.offset } else { T::ZERO };
            written.include(new);
            (*spare.at_mut(state)?, pass.done) = (new, pass.done + 1);
        }
        core::mem::swap(values, spare);
        (pass.done, self.certificate.offset) = (0, T::ZERO);
        if let Some(shortcut) = self.criterion.shortcut() {
            shortcut.start(self.is_warm, self.certificate.tolerance * model.stopping);
        }
        self.sweeper.turn();
        Ok(())
    }

    /// Whether the policy is the solver's to choose.
    pub(crate) fn optimises(&self) -> bool {
        matches!(self.sweeper.actions, Actions::Best)
    }

    fn require_answer(&self) -> Result<()> {
        let is_ready = self.certificate.is_ready;
        match self.outcome {
            Err(error) if error != Error::NotConverged || !is_ready => Err(error.traced()),
            _ => require(is_ready, Error::NotReady),
        }
    }

    /// No value is further than this from the truth for the model as stored, nor, once the run
    /// has ended, from what the policy earns. For the average reward, it bounds the gain.
    pub fn error_bound(&self) -> Result<T> {
        self.require_answer().map(|()| self.certificate.bound)
    }

    /// The value of a state. Discounted values are ready after the first sweep, and improve.
    /// For the average reward, only differences between values mean anything. For the total, a
    /// trap is worth −∞.
    pub fn value(&self, state: u32) -> Result<T> {
        let value = *self.sweeper.tables.values.at(state as usize)?;
        self.require_answer()?;
        let is_terminal = self.sweeper.tables.model.is_terminal(state as usize);
        Ok(if is_terminal { T::ZERO } else { value + self.certificate.offset })
    }

    /// The policy's action, or [`Error::NoAction`] in a terminal state.
    pub fn action(&self, state: u32) -> Result<u32> {
        self.action_of(*self.sweeper.tables.policy.at(state as usize)?)
    }

    /// The best action when so many steps are left, from 1 to the horizon. Gives
    /// [`Error::OutsidePlan`] without [`keep_schedule`](Self::keep_schedule).
    pub fn action_at(&self, steps_left: u32, state: u32) -> Result<u32> {
        let (steps, schedule): (_, &[u32]) = match &self.criterion {
            Criterion::Horizon(horizon) => (horizon.steps, horizon.schedule),
            _ => (0, &[]),
        };
        require(!schedule.is_empty(), Error::OutsidePlan)?;
        let states = self.sweeper.tables.model.states();
        require((1..=steps).contains(&steps_left) && state < states, Error::OutOfRange)?;
        self.action_of(*schedule.at((steps_left - 1) as usize * states as usize + state as usize)?)
    }

    fn action_of(&self, pair: u32) -> Result<u32> {
        self.require_answer()?;
        require(pair != NO_PAIR, Error::NoAction)?;
        Ok(self.sweeper.tables.model.pairs.at(pair as usize)?.action)
    }

    /// The value of taking `action` once and then following the policy, or
    /// [`Error::NoAction`] if it is not available. Costs one unit a successor.
    pub fn action_value(&self, state: u32, action: u32) -> Result<T> {
        let Tables { model, values, spare, .. } = &self.sweeper.tables;
        let pair = model.find_pair(state, action)?;
        self.require_answer()?;
        // After a horizon's last sweep, the spare table has the values for one step less.
        let values = if matches!(self.criterion, Criterion::Horizon(_)) { spare } else { values };
        let (row, own) = (model.row(pair)?, *values.at(state as usize)?);
        if own == T::NEG_INFINITY {
            return Ok(own);
        }
        let mut change = T::ZERO;
        for (next, probability) in row.outcomes() {
            change += probability * (*values.at(next)? - own);
        }
        let (discount, Certificate { offset, gain, .. }) = (model.discount(), self.certificate);
        Ok(row.reward + discount * change + discount * (own + offset) - gain)
    }

    /// The average reward a step, or [`Error::Unsupported`] for another criterion.
    pub fn gain(&self) -> Result<T> {
        require(matches!(self.criterion, Criterion::Average(..)), Error::Unsupported)?;
        self.require_answer().map(|()| self.certificate.gain)
    }

    /// After [`Error::Unbounded`], a state on a cycle that pays, or one that never reaches an end.
    /// After [`Error::Multichain`], one whose average is higher than another's. Otherwise
    /// [`Error::NotFound`].
    pub fn state_at_fault(&self) -> Result<u32> {
        let Fault { loser, winner } = self.fault();
        winner.or(loser).or_refuse(Error::NotFound)
    }

    #[doc(hidden)]
    pub fn fault(&self) -> Fault {
        match (&self.criterion, self.outcome) {
            (Criterion::Total(total), Err(Error::Unbounded)) => total.fault,
            (Criterion::Average(average, _), Err(Error::Multichain)) => average.fault,
            _ => Fault::default(),
        }
    }

    /// The passes over the states finished so far, of every kind.
    pub fn sweeps(&self) -> u32 {
        self.sweeper.pass.finished
    }

    /// Whether some state is worth −∞.
    pub(crate) fn has_traps(&self) -> bool {
        matches!(&self.criterion, Criterion::Total(total) if total.has_traps())
    }

    pub(crate) fn model(&self) -> MdpView<'a, T> {
        self.sweeper.tables.model
    }
}
