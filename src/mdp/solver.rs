//! What the ways of solving an MDP share: memory, a budgeted run, and the answers.
//!
//! A solution is a chain of *stages*, each one pass over the states that can pause after any
//! state, and within a large one. A stage names its successor by address, so firmware links only the stages that its
//! constructors can reach.

use super::MdpView;
use super::bellman::NO_PAIR;
use super::ends::Traps;
use super::fault::Fault;
use super::scan::Scan;
use super::sweep::{Range, Sweep};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Budget;
use crate::{Error, Progress, Real, Result, UNLIMITED, Word};

/// Why a stage did not finish.
pub(super) enum Stop {
    Paused,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What follows a stage.
pub(super) enum Next<T> {
    Go(Stage<T>),
    Done,
}

pub(super) type Step<T> = core::result::Result<Next<T>, Stop>;
pub(super) type Stage<T> = fn(&mut Solver<'_, T>, &mut Budget) -> Step<T>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Criterion {
    Discounted,
    Average,
    Total,
    Horizon,
}

/// The stages that a criterion and a method choose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Recipe<T> {
    pub criterion: Criterion,
    pub first: Stage<T>,
    /// A synchronous sweep, whose residuals give a certificate.
    pub backup: Stage<T>,
    /// Makes the certificate, after `backup`.
    pub conclude: Stage<T>,
    /// What follows a certificate that is not yet good enough.
    pub resume: Stage<T>,
    /// Whether the policy is the caller's.
    pub evaluating: bool,
    /// Whether values are kept as they are, not relative to their centre.
    pub absolute: bool,
    /// The horizon, or the most evaluation sweeps in a round.
    pub steps: u32,
}

/// Solves an MDP, or evaluates a policy, a budget at a time and with a certified bound.
///
/// A constructor picks what is optimised: [`new`](Self::new) the discounted reward, and
/// [`average`](Self::average), [`total`](Self::total) and [`horizon`](Self::horizon) the others.
/// The method is value iteration, unless a `use_` or `follow` call changes it.
#[derive(Debug)]
pub struct Solver<'a, T = f32> {
    pub(super) model: MdpView<'a, T>,
    pub(super) recipe: Recipe<T>,
    /// The last certified values, less `offset`.
    pub(super) values: &'a mut [T],
    pub(super) next_values: &'a mut [T],
    /// Values that a faster method has improved since the last certificate.
    pub(super) guess: &'a mut [T],
    /// Each state's pair.
    pub(super) policy: &'a mut [u32],
    /// The order of in-place sweeps, or the actions of every step to the horizon.
    pub(super) list: &'a mut [u32],
    /// A randomised policy.
    pub(super) weights: &'a [T],
    /// The largest mean size of the rewards that it mixes in one state. They may cancel.
    pub(super) mixed_reward: T,
    pub(super) sweep: Sweep<T>,
    pub(super) scan: Scan<T>,
    pub(super) traps: Traps,
    pub(super) fault: Fault,
    pub(super) offset: T,
    pub(super) bound: T,
    pub(super) gain: T,
    pub(super) tolerance: T,
    pub(super) ready: bool,
    pub(super) warm: bool,
    stage: Stage<T>,
    pub(super) outcome: Result<Progress>,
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

    pub(super) fn with_recipe(
        model: MdpView<'a, T>,
        recipe: Recipe<T>,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let states = model.states() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        Ok(Self {
            model,
            recipe,
            values: arena.take(states)?,
            next_values: arena.take(states)?,
            guess: &mut [],
            policy: arena.take(states)?,
            list: &mut [],
            weights: &[],
            mixed_reward: T::ZERO,
            sweep: Sweep::START,
            scan: Scan::CLOSED,
            traps: Traps::None,
            fault: Fault::default(),
            offset: T::ZERO,
            bound: T::INFINITY,
            gain: T::ZERO,
            tolerance: T::ZERO,
            ready: false,
            warm: false,
            stage: recipe.first,
            outcome: Ok(Progress::Pending),
        })
    }

    /// Goes back to the first stage, keeping the values as a start if the criterion can use them.
    pub(super) fn restart(&mut self) {
        self.schedule_restart();
        if let Ok(Next::Go(first)) = take_over_values(self, &mut Budget::new(UNLIMITED)) {
            self.stage = first;
        }
    }

    /// The same in constant time, leaving the pass over the values to `run`.
    fn schedule_restart(&mut self) {
        let keeps = matches!(self.recipe.criterion, Criterion::Discounted | Criterion::Average);
        self.warm = keeps && (self.warm || self.ready);
        (self.sweep, self.scan.is_open) = (Sweep { source: Range::EMPTY, ..Sweep::START }, false);
        (self.bound, self.ready) = (T::INFINITY, false);
        (self.traps, self.fault) = (Traps::None, Fault::default());
        (self.stage, self.outcome) = (take_over_values, Ok(Progress::Pending));
    }

    /// Starts again from a value for each state. Total and finite-horizon rewards are built up
    /// from nothing, and ignore them.
    pub fn warm_start(&mut self, values: &[T]) -> Result<()> {
        require(values.len() == self.values.len(), Error::BadArgument)?;
        require(values.iter().all(|value| value.is_finite()), Error::NotFinite)?;
        crate::number::kernels::copy(self.values, values);
        (self.offset, self.warm) = (T::ZERO, true);
        self.restart();
        Ok(())
    }

    /// Starts again on a changed model with the same states, from the values so far, and with
    /// the same discount.
    pub fn replan(&mut self, model: MdpView<'a, T>) -> Result<()> {
        self.accepts(&model)?;
        self.model = MdpView { stopping: self.model.stopping, ..model };
        self.schedule_restart();
        Ok(())
    }

    /// Refuses a model that [`replan`](Self::replan) would.
    pub(crate) fn accepts(&self, model: &MdpView<T>) -> Result<()> {
        require(model.states() == self.model.states(), Error::WrongModel)?;
        require(!self.recipe.evaluating, Error::Unsupported)
    }

    /// Stops once the error bound is at most `tolerance`. The default, 0, goes on for as
    /// long as the bound usefully shrinks.
    pub fn set_tolerance(&mut self, tolerance: T) -> Result<()> {
        require(tolerance >= T::ZERO, Error::BadArgument)?;
        self.tolerance = tolerance;
        if self.outcome != Ok(Progress::Pending) {
            self.restart();
        }
        Ok(())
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
        let mut budget = Budget::new(budget);
        while self.outcome == Ok(Progress::Pending) {
            match (self.stage)(self, &mut budget) {
                Ok(Next::Go(stage)) => self.stage = stage,
                Ok(Next::Done) => self.outcome = Ok(Progress::Done),
                Err(Stop::Failed(error)) => self.outcome = Err(error),
                Err(Stop::Paused) => break,
            }
        }
        self.outcome
    }

    /// Ends the run, which has converged if its bound is within the tolerance.
    pub(super) fn finish(&self) -> Step<T> {
        let converged = self.tolerance == T::ZERO || self.bound <= self.tolerance;
        Ok(require(converged, Error::NotConverged).map(|()| Next::Done)?)
    }

    fn require_answer(&self) -> Result<()> {
        match self.outcome {
            Err(error) if error != Error::NotConverged || !self.ready => Err(error),
            _ => require(self.ready, Error::NotReady),
        }
    }

    /// No value is further than this from the truth for the model as stored, nor, once the run
    /// has ended, from what the policy earns. For the average reward, it bounds the gain.
    pub fn error_bound(&self) -> Result<T> {
        self.require_answer().map(|()| self.bound)
    }

    /// The value of a state. Discounted values are ready after the first sweep, and improve.
    /// For the average reward, only differences between values mean anything. For the total, a
    /// trap is worth −∞.
    pub fn value(&self, state: u32) -> Result<T> {
        let value = *self.values.at(state as usize)?;
        self.require_answer()?;
        Ok(if self.model.is_terminal(state as usize) { T::ZERO } else { value + self.offset })
    }

    /// The policy's action, or [`Error::NoAction`] in a terminal state.
    pub fn action(&self, state: u32) -> Result<u32> {
        let pair = *self.policy.at(state as usize)?;
        self.require_answer()?;
        require(pair != NO_PAIR, Error::NoAction)?;
        Ok(self.model.pairs.at(pair as usize)?.action)
    }

    /// The value of taking `action` once and then following the policy, or
    /// [`Error::NoAction`] if it is not available. Costs one unit a successor.
    pub fn action_value(&self, state: u32, action: u32) -> Result<T> {
        let pair = self.model.find_pair(state, action)?;
        self.require_answer()?;
        let values = match self.recipe.criterion {
            // One step nearer the horizon.
            Criterion::Horizon => &*self.next_values,
            _ => &*self.values,
        };
        let (row, own) = (self.model.row(pair)?, *values.at(state as usize)?);
        if own == T::NEG_INFINITY {
            return Ok(own);
        }
        let mut change = T::ZERO;
        for (next, probability) in row.outcomes() {
            change += probability * (*values.at(next)? - own);
        }
        let discount = self.model.discount();
        Ok(row.reward + discount * change + discount * (own + self.offset) - self.gain)
    }

    /// The average reward a step, or [`Error::Unsupported`] for another criterion.
    pub fn gain(&self) -> Result<T> {
        require(self.recipe.criterion == Criterion::Average, Error::Unsupported)?;
        self.require_answer().map(|()| self.gain)
    }

    /// Whether some state is worth −∞.
    pub(crate) fn has_traps(&self) -> bool {
        self.traps != Traps::None
    }

    pub(crate) fn model(&self) -> MdpView<'a, T> {
        self.model
    }

    /// The passes over the states finished so far, of every kind.
    pub fn sweeps(&self) -> u32 {
        self.sweep.passes
    }
}

/// Folds the offset into the values that a new run starts from. They are written aside, so that it
/// can itself be started again at any point.
fn take_over_values<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    for state in solver.sweep.cursor as usize..solver.values.len() {
        if !budget.spend(1) {
            solver.sweep.cursor = state as u32;
            return Err(Stop::Paused);
        }
        let (old, new) = (*solver.values.at(state)?, solver.next_values.at_mut(state)?);
        let kept = solver.warm && !solver.model.is_terminal(state) && old.is_finite();
        *new = if kept { old + solver.offset } else { T::ZERO };
        solver.sweep.source.include(*new);
    }
    core::mem::swap(&mut solver.values, &mut solver.next_values);
    (solver.offset, solver.sweep.cursor) = (T::ZERO, 0);
    Ok(Next::Go(solver.recipe.first))
}
