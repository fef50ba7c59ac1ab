//! A model laid out for solving the equations of many policies, as limits on costs need.
//!
//! Every criterion becomes a total until an exit. A discount is a chance of an exit at each step, a
//! horizon is a copy of the states for each step, and the average is a discount very near 1.

mod equations;
mod iteration;
mod order;
mod rests;
mod sparse;

use std::cell::Cell;
use std::ops::Range;
use std::time::Instant;

pub use self::equations::Equations;
pub use self::iteration::Iteration;
use super::exact::{Ends, Graph, Halt};
use super::refusal::{Outcome, Refusal};
use super::{Criterion, Request, SearchLimit};
use crate::error;

/// The chance of an exit that stands for the average. The error is about this times the number of
/// steps in which the process forgets its start.
const AVERAGE_EXIT: f64 = 1e-10;
/// The most states, pairs and moves in all the steps to a horizon, which take about 1 GB.
const LARGEST_UNROLLED: usize = 1 << 25;
/// Up to this much work a sweep, elimination is tried before sweeps.
const SMALL: usize = 1 << 14;

/// An action in a state, or the choice to stop there.
pub struct Pair {
    /// The model's pair, unless the state is terminal.
    pub original: Option<u32>,
    /// Whether nothing more is earned or paid, whatever that pair does.
    pub stops: bool,
    pub exit: f64,
    /// The chance of an exit or of another state. Staying put takes up the rest.
    pub leaving: f64,
    moves: Range<u32>,
}

pub struct Process {
    criterion: Criterion,
    deadline: Option<Instant>,
    /// The model's states in the order of a sweep, and the place of each in that order. For a
    /// horizon they are repeated, the last step first.
    order: Vec<u32>,
    places: Vec<u32>,
    /// Where each state's pairs start, and where the last one's end. Every state has a pair.
    starts: Vec<u32>,
    pub pairs: Vec<Pair>,
    moves: Vec<(u32, f64)>,
    /// A policy that comes to an end.
    first_policy: Vec<u32>,
    /// For the total, by the model's states: whether no policy is sure to come to an end.
    traps: Vec<bool>,
    prefers_elimination: Cell<bool>,
}

/// How many copies of the states a criterion needs.
fn steps(criterion: Criterion) -> usize {
    if let Criterion::Horizon { steps, .. } = criterion { steps as usize } else { 1 }
}

impl Process {
    /// For the total, a pair of the graph must have the reward 0 only if it also costs nothing.
    pub fn new(graph: &Graph, request: &Request) -> Outcome<Self> {
        let (&Request { criterion, deadline, .. }, steps) = (request, steps(request.criterion));
        if steps > 1 && steps.saturating_mul(graph.work()) > LARGEST_UNROLLED {
            let most = (LARGEST_UNROLLED / graph.work()).max(1);
            return Err(Refusal::Other(error!(
                "limit",
                "with limits, a model of this size may have a --horizon of at most {most}; use --discount"
            )));
        }
        let ends =
            criterion.is_total().then(|| Ends::find(graph, &mut SearchLimit::until(deadline)));
        let mut ends = ends.transpose().map_err(|halt| match halt {
            Halt::Refused(refusal) => refusal,
            _ => Refusal::OutOfTime,
        })?;
        let stops = ends.as_mut().map(|ends| rests::stops(graph, ends));
        let may_stop = |state: usize| stops.as_ref().is_some_and(|stops| stops[state]);
        Ok(Self::in_order(
            graph,
            request,
            order::sweep_order(graph, 0, None),
            ends.as_ref(),
            may_stop,
        ))
    }

    /// In an order that carries the news of the highest reward a long way, or that suits rough
    /// `values`. For the total, the goals must be worth 0, be the only ends, and be within reach.
    pub fn for_sweeps(graph: &Graph, request: &Request, values: Option<&[f64]>) -> Self {
        let best = graph.pairs.iter().max_by(|a, b| a.reward.total_cmp(&b.reward));
        let order = order::sweep_order(graph, best.map_or(0, |pair| pair.state), values);
        let may_stop = |state| request.criterion.is_total() && graph.is_goal(state);
        Self::in_order(graph, request, order, None, may_stop)
    }

    fn in_order(
        graph: &Graph,
        &Request { criterion, deadline, .. }: &Request,
        order: Vec<u32>,
        ends: Option<&Ends>,
        may_stop: impl Fn(usize) -> bool,
    ) -> Self {
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(place, &state)| places[state as usize] = place);
        let has_horizon = matches!(criterion, Criterion::Horizon { .. });
        let mut process = Self {
            criterion,
            deadline,
            order,
            places,
            starts: vec![0],
            pairs: Vec::with_capacity(graph.pairs.len() + graph.states()),
            moves: Vec::with_capacity(graph.work()),
            first_policy: Vec::new(),
            traps: ends.map_or(Vec::new(), |ends| ends.traps.clone()),
            prefers_elimination: Cell::new(graph.work() <= SMALL && !has_horizon),
        };
        for state in 0..steps(criterion) * graph.states() {
            process.add_state(state, graph, ends, may_stop(process.original(state)));
        }
        process
    }

    fn add_state(&mut self, place: usize, graph: &Graph, ends: Option<&Ends>, may_stop: bool) {
        let (state, first) = (self.original(place), self.pairs.len());
        let is_trap = |state: usize| ends.is_some_and(|ends| ends.traps[state]);
        if is_trap(state) {
            self.add_stop(graph.choices[state].clone().next());
        } else if graph.choices[state].is_empty() || may_stop {
            self.add_stop(ends.and_then(|ends| ends.pairs[state]));
        }
        let is_safe = |&pair: &usize| {
            ends.is_none() || graph.moves(pair).iter().all(|m| !is_trap(m.0 as usize))
        };
        for pair in graph.choices[state].clone().filter(|_| !is_trap(state)).filter(is_safe) {
            self.add_pair(place, pair, graph.moves(pair));
        }
        let wanted = ends.map_or(graph.greedy(state), |ends| ends.pairs[state]);
        let is_wanted = |&pair: &usize| self.pairs[pair].original == wanted.map(|pair| pair as u32);
        self.first_policy.push((first..self.pairs.len()).find(is_wanted).unwrap_or(first) as u32);
        self.starts.push(self.pairs.len() as u32);
    }

    fn add_stop(&mut self, original: Option<usize>) {
        let exit = self.step_weight();
        let original = original.map(|pair| pair as u32);
        self.pairs.push(Pair { original, stops: true, exit, leaving: exit, moves: 0..0 });
    }

    fn add_pair(&mut self, place: usize, original: usize, moves: &[(u32, f64)]) {
        let (start, states) = (self.moves.len(), self.order.len());
        let moves = moves.iter().map(|&(next, p)| (self.places[next as usize], p));
        let exit = match self.criterion {
            Criterion::Horizon { .. } if place < states => 1.0,
            Criterion::Horizon { discount, .. } => {
                let next_step = (place - place % states - states) as u32;
                let staying = 1.0 - moves.clone().map(|entry| entry.1).sum::<f64>();
                let staying =
                    (staying > 4.0 * f64::EPSILON).then_some(((place % states) as u32, staying));
                let all = moves.chain(staying);
                self.moves.extend(all.map(|(next, p)| (next_step + next, discount * p)));
                1.0 - discount
            }
            criterion => {
                let exit = if self.can_sweep() { 1.0 - criterion.discount() } else { AVERAGE_EXIT };
                self.moves.extend(moves.map(|(next, p)| (next, (1.0 - exit) * p)));
                exit
            }
        };
        self.moves[start..].sort_unstable_by_key(|entry| entry.0);
        let leaving = exit + self.moves[start..].iter().map(|entry| entry.1).sum::<f64>();
        let (original, moves) = (Some(original as u32), start as u32..self.moves.len() as u32);
        self.pairs.push(Pair { original, stops: false, exit, leaving, moves });
    }

    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn choices(&self, state: usize) -> Range<usize> {
        self.starts[state] as usize..self.starts[state + 1] as usize
    }

    /// The other states that a pair leads to, with their discounted probabilities.
    pub fn moves(&self, pair: usize) -> &[(u32, f64)] {
        let Range { start, end } = self.pairs[pair].moves;
        &self.moves[start as usize..end as usize]
    }

    /// The model's state that a state stands for.
    pub fn original(&self, state: usize) -> usize {
        self.order[state % self.order.len()] as usize
    }

    /// The steps that have states of their own: those to a horizon, or else one.
    pub fn steps(&self) -> usize {
        self.states() / self.order.len()
    }

    /// The state that stands for one of the model's, after so many steps.
    pub fn place(&self, step: usize, original: usize) -> usize {
        (self.steps() - 1 - step) * self.order.len() + self.places[original] as usize
    }

    pub fn is_trap(&self, original: usize) -> bool {
        self.traps.get(original) == Some(&true)
    }

    /// The average's exit is too rare for sweeps.
    fn can_sweep(&self) -> bool {
        self.criterion != Criterion::Average
    }

    /// What a step counts for in a total.
    pub fn step_weight(&self) -> f64 {
        if self.can_sweep() { 1.0 } else { AVERAGE_EXIT }
    }

    /// An amount for each pair, from one for each of the model's.
    pub fn amounts(&self, originals: &[f64]) -> Vec<f64> {
        let amount = |pair: &Pair| Some(originals[pair.original.filter(|_| !pair.stops)? as usize]);
        self.pairs.iter().map(|pair| amount(pair).unwrap_or(0.0)).collect()
    }

    /// A probability for each pair, from one for each of the model's. Only terminal states stop.
    pub fn weights(&self, originals: &[f64]) -> Vec<f64> {
        let weight = |pair: &Pair| pair.original.map_or(1.0, |own| originals[own as usize]);
        self.pairs.iter().map(weight).collect()
    }

    /// To stop is really to go round among states that earn nothing, so each of them must do so.
    pub fn keep_resting(&self, policy: &mut [u32]) {
        let stops = |&state: &usize| self.pairs[policy[state] as usize].stops;
        let mut pending: Vec<_> = (0..self.states()).filter(stops).collect();
        let mut is_resting = vec![false; self.states()];
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut is_resting[state], true) {
                policy[state] = self.first_policy[state];
                let free = self.pairs[policy[state] as usize].original;
                let pairs = self.choices(state).filter(|&pair| self.pairs[pair].original == free);
                pending
                    .extend(pairs.flat_map(|pair| self.moves(pair)).map(|entry| entry.0 as usize));
            }
        }
    }
}
