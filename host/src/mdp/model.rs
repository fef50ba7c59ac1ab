//! An MDP in full precision, with a reward on each transition.

use serde_json::{Value, json};
use surmise::Real;

use crate::input::{NameList, narrow_probability};
use crate::{CompileOptions, Compiled, Error, ModelKind, Result};

/// One outcome of taking an action in a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    pub state: u32,
    pub action: u32,
    pub next: u32,
    pub probability: f64,
    pub reward: f64,
}

/// An MDP. A pair with no transitions is unavailable, and a state with none is terminal.
#[derive(Clone, Debug, Default)]
pub struct Mdp {
    pub states: NameList,
    pub actions: NameList,
    /// In order of state, action and next state. Each pair's probabilities are positive and
    /// sum to 1. A next state may repeat, with another reward.
    pub transitions: Vec<Transition>,
    /// The file's own discount, if its format has one.
    pub discount: Option<f64>,
    /// Whether the file gave costs, which are stored as negative rewards.
    pub costs: bool,
}

impl Mdp {
    /// The transitions of each available pair.
    pub fn pairs(&self) -> impl Iterator<Item = &[Transition]> {
        self.transitions.chunk_by(|a, b| (a.state, a.action) == (b.state, b.action))
    }

    /// The transitions of one pair, which has none if it is not available.
    pub fn outcomes(&self, state: usize, action: usize) -> &[Transition] {
        let place = |action: usize| {
            self.transitions
                .partition_point(|t| (t.state as usize, t.action as usize) < (state, action))
        };
        &self.transitions[place(action)..place(action + 1)]
    }

    pub fn is_terminal(&self, state: usize) -> bool {
        self.transitions.binary_search_by_key(&state, |t| t.state as usize).is_err()
    }

    /// A reward or a value in the file's own terms, which may be costs.
    pub fn as_written(&self, reward: f64) -> f64 {
        if self.costs { 0.0 - reward } else { reward }
    }

    /// A pair, for messages.
    pub fn describe(&self, pair: &Transition) -> String {
        self.describe_pair(pair.state, pair.action)
    }

    pub(super) fn describe_pair(&self, state: u32, action: u32) -> String {
        format!("state {}, action {}", self.states[state as usize], self.actions[action as usize])
    }

    /// The structure and numbers for [`surmise::mdp::MdpView::from_parts`].
    pub fn parts<T: Real>(&self, discount: f64) -> Result<(Vec<u32>, Vec<T>)> {
        super::check_discount(discount)?;
        let mut pair_ends = vec![0; self.states.len()];
        let (mut pairs, mut successors) = (Vec::new(), Vec::with_capacity(self.transitions.len()));
        let (mut rewards, mut probabilities) =
            (Vec::new(), Vec::with_capacity(self.transitions.len()));
        for pair in self.pairs() {
            for same in pair.chunk_by(|a, b| a.next == b.next) {
                let probability = same.iter().map(|t| t.probability).sum();
                probabilities
                    .push(narrow_probability::<T>(probability, || self.describe(&pair[0]))?);
                successors.push(same[0].next);
            }
            let reward = T::from_f64(pair.iter().map(|t| t.probability * t.reward).sum());
            if !reward.is_finite() {
                return Err(Error::new(
                    "limit",
                    format!("the reward of {} overflows", self.describe(&pair[0])),
                ));
            }
            rewards.push(reward);
            pairs.extend([pair[0].action, successors.len() as u32]);
            pair_ends[pair[0].state as usize] = rewards.len() as u32;
        }
        for state in 1..pair_ends.len() {
            pair_ends[state] = pair_ends[state].max(pair_ends[state - 1]);
        }
        let sizes = [self.states.len(), self.actions.len(), rewards.len(), successors.len()]
            .map(|n| n as u32);
        let stopping = [T::from_f64(1.0 - discount)];
        Ok((
            [&sizes[..], &pair_ends, &pairs, &successors].concat(),
            [&stopping[..], &rewards, &probabilities].concat(),
        ))
    }
}

impl ModelKind for Mdp {
    fn noun(&self) -> &'static str {
        "an MDP"
    }

    fn facts(&self) -> Value {
        let with_actions = self.transitions.chunk_by(|a, b| a.state == b.state).count();
        let mut facts = json!({
            "kind": "mdp",
            "states": self.states.len(),
            "actions": self.actions.len(),
            "pairs": self.pairs().count(),
            "transitions": self.transitions.len(),
            "terminal_states": self.states.len() - with_actions,
        });
        if let Some(discount) = self.discount {
            facts["discount"] = discount.into();
        }
        facts
    }

    fn compile(&self, options: &CompileOptions) -> Result<Compiled> {
        super::compile::compile(self, options)
    }

    fn write(&self, extension: &str) -> Result<String> {
        if extension != "csv" {
            return Err(Error::new("unsupported", "an MDP can be saved only as .csv"));
        }
        Ok(super::table::write(self))
    }

    fn draw(&self) -> Result<String> {
        super::draw::svg(self)
    }
}
