//! One run: the passes over the variables that start, move and tally each chain in turn.

use bytemuck::Zeroable;
use rand_core::Rng;

use super::chain::{Chain, Jump};
use super::factor;
use super::tally::{BATCHES, BATCHES_PER_CHAIN, CHAINS, HALVES, Tally};
use crate::error::{At, require};
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// A larger R̂ means that the chains disagree.
const LARGEST_R_HAT: f32 = 1.01;
/// The batches that each chain discards first.
const WARM_UP_BATCHES: u32 = 2;
/// With fewer sweeps in a batch, the convergence check would mean nothing.
const SHORTEST_BATCH: u32 = 10;
/// Where zeros may cut the state space in pieces, each chain must accept this many restarts.
const FEWEST_RESTARTS: u32 = 20;
/// The sweeps that a chain may spend on finding a possible state.
const LONGEST_SEARCH: u32 = 1024;
/// The work of turning to a variable in a pass.
const VISIT: u32 = 2;
const JUMPS: [Jump; 4] = [Jump::Restart, Jump::Pivots(1), Jump::Pivots(2), Jump::Pivots(4)];

/// A pass over the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pass {
    /// Forgets the last run's ancestors.
    Unmark,
    /// Finds the ancestors of the evidence, children first.
    Mark,
    ClearTallies,
    /// Looks for a state that no row forbids. If each variable has one, every possible
    /// assignment leads to all those states by single steps, so the chain cannot be trapped.
    Inspect {
        state: u16,
        row: u32,
    },
    Start,
    Check {
        possible: bool,
    },
    /// A sweep in which zeros are only penalties.
    Search,
    Jump,
    Sweep,
    CloseBatch,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<T> {
    pass: Pass,
    position: u32,
    /// Whether the visit to the variable at that position has been paid for.
    is_visiting: bool,
    chain: u32,
    sweep: u32,
    /// Those that this chain has accepted, and the fewest that any has.
    restarts: u32,
    fewest_restarts: u32,
    has_traps: bool,
    pub trapped: bool,
    disagreement: T,
}

impl<T: Real> Cursor<T> {
    pub const NEW: Self = Self {
        pass: Pass::Unmark,
        position: 0,
        is_visiting: false,
        chain: 0,
        sweep: 0,
        restarts: 0,
        fewest_restarts: u32::MAX,
        has_traps: false,
        trapped: false,
        disagreement: T::ZERO,
    };
}

/// The sweeps in a batch, if a chain is to make so many in all.
pub fn batch_sweeps(sweeps: u32) -> u32 {
    (sweeps / (WARM_UP_BATCHES + BATCHES_PER_CHAIN)).max(SHORTEST_BATCH)
}

#[derive(Debug)]
pub struct Run<'a, T, G> {
    pub chain: Chain<'a, T, G>,
    /// One for each state of each variable.
    pub tallies: &'a mut [Tally<T>],
    pub batch_sweeps: u32,
    pub at: Cursor<T>,
}

impl<T: Real, G: Rng> Run<'_, T, G> {
    pub fn advance(&mut self, budget: &mut Budget) -> Flow {
        self.chain.readings.adopt(budget)?;
        let nodes = self.chain.network.nodes();
        while self.at.chain < CHAINS {
            let (batch, jump) = (self.batch(), self.jump()?);
            for position in self.at.position as usize..nodes.len() {
                if !self.at.is_visiting {
                    budget.pay(VISIT)?;
                    self.at.is_visiting = true;
                }
                let rank =
                    if self.at.pass == Pass::Mark { nodes.len() - 1 - position } else { position };
                self.visit(nodes.at(rank)?.ranked, batch, jump, budget)?;
                (self.at.position, self.at.is_visiting) = (position as u32 + 1, false);
            }
            (self.at.position, self.at.pass) = (0, self.next_pass(batch, jump)?);
        }
        let converged = !self.at.trapped && self.worst_r_hat() <= T::from_f32(LARGEST_R_HAT);
        Ok(require(converged, Error::NotConverged)?)
    }

    /// The open batch, counting from 1 through all chains, or `None` during warm-up.
    fn batch(&self) -> Option<u32> {
        let batch = self.at.sweep.checked_div(self.batch_sweeps)?.checked_sub(WARM_UP_BATCHES)?;
        Some(self.at.chain * BATCHES_PER_CHAIN + batch + 1)
    }

    fn jump(&self) -> Result<Jump> {
        JUMPS.at(self.at.sweep as usize % JUMPS.len()).copied()
    }

    /// One variable's part of the pass.
    fn visit(
        &mut self,
        variable: u32,
        batch: Option<u32>,
        jump: Jump,
        budget: &mut Budget,
    ) -> Flow {
        let (chain, at) = (&mut self.chain, &mut self.at);
        match at.pass {
            Pass::Jump => return chain.propose(variable, jump, budget),
            Pass::Unmark => return Ok(chain.unmark(variable)?),
            _ => {}
        }
        let tallies = self.tallies.at_mut(chain.place_of(variable)?)?;
        let (matters, is_free) =
            (chain.bears_on_evidence(variable)?, chain.reading(variable)?.is_none());
        match at.pass {
            Pass::Mark if matters => chain.mark_parents(variable, budget)?,
            Pass::Inspect { .. } if matters && !at.has_traps => self.inspect(variable, budget)?,
            Pass::Start => chain.start(variable, at.chain >= CHAINS / 2, budget)?,
            Pass::Check { possible: true } if matters => {
                let weight = chain.factor(variable, false, budget)?;
                at.pass = Pass::Check { possible: !weight.is_zero() };
            }
            Pass::Search | Pass::Sweep if is_free => {
                let counts = at.pass == Pass::Sweep && batch.is_some();
                if counts || matters {
                    chain.resample(variable, if counts { tallies } else { &mut [] }, budget)?;
                }
            }
            Pass::ClearTallies | Pass::CloseBatch => {
                for tally in tallies.at_mut(chain.at.done as usize..)? {
                    budget.pay(4)?;
                    match batch {
                        Some(batch) => tally.close(batch, self.batch_sweeps),
                        None => *tally = Tally::zeroed(),
                    }
                    if batch == Some(BATCHES) {
                        at.disagreement = at.disagreement.larger(tally.disagreement());
                    }
                    chain.at.done += 1;
                }
                chain.at.done = 0;
            }
            _ => {}
        }
        Ok(())
    }

    /// Looks at each row for each state; an observed variable has only its reading to offer.
    fn inspect(&mut self, variable: u32, budget: &mut Budget) -> Flow {
        let Chain { network, readings, .. } = &self.chain;
        let (family, reading) = (network.family(variable)?, self.chain.reading(variable)?);
        while let Pass::Inspect { state, row } = &mut self.at.pass
            && (*row as usize) < factor::rows(&family)
            && !self.at.has_traps
        {
            budget.pay(factor::inspection_cost(&family))?;
            let entry = (*row as usize, reading.unwrap_or(*state).into());
            if !factor::row_forbids(network, &family, entry, readings)? {
                *row += 1;
            } else if reading.is_none() && usize::from(*state) + 1 < family.states {
                (*state, *row) = (*state + 1, 0);
            } else {
                self.at.has_traps = true;
            }
        }
        self.at.pass = Pass::Inspect { state: 0, row: 0 };
        Ok(())
    }

    fn next_pass(&mut self, batch: Option<u32>, jump: Jump) -> Result<Pass> {
        let (chain, at) = (&mut self.chain, &mut self.at);
        Ok(match at.pass {
            Pass::Unmark => Pass::Mark,
            Pass::Mark => Pass::ClearTallies,
            Pass::ClearTallies => Pass::Inspect { state: 0, row: 0 },
            Pass::Inspect { .. } => Pass::Start,
            Pass::Start | Pass::Search => {
                chain.at.zero = Wide::ZERO;
                Pass::Check { possible: true }
            }
            Pass::Check { possible: false } if at.sweep < LONGEST_SEARCH => {
                // The penalty rises and drops back, to shake the search out of dead ends.
                chain.at.zero = Wide::power_of_two(-2 * (1 + at.sweep as i32 % 32));
                at.sweep += 1;
                Pass::Search
            }
            Pass::Check { possible } => {
                if !possible {
                    // This chain goes on from where the last one ended. They are then not
                    // independent, so the run is not to be trusted.
                    require(at.chain > 0, Error::NotFound)?;
                    core::mem::swap(&mut chain.states, &mut chain.proposal);
                    at.trapped = true;
                }
                at.sweep = 0;
                Pass::Jump
            }
            Pass::Jump => {
                at.restarts += u32::from(chain.settle() && jump == Jump::Restart);
                Pass::Sweep
            }
            Pass::Sweep if batch.is_some() && (at.sweep + 1).is_multiple_of(self.batch_sweeps) => {
                Pass::CloseBatch
            }
            Pass::CloseBatch if batch == Some((at.chain + 1) * BATCHES_PER_CHAIN) => {
                at.fewest_restarts = at.fewest_restarts.min(at.restarts);
                at.trapped |= at.has_traps && at.restarts < FEWEST_RESTARTS;
                (at.chain, at.sweep, at.restarts) = (at.chain + 1, 0, 0);
                core::mem::swap(&mut chain.states, &mut chain.proposal);
                Pass::Start
            }
            Pass::Sweep | Pass::CloseBatch => {
                at.sweep += 1;
                Pass::Jump
            }
        })
    }

    /// The weight of one independent sample. A rarer state may never have come up, and then
    /// shows no spread, so this is added to every standard error. Nor can any length of run
    /// resolve a chance below the step of a uniform draw.
    pub fn resolution(&self) -> T {
        let mut samples = T::from_u32(BATCHES) * T::from_u32(self.batch_sweeps);
        if self.at.has_traps && !self.at.trapped {
            samples = samples.smaller(T::from_u32(CHAINS) * T::from_u32(self.at.fewest_restarts));
        }
        let weight = (T::ONE / samples).larger(T::power_of_two(-24));
        weight.larger(self.at.disagreement / T::from_u32(HALVES)).smaller(T::HALF)
    }

    pub fn worst_r_hat(&self) -> T {
        (T::ONE + self.at.disagreement).sqrt()
    }
}
