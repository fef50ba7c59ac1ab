//! A bound on the total reward from one look at the model, where every step but the last has a cost.
//!
//! Give each pair the *toll* w = C·P(goal) − r, with C so large that all tolls are positive. For
//! any values V that are 0 at the goals, let N = C − V, and 0 at the goals. A pair whose gain is
//! g = r + P·V − V lowers N by w + g in the mean. If every pair has g ≤ ρ·w, and each state has one
//! with g ≥ −ρ·w, for some ρ < 1, then with ε = ρ/(1 − ρ):
//!
//! - no pair gains from V + ε·N, so no policy earns more;
//! - the chosen pairs lower N, so they reach a goal, and none loses from V − ε·N, so they earn that.

use surmise::Real;
use surmise::mdp::MdpView;
use surmise::mdp::internal::Row;

use super::values::{Estimate, rows};
use crate::math::Limit;
use crate::mdp::{Method, Solution};

/// With no tolerance given, the largest ε that is accepted.
const LOOSEST: f64 = 1e-10;

pub struct Tolls {
    is_goal: Vec<bool>,
    /// C, and the smallest toll.
    height: f64,
    least_toll: f64,
}

impl Tolls {
    /// `None` if a goal is not worth 0, or if a pair that cannot reach one at once has no cost.
    pub fn of<T: Real>(model: MdpView<T>) -> Option<Self> {
        let states = 0..model.states() as usize;
        let is_goal = states.clone().map(|state| model.is_goal(state)).collect();
        let mut tolls = Self { is_goal, height: 0.0, least_toll: f64::INFINITY };
        let mut last_steps = Vec::new();
        for state in states {
            if tolls.is_goal[state] {
                let best = rows(model, state).map(|row| row.reward).reduce(T::larger);
                best.is_none_or(|best| best == T::ZERO).then_some(())?;
                continue;
            }
            for row in rows(model, state) {
                match row.reward.to_f64() {
                    cost if cost < 0.0 => tolls.least_toll = tolls.least_toll.at_most(-cost),
                    prize => {
                        last_steps.push((prize, Some(tolls.ending(&row)).filter(|&p| p > 0.0)?))
                    }
                }
            }
        }
        let needed = |&(prize, ending): &(f64, f64)| (prize + tolls.least_toll) / ending;
        tolls.height = 2.0 * last_steps.iter().map(needed).fold(0.0, f64::at_least);
        (tolls.height + tolls.least_toll).is_finite().then_some(tolls)
    }

    /// The chance that a pair leads to a goal.
    fn ending<T: Real>(&self, row: &Row<T>) -> f64 {
        row.outcomes().filter(|outcome| self.is_goal[outcome.0]).map(|own| own.1.to_f64()).sum()
    }

    /// The residual that proves a tolerance, for values of up to this size.
    pub fn residual_for(&self, tolerance: f64, size: f64) -> f64 {
        self.least_toll * (tolerance / (self.height + size)).at_most(0.25)
    }

    /// The values with their policy and bounds, if those meet the tolerance.
    pub fn prove<T: Real>(
        &self,
        model: MdpView<T>,
        Estimate { values, sweeps }: &Estimate,
        tolerance: f64,
    ) -> Option<Solution> {
        let mut values = values.clone();
        values.iter_mut().zip(&self.is_goal).filter(|own| *own.1).for_each(|own| *own.0 = 0.0);
        let (mut policy, mut ratio) = (Vec::with_capacity(values.len()), 0.0);
        for (state, &own) in values.iter().enumerate() {
            if self.is_goal[state] {
                policy.push(
                    rows(model, state).find(|row| row.reward == T::ZERO).map(|row| row.action),
                );
                continue;
            }
            // The action that surely loses least, beside its toll.
            let mut best = (None, f64::NEG_INFINITY);
            for row in rows(model, state) {
                let reward = row.reward.to_f64();
                let (mut gain, mut size) = (reward, reward.abs());
                for (next, probability) in row.outcomes() {
                    let term = probability.to_f64() * (values[next] - own);
                    (gain, size) = (gain + term, size + term.abs());
                }
                let rounding = (row.successors.len() + 4) as f64 * f64::EPSILON;
                let error = rounding * size + f64::MIN_POSITIVE;
                let ending = if self.height > 0.0 { self.ending(&row) } else { 0.0 };
                let toll = (self.height * ending - reward) * (1.0 - 2.0 * rounding);
                error.is_finite().then_some(())?;
                ratio = ((gain + error) / toll).at_least(ratio);
                if (gain - error) / toll > best.1 {
                    best = (Some(row.action), (gain - error) / toll);
                }
            }
            ratio = (-best.1).at_least(ratio);
            policy.push(best.0);
        }
        // The last factor covers the rounding here and in the errors.
        let share = ratio / (1.0 - ratio) * (1.0 + 16.0 * f64::EPSILON);
        let error = |(value, &is_goal): (&f64, _)| {
            if is_goal { 0.0 } else { share * (self.height - value) }
        };
        let errors = values.iter().zip(&self.is_goal).map(error).collect();
        let solution =
            Solution { values, policy, errors, ..Solution::new(Method::InPlace, sweeps + 1) };
        let is_close =
            if tolerance > 0.0 { solution.error_bound() <= tolerance } else { share <= LOOSEST };
        (ratio <= 0.5 && is_close).then_some(solution)
    }
}
