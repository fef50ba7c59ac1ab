//! Policy iteration (Howard 1960), and its modified form (Puterman and Shin 1978).
//!
//! Between certificates, sweeps that keep each state's action evaluate the greedy policy at a
//! fraction of a full sweep's cost. The run ends on a certificate, never because the policy
//! stood still, so actions that tie cannot make it cycle.

use super::Solver;
use super::solver::{Criterion, Next, Recipe, Step};
use crate::error::require;
use crate::memory::Arena;
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

/// The most sweeps in one full evaluation. A multichain policy's would never end.
const LONGEST_EVALUATION: u32 = 1_000;
/// A partial evaluation stops at this share of the last certificate's span.
const PARTIAL_SHARE: f32 = 0.02;

impl<'a, T: Real> Solver<'a, T> {
    /// Starts again, with policy iteration, for the discounted or the average reward. Each
    /// policy is evaluated by at most `evaluation_sweeps`, or if that is 0, to the tolerance.
    /// Takes [`extra_words`](Self::extra_words).
    pub fn use_policy_iteration(
        &mut self,
        evaluation_sweeps: u32,
        extra: &'a mut [Word],
    ) -> Result<()> {
        let applies = matches!(self.recipe.criterion, Criterion::Discounted | Criterion::Average);
        require(applies && !self.recipe.evaluating, Error::Unsupported)?;
        let states = self.values.len();
        self.guess = Arena::with_words(extra, Self::extra_words(states))?.take_as_found(states)?;
        let (first, steps) = (self.recipe.backup, evaluation_sweeps);
        self.recipe = Recipe { first, resume: evaluate, steps, absolute: false, ..self.recipe };
        self.restart();
        Ok(())
    }
}

fn evaluate<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.back_up_policy(budget)?;
    core::mem::swap(&mut solver.guess, &mut solver.next_values);
    let sweep = &mut solver.sweep;
    let span = sweep.turn().span();
    (sweep.guessing, sweep.inner) = (true, sweep.inner + 1);

    let (most, enough) = match solver.recipe.steps {
        0 => (LONGEST_EVALUATION, sweep.wanted_span),
        steps => (steps, sweep.wanted_span.larger(T::from_f32(PARTIAL_SHARE) * sweep.span)),
    };
    Ok(Next::Go(if span > enough && sweep.inner < most { evaluate } else { solver.recipe.backup }))
}
