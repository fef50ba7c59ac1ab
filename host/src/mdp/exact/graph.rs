//! A model as a graph that can be searched backwards.

use std::ops::Range;

use surmise::Real;
use surmise::mdp::MdpView;

/// An action in a state.
pub struct Pair {
    pub state: usize,
    pub action: u32,
    pub reward: f64,
    moves: Range<usize>,
}

pub struct Graph {
    pub pairs: Vec<Pair>,
    /// Each state's pairs.
    pub choices: Vec<Range<usize>>,
    /// Where each state's callers start, and where the last one's end.
    caller_starts: Vec<u32>,
    callers: Vec<u32>,
    moves: Vec<(u32, f64)>,
}

impl Graph {
    pub fn new<T: Real>(model: MdpView<T>) -> Self {
        let states = 0..model.states() as usize;
        let choices: Vec<_> = states.map(|s| model.pairs_of(s).unwrap_or_default()).collect();
        let sizes = model.sizes();
        let mut pairs = Vec::with_capacity(sizes.pairs);
        let mut moves = Vec::with_capacity(sizes.transitions);
        let mut caller_starts = vec![0; sizes.states + 1];
        for (state, own) in choices.iter().enumerate() {
            for row in own.clone().filter_map(|pair| model.row(pair).ok()) {
                let start = moves.len();
                for (next, probability) in row.outcomes().filter(|outcome| outcome.0 != state) {
                    moves.push((next as u32, probability.to_f64()));
                    caller_starts[next] += 1;
                }
                let (action, reward) = (row.action, row.reward.to_f64());
                pairs.push(Pair { state, action, reward, moves: start..moves.len() });
            }
        }
        // Each count becomes an end, which filling from the back moves to the start.
        (1..caller_starts.len()).for_each(|state| caller_starts[state] += caller_starts[state - 1]);
        let mut callers = vec![0; moves.len()];
        for (index, pair) in pairs.iter().enumerate().rev() {
            for &(next, _) in &moves[pair.moves.clone()] {
                caller_starts[next as usize] -= 1;
                callers[caller_starts[next as usize] as usize] = index as u32;
            }
        }
        Self { pairs, choices, caller_starts, callers, moves }
    }

    /// The pairs of other states that can lead to a state.
    pub fn callers(&self, state: usize) -> &[u32] {
        &self.callers[self.caller_starts[state] as usize..self.caller_starts[state + 1] as usize]
    }

    /// Whether no action leaves a state.
    pub fn is_goal(&self, state: usize) -> bool {
        self.choices[state].clone().all(|pair| self.moves(pair).is_empty())
    }

    pub fn states(&self) -> usize {
        self.choices.len()
    }

    /// The other states that a pair leads to. As in the core, staying put takes up the rest.
    pub fn moves(&self, pair: usize) -> &[(u32, f64)] {
        &self.moves[self.pairs[pair].moves.clone()]
    }

    /// The work units in a visit to every state.
    pub fn work(&self) -> usize {
        self.states() + self.pairs.len() + self.moves.len()
    }

    /// The pair with the highest reward now, unless the state is terminal.
    pub fn greedy(&self, state: usize) -> Option<usize> {
        let by_reward =
            |&a: &usize, &b: &usize| self.pairs[a].reward.total_cmp(&self.pairs[b].reward);
        self.choices[state].clone().rev().max_by(by_reward)
    }
}
