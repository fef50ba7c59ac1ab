//! In-place (Gauss–Seidel) sweeps, ordered back from the goals.
//!
//! A *goal* is a state that no action leaves, so its value is known at once. The others are
//! sorted by their distance to a goal and start from a pessimistic value, so that one sweep
//! carries news along a whole path. The changes of such a sweep prove nothing; a synchronous
//! sweep gives the certificate.

use super::Solver;
use super::bellman::Bellman;
use super::solver::{Criterion, Next, Step, Stop};
use super::sweep::{Range, pause_unless_large, pays_for_whole};
use crate::error::{At, require};
use crate::memory::Arena;
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

/// In-place sweeps before the first certificate. Later rounds double the run's length.
const FIRST_ROUND: u32 = 32;

impl<'a, T: Real> Solver<'a, T> {
    /// Starts again, with in-place sweeps for the discounted reward. They suit models that
    /// [have goals](super::MdpView::has_goals). Takes [`extra_words`](Self::extra_words).
    pub fn use_in_place_sweeps(&mut self, extra: &'a mut [Word]) -> Result<()> {
        let applies = self.recipe.criterion == Criterion::Discounted;
        require(applies && !self.recipe.evaluating, Error::Unsupported)?;
        let states = self.values.len();
        let mut arena = Arena::with_words(extra, Self::extra_words(states))?;
        (self.guess, self.list) = (arena.take_as_found(states)?, arena.take_as_found(states)?);
        self.recipe.first = find_goals;
        self.restart();
        Ok(())
    }

    /// The order of the states, while in-place sweeps are under way.
    #[doc(hidden)]
    pub fn sweep_order(&self) -> Option<&[u32]> {
        self.sweep.guessing.then_some(self.list)
    }
}

// Until the order is made, `policy` holds distances and `next_values` counts the states at each.

fn find_goals<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, budget| {
        let (best, is_goal) = solver.survey(state, budget)?;
        let best = if solver.model.is_terminal(state) { T::ZERO } else { best.gain };
        *solver.policy.at_mut(state)? = if is_goal { 0 } else { solver.model.states() - 1 };
        *solver.next_values.at_mut(state)? = T::from_payload(0);
        *solver.guess.at_mut(state)? = best;
        solver.sweep.residuals.include(best);
        Ok(false)
    })?;
    (solver.recipe.resume, solver.recipe.absolute) = (copy_values, true);
    Ok(Next::Go(measure_distances))
}

/// Bellman–Ford on the graph, which unlike a search back from the goals needs no predecessors.
fn measure_distances<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        let successors = solver.model.successors_of(state)?;
        // Most states fit whole, and a scan would double their time.
        if !solver.scan.is_open && pays_for_whole(budget, successors.len() as u32) {
            return Ok(shorten(solver.policy, state, successors)?);
        }
        while let Some(range) = solver.scan.range(successors.len(), budget)? {
            solver.scan.flag |= shorten(solver.policy, state, successors.at(range)?)?;
        }
        Ok(solver.scan.flag)
    })?;
    Ok(Next::Go(if changed { measure_distances } else { count_distances }))
}

/// Puts a state at most one step further than each of `successors`. Tells whether it came nearer.
#[inline(always)]
fn shorten(distances: &mut [u32], state: usize, successors: &[u32]) -> Result<bool> {
    let mut distance = *distances.at(state)?;
    for &next in successors {
        distance = distance.min(*distances.at(next as usize)? + 1);
    }
    Ok(distance < core::mem::replace(distances.at_mut(state)?, distance))
}

/// Adds to a count, and gives what it was.
fn count<T: Real>(counts: &mut [T], index: usize, more: u32) -> Result<u32> {
    let slot = counts.at_mut(index)?;
    Ok(core::mem::replace(slot, T::from_payload(slot.payload() + more)).payload())
}

fn count_distances<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        count(solver.next_values, *solver.policy.at(state)? as usize, 1)?;
        Ok(false)
    })?;
    Ok(Next::Go(accumulate_counts))
}

/// Turns each count into the place where its distance starts.
fn accumulate_counts<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let sweep = &mut solver.sweep;
    for slot in solver.next_values.at_mut(sweep.cursor as usize..)? {
        if !budget.spend(1) {
            return Err(Stop::Paused);
        }
        sweep.inner += core::mem::replace(slot, T::from_payload(sweep.inner)).payload();
        sweep.cursor += 1;
    }
    (sweep.cursor, sweep.inner) = (0, 0);
    Ok(Next::Go(place_states))
}

fn place_states<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        let distance = *solver.policy.at(state)?;
        let place = count(solver.next_values, distance as usize, 1)?;
        *solver.list.at_mut(place as usize)? = state as u32;
        // Every state can earn the lowest of the best rewards for ever, and a goal its own.
        let guess = solver.guess.at_mut(state)?;
        *guess = match distance {
            0 => *guess / solver.model.stopping,
            _ if solver.warm => *solver.values.at(state)?,
            _ => solver.sweep.residuals.low / solver.model.stopping,
        };
        Ok(false)
    })?;
    solver.sweep.turn();
    solver.sweep.wanted_span = solver.tolerance * solver.model.stopping;
    Ok(Next::Go(sweep_in_place))
}

fn copy_values<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        *solver.guess.at_mut(state)? = *solver.values.at(state)?;
        Ok(false)
    })?;
    Ok(Next::Go(sweep_in_place))
}

fn sweep_in_place<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let bellman = Bellman::new(solver.model);
    let Solver { guess, list, sweep, scan, .. } = solver;
    let (mut residuals, mut target): (Range<T>, _) = (sweep.residuals, sweep.target);
    let (mut done, stopping) = (sweep.cursor, bellman.model.stopping);
    for &state in list.at(done as usize..)? {
        let state = state as usize;
        let work = || bellman.model.state_work(state);
        let gain = if !scan.is_open && (budget.is_unlimited() || pays_for_whole(budget, work())) {
            bellman.best(guess, state).ok_or(Error::DamagedImage)?.gain
        } else {
            (sweep.cursor, sweep.residuals, sweep.target) = (done, residuals, target);
            pause_unless_large(work())?;
            bellman.best_of((guess, state), bellman.model.own_pairs(state)?, scan, budget)?.gain
        };
        let value = guess.at_mut(state)?;
        let residual = gain - stopping * *value;
        *value += residual;
        residuals.include(residual);
        target.include(*value);
        done += 1;
    }
    sweep.target = target;
    sweep.turn();
    (sweep.guessing, sweep.inner) = (true, sweep.inner + 1);
    solver.end_pass()?;

    let sweep = &solver.sweep;
    let settled =
        residuals.magnitude() <= sweep.wanted_span.larger(T::HALF * solver.noise(T::ZERO));
    let due = sweep.inner >= FIRST_ROUND.max(sweep.passes / 2);
    if settled {
        // What is left is rounding, and relative values have less of it.
        (solver.recipe.resume, solver.recipe.absolute) = (solver.recipe.backup, false);
    }
    Ok(Next::Go(if settled || due { solver.recipe.backup } else { sweep_in_place }))
}
