//! The total reward, with no discount.
//!
//! A state can *rest* if it is terminal or can collect zero rewards for ever. The optimum is over
//! the policies that come to rest. With cycles of zero reward, Bellman's equation has many
//! solutions and a greedy policy may circle for ever, so the answer is built from two proofs:
//!
//! - Values L with L ≤ T_π·L, for a policy π that comes to rest. Then π earns at least L. As π
//!   changes only for a strict gain, it can stop coming to rest only through a cycle that pays.
//! - Values U with TU ≤ U, and U ≥ 0 where rest is possible. Then no policy earns more than U.
//!
//! Both are checked with rounding against them. `values` holds L, and `next_values` first marks
//! and then U.

use super::bellman::NO_PAIR;
use super::model::Row;
use super::solver::{Criterion, Next, Recipe, Step};
use super::{MdpView, Solver};
use crate::budget::Budget;
use crate::error::{At, require};
use crate::{Error, Real, Result, Word};

const ADRIFT: u32 = 0;
const REACHES_REST: u32 = 1;
const RESTS: u32 = 2;

impl<'a, T: Real> Solver<'a, T> {
    /// Maximises the total reward until a terminal state, or one that can earn 0 for ever,
    /// ignoring the model's discount. `run` ends with [`Error::Unbounded`] if some state cannot
    /// reach such a state, or if a cycle pays.
    pub fn total(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let recipe = Recipe {
            criterion: Criterion::Total,
            first: assume_rest,
            backup: improve,
            conclude: measure_gap,
            resume: improve,
            evaluating: false,
            absolute: true,
            steps: 0,
        };
        Self::with_recipe(model.with_discount(T::ONE)?, recipe, memory)
    }
}

impl<T: Real> Solver<'_, T> {
    fn mark(&self, state: usize) -> Result<u32> {
        Ok(self.next_values.at(state)?.payload())
    }

    fn set_mark(&mut self, state: usize, mark: u32) -> Result<bool> {
        Ok(core::mem::replace(self.next_values.at_mut(state)?, T::from_payload(mark)).payload()
            != mark)
    }

    fn has_mark(&self, state: u32, wanted: impl Fn(u32) -> bool) -> bool {
        self.mark(state as usize).is_ok_and(wanted)
    }

    /// The pair that surely gains most over the lower values, and that gain.
    fn surest(&self, state: usize) -> Result<(u32, T)> {
        let mut best = (NO_PAIR, T::NEG_INFINITY);
        for pair in self.model.pairs_of(state).ok_or(Error::OutOfRange)? {
            let outlook = Outlook::new(&self.model.row(pair)?, self.values, state)?;
            if outlook.gain - outlook.error > best.1 {
                best = (pair as u32, outlook.gain - outlook.error);
            }
        }
        Ok(best)
    }
}

/// What one action does to a state's value.
struct Outlook<T> {
    gain: T,
    /// A bound on the gain's rounding, which is 0 within a cycle of zero rewards and equal values.
    error: T,
    best_successor: T,
}

impl<T: Real> Outlook<T> {
    fn new(row: &Row<'_, T>, values: &[T], state: usize) -> Result<Self> {
        let own = *values.at(state)?;
        let (mut gain, mut size, mut best_successor) =
            (row.reward, row.reward.abs(), T::NEG_INFINITY);
        for (next, probability) in row.outcomes() {
            let value = *values.at(next)?;
            gain += probability * (value - own);
            size += probability * (value - own).abs();
            best_successor = best_successor.larger(value);
        }
        require(size.is_finite(), Error::NotFinite)?;
        let error = T::from_u32(2 * row.work() + 6) * T::ROUNDOFF * size;
        Ok(Self { gain, error, best_successor })
    }
}

/// a + b, rounded up. Knuth's two-sum finds what rounding dropped.
fn sum_up<T: Real>(a: T, b: T) -> T {
    let sum = a + b;
    let from_b = sum - a;
    if (a - (sum - from_b)) + (b - from_b) > T::ZERO { sum.next_up() } else { sum }
}

fn assume_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| solver.set_mark(state, RESTS))?;
    Ok(Next::Go(find_rest))
}

/// Keeps the states with a free action that leads only to states that are kept.
fn find_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        let stays = |row: Row<'_, T>| {
            let rests = |(next, _)| solver.has_mark(next as u32, |mark| mark == RESTS);
            row.reward == T::ZERO && row.outcomes().all(rests)
        };
        let mut pairs = solver.model.pairs_of(state).ok_or(Error::OutOfRange)?;
        let free = pairs.find(|&pair| solver.model.row(pair).is_ok_and(stays));
        *solver.policy.at_mut(state)? = free.map_or(NO_PAIR, |pair| pair as u32);
        let rests = free.is_some() || solver.model.is_terminal(state);
        solver.set_mark(state, if rests { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(if changed { find_rest } else { find_paths }))
}

/// Marks the states with a path to rest: by any action, or once there is a policy, by its own.
fn find_paths<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        if solver.mark(state)? != ADRIFT {
            return Ok(false);
        }
        for pair in solver.model.pairs_of(state).ok_or(Error::OutOfRange)? {
            let allowed = !solver.ready || *solver.policy.at(state)? as usize == pair;
            let leads_on = |(next, _)| solver.has_mark(next as u32, |mark| mark != ADRIFT);
            if allowed && solver.model.row(pair)?.outcomes().any(leads_on) {
                return solver.set_mark(state, REACHES_REST);
            }
        }
        Ok(false)
    })?;
    Ok(Next::Go(if changed { find_paths } else { require_paths }))
}

fn require_paths<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let adrift = solver.pass(budget, |solver, state| Ok(solver.mark(state)? == ADRIFT))?;
    require(!adrift, Error::Unbounded)?;
    Ok(Next::Go(if solver.ready { solver.recipe.resume } else { lower }))
}

/// Lowers values, with room to spare, until each state that cannot rest has an action that
/// strictly gains.
fn lower<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        if solver.mark(state)? == RESTS {
            return Ok(false);
        }
        let (pair, gain) = solver.surest(state)?;
        *solver.policy.at_mut(state)? = pair;
        if gain <= T::ZERO {
            *solver.values.at_mut(state)? += gain - solver.model.largest_reward;
        }
        Ok(gain <= T::ZERO)
    })?;
    solver.ready = !changed;
    Ok(Next::Go(if changed { lower } else { improve }))
}

fn improve<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        let ((pair, gain), own) = (solver.surest(state)?, *solver.values.at(state)?);
        let raised = -sum_up(-own, -gain.larger(T::ZERO));
        let gains = raised - own > T::ROUNDOFF * solver.model.largest_reward;
        if gains {
            (*solver.values.at_mut(state)?, *solver.policy.at_mut(state)?) = (raised, pair);
        }
        Ok(gains)
    })?;
    solver.sweep.rounds += 1;
    solver.recipe.resume = if changed { improve } else { copy_values };
    Ok(Next::Go(if changed && !solver.sweep.rounds.is_power_of_two() {
        improve
    } else {
        mark_rest
    }))
}

/// Starts a search for states from which the policy never rests. In a cycle that pays, values
/// grow until none is 0.
fn mark_rest<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| {
        solver.set_mark(state, if *solver.values.at(state)? == T::ZERO { RESTS } else { ADRIFT })
    })?;
    Ok(Next::Go(find_paths))
}

fn copy_values<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| {
        *solver.next_values.at_mut(state)? = *solver.values.at(state)?;
        Ok(false)
    })?;
    Ok(Next::Go(raise))
}

/// Raises the upper values until no action can gain. None need pass its reward plus its best
/// successor's value, which stops rounding from ratcheting round a cycle of zero rewards.
fn raise<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state| {
        let (own, spare) =
            (*solver.next_values.at(state)?, T::ROUNDOFF * solver.model.largest_reward);
        let mut upper = own;
        for pair in solver.model.pairs_of(state).ok_or(Error::OutOfRange)? {
            let row = solver.model.row(pair)?;
            let outlook = Outlook::new(&row, solver.next_values, state)?;
            if outlook.gain + outlook.error > T::ZERO {
                let ceiling = sum_up(row.reward, outlook.best_successor);
                upper = upper
                    .larger(sum_up(own, outlook.gain + outlook.error + spare).smaller(ceiling));
            }
        }
        *solver.next_values.at_mut(state)? = upper;
        Ok(upper > own)
    })?;
    Ok(Next::Go(if changed { raise } else { measure_gap }))
}

fn measure_gap<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state| {
        let gap = sum_up(*solver.next_values.at(state)?, -*solver.values.at(state)?);
        solver.sweep.residuals.include(gap);
        Ok(false)
    })?;
    solver.bound = solver.sweep.residuals.high;
    solver.finish()
}
