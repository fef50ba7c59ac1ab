//! Where the total reward comes to an end, found from the graph alone.
//!
//! A state can *rest* if it is terminal or can collect zero rewards for ever. A *trap* is a state
//! from which no policy is sure to come to rest. A state is *left out* while its value is −∞, and
//! so is every action that can lead to it. `next_values` holds marks.

use super::Solver;
use super::bellman::{NO_PAIR, only};
use super::fault::walk_to_cause;
use super::scan::Piece;
use super::solver::{Next, Step, Stop};
use super::total::{deepest, improve, lower};
use crate::error::At;
use crate::work::budget::Budget;
use crate::{Real, Result};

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
    fn set_mark(&mut self, state: usize, mark: u32) -> core::result::Result<bool, Stop> {
        let before = core::mem::replace(self.next_values.at_mut(state)?, T::from_payload(mark));
        Ok(before.payload() != mark)
    }

    pub(super) fn rests(&self, state: usize) -> bool {
        self.mark(state) == Ok(RESTS)
    }

    pub(super) fn is_left_out(&self, state: usize) -> bool {
        self.values.get(state) == Some(&T::NEG_INFINITY)
    }

    /// All of a trap's actions are worth −∞, so it takes the one that costs least now. Tells
    /// whether any leaves the state.
    fn leave_out(&mut self, state: usize, budget: &mut Budget) -> core::result::Result<bool, Stop> {
        let (best, is_goal) = self.survey(state, budget)?;
        (*self.values.at_mut(state)?, *self.policy.at_mut(state)?) = (T::NEG_INFINITY, best.pair);
        Ok(!is_goal)
    }

    /// A guess at what an action is worth, after its last piece, if it can lead to a marked state
    /// and to no trap. Its other outcomes count as staying put, so costs are doubled to keep it low.
    fn guess_from_marked(&mut self, piece: &Piece<'_, T>) -> Result<Option<T>> {
        let [mut mass, mut total, ..] = self.scan.sums;
        if piece.is_first {
            (mass, total, self.scan.flag) =
                (T::ZERO, piece.row.reward - piece.row.reward.abs(), false);
        }
        for (next, probability) in piece.row.outcomes() {
            self.scan.flag |= self.is_left_out(next);
            if self.mark(next)? != ADRIFT {
                mass += probability;
                total += probability * *self.values.at(next)?;
            }
        }
        (self.scan.sums[0], self.scan.sums[1]) = (mass, total);
        let is_safe = piece.is_last && !self.scan.flag;
        Ok((is_safe && mass > T::ZERO).then(|| (total / mass).larger(-deepest::<T>())))
    }
}

pub(super) fn assume_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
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
    let changed = solver.pass(budget, |solver, state, budget| {
        if !solver.rests(state) {
            return Ok(false);
        }
        let (pairs, mut free) = (solver.model.own_pairs(state)?, None);
        while free.is_none()
            && let Some(piece) = solver.scan.piece(&solver.model, &pairs, budget)?
        {
            let is_free =
                if piece.is_first { piece.row.reward == T::ZERO } else { solver.scan.flag };
            solver.scan.flag = is_free && piece.row.outcomes().all(|(next, _)| solver.rests(next));
            free = (solver.scan.flag && piece.is_last).then_some(piece.pair);
        }
        *solver.policy.at_mut(state)? = free.unwrap_or(NO_PAIR);
        let rests = free.is_some() || solver.model.is_terminal(state);
        solver.set_mark(state, if rests { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(if changed { find_rest } else { find_paths }))
}

/// Marks the states with a path to rest that risks no trap, and guesses their values.
fn find_paths<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        if solver.mark(state)? != ADRIFT || solver.is_left_out(state) {
            return Ok(false);
        }
        let pairs = solver.model.own_pairs(state)?;
        while let Some(piece) = solver.scan.piece(&solver.model, &pairs, budget)? {
            if let Some(guess) = solver.guess_from_marked(&piece)? {
                solver.scan.offer(piece.pair, guess);
            }
        }
        let best = solver.scan.best;
        let Some(&reward) = solver.model.rewards.get(best.pair as usize) else { return Ok(false) };
        *solver.values.at_mut(state)? = best.gain;
        solver.sweep.target.include(reward);
        solver.set_mark(state, REACHES_REST)
    })?;
    Ok(Next::Go(if changed { find_paths } else { find_traps }))
}

/// Leaves out the states with no path. That may cut other paths, so the search then starts again.
fn find_traps<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let found = solver.pass(budget, |solver, state, budget| {
        let is_new = solver.mark(state)? == ADRIFT && !solver.is_left_out(state);
        if is_new {
            solver.traps = Traps::Found;
            solver.fault.loser.get_or_insert(state as u32);
            solver.leave_out(state, budget)?;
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
    let any_question = solver.pass(budget, |solver, state, budget| {
        if solver.is_left_out(state) {
            *solver.values.at_mut(state)? = T::ZERO;
            return Ok(false);
        }
        solver.leave_out(state, budget)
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
    solver.pass(budget, |solver, state, _| {
        let is_settled = *solver.values.at(state)? == T::ZERO || solver.is_left_out(state);
        solver.set_mark(state, if is_settled { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(trace_policy))
}

fn trace_policy<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        if solver.mark(state)? != ADRIFT {
            return Ok(false);
        }
        let pair = only(*solver.policy.at(state)?);
        while let Some(piece) = solver.scan.piece(&solver.model, &pair, budget)? {
            if piece.row.outcomes().any(|(next, _)| solver.mark(next) != Ok(ADRIFT)) {
                return solver.set_mark(state, REACHES_REST);
            }
        }
        Ok(false)
    })?;
    Ok(Next::Go(if changed { trace_policy } else { require_rest }))
}

fn require_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let pays = solver.pass(budget, |solver, state, _| {
        let is_adrift = solver.mark(state)? == ADRIFT;
        if is_adrift {
            solver.fault.winner = Some(state as u32);
        }
        Ok(is_adrift)
    })?;
    Ok(Next::Go(if pays { walk_to_cause } else { solver.recipe.resume }))
}
