//! Column generation (Dantzig and Wolfe 1960).
//!
//! With a price on each cost, the best policy is that of an ordinary MDP. The best mixture of the
//! policies so far sets the next prices, until no policy gains at them. That proves the mixture best.

use super::dense::dot;
use super::master::{Column, Master};
use super::problem::{Problem, TOLERANCE};
use crate::math::Limit;
use crate::mdp::process::Iteration;
use crate::mdp::refusal::{Outcome, Refusal};
use crate::watch::checkpoint;

/// The search ends when no policy gains this much, beside the reward and the priced costs.
const GAP: f64 = 1e-10;
const MOST_ROUNDS: usize = 5_000;

/// A policy with one pair for each state, and its total of each of the problem's amounts.
#[derive(Clone)]
pub struct Candidate {
    pub policy: Vec<u32>,
    pub totals: Vec<f64>,
}

/// The most that one of the problem's amounts may come to.
#[derive(Clone, Copy)]
pub struct Bound {
    pub amount: usize,
    pub most: f64,
}

/// The best mixture of candidates, or else the one that misses the bounds least.
pub struct Mixture {
    pub keeps_bounds: bool,
    /// Places among the candidates.
    pub weights: Vec<(usize, f64)>,
    pub totals: Vec<f64>,
    /// For each bound.
    pub prices: Vec<f64>,
    /// The best policy at those prices, in every state.
    pub priced: Vec<u32>,
}

/// Candidates are kept from one question to the next, since most serve again.
pub struct Search<'a> {
    pub problem: &'a Problem<'a>,
    /// For each pair: the reward, and then each cost that has a limit.
    pub amounts: &'a [Vec<f64>],
    pub candidates: Vec<Candidate>,
    /// Which pairs may be taken, if not all.
    allowed: Option<&'a [bool]>,
    iteration: Iteration,
    visits: Vec<f64>,
}

impl<'a> Search<'a> {
    /// The first candidate is the best policy with no limits.
    pub fn new(
        problem: &'a Problem<'a>,
        amounts: &'a [Vec<f64>],
        allowed: Option<(&'a [bool], &[u32])>,
    ) -> Outcome<Self> {
        let mut iteration = Iteration::new(&problem.process);
        if let Some((_, first_policy)) = allowed {
            iteration.policy = first_policy.to_vec();
        }
        let (allowed, visits) = (allowed.map(|own| own.0), vec![0.0; problem.process.states()]);
        let mut search =
            Self { problem, amounts, candidates: Vec::new(), allowed, iteration, visits };
        search.add_best(&search.only(0, 1.0))?;
        Ok(search)
    }

    /// The objective that counts just one amount.
    pub fn only(&self, amount: usize, factor: f64) -> Vec<f64> {
        (0..self.amounts.len()).map(|own| if own == amount { factor } else { 0.0 }).collect()
    }

    /// The size beside which a bound's rounding is measured. The bound itself may be 0.
    pub fn unit(&self, bound: &Bound) -> f64 {
        let unit = bound.most.abs().at_least(1e-3 * self.candidates[0].totals[bound.amount].abs());
        if unit > 0.0 { unit } else { 1e-3 }
    }

    /// By how much some totals exceed a bound, in its unit.
    pub fn excess(&self, totals: &[f64], bound: &Bound) -> f64 {
        (totals[bound.amount] - bound.most) / self.unit(bound)
    }

    /// A policy's visits to each state and its totals, unless it may never come to an end.
    pub fn try_out(&mut self, policy: &[u32]) -> Outcome<Option<(&[f64], Vec<f64>)>> {
        let equations = self.problem.process.following(policy);
        if equations.endless_state().is_some() {
            return Ok(None);
        }
        self.visits = self.problem.visits(&equations, Some(&self.visits))?;
        let total = |amounts: &Vec<f64>| -> f64 {
            policy.iter().zip(&self.visits).map(|(&pair, n)| n * amounts[pair as usize]).sum()
        };
        Ok(Some((&self.visits, self.amounts.iter().map(total).collect())))
    }

    /// Finds the policy that makes most of the amounts, each times a factor. Tells whether it is new.
    fn add_best(&mut self, factors: &[f64]) -> Outcome<bool> {
        let reward = |pair: usize| match self.allowed {
            Some(allowed) if !allowed[pair] => f64::NEG_INFINITY,
            _ => self.amounts.iter().zip(factors).map(|(own, factor)| factor * own[pair]).sum(),
        };
        let rewards: Vec<_> = (0..self.problem.process.pairs.len()).map(reward).collect();
        self.iteration.optimise(&self.problem.process, &rewards)?;
        let policy = self.iteration.policy.clone();
        if self.candidates.iter().any(|known| known.policy == policy) {
            return Ok(false);
        }
        let totals = self.try_out(&policy)?.ok_or(Refusal::Unsettled(None))?.1;
        self.candidates.push(Candidate { policy, totals });
        Ok(true)
    }

    /// The mixture that makes most of the amounts, each times its factor in the `objective`.
    pub fn optimise(&mut self, objective: &[f64], bounds: &[Bound]) -> Outcome<Mixture> {
        let column = |search: &Self, place: usize| {
            let totals = &search.candidates[place].totals;
            let excesses = bounds.iter().map(|bound| search.excess(totals, bound)).collect();
            Column { gain: dot(objective, totals), excesses }
        };
        let mut master = Master::new(column(self, 0));
        (1..self.candidates.len()).for_each(|place| _ = master.add(column(self, place)));
        for _ in 0..MOST_ROUNDS {
            checkpoint();
            master.optimise(TOLERANCE);
            let keeps_bounds = !master.falls_short();
            let prices = master.prices().into_iter().zip(bounds);
            let prices: Vec<_> = prices.map(|(price, bound)| price / self.unit(bound)).collect();
            let mut factors = if keeps_bounds { objective.to_vec() } else { self.only(0, 0.0) };
            bounds.iter().zip(&prices).for_each(|(bound, price)| factors[bound.amount] -= price);
            if self.add_best(&factors)? && master.add(column(self, self.candidates.len() - 1)) > GAP
            {
                continue;
            }
            let weights = master.weights();
            let total = |amount: usize| -> f64 {
                weights
                    .iter()
                    .map(|&(own, weight)| weight * self.candidates[own].totals[amount])
                    .sum()
            };
            let totals = (0..self.amounts.len()).map(total).collect();
            let priced = self.iteration.policy.clone();
            return Ok(Mixture { keeps_bounds, weights, totals, prices, priced });
        }
        Err(Refusal::Unsettled(None))
    }
}
