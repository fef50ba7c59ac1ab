//! Where the total reward comes to an end, found from the graph alone.
//!
//! A state can *rest* if it is terminal or can collect zero rewards for ever. A *trap* is a state
//! from which no policy is sure to come to rest. A state is *left out* while its value is −∞, and
//! so is every action that can lead to it. `next_values` holds marks.

use super::Solver;
use super::bellman::NO_PAIR;
use super::fault::walk_to_cause;
use super::model::Row;
use super::solver::{Next, Step};
use super::total::{deepest, improve, lower};
use crate::budget::Budget;
use crate::error::At;
use crate::{Error, Real, Result};

const ADRIFT: u32 = 0;
const REACHES_REST: u32 = 1;
const RESTS: u32 = 2;

/// What is known of a model's traps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Traps {
    None,
    Found,
    /// They are being solved alone, each free to stop. That ends only if all their cycles lose.
    OnTrial,
    /// They are worth −∞.
    Losing,
}

impl<T: Real> Solver<'_, T> {
    fn mark(&self, state: usize) -> Result<u32> {
        Ok(self.next_values.at(state)?.payload())
    }

    /// Tells whether the mark changed.
    fn set_mark(&mut self, state: usize, mark: u32) -> Result<bool> {
        let before = core::mem::replace(self.next_values.at_mut(state)?, T::from_payload(mark));
        Ok(before.payload() != mark)
    }

    pub(super) fn rests(&self, state: usize) -> bool {
        self.mark(state) == Ok(RESTS)
    }

    pub(super) fn is_left_out(&self, state: usize) -> bool {
        self.values.get(state) == Some(&T::NEG_INFINITY)
    }

    /// All of a trap's actions are worth −∞, so it takes the one that costs least now.
    fn leave_out(&mut self, state: usize) -> Result<()> {
        let mut best = (NO_PAIR, T::NEG_INFINITY);
        for pair in self.model.pairs_of(state).ok_or(Error::OutOfRange)? {
            let reward = *self.model.rewards.at(pair)?;
            best = if reward > best.1 { (pair as u32, reward) } else { best };
        }
        (*self.values.at_mut(state)?, *self.policy.at_mut(state)?) = (T::NEG_INFINITY, best.0);
        Ok(())
    }

    /// A guess at what an action is worth, if it can lead to a marked state and to no trap. Its
    /// other outcomes count as staying put, so costs are doubled to keep the guess low.
    fn guess_from_marked(&self, row: &Row<'_, T>) -> Result<Option<T>> {
        let (mut mass, mut total) = (T::ZERO, row.reward - row.reward.abs());
        for (next, probability) in row.outcomes() {
            if self.is_left_out(next) {
                return Ok(None);
            }
            if self.mark(next)? != ADRIFT {
                mass += probability;
                total += probability * *self.values.at(next)?;
            }
        }
        Ok((mass > T::ZERO).then(|| (total / mass).larger(-deepest::<T>())))
    }
}

pub(super) fn assume_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| {
        if solver.is_left_out(state) {
            return solver.set_mark(state, ADRIFT);
        }
        *solver.values.at_mut(state)? = T::ZERO;
        solver.set_mark(state, RESTS)
    })?;
    Ok(Next::Go(find_rest))
}

/// Keeps the states with a free action that leads only to states that are kept.
fn find_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        if !solver.rests(state) {
            return Ok(false);
        }
        let stays = |row: Row<'_, T>| {
            row.reward == T::ZERO && row.outcomes().all(|(next, _)| solver.rests(next))
        };
        let mut pairs = solver.model.pairs_of(state).ok_or(Error::OutOfRange)?;
        let free = pairs.find(|&pair| solver.model.row(pair).is_ok_and(stays));
        *solver.policy.at_mut(state)? = free.map_or(NO_PAIR, |pair| pair as u32);
        let rests = free.is_some() || solver.model.is_terminal(state);
        solver.set_mark(state, if rests { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(if changed { find_rest } else { find_paths }))
}

/// Marks the states with a path to rest that risks no trap, and guesses their values.
fn find_paths<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        if solver.mark(state)? != ADRIFT || solver.is_left_out(state) {
            return Ok(false);
        }
        let mut best = None;
        for pair in solver.model.pairs_of(state).ok_or(Error::OutOfRange)? {
            let row = solver.model.row(pair)?;
            let Some(guess) = solver.guess_from_marked(&row)? else { continue };
            if best.is_none_or(|(other, _)| guess > other) {
                best = Some((guess, row.reward));
            }
        }
        let Some((guess, reward)) = best else { return Ok(false) };
        *solver.values.at_mut(state)? = guess;
        solver.sweep.target.include(reward);
        solver.set_mark(state, REACHES_REST)
    })?;
    Ok(Next::Go(if changed { find_paths } else { find_traps }))
}

/// Leaves out the states with no path. That may cut other paths, so the search then starts again.
fn find_traps<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let found = solver.pass(budget, |solver, state| {
        let is_new = solver.mark(state)? == ADRIFT && !solver.is_left_out(state);
        if is_new {
            solver.traps = Traps::Found;
            solver.fault.loser.get_or_insert(state as u32);
            solver.leave_out(state)?;
        }
        Ok(is_new)
    })?;
    Ok(Next::Go(match solver.traps {
        _ if found => assume_rest,
        Traps::Found => swap_traps,
        _ => lower,
    }))
}

/// Takes in the states that were left out, and leaves out the others.
pub(super) fn swap_traps<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let any_question = solver.pass(budget, |solver, state| {
        if solver.is_left_out(state) {
            *solver.values.at_mut(state)? = T::ZERO;
            return Ok(false);
        }
        solver.leave_out(state).map(|()| !solver.model.is_goal(state))
    })?;
    if solver.traps == Traps::OnTrial {
        solver.traps = Traps::Losing;
        return Ok(Next::Go(assume_rest));
    }
    solver.traps = Traps::OnTrial;
    // With only traps and goals, there is nothing to answer.
    Ok(Next::Go(if any_question { improve } else { walk_to_cause }))
}

/// Starts a search for states from which the policy never rests. In a cycle that pays, values
/// grow until none is 0.
pub(super) fn mark_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| {
        let is_settled = *solver.values.at(state)? == T::ZERO || solver.is_left_out(state);
        solver.set_mark(state, if is_settled { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(trace_policy))
}

fn trace_policy<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        if solver.mark(state)? != ADRIFT {
            return Ok(false);
        }
        let row = solver.model.row(*solver.policy.at(state)? as usize)?;
        let leads_on = row.outcomes().any(|(next, _)| solver.mark(next) != Ok(ADRIFT));
        solver.set_mark(state, if leads_on { REACHES_REST } else { ADRIFT })
    })?;
    Ok(Next::Go(if changed { trace_policy } else { require_rest }))
}

fn require_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let pays = solver.pass(budget, |solver, state| {
        let is_adrift = solver.mark(state)? == ADRIFT;
        if is_adrift {
            solver.fault.winner = Some(state as u32);
        }
        Ok(is_adrift)
    })?;
    Ok(Next::Go(if pays { walk_to_cause } else { solver.recipe.resume }))
}
