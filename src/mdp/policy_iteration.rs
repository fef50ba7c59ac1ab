//! Policy iteration (Howard 1960), and its modified form (Puterman and Shin 1978).
//!
//! Value iteration's sweep is the improvement step. Between two of them, sweeps that keep each
//! state's action evaluate the greedy policy, at a fraction of the cost. The run ends on a
//! certificate, never because the policy stood still, so actions that tie cannot make it cycle.

use super::sweep::Sweeper;
use crate::Real;
use crate::work::budget::{Budget, Flow};

/// The most sweeps in one full evaluation. A multichain policy's would never end.
const LONGEST_EVALUATION: u32 = 1_000;
/// A partial evaluation stops once its residuals have narrowed to this share.
const PARTIAL_SHARE: f32 = 0.02;

#[derive(Clone, Copy, Debug)]
pub(super) struct PolicyIteration {
    /// The most sweeps in a partial evaluation, or 0 for full ones.
    partial_sweeps: u32,
    sweeps_made: u32,
}

impl PolicyIteration {
    pub fn new(partial_sweeps: u32) -> Self {
        Self { partial_sweeps, sweeps_made: 0 }
    }

    pub fn restart(&mut self) {
        self.sweeps_made = 0;
    }

    /// Leaves the policy's values as the sweeper's guess.
    pub fn evaluate<T: Real>(
        &mut self,
        sweeper: &mut Sweeper<T>,
        last_width: T,
        wanted_width: T,
        budget: &mut Budget,
    ) -> Flow {
        let (most_sweeps, narrow_enough) = match self.partial_sweeps {
            0 => (LONGEST_EVALUATION, wanted_width),
            sweeps => (sweeps, wanted_width.larger(T::from_f32(PARTIAL_SHARE) * last_width)),
        };
        while self.sweeps_made < most_sweeps {
            sweeper.sweep_policy(budget)?;
            core::mem::swap(&mut sweeper.guess, &mut sweeper.tables.spare);
            (sweeper.has_guess, self.sweeps_made) = (true, self.sweeps_made + 1);
            if sweeper.turn().width() <= narrow_enough {
                break;
            }
        }
        self.restart();
        Ok(())
    }
}
