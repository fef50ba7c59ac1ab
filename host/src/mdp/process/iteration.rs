//! Policy iteration from any policy, for rewards that change from one call to the next.

use super::sparse::typical_size;
use super::{Equations, Process};
use crate::mdp::refusal::{Outcome, Refusal};
use crate::watch::checkpoint;

/// A gain is clear if it is this large beside the values: after elimination, and after sweeps.
const CLEAR_GAINS: [f64; 2] = [1e-13, 1e-11];

/// Each state's pair, and what that policy was last worth.
#[derive(Clone)]
pub struct Iteration {
    pub policy: Vec<u32>,
    /// For the average reward, less a constant.
    pub values: Vec<f64>,
}

impl Iteration {
    pub fn new(process: &Process) -> Self {
        Self { policy: process.first_policy.clone(), values: vec![0.0; process.states()] }
    }

    /// Makes the policy the best in every state. A pair whose reward is −∞ is never taken.
    pub fn optimise(&mut self, process: &Process, rewards: &[f64]) -> Outcome<()> {
        for (state, own) in self.policy.iter_mut().enumerate() {
            if rewards[*own as usize] == f64::NEG_INFINITY {
                let allowed = process.choices(state).find(|&pair| rewards[pair].is_finite());
                *own = allowed.map_or(*own, |pair| pair as u32);
            }
        }
        let (mut wariness, mut is_first) = (1.0, true);
        loop {
            checkpoint();
            let equations = process.following(&self.policy);
            if let Some(state) = equations.endless_state() {
                // Only clear gains were taken, so a cycle that they closed must pay.
                return Err(Refusal::Pays(process.original(state) as u32));
            }
            let (values, shift) = self.evaluate(process, &equations, rewards)?;
            let clear = wariness * CLEAR_GAINS[usize::from(!equations.is_eliminated())];
            let floor = if equations.is_eliminated() { 0.0 } else { typical_size(&values) };
            // Values can only rise, so one that fell shows that rounding has passed for a gain.
            let fell = |(new, old): (&f64, &f64)| old - new > clear * (new.abs() + floor);
            if !is_first && shift == 0.0 && values.iter().zip(&self.values).any(fell) {
                wariness *= 2.0;
            }
            (self.values, is_first) = (values, false);
            if !self.improve(process, |pair| rewards[pair] - shift, (clear, floor))? {
                process.keep_resting(&mut self.policy);
                return Ok(());
            }
        }
    }

    /// The values, and what was taken from every reward to keep them small.
    fn evaluate(
        &self,
        process: &Process,
        equations: &Equations,
        rewards: &[f64],
    ) -> Outcome<(Vec<f64>, f64)> {
        let own = |shift| self.policy.iter().map(|&pair| rewards[pair as usize] - shift).collect();
        let totals = |own: Vec<f64>| equations.totals(&own, self.values.clone());
        let values = totals(own(0.0))?;
        if let Some(state) = values.iter().position(|value| !value.is_finite()) {
            return Err(Refusal::Overflow(process.original(state) as u32));
        }
        if process.can_sweep() {
            return Ok((values, 0.0));
        }
        let average = process.step_weight() * values[0];
        Ok((totals(own(average))?, average))
    }

    /// One sweep in place, so that a gain reaches the states before it at once. Tells whether the
    /// policy changed.
    fn improve(
        &mut self,
        process: &Process,
        reward: impl Fn(usize) -> f64,
        (clear, floor): (f64, f64),
    ) -> Outcome<bool> {
        let mut has_changed = false;
        for state in 0..process.states() {
            // What a pair is worth if it is taken until the state is left, and that sum's size.
            let worth = |pair: usize| {
                let (mut sum, mut size) = (reward(pair), reward(pair).abs());
                for &(next, probability) in process.moves(pair) {
                    let term = probability * self.values[next as usize];
                    (sum, size) = (sum + term, size + term.abs());
                }
                (sum / process.pairs[pair].leaving, size / process.pairs[pair].leaving)
            };
            let own = self.policy[state] as usize;
            let (mut best, own_size) = worth(own);
            for pair in process.choices(state).filter(|&pair| pair != own) {
                let (value, size) = worth(pair);
                if value == f64::INFINITY {
                    return Err(Refusal::Pays(process.original(state) as u32));
                }
                if value > best + clear * (size + own_size + floor) {
                    (self.policy[state], best, has_changed) = (pair as u32, value, true);
                }
            }
            self.values[state] = best;
        }
        Ok(has_changed)
    }
}
