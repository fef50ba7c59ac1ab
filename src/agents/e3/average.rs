//! Planning for the mean reward over T steps.
//!
//! A round is T synchronous sweeps from nothing: sweep k gives the values with k steps to go. The
//! last writes the agent's own values, so that it always acts on a whole plan, with a receding
//! horizon, while the next round is worked out.

use super::models::Models;
use crate::agents::replanner::{Replanner, Valuation};
use crate::budget::Budget;
use crate::error::At;
use crate::{Error, Progress, Real, Result};

/// Two arrays of values, which take turns to be written.
#[derive(Debug)]
pub(super) struct Rounds<'a, T> {
    pub values: &'a mut [[T; 2]],
}

impl<T: Real> Rounds<'_, T> {
    pub fn run(
        &mut self,
        planner: &mut Replanner<T, 2>,
        models: &Models<T>,
        budget: u32,
    ) -> Result<Progress> {
        let mut budget = Budget::new(budget);
        while !planner.sweep.settled {
            if !budget.spend(planner.backup_work) {
                return Ok(Progress::Pending);
            }
            self.advance(planner, models)?;
        }
        Ok(Progress::Done)
    }

    /// Backs up the state under the cursor.
    fn advance(&mut self, planner: &mut Replanner<T, 2>, models: &Models<T>) -> Result<()> {
        let (state, steps) = (planner.sweep.cursor, planner.sweep.count);
        let (models, is_last) = (models.with_steps(steps), steps >= models.mixing_time - 1);
        let (even, odd) =
            self.values.split_at_mut_checked(planner.values.len()).ok_or(Error::OutOfRange)?;
        let (target, source) = if steps % 2 == 0 { (even, odd) } else { (odd, even) };
        if (state, steps) == (0, 0) {
            planner.sweep.moved = false;
        }
        let allowed = planner.counts.last_mask(state);
        let new = match allowed {
            _ if steps == 0 => [T::ZERO; 2],
            Some(allowed) => models.back_up(&planner.counts, source, state, allowed)?,
            None => models.unknown(),
        };
        if allowed.is_some() {
            planner.sweep.extreme = planner.sweep.extreme.smaller(new[0]);
        }
        let elsewhere =
            planner.advance().then(|| planner.take_extreme(T::ONE, models.unknown()[0]));
        let target = if is_last { &mut *planner.values } else { target };
        *target.at_mut(state as usize)? = new;
        if let Some(elsewhere) = elsewhere {
            *target.last_mut().ok_or(Error::OutOfRange)? = elsewhere;
            planner.sweep.count = if is_last { 0 } else { steps + 1 };
            planner.sweep.settled = is_last && !planner.sweep.moved;
        }
        planner.habits.note_change();
        Ok(())
    }
}
