//! Estimated values, and what every method of finding them needs.

use surmise::Real;
use surmise::internal::Arithmetic;
use surmise::mdp::MdpView;
use surmise::mdp::internal::Row;

use super::pace::{Changes, Goal};

/// Past this much work a sweep, a model comes from main memory.
pub const LARGEST_CACHED: u64 = 1 << 20;
/// The residuals that are left by sweeps that met a goal may be so many times that goal.
pub const LEEWAY: f64 = 2.0;

pub struct Estimate {
    pub values: Vec<f64>,
    pub sweeps: u32,
}

impl Estimate {
    pub fn if_finite(self) -> Option<Self> {
        self.values.iter().all(|value| value.is_finite()).then_some(self)
    }

    /// Whether a sweep of value iteration would change the values little enough.
    pub fn meets<T: Real>(&self, model: MdpView<T>, goal: Goal) -> bool {
        let (mut changes, discount) = (Changes::default(), 1.0 - model.stopping().to_f64());
        for (state, &own) in self.values.iter().enumerate() {
            let worth = |row: Row<T>| {
                let terms = row.outcomes().map(|(next, p)| p.to_f64() * (self.values[next] - own));
                row.reward.to_f64() + discount * (own + terms.sum::<f64>())
            };
            changes.include(own, rows(model, state).map(worth).reduce(f64::larger).unwrap_or(0.0));
        }
        changes.largest <= LEEWAY * changes.enough(goal)
    }
}

pub fn rows<T: Real>(model: MdpView<'_, T>, state: usize) -> impl Iterator<Item = Row<'_, T>> {
    model.pairs_of(state).unwrap_or_default().filter_map(move |pair| model.row(pair).ok())
}
