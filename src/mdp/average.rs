//! The average reward, by relative value iteration (Odoni 1969; Schweitzer 1971).
//!
//! For any h, with d = Th − h, the optimal gain and the greedy policy's lie in [min d, max d].
//! The same holds within any closed set of states, which gives a proof of a multichain model:
//! a set with low residuals that no action leaves, and one with high residuals that the
//! greedy policy never leaves.

use super::bellman::{Bellman, only};
use super::evaluation::mixed;
use super::fault::{Fault, walk_to_cause};
use super::solver::{Criterion, Next, Recipe, Step};
use super::{MdpView, Solver};
use crate::error::{At, require};
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

/// The search for closed sets runs after this many certificates, and at each doubling.
const FIRST_SEARCH: u32 = 32;

// Marks, kept in `next_values` between sweeps.
const NEITHER: u32 = 0;
const LOW: u32 = 1;
const HIGH: u32 = 2;

impl<'a, T: Real> Solver<'a, T> {
    /// Maximises the average reward a step, ignoring the model's discount. A terminal state
    /// earns 0 for ever. If the best average differs between states, `run` ends with
    /// [`Error::Multichain`].
    pub fn average(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let recipe = Recipe::value_iteration(Criterion::Average, certify);
        Self::with_recipe(model.with_discount(T::ONE)?, recipe, memory)
    }
}

fn certify<T: Real>(solver: &mut Solver<'_, T>, _: &mut Budget) -> Step<T> {
    let noise = solver.noise(solver.sweep.residuals.magnitude());
    let residuals = solver.adopt();
    solver.gain = residuals.centre();
    solver.bound = T::HALF * residuals.span() + T::TWO * noise;
    solver.ready = solver.bound.is_finite();
    require(solver.ready, Error::NotFinite)?;

    let goal = solver.goal(solver.gain.abs());
    if solver.bound <= goal {
        return Ok(Next::Done);
    }
    solver.sweep.wanted_span = goal.larger(T::HALF * noise);
    // Outside the noise a span can stand still for long, while a far reward is felt.
    let stalled = solver.sweep.stalled_rounds();
    if residuals.span() <= T::TWO * noise && stalled >= 2 + solver.sweep.best_round / 4 {
        return solver.finish();
    }
    let rounds = solver.sweep.rounds;
    let search = rounds >= FIRST_SEARCH && rounds.is_power_of_two();
    Ok(Next::Go(if search { mark_residuals } else { solver.recipe.resume }))
}

/// Marks the states whose residuals are clearly below, or above, the middle.
fn mark_residuals<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, budget| {
        let (bellman, pair) = (Bellman::new(solver.model), *solver.policy.at(state)?);
        let (at, scan) = ((&*solver.values, state), &mut solver.scan);
        let choice = match (solver.recipe.evaluating, solver.weights) {
            (false, _) => bellman.best_of(at, solver.model.own_pairs(state)?, scan, budget),
            (true, []) => bellman.best_of(at, only(pair), scan, budget),
            (true, weights) => mixed(&bellman, weights, at, scan, budget),
        }?;
        let noise = solver.noise(choice.gain.abs());
        let mark = match choice.gain - solver.gain {
            excess if excess < -noise => LOW,
            excess if excess > noise => HIGH,
            _ => NEITHER,
        };
        *solver.policy.at_mut(state)? = choice.pair;
        *solver.next_values.at_mut(state)? = T::from_payload(mark);
        Ok(false)
    })?;
    solver.fault = Fault::default();
    Ok(Next::Go(close_sets))
}

/// Drops the states that can leave their set, until both sets are closed.
fn close_sets<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        let mark = solver.next_values.at(state)?.payload();
        let any_action = mark == LOW && !solver.recipe.evaluating;
        let pairs = if mark == NEITHER { 0..0 } else { solver.model.own_pairs(state)? };
        while let Some(piece) = solver.scan.piece(&solver.model, &pairs, budget)? {
            let differs =
                |(next, _)| solver.next_values.get(next).map(|m: &T| m.payload()) != Some(mark);
            if (any_action || solver.takes(state, piece.pair as usize)?)
                && piece.row.outcomes().any(differs)
            {
                *solver.next_values.at_mut(state)? = T::from_payload(NEITHER);
                return Ok(true);
            }
        }
        Ok(false)
    })?;
    Ok(Next::Go(if changed { close_sets } else { look_for_both }))
}

fn look_for_both<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        match solver.next_values.at(state)?.payload() {
            LOW => solver.fault.loser = Some(state as u32),
            HIGH => solver.fault.winner = Some(state as u32),
            _ => {}
        }
        Ok(false)
    })?;
    let has_both = solver.fault.loser.is_some() && solver.fault.winner.is_some();
    Ok(Next::Go(if has_both { walk_to_cause } else { solver.recipe.resume }))
}
