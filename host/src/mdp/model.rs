//! An MDP in full precision, with a reward on each transition.

use surmise::Real;
use surmise::mdp::internal::{Sizes, StructureWriter};

use super::parts::{self, Parts};
use crate::input::{NameList, narrow_probability};
use crate::{Error, Result, bail};

/// One outcome of taking an action in a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    pub state: u32,
    pub action: u32,
    pub next: u32,
    pub probability: f64,
    pub reward: f64,
}

/// One of the variables that make up a state.
#[derive(Clone, Debug, PartialEq)]
pub struct StateVariable {
    pub name: String,
    /// Those that the table has: numbers first and rising, then words as they first appear. A
    /// value's place in this list, and not the value itself, counts towards a state's number.
    pub values: Vec<String>,
}

/// A further column of numbers in an MDP's table.
#[derive(Clone, Debug, PartialEq)]
pub struct Cost {
    pub name: String,
    /// For each transition.
    pub amounts: Vec<f64>,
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
    /// Whether the file gave costs in place of rewards. They are stored as negative rewards.
    pub is_cost: bool,
    /// Empty unless the states are made of variables. Then `states` has every combination of their
    /// values, joined by commas, the first variable changing slowest; and perhaps `done` after them.
    pub variables: Vec<StateVariable>,
    /// The combinations that no row starts from or leads to, rising. They only fill the numbering.
    pub unused: Vec<u32>,
    /// Whether an image numbers the states and actions by their places, whatever their names.
    pub is_numbered_by_place: bool,
    /// What the transitions cost besides their reward. These count only under limits.
    pub costs: Vec<Cost>,
    /// The table's other columns, each with the reason why it is no cost.
    pub other_columns: Vec<(String, Error)>,
}

impl Mdp {
    /// The transitions of each available pair.
    pub fn pairs(&self) -> impl Iterator<Item = &[Transition]> {
        self.transitions.chunk_by(|a, b| (a.state, a.action) == (b.state, b.action))
    }

    /// The transitions of one pair, which has none if it is not available.
    pub fn outcomes(&self, state: usize, action: usize) -> &[Transition] {
        let key = |t: &Transition| (t.state as usize, t.action as usize);
        let place = |action: usize| self.transitions.partition_point(|t| key(t) < (state, action));
        &self.transitions[place(action)..place(action + 1)]
    }

    pub fn is_terminal(&self, state: usize) -> bool {
        self.transitions.binary_search_by_key(&state, |t| t.state as usize).is_err()
    }

    /// A reward or a value in the file's own terms, which may be costs.
    pub fn as_written(&self, reward: f64) -> f64 {
        if self.is_cost { 0.0 - reward } else { reward }
    }

    /// A pair, for messages.
    pub(super) fn describe_pair(&self, state: u32, action: u32) -> String {
        format!("state {}, action {}", self.states[state as usize], self.actions[action as usize])
    }

    /// The structure and numbers for [`surmise::mdp::MdpView::from_parts`].
    pub fn parts<T: Real>(&self, discount: f64) -> Result<Parts<T>> {
        fn by_successor(pair: &[Transition]) -> impl Iterator<Item = &[Transition]> {
            pair.chunk_by(|a, b| a.next == b.next)
        }
        let counts =
            self.pairs().fold((0, 0), |(n, m), pair| (n + 1, m + by_successor(pair).count()));
        self.write_parts(counts, discount, |structure, rewards, probabilities| {
            for pair in self.pairs() {
                let key = (pair[0].state, pair[0].action);
                let (index, places) = structure.add(key, by_successor(pair).map(|t| t[0].next))?;
                for (place, same) in places.zip(by_successor(pair)) {
                    let probability = same.iter().map(|t| t.probability).sum();
                    probabilities[place] =
                        narrow_probability(probability, || self.describe_pair(key.0, key.1))?;
                }
                let reward = pair.iter().map(|t| t.probability * t.reward).sum();
                rewards[index] = self.narrow_reward(reward, key)?;
            }
            Ok(())
        })
    }

    /// The parts of an MDP with these names, and so many pairs and transitions.
    pub(super) fn write_parts<T: Real>(
        &self,
        (pairs, transitions): (usize, usize),
        discount: f64,
        fill: impl FnOnce(&mut StructureWriter, &mut [T], &mut [T]) -> Result<()>,
    ) -> Result<Parts<T>> {
        let sizes =
            Sizes { states: self.states.len(), actions: self.actions.len(), pairs, transitions };
        parts::write(sizes, T::from_f64(1.0 - super::check_discount(discount)?), fill)
    }

    pub(super) fn narrow_reward<T: Real>(&self, reward: f64, pair: (u32, u32)) -> Result<T> {
        let narrow = T::from_f64(reward);
        if !narrow.is_finite() {
            bail!("limit", "the reward of {} overflows", self.describe_pair(pair.0, pair.1));
        }
        Ok(narrow)
    }
}
