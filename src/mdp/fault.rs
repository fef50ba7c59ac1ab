//! The states to name when a model has no answer.

use super::Solver;
use super::solver::{Criterion, Step};
use crate::error::At;
use crate::work::budget::Budget;
use crate::{Error, Real, Result};

/// The transitions looked at in one step of a walk, to find one that leads on.
const FOLLOWERS_TRIED: usize = 4;

/// States that show why there is no answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fault {
    /// It never reaches an end, or its average is lower than the winner's.
    pub loser: Option<u32>,
    /// It lies on a cycle that does not lose, or its average is higher than the loser's.
    pub winner: Option<u32>,
}

impl<T: Real> Solver<'_, T> {
    /// After [`Error::Unbounded`], a state on a cycle that pays, or one that never reaches an end.
    /// After [`Error::Multichain`], one whose average is higher than another's. Otherwise
    /// [`Error::NotFound`].
    pub fn state_at_fault(&self) -> Result<u32> {
        let Fault { loser, winner } = self.fault();
        winner.or(loser).ok_or(Error::NotFound)
    }

    #[doc(hidden)]
    pub fn fault(&self) -> Fault {
        match self.outcome {
            Err(Error::Unbounded | Error::Multichain) => self.fault,
            _ => Fault::default(),
        }
    }

    /// One of the states that the policy leads to from `state`, picked by a hash of `turn`.
    fn follower(&self, state: u32, turn: usize) -> Option<u32> {
        let row = self.model.row(*self.policy.at(state as usize).ok()? as usize).ok()?;
        let hash = (turn as u32).wrapping_mul(0x9e37_79b9) >> 16;
        let first = (hash as usize).checked_rem(row.successors.len())?;
        let places = (first..row.successors.len()).chain(0..first).take(FOLLOWERS_TRIED);
        let possible = places.filter(|&place| row.probabilities.get(place) > Some(&T::ZERO));
        possible.filter_map(|place| row.successors.get(place).copied()).find(|&next| next != state)
    }
}

/// Ends the run, after following the policy from each state at fault for as many steps as there
/// are states. The first that was found may only lead to the cycle that is the cause.
pub(super) fn walk_to_cause<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, turn, _| {
        let step = |state: Option<u32>| solver.follower(state?, turn).or(state);
        solver.fault = Fault { loser: step(solver.fault.loser), winner: step(solver.fault.winner) };
        Ok(false)
    })?;
    let is_total = solver.recipe.criterion == Criterion::Total;
    Err(if is_total { Error::Unbounded } else { Error::Multichain }.into())
}
