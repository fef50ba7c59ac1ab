//! The value of a given policy. Its operator takes the optimal one's place in the sweep, and
//! each criterion's certificate holds as it stands.

use super::Solver;
use super::bellman::{Bellman, Choice, NO_PAIR};
use super::solver::{Criterion, Next, Recipe, Stage, Step};
use crate::budget::Budget;
use crate::error::{At, require};
use crate::{Error, Real, Result, kernels};

impl<'a, T: Real> Solver<'a, T> {
    /// Starts again, to evaluate the policy that takes `actions[state]`. The entry of a terminal
    /// state is ignored, and an action that is not available is [`Error::NoAction`]. Does not
    /// apply to the total reward.
    pub fn follow(&mut self, actions: &[u32]) -> Result<()> {
        require(self.recipe.criterion != Criterion::Total, Error::Unsupported)?;
        require(actions.len() == self.policy.len(), Error::BadArgument)?;
        let model = self.model;
        let pairs = actions.iter().enumerate().map(|(state, &action)| {
            if model.is_terminal(state) {
                return Ok(NO_PAIR);
            }
            model.find_pair(state as u32, action).map(|pair| pair as u32)
        });
        pairs.clone().try_for_each(|pair| pair.map(drop))?;
        for (slot, pair) in self.policy.iter_mut().zip(pairs) {
            *slot = pair?;
        }
        self.evaluate_with(back_up_given, &[], T::ZERO);
        Ok(())
    }

    /// Like [`follow`](Self::follow), for a row of probabilities over all actions in each state.
    /// [`action`](Self::action) then gives the likeliest.
    pub fn follow_randomised(&mut self, probabilities: &'a [T]) -> Result<()> {
        require(self.recipe.criterion != Criterion::Total, Error::Unsupported)?;
        let actions = self.model.actions as usize;
        let entries = actions.checked_mul(self.policy.len());
        require(entries == Some(probabilities.len()), Error::BadArgument)?;
        let mut mixed_reward = T::ZERO;
        for state in (0..self.policy.len()).filter(|&state| !self.model.is_terminal(state)) {
            let row = probabilities.at(state * actions..(state + 1) * actions)?;
            kernels::distribution_sum(row)?;
            let mut size = T::ZERO;
            for (action, &weight) in row.iter().enumerate().filter(|(_, p)| **p > T::ZERO) {
                let pair = self.model.find_pair(state as u32, action as u32)?;
                size += weight * self.model.rewards.at(pair)?.abs();
            }
            mixed_reward = mixed_reward.larger(size);
        }
        self.evaluate_with(back_up_randomised, probabilities, mixed_reward);
        Ok(())
    }

    fn evaluate_with(&mut self, backup: Stage<T>, weights: &'a [T], mixed_reward: T) {
        (self.weights, self.mixed_reward) = (weights, mixed_reward);
        self.recipe =
            Recipe { first: backup, backup, resume: backup, evaluating: true, ..self.recipe };
        self.restart();
    }

    /// Whether the policy ever takes this pair of `state`.
    pub(super) fn takes(&self, state: usize, pair: usize) -> Result<bool> {
        if self.weights.is_empty() {
            return Ok(*self.policy.at(state)? as usize == pair);
        }
        let entry =
            state * self.model.actions as usize + self.model.pairs.at(pair)?.action as usize;
        Ok(*self.weights.at(entry)? > T::ZERO)
    }
}

/// The mean gain of the policy in one state: by `weights`, or if there are none, of `pair`.
pub(super) fn followed<T: Real>(
    bellman: &Bellman<'_, T>,
    weights: &[T],
    values: &[T],
    state: usize,
    pair: u32,
) -> Option<Choice<T>> {
    let model = &bellman.model;
    if weights.is_empty() {
        return bellman.given(values, state, pair);
    }
    let row = weights.get(state * model.actions as usize..)?;
    let (mut gain, mut total, mut largest, mut likeliest) = (T::ZERO, T::ZERO, T::ZERO, NO_PAIR);
    for pair in model.pairs_of(state)? {
        let weight = *row.get(model.pairs.get(pair)?.action as usize)?;
        if weight == T::ZERO {
            continue;
        }
        gain += weight * bellman.given(values, state, pair as u32)?.gain;
        total += weight;
        if weight > largest {
            (largest, likeliest) = (weight, pair as u32);
        }
    }
    Some(Choice { pair: likeliest, gain: if total > T::ZERO { gain / total } else { T::ZERO } })
}

impl<T: Real> Solver<'_, T> {
    /// A synchronous sweep that keeps each state's pair.
    pub(super) fn back_up_policy(
        &mut self,
        budget: &mut Budget,
    ) -> core::result::Result<(), super::solver::Stop> {
        self.back_up(
            budget,
            |bellman, _, pair| 2 + bellman.model.row(pair as usize).map_or(0, |row| row.work()),
            #[inline(always)]
            |bellman, values, state, pair| bellman.given(values, state, pair),
        )
    }
}

fn back_up_given<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.back_up_policy(budget)?;
    Ok(Next::Go(solver.recipe.conclude))
}

fn back_up_randomised<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let weights = solver.weights;
    solver.back_up(
        budget,
        |bellman, state, _| bellman.model.state_work(state),
        |bellman, values, state, pair| followed(bellman, weights, values, state, pair),
    )?;
    Ok(Next::Go(solver.recipe.conclude))
}
