//! The states to name when a model has no answer.

use super::pass::Pass;
use super::sweep::Tables;
use crate::Real;
use crate::number::dither::GOLDEN;
use crate::work::budget::{Budget, Flow};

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

impl Fault {
    /// Follows the policy from both states, for as many steps as there are states. The first that
    /// was found may only lead to the cycle that is the cause.
    pub(super) fn walk_to_cause<T: Real>(
        &mut self,
        tables: &Tables<T>,
        pass: &mut Pass,
        budget: &mut Budget,
    ) -> Flow {
        pass.each_state(budget, |turn, _, _| {
            let step = |state: Option<u32>| follower(tables, state?, turn).or(state);
            *self = Self { loser: step(self.loser), winner: step(self.winner) };
            Ok(false)
        })?;
        Ok(())
    }
}

/// One of the states that the policy leads to from `state`, picked by a hash of `turn`.
fn follower<T: Real>(tables: &Tables<T>, state: u32, turn: usize) -> Option<u32> {
    let row = tables.model.row(*tables.policy.get(state as usize)? as usize).ok()?;
    let hash = (turn as u32).wrapping_mul(GOLDEN) >> 16;
    let first = (hash as usize).checked_rem(row.successors.len())?;
    let places = (first..row.successors.len()).chain(0..first).take(FOLLOWERS_TRIED);
    let possible = places.filter(|&place| row.probabilities.get(place) > Some(&T::ZERO));
    possible.filter_map(|place| row.successors.get(place).copied()).find(|&next| next != state)
}
