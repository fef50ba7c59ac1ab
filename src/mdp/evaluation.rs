//! The value of a given policy. Its operator takes the optimal one's place in the sweep, and
//! each criterion's certificate holds as it stands.

use super::bellman::NO_PAIR;
use super::sweep::{Actions, Sweeper, Tables};
use crate::error::{At, require};
use crate::number::kernels;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// Makes every sweep take `actions[state]`. A refusal changes nothing.
pub(super) fn follow<T: Real>(sweeper: &mut Sweeper<T>, actions: &[u32]) -> Result<()> {
    let (model, policy) = (&sweeper.tables.model, &mut *sweeper.tables.policy);
    require(actions.len() == policy.len(), Error::BadArgument)?;
    let pairs = actions.iter().enumerate().map(|(state, &action)| {
        if model.is_terminal(state) {
            return Ok(NO_PAIR);
        }
        model.find_pair(state as u32, action).map(|pair| pair as u32)
    });
    pairs.clone().try_for_each(|pair| pair.map(drop))?;
    for (slot, pair) in policy.iter_mut().zip(pairs) {
        *slot = pair?;
    }
    sweeper.actions = Actions::Given;
    sweeper.sweep = |sweeper, budget| sweeper.sweep_policy(budget);
    Ok(())
}

/// Likewise, for a row of `weights` over all actions in each state.
pub(super) fn follow_randomised<'a, T: Real>(
    sweeper: &mut Sweeper<'a, T>,
    weights: &'a [T],
) -> Result<()> {
    let model = &sweeper.tables.model;
    let (states, actions) = (model.states() as usize, model.actions as usize);
    require(actions.checked_mul(states) == Some(weights.len()), Error::BadArgument)?;
    let mut reward_size = T::ZERO;
    for state in (0..states).filter(|&state| !model.is_terminal(state)) {
        let row = weights.at(state * actions..(state + 1) * actions)?;
        kernels::distribution_sum(row)?;
        let mut size = T::ZERO;
        for (action, &weight) in row.iter().enumerate().filter(|(_, p)| **p > T::ZERO) {
            size += weight * model.rewards.at(model.find_pair(state as u32, action as u32)?)?.abs();
        }
        reward_size = reward_size.larger(size);
    }
    sweeper.actions = Actions::Randomised { weights, reward_size };
    sweeper.sweep = |sweeper, budget| sweep_randomised(sweeper, budget);
    Ok(())
}

/// Writes each state's mean over its actions to `spare`, and its likeliest pair to the policy.
fn sweep_randomised<T: Real>(sweeper: &mut Sweeper<T>, budget: &mut Budget) -> Flow {
    let (Actions::Randomised { weights, .. }, update) = (sweeper.actions, sweeper.update()) else {
        return Ok(());
    };
    let Sweeper { tables: Tables { model, values, spare, policy }, residuals, written, .. } =
        sweeper;
    sweeper.pass.each_state(budget, |state, scan, budget| {
        let choice = sweeper.backup.mixture(model, (values, state), weights, scan, budget)?;
        *spare.at_mut(state)? = update(*values.at(state)?, choice.score, residuals, written);
        *policy.at_mut(state)? = choice.pair;
        Ok(false)
    })?;
    Ok(())
}
