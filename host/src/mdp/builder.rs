//! An MDP from a program's own numbers, under the rules for a table's.

use super::{Cost, Mdp, Transition};
use crate::input::{MAX_ENTRIES, normalize_row};
use crate::{Result, bail};

/// One thing that may follow an action.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub next: u32,
    pub probability: f64,
    /// Minus infinity marks an action that is not available.
    pub reward: f64,
    /// Where the caller keeps its costs.
    pub source: usize,
}

pub struct Builder {
    mdp: Mdp,
    /// Whether probabilities that are far from summing to 1 are rescaled.
    normalize: bool,
    /// For each state, whether it has an infinitely bad action and so far no other.
    is_barred: Vec<bool>,
    row: Vec<f64>,
}

impl Builder {
    /// `outline` has the names, and room is made for so many transitions.
    pub fn new(
        outline: Mdp,
        costs: &[String],
        transitions: usize,
        normalize: bool,
    ) -> Result<Self> {
        if transitions > MAX_ENTRIES {
            bail!("limit", "there are more than {MAX_ENTRIES} transitions");
        }
        let cost =
            |name: &String| Cost { name: name.clone(), amounts: Vec::with_capacity(transitions) };
        let (costs, is_barred) =
            (costs.iter().map(cost).collect(), vec![false; outline.states.len()]);
        let mdp = Mdp { transitions: Vec::with_capacity(transitions), costs, ..outline };
        Ok(Self { mdp, normalize, is_barred, row: Vec::new() })
    }

    /// Pairs come in order of state and then action. `amount` is given a cost's place and an
    /// outcome's `source`.
    pub fn add_pair(
        &mut self,
        (state, action): (u32, u32),
        outcomes: &mut [Outcome],
        amount: impl Fn(usize, usize) -> f64,
    ) -> Result<()> {
        let Self { mdp, normalize, is_barred, row } = self;
        let has_other = mdp.transitions.last().is_some_and(|last| last.state == state);
        if let Some(bad) = outcomes.iter().find(|o| o.reward.is_nan() || o.reward == f64::INFINITY)
        {
            bail!("model", "the reward of {} is {}", mdp.describe_pair(state, action), bad.reward);
        }
        if outcomes.iter().any(|own| own.probability > 0.0 && own.reward == f64::NEG_INFINITY) {
            is_barred[state as usize] = !has_other;
            return Ok(());
        }
        outcomes.sort_by_key(|outcome| outcome.next);
        row.clear();
        row.extend(outcomes.iter().map(|outcome| outcome.probability));
        normalize_row(row, *normalize, || mdp.describe_pair(state, action))?;
        is_barred[state as usize] = false;
        for (outcome, &probability) in outcomes.iter().zip(&*row).filter(|own| *own.1 > 0.0) {
            let (next, reward) = (outcome.next, outcome.reward + 0.0);
            mdp.transitions.push(Transition { state, action, next, probability, reward });
            for cost in 0..mdp.costs.len() {
                let amount = amount(cost, outcome.source);
                if !amount.is_finite() {
                    let (name, pair) = (&mdp.costs[cost].name, mdp.describe_pair(state, action));
                    bail!("model", "the cost {name:?} of {pair} is {amount}");
                }
                mdp.costs[cost].amounts.push(amount + 0.0);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Mdp> {
        if let Some(state) = self.is_barred.iter().position(|&is_barred| is_barred) {
            bail!(
                "model",
                "every action of state {:?} is infinitely bad; give it a finite one, or no outcomes if it is terminal",
                self.mdp.states[state]
            );
        }
        if self.mdp.transitions.is_empty() {
            bail!("model", "no state has an action");
        }
        Ok(self.mdp)
    }
}
