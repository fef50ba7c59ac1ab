//! Planning for the mean reward over T steps.
//!
//! A round is T synchronous sweeps from nothing: sweep k gives the values with k steps to go, and
//! two arrays take turns to hold them. The last writes the agent's own values, so that it always
//! acts on a whole plan, with a receding horizon, while the next round is worked out.

use super::models::Models;
use crate::agents::counting::replanner::Replanner;
use crate::error::At;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real};

pub(super) const ARRAYS: usize = 2;

/// Plans until a whole round has passed with no change to the model.
pub(super) fn run<T: Real>(
    planner: &mut Replanner<T, Models<T>>,
    models: &Models<T>,
    budget: &mut Budget,
) -> Flow {
    let Replanner { model, plan, habits, .. } = planner;
    while !plan.sweep.settled {
        let (state, steps) = (plan.sweep.cursor, plan.sweep.count);
        let (models, is_last) = (models.with_steps(steps), steps >= models.mixing_time - 1);
        let (even, odd) = plan.rounds.split_at_mut(plan.rounds.len() / ARRAYS);
        let (earlier, later) = if steps.is_multiple_of(2) { (odd, even) } else { (even, odd) };
        plan.backup.resume((model, state), &(&models, earlier), budget)?;
        let new = &mut plan.backup.values;
        if steps == 0 {
            *new = [T::ZERO; 3];
            plan.sweep.moved &= state > 0;
        }
        let later = if is_last { &mut *plan.values } else { later };
        *later.at_mut(state as usize)? = *new;
        habits.note_change();
        if plan.sweep.advance(model, &models, new) {
            *later.last_mut().ok_or(Error::OutOfRange)? = *new;
            let sweep = &mut plan.sweep;
            (sweep.count, sweep.owed) = if is_last { (0, 0) } else { (steps + 1, sweep.owed) };
            sweep.settled = is_last && !sweep.moved;
        }
    }
    Ok(())
}
