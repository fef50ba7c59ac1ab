//! The value of a given policy. Its operator takes the optimal one's place in the sweep, and
//! each criterion's certificate holds as it stands.

use super::Solver;
use super::bellman::{Bellman, Choice, NO_PAIR, only};
use super::scan::Scan;
use super::solver::{Criterion, Next, Recipe, Stage, Step, Stop};
use crate::error::{At, require};
use crate::number::kernels;
use crate::work::budget::Budget;
use crate::{Error, Real, Result, UNLIMITED};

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

/// The mean gain of a randomised policy in one state, with its likeliest pair.
pub(super) fn mixed<T: Real>(
    bellman: &Bellman<'_, T>,
    weights: &[T],
    (values, state): (&[T], usize),
    scan: &mut Scan<T>,
    budget: &mut Budget,
) -> core::result::Result<Choice<T>, Stop> {
    let model = &bellman.model;
    let (pairs, weights) = (model.own_pairs(state)?, weights.at(state * model.actions as usize..)?);
    while let Some(piece) = scan.piece(model, &pairs, budget)? {
        let (weight, [change, mean, total, ..]) =
            (*weights.at(piece.row.action as usize)?, &mut scan.sums);
        if weight > T::ZERO
            && let Some(gain) = bellman.add_piece((values, state), &piece, change)?
        {
            *mean += weight * gain;
            *total += weight;
            scan.offer(piece.pair, weight);
        }
    }
    scan.is_open = false;
    let [_, mean, total, ..] = scan.sums;
    Ok(Choice { pair: scan.best.pair, gain: if total > T::ZERO { mean / total } else { T::ZERO } })
}

impl<T: Real> Solver<'_, T> {
    /// A synchronous sweep that keeps each state's pair.
    pub(super) fn back_up_policy(&mut self, budget: &mut Budget) -> core::result::Result<(), Stop> {
        self.back_up(
            budget,
            |bellman, _, pair| 2 + bellman.model.row_length(pair),
            #[inline(always)]
            |bellman, values, state, pair| bellman.given(values, state, pair),
            |bellman, at, pair, scan, budget| bellman.best_of(at, only(pair), scan, budget),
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
        |bellman, state, _| bellman.model.state_work(state).saturating_add(1),
        |bellman, values, state, _| {
            let (mut scan, mut paid) = (Scan::CLOSED, Budget::new(UNLIMITED));
            mixed(bellman, weights, (values, state), &mut scan, &mut paid).ok()
        },
        |bellman, at, _, scan, budget| mixed(bellman, weights, at, scan, budget),
    )?;
    Ok(Next::Go(solver.recipe.conclude))
}
