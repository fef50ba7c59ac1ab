//! Planning for the mean reward over T steps.
//!
//! A round is T synchronous sweeps from nothing: sweep k gives the values with k steps to go, and
//! two arrays take turns to hold them. The last writes the agent's own values, so that it always
//! acts on a whole plan, with a receding horizon, while the next round is worked out.

use super::models::Models;
use crate::agents::counting::Replanner;
use crate::error::At;
use crate::work::budget::Budget;
use crate::{Error, Progress, Real, Result};

pub(super) const ARRAYS: usize = 2;

/// Plans until a round has met no news, or the budget is spent.
pub(super) fn run<T: Real>(
    planner: &mut Replanner<T, 3>,
    models: &Models<T>,
    budget: u32,
) -> Result<Progress> {
    let mut budget = Budget::new(budget);
    while !planner.sweep.settled {
        let (state, steps) = (planner.sweep.cursor, planner.sweep.count);
        let (models, is_last) = (models.with_steps(steps), steps >= models.mixing_time - 1);
        let array = steps as usize % ARRAYS;
        let Some(new) = planner.back_up(&models, state, Some(1 - array), &mut budget)? else {
            return Ok(Progress::Pending);
        };
        if (state, steps) == (0, 0) {
            planner.sweep.moved = false;
        }
        let new = if steps == 0 { [T::ZERO; 3] } else { new };
        let (elsewhere, entries) = (planner.advance(&models, new), planner.values.len());
        let target = match is_last {
            true => &mut *planner.values,
            false => planner.rounds.at_mut(array * entries..)?.at_mut(..entries)?,
        };
        *target.at_mut(state as usize)? = new;
        if let Some(elsewhere) = elsewhere {
            *target.last_mut().ok_or(Error::OutOfRange)? = elsewhere;
            let sweep = &mut planner.sweep;
            (sweep.count, sweep.owed) = if is_last { (0, 0) } else { (steps + 1, sweep.owed) };
            sweep.settled = is_last && !sweep.moved;
        }
    }
    Ok(Progress::Done)
}
