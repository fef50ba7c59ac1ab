//! A finite horizon, by backward induction: one synchronous sweep for each step.

use super::bellman::NO_PAIR;
use super::solver::{Criterion, Next, Recipe, Step};
use super::{MdpView, Solver};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

impl<'a, T: Real> Solver<'a, T> {
    /// Maximises the sum of the next `steps` rewards, under the model's discount, which may
    /// be 1. [`action`](Self::action) gives the first step's. A horizon that would take more than
    /// some 10¹⁰ units is [`Error::TooLarge`].
    pub fn horizon(model: MdpView<'a, T>, steps: u32, memory: &'a mut [Word]) -> Result<Self> {
        require(steps > 0, Error::BadArgument)?;
        // Keeping a step's actions is a second pass.
        require(steps <= Self::pass_limit(&model) / 2, Error::TooLarge)?;
        let recipe = Recipe::value_iteration(Criterion::Horizon, end_step);
        Self::with_recipe(model, Recipe { steps, absolute: true, ..recipe }, memory)
    }

    /// The extra memory that [`keep_schedule`](Self::keep_schedule) needs.
    pub const fn schedule_words(states: usize, steps: usize) -> usize {
        words_for::<u32>(states.saturating_mul(steps))
    }

    /// Keeps the actions of every step to the horizon, and starts again.
    pub fn keep_schedule(&mut self, extra: &'a mut [Word]) -> Result<()> {
        require(self.recipe.criterion == Criterion::Horizon, Error::Unsupported)?;
        let entries = self.policy.len().saturating_mul(self.recipe.steps as usize);
        self.list = Arena::new(extra).take_as_found(entries)?;
        self.restart();
        Ok(())
    }

    /// The best action when so many steps are left, from 1 to the horizon. Gives
    /// [`Error::OutsidePlan`] without [`keep_schedule`](Self::keep_schedule).
    pub fn action_at(&self, steps_left: u32, state: u32) -> Result<u32> {
        let kept = self.recipe.criterion == Criterion::Horizon && !self.list.is_empty();
        require(kept, Error::OutsidePlan)?;
        require((1..=self.recipe.steps).contains(&steps_left), Error::OutOfRange)?;
        self.value(state)?;
        let pair = *self.list.at((steps_left - 1) as usize * self.policy.len() + state as usize)?;
        require(pair != NO_PAIR, Error::NoAction)?;
        Ok(self.model.pairs.at(pair as usize)?.action)
    }
}

fn end_step<T: Real>(solver: &mut Solver<'_, T>, _: &mut Budget) -> Step<T> {
    let earlier = if solver.sweep.rounds == 0 { T::ZERO } else { solver.bound };
    let noise = solver.noise(solver.sweep.residuals.magnitude());
    solver.bound = (solver.model.discount() * earlier + noise).next_up();
    solver.adopt();
    require((solver.bound + solver.sweep.source.magnitude()).is_finite(), Error::NotFinite)?;
    Ok(Next::Go(keep_actions))
}

fn keep_actions<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    if !solver.list.is_empty() {
        solver.pass(budget, |solver, state, _| {
            let row = (solver.sweep.rounds - 1) as usize * solver.policy.len();
            *solver.list.at_mut(row + state)? = *solver.policy.at(state)?;
            Ok(false)
        })?;
    }
    solver.ready = solver.sweep.rounds == solver.recipe.steps;
    if solver.ready { solver.finish() } else { Ok(Next::Go(solver.recipe.backup)) }
}
