//! What one policy is worth in each state, and how often it is there.
//!
//! Sweeps and elimination take turns, each twice as long as the last, and whichever answered is
//! tried first on the next policy.

use std::cell::OnceCell;

use super::Process;
use super::sparse::Sparse;
use crate::mdp::SearchLimit;
use crate::mdp::exact::{Chain, Elimination};
use crate::mdp::refusal::{Outcome, Refusal};

/// The sweeps in the first turn, and in the last.
const FIRST_TURN: usize = 400;
const LAST_TURN: usize = 1 << 16;
/// The work for elimination where sweeps cannot help. It takes a second or two, for each of many policies.
const ONLY_TURN: usize = 1 << 28;
/// Sweeps have lost digits to a rare exit if what leaves differs by this much from what came in.
const LEAK: f64 = 1e-9;

pub struct Equations<'a> {
    process: &'a Process,
    rows: Sparse,
    exits: Vec<f64>,
    columns: OnceCell<Sparse>,
    elimination: OnceCell<Elimination>,
}

impl Process {
    /// The equations of a policy that has one pair for each state.
    pub fn following(&self, policy: &[u32]) -> Equations<'_> {
        let pairs = || policy.iter().map(|&pair| pair as usize);
        let entries = pairs().map(|pair| self.pairs[pair].moves.len()).sum();
        let mut rows = Sparse::with_capacity(policy.len(), entries);
        pairs().for_each(|pair| rows.push(self.moves(pair), self.pairs[pair].leaving));
        Equations::new(self, rows, pairs().map(|pair| self.pairs[pair].exit).collect())
    }

    /// The equations of a policy that has a probability for each pair.
    pub fn mixing(&self, weights: &[f64]) -> Equations<'_> {
        let (mut rows, mut exits, mut row) = (Sparse::default(), Vec::new(), Vec::new());
        for state in 0..self.states() {
            let (mut exit, mut leaving) = (0.0, 0.0);
            row.clear();
            for pair in self.choices(state).filter(|&pair| weights[pair] > 0.0) {
                exit += weights[pair] * self.pairs[pair].exit;
                leaving += weights[pair] * self.pairs[pair].leaving;
                row.extend(self.moves(pair).iter().map(|&(next, p)| (next, weights[pair] * p)));
            }
            row.sort_by_key(|entry| entry.0);
            rows.push(&row, leaving);
            exits.push(exit);
        }
        Equations::new(self, rows, exits)
    }
}

impl<'a> Equations<'a> {
    fn new(process: &'a Process, rows: Sparse, exits: Vec<f64>) -> Self {
        Self { process, rows, exits, columns: OnceCell::new(), elimination: OnceCell::new() }
    }

    fn columns(&self) -> &Sparse {
        self.columns.get_or_init(|| self.rows.transposed())
    }

    /// A state from which the policy never comes to an end, if there is one.
    pub fn endless_state(&self) -> Option<usize> {
        let mut ends: Vec<_> = self.exits.iter().map(|&exit| exit > 0.0).collect();
        ends.contains(&false).then_some(())?;
        self.columns().spread(&mut ends);
        ends.iter().position(|&ends| !ends)
    }

    /// A guess at the visits, with 0 for each state that the arrivals never reach. Sweeps keep such
    /// a 0 exact.
    pub fn reachable(&self, guess: &[f64], arrivals: &[f64]) -> Vec<f64> {
        let mut is_reached: Vec<_> = arrivals.iter().map(|&arrivals| arrivals != 0.0).collect();
        self.rows.spread(&mut is_reached);
        guess
            .iter()
            .zip(is_reached)
            .map(|(&guess, is_reached)| guess * f64::from(is_reached))
            .collect()
    }

    /// Whether the answers so far were right to the last digits, and not merely settled.
    pub fn is_eliminated(&self) -> bool {
        self.elimination.get().is_some()
    }

    /// The sum of each state's amounts from each state on. `guess` may be close to that.
    pub fn totals(&self, amounts: &[f64], guess: Vec<f64>) -> Outcome<Vec<f64>> {
        let sweep = |x: &mut [f64], turn| self.rows.solve(amounts, x, turn);
        self.solve(guess, sweep, |elimination| elimination.totals(amounts))
    }

    /// Brings `values` nearer to the totals, as [`Sparse::refine`] does.
    pub fn refine(&self, amounts: &[f64], values: &mut [f64], enough: f64, sweeps: usize) -> usize {
        self.rows.refine(amounts, values, enough, sweeps)
    }

    /// The discounted number of steps in each state, for so many arrivals from outside.
    pub fn visits(&self, arrivals: &[f64], guess: Vec<f64>) -> Outcome<Vec<f64>> {
        let sweep = |visits: &mut [f64], turn| {
            let is_settled = self.columns().solve(arrivals, visits, turn);
            let balances = visits.iter().zip(&self.exits).zip(arrivals);
            let leak: f64 =
                balances.map(|((visits, exit), arrivals)| visits * exit - arrivals).sum();
            is_settled && leak.abs() <= LEAK * arrivals.iter().map(|a| a.abs()).sum::<f64>()
        };
        self.solve(guess, sweep, |elimination| elimination.visits(arrivals))
    }

    fn solve(
        &self,
        mut x: Vec<f64>,
        sweep: impl Fn(&mut [f64], usize) -> bool,
        eliminated: impl Fn(&Elimination) -> Vec<f64>,
    ) -> Outcome<Vec<f64>> {
        let (process, mut turn) = (self.process, FIRST_TURN);
        let clock = SearchLimit::until(process.deadline);
        while turn <= LAST_TURN && !clock.is_reached() {
            if let Some(elimination) = self.elimination.get() {
                return Ok(eliminated(elimination));
            }
            if process.can_sweep() && !process.prefers_elimination.get() {
                if sweep(&mut x, turn) {
                    return Ok(x);
                }
                x.iter_mut().filter(|x| !x.is_finite()).for_each(|x| *x = 0.0);
            }
            let moves = (0..x.len()).map(|state| self.rows.row(state).collect()).collect();
            let chain = Chain { moves, exits: self.exits.clone() };
            let work = if process.can_sweep() { turn / 4 * self.rows.work() } else { ONLY_TURN };
            match Elimination::new(chain, &mut clock.at_most(work as u64)) {
                Ok(elimination) => drop(self.elimination.set(elimination)),
                Err(_) if process.can_sweep() => turn *= 2,
                Err(_) => break,
            }
            process.prefers_elimination.set(self.is_eliminated());
        }
        Err(if clock.is_reached() { Refusal::OutOfTime } else { Refusal::Unsettled(None) })
    }
}
