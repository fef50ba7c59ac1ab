//! The value of a given policy. Its operator takes the optimal one's place in the sweep, and
//! each criterion's certificate holds as it stands.

use super::bellman::{Backup, Choice, NO_PAIR};
use super::kernel::Kernel;
use super::model::MdpView;
use super::pass::Scan;
use super::sweep::{Actions, Operator, Sweeper};
use crate::error::{At, require};
use crate::number::kernels;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result, UNLIMITED};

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
    sweeper.sweep = |sweeper, budget| match sweeper.actions {
        Actions::Randomised { weights, .. } => sweeper.sweep_with(Mixture(weights), budget),
        _ => Ok(()),
    };
    Ok(())
}

/// The operator of a randomised policy.
#[derive(Clone, Copy)]
struct Mixture<'a, T>(&'a [T]);

impl<T: Real> Operator<T> for Mixture<'_, T> {
    fn work(self, model: &MdpView<T>, state: usize, _: u32) -> u32 {
        model.state_work(state).saturating_add(1)
    }

    fn whole(self, kernel: &Kernel<T>, at: (&[T], usize), _: u32) -> Option<Choice<T>> {
        let (mut backup, mut paid) = (Backup::NEW, Budget::new(UNLIMITED));
        backup.mixture(kernel.model, at, self.0, &mut Scan::default(), &mut paid).ok()
    }

    fn in_pieces(
        self,
        model: &MdpView<T>,
        at: (&[T], usize),
        _: u32,
        (backup, scan): (&mut Backup<T>, &mut Scan),
        budget: &mut Budget,
    ) -> Flow<Choice<T>> {
        backup.mixture(model, at, self.0, scan, budget)
    }
}
