//! Policy iteration in which each policy's equations are solved (Howard 1960), for the models on
//! which sweeps are slow or lose digits: long corridors and cycles, rare exits, huge penalties.
//!
//! The error of a value is what the policy collects of each state's *slack*: its residual, its
//! rounding, and whatever another action might still gain there. Actions that tie to within
//! rounding count as equal.

mod chain;
mod elimination;
mod ends;
mod graph;
mod series;
mod values;

use std::collections::VecDeque;

pub use chain::{Chain, Halt};
use surmise::mdp::internal::TRIAL_BONUS;

use self::chain::{Moves, charge};
pub use self::elimination::Elimination;
pub use self::ends::Ends;
pub use self::graph::Graph;
use self::values::{Advantage, ROUNDOFF, Values};
use super::refusal::Refusal;
use super::{Criterion, Method, SearchLimit, Solution};
use crate::math::{Limit, max};

/// An action must gain this many times the rounding, which builds up along paths that tie.
const CLEAR_GAIN: f64 = 4096.0;
/// Sweeps are tried where elimination costs more than this many of them.
const CHEAP_ELIMINATION: usize = 100;

/// A policy's chain and values.
struct Evaluation {
    chain: Chain,
    elimination: Option<Elimination>,
    values: Values,
    residuals: Vec<Advantage>,
}

pub struct Exact {
    graph: Graph,
    is_average: bool,
    /// 1 − discount.
    stopping: f64,
    /// For the total reward.
    ends: Option<Ends>,
    /// Each pair's reward, unless it may not be taken.
    rewards: Vec<Option<f64>>,
    /// Each state's pair, unless it stops there.
    policy: Vec<Option<usize>>,
    /// The policy of the round before.
    previous: Vec<Option<usize>>,
    may_sweep: bool,
    /// Whether rounding has once passed for a gain.
    is_wary: bool,
    /// Whether the last policy's equations cost only a few sweeps, as a corridor's do.
    pub is_cheap: bool,
    rounds: u32,
}

impl Exact {
    /// `hint` gives a first action for each state, if sweeps have found one.
    pub fn new(
        graph: Graph,
        criterion: Criterion,
        hint: impl Fn(u32) -> Option<u32>,
        limit: &mut SearchLimit,
    ) -> Result<Self, Halt> {
        let (states, is_average) = (0..graph.states(), criterion == Criterion::Average);
        let ends = criterion.is_total().then(|| Ends::find(&graph, limit)).transpose()?;
        let first = |state: usize| match &ends {
            Some(ends) => ends.pairs[state].filter(|_| !ends.rests[state]),
            None => {
                let is_hinted =
                    |&pair: &usize| Some(graph.pairs[pair].action) == hint(state as u32);
                graph.choices[state].clone().find(is_hinted).or(graph.greedy(state))
            }
        };
        // Traps are solved apart and are free to stop, only to show that all their cycles lose.
        let is_trap = |state: usize| ends.as_ref().is_some_and(|ends| ends.traps[state]);
        let reward = |(index, pair): (usize, &graph::Pair)| {
            let in_trap = is_trap(pair.state);
            let bonus = if in_trap { f64::from(TRIAL_BONUS) * pair.reward.abs() } else { 0.0 };
            let stays = graph.moves(index).iter().all(|entry| is_trap(entry.0 as usize) == in_trap);
            stays.then_some(pair.reward + bonus)
        };
        Ok(Self {
            rewards: graph.pairs.iter().enumerate().map(reward).collect(),
            policy: states.map(first).collect(),
            stopping: 1.0 - criterion.discount(),
            previous: Vec::new(),
            may_sweep: !is_average,
            is_wary: false,
            is_cheap: false,
            rounds: 0,
            graph,
            is_average,
            ends,
        })
    }

    pub fn run(&mut self, limit: &mut SearchLimit) -> Result<Solution, Halt> {
        loop {
            let evaluation = match self.evaluate(limit) {
                Err(Halt::Hopeless) if !self.is_wary && self.rounds > 0 => {
                    (self.policy, self.is_wary) = (std::mem::take(&mut self.previous), true);
                    continue;
                }
                evaluation => evaluation?,
            };
            self.rounds += 1;
            limit.spend(8 * self.graph.work());
            self.previous.clone_from(&self.policy);
            self.improve(&evaluation);
            if self.policy == self.previous {
                return self.conclude(&evaluation, limit);
            }
        }
    }

    /// The chance of an exit under a pair or by stopping, and the other moves.
    fn step(&self, pair: Option<usize>) -> (f64, Moves) {
        let Some(pair) = pair else { return (f64::from(!self.is_average), Moves::new()) };
        let discounted = |&(next, p): &(u32, f64)| (next, (1.0 - self.stopping) * p);
        (self.stopping, self.graph.moves(pair).iter().map(discounted).collect())
    }

    fn advantage(&self, values: &Values, pair: usize) -> Option<Advantage> {
        let (exit, moves) = self.step(Some(pair));
        Some(values.advantage(self.graph.pairs[pair].state, self.rewards[pair]?, exit, &moves))
    }

    fn evaluate(&mut self, limit: &mut SearchLimit) -> Result<Evaluation, Halt> {
        let (exits, moves) = self.policy.iter().map(|&pair| self.step(pair)).unzip();
        let chain = Chain { moves, exits };
        let reward = |pair: &Option<usize>| pair.and_then(|pair| self.rewards[pair]).unwrap_or(0.0);
        let rewards: Vec<_> = self.policy.iter().map(reward).collect();
        loop {
            let elimination = if self.may_sweep {
                let mut trial = limit.at_most((CHEAP_ELIMINATION * chain.work()) as u64);
                let elimination = Elimination::new(chain.clone(), &mut trial).ok();
                limit.spend(trial.spent() as usize);
                self.is_cheap = elimination.is_some();
                elimination
            } else {
                Some(Elimination::new(chain.clone(), limit)?)
            };
            if let Some(elimination) = elimination.as_ref().filter(|_| !self.is_average) {
                require_rest(elimination, &rewards)?;
            }
            match Values::of((&chain, elimination.as_ref()), &rewards, limit)? {
                Some(values) => {
                    let residuals = values.residuals(&chain, &rewards);
                    return Ok(Evaluation { chain, elimination, values, residuals });
                }
                None if elimination.is_some() => return Err(Halt::Hopeless),
                None => self.may_sweep = false,
            }
        }
    }

    /// Gives each state the action that clearly gains most. A gain is passed on to the state's
    /// callers at once, or it would take a round for each step of a path.
    fn improve(&mut self, evaluation: &Evaluation) {
        let mut values = evaluation.values.clone();
        let average_errors = evaluation.mean_of(|residual| residual.error);
        let largest_error =
            evaluation.residuals.iter().fold(0.0, |most: f64, r| most.at_least(r.error));
        let mut queue: VecDeque<_> = (0..self.policy.len()).collect();
        let (mut is_queued, mut has_gained) = (vec![true; queue.len()], vec![false; queue.len()]);
        while let Some(state) = queue.pop_front() {
            is_queued[state] = false;
            // Where values are level, all that sets them apart is rounding from elsewhere. That
            // is less than their own, unless they are small only because rewards cancel.
            let own =
                if self.is_wary { f64::INFINITY } else { ROUNDOFF * values.value(state).abs() };
            let inherited = largest_error.at_most(own);
            // The rise in the average counts first, and then that in the value.
            let mut best = (None, (0.0, 0.0));
            for pair in self.graph.choices[state].clone() {
                let Some(Advantage { gain, error, leaving }) = self.advantage(&values, pair) else {
                    continue;
                };
                let rise = self.rise_in_average(&values, &average_errors, pair);
                let is_clear = rise > 0.0 || gain > CLEAR_GAIN * (error + leaving * inherited);
                let steps = (rise, (gain - rise) / leaving);
                if is_clear && steps > best.1 {
                    best = (Some(pair), steps);
                }
            }
            let (Some(pair), (rise, step)) = best else { continue };
            self.policy[state] = Some(pair);
            values.averages[state] += rise;
            // An action that never leaves makes a new class, which only an evaluation can value.
            values.add(state, if step.is_finite() { step } else { 0.0 });
            if !std::mem::replace(&mut has_gained[state], true) {
                let callers = self.graph.callers(state).iter();
                let callers = callers.map(|&pair| self.graph.pairs[pair as usize].state);
                queue.extend(callers.filter(|&s| !std::mem::replace(&mut is_queued[s], true)));
            }
        }
    }

    /// How much higher the average is where a pair leads, or 0 if that could be rounding.
    fn rise_in_average(&self, values: &Values, errors: &[f64], pair: usize) -> f64 {
        let (state, averages) = (self.graph.pairs[pair].state, &values.averages);
        let (mut rise, mut error, mut leaving) = (0.0, 0.0, 0.0);
        for &(next, probability) in self.graph.moves(pair) {
            let next = next as usize;
            if averages[next] != averages[state] {
                rise += probability * (averages[next] - averages[state]);
                error += probability * (errors[next] + errors[state]);
            }
            leaving += probability;
        }
        if rise.abs() > CLEAR_GAIN * error { rise / leaving } else { 0.0 }
    }

    /// Each state's slack, for each step of the policy.
    fn slack(&self, Evaluation { values, residuals, .. }: &Evaluation) -> Vec<f64> {
        let slack = |(state, own): (usize, &Advantage)| {
            let others =
                self.graph.choices[state].clone().filter_map(|p| self.advantage(values, p));
            // An action that leaves less often is repeated more often.
            let repeats = |leaving: f64| if leaving > 0.0 { own.leaving / leaving } else { 1.0 };
            let gains = others.map(|other| (other.gain + other.error) * repeats(other.leaving));
            gains.fold(own.gain.abs() + own.error, max)
        };
        residuals.iter().enumerate().map(slack).collect()
    }

    fn conclude(
        &mut self,
        evaluation: &Evaluation,
        limit: &mut SearchLimit,
    ) -> Result<Solution, Halt> {
        let (states, slack) = (0..self.policy.len(), self.slack(evaluation));
        let Evaluation { chain, elimination, values, .. } = evaluation;
        let Some(errors) = Values::of((chain, elimination.as_ref()), &slack, limit)? else {
            let can_retry = std::mem::take(&mut self.may_sweep);
            return Err(if can_retry { Halt::Paused } else { Halt::Hopeless });
        };
        let mut solution = Solution::new(Method::Exact, self.rounds);
        for state in states.clone() {
            let (mut pair, mut value) = (self.policy[state], values.value(state));
            let mut error = 2.0 * (errors.value(state) + ROUNDOFF * value.abs());
            match &self.ends {
                Some(ends) if ends.traps[state] => {
                    (pair, value, error) = (self.graph.greedy(state), f64::NEG_INFINITY, 0.0);
                }
                Some(ends) => pair = pair.or(ends.pairs[state]),
                None => {}
            }
            solution.policy.push(pair.map(|pair| self.graph.pairs[pair].action));
            solution.values.push(value);
            solution.errors.push(error);
        }
        if self.is_average {
            let roots = elimination.iter().flat_map(Elimination::roots).collect();
            let (gain, error) = common_average(roots, &values.averages, &errors.averages)?;
            let origin = self.policy.iter().position(Option::is_none).unwrap_or(0);
            solution.values = states.map(|state| values.lead(state, origin)).collect();
            (solution.gain, solution.errors) = (Some(gain), vec![error; solution.values.len()]);
        }
        Ok(solution)
    }
}

impl Evaluation {
    /// The long-run mean of something about the residuals, or 0 if the chain has no closed class.
    fn mean_of(&self, part: impl Fn(&Advantage) -> f64) -> Vec<f64> {
        let parts: Vec<_> = self.residuals.iter().map(part).collect();
        self.elimination.as_ref().map_or(vec![0.0; parts.len()], |solver| solver.means(&parts))
    }
}

/// A policy that came to rest and changed only for clear gains can close a cycle only if it pays.
fn require_rest(elimination: &Elimination, rewards: &[f64]) -> Result<(), Halt> {
    if elimination.roots().next().is_none() {
        return Ok(());
    }
    let sizes: Vec<_> = rewards.iter().map(|reward| reward.abs()).collect();
    let (means, sizes) = (elimination.means(rewards), elimination.means(&sizes));
    let paying =
        elimination.roots().find(|&root| means[root] > CLEAR_GAIN * ROUNDOFF * sizes[root]);
    Err(paying.map_or(Halt::Hopeless, |root| Halt::Refused(Refusal::Pays(root as u32))))
}

/// The average that every state has, and its error. Each is a mixture of the roots'.
fn common_average(roots: Vec<usize>, averages: &[f64], errors: &[f64]) -> Result<(f64, f64), Halt> {
    let by_average = |&a: &usize, &b: &usize| averages[a].total_cmp(&averages[b]);
    let low = roots.iter().copied().min_by(by_average).unwrap_or(0);
    let high = roots.iter().copied().max_by(by_average).unwrap_or(0);
    let (span, error) = (averages[high] - averages[low], errors[low] + errors[high]);
    if span > CLEAR_GAIN * error {
        return Err(Halt::Refused(Refusal::Multichain { low: low as u32, high: high as u32 }));
    }
    Ok((averages[low] + 0.5 * span, 0.5 * span + error))
}
