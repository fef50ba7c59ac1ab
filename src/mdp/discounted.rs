//! The discounted reward, with a certified stop (MacQueen 1966).
//!
//! For any h, with d = Th − h and K = g/(1 − g), both the optimum and the value of the greedy
//! policy lie between Th + K·min d and Th + K·max d. The answer is the middle of that interval,
//! and the bound is its half width, widened for rounding. A sweep is linear in the transitions.

use super::solver::{Criterion, Next, Recipe, Step};
use super::{MdpView, Solver};
use crate::error::require;
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

/// The longest wait, in certificates, for a bound to shrink.
const LONGEST_PATIENCE: f32 = 1e5;
/// A span that stalls at more than this many times the noise has not converged.
const LONGEST_ECHO: f32 = 1e3;
/// Values count as no more than this many times the smallest, in choosing where to stop.
const WIDEST_RANGE: f32 = 1e3;

impl<'a, T: Real> Solver<'a, T> {
    /// Maximises the discounted reward. The model's discount must be below 1.
    pub fn new(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(model.stopping > T::ZERO, Error::BadArgument)?;
        Self::with_recipe(model, Recipe::value_iteration(Criterion::Discounted, certify), memory)
    }
}

fn certify<T: Real>(solver: &mut Solver<'_, T>, _: &mut Budget) -> Step<T> {
    let (shift, noise) = (solver.shift(), solver.noise(solver.sweep.residuals.magnitude()));
    let residuals = solver.adopt();
    let horizon = T::ONE / solver.model.stopping;
    let future = solver.model.discount() * horizon;
    let in_noise = residuals.span() <= T::TWO * noise;

    // Beside a terminal state, residuals that are only noise are no reason to move.
    let centre = if solver.model.has_terminals && in_noise { T::ZERO } else { residuals.centre() };
    let reach = (residuals.high - centre).larger(centre - residuals.low);
    let size = shift.abs() + horizon * residuals.magnitude() + solver.sweep.source.magnitude();
    solver.offset = shift + future * centre;
    solver.bound = future * reach + horizon * noise + T::from_u32(8) * T::ROUNDOFF * size;
    solver.ready = solver.bound.is_finite();
    require(solver.ready, Error::NotFinite)?;

    // One state with a huge penalty must not end the run before the smallest values are known.
    let values = solver.sweep.source;
    let smallest = (values.low + solver.offset).larger(-values.high - solver.offset);
    let smallest = smallest.larger(solver.model.reward_unit);
    let goal = solver.goal(size.smaller(T::from_f32(WIDEST_RANGE) * smallest));
    if solver.bound <= goal {
        return Ok(Next::Done);
    }
    solver.sweep.wanted_span = (goal * solver.model.stopping).larger(T::HALF * noise);
    // In exact arithmetic the span keeps shrinking, so a long wait means rounding.
    let stalled = solver.sweep.stalled_rounds();
    let patience = if in_noise {
        2 + solver.sweep.best_round / 4
    } else {
        16 + (T::TWO * horizon).smaller(T::from_f32(LONGEST_PATIENCE)).to_i32() as u32
    };
    if stalled < patience {
        let recipe = &solver.recipe;
        return Ok(Next::Go(if solver.sweep.plain { recipe.backup } else { recipe.resume }));
    }
    // Round a periodic chain, noise builds up over the horizon.
    let echo = horizon.smaller(T::from_f32(LONGEST_ECHO));
    if residuals.span() <= T::TWO * noise * echo {
        return solver.finish();
    }
    // Only value iteration is sure to shrink the span. Policy iteration can hold it up for as
    // many rounds as a path has steps.
    let sweep = &mut solver.sweep;
    require(!sweep.plain, Error::NotConverged)?;
    (sweep.plain, sweep.best_span) = (true, T::INFINITY);
    Ok(Next::Go(solver.recipe.backup))
}
