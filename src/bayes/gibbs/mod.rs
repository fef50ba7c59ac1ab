//! Gibbs sampling, for networks too dense to answer exactly.
//!
//! Four chains run one after another: two start from the prior, and two from any possible state.
//! A sweep redraws each variable given its neighbours, and averages those conditional
//! distributions. Zeros can tie variables so that none can move alone, so a Metropolis–Hastings
//! jump that moves them together comes before each sweep.
//!
//! ```
//! use surmise::bayes::{Network, gibbs::Gibbs};
//!
//! let mut network = Network::<2, 6>::new();
//! let worn = network.add(2, &[], &[0.9, 0.1])?;
//! let noisy = network.add(2, &[worn], &[0.95, 0.05, 0.2, 0.8])?;
//!
//! let mut memory = [0; Gibbs::<f32>::memory_words(2, 1, 4, 2)];
//! let mut gibbs = Gibbs::new(network.view(), 1000, 7, &mut memory)?;
//! gibbs.observe(noisy, 1)?;
//! gibbs.run(surmise::UNLIMITED)?;
//! assert!((gibbs.probability(worn, 1)? - 0.64).abs() <= 3.0 * gibbs.standard_error(worn, 1)?);
//! # Ok::<(), surmise::Error>(())
//! ```

mod chain;
mod factor;
mod tally;

use bytemuck::Zeroable;

use self::chain::{Chain, Jump, Place};
use self::factor::UNOBSERVED;
use self::tally::{BATCHES, BATCHES_PER_CHAIN, CHAINS, HALVES, Tally};
use super::NetworkView;
use super::separation::Children;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Random, Real, Result, UNLIMITED, Word};

/// The room for the C handle.
#[doc(hidden)]
pub const HANDLE_WORDS: usize = 64;
const PENDING: Option<Result<Progress>> = Some(Ok(Progress::Pending));
/// The batches that each chain discards first.
const WARM_UP_BATCHES: u32 = 2;
/// With fewer sweeps in a batch, the convergence check would mean nothing.
const SHORTEST_BATCH: u32 = 10;
/// A larger R̂ means that the chains disagree.
const LARGEST_R_HAT: f32 = 1.01;
/// Where zeros may cut the state space in pieces, each chain must accept this many restarts.
const FEWEST_RESTARTS: u32 = 20;
/// The sweeps that a chain may spend on finding a possible state.
const LONGEST_SEARCH: u32 = 1024;
/// The work of turning to a variable in a pass.
const VISIT: u32 = 2;
/// The variables whose readings a run takes in one block.
const READINGS_IN_A_BLOCK: usize = 256;
const JUMPS: [Jump; 4] = [Jump::Restart, Jump::Pivots(1), Jump::Pivots(2), Jump::Pivots(4)];

/// A pass over the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pass {
    /// Takes the readings for the run.
    Adopt,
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
struct Run<T> {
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
    trapped: bool,
    disagreement: T,
}

impl<T: Real> Run<T> {
    const NEW: Self = Self {
        pass: Pass::Adopt,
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

/// Estimates every marginal, with a standard error, a budget at a time.
#[derive(Debug)]
pub struct Gibbs<'a, T = f32> {
    chain: Chain<'a, T>,
    /// The evidence for the next run.
    readings: &'a mut [u16],
    readings_changed: bool,
    first_tallies: &'a [u32],
    tallies: &'a mut [Tally<T>],
    batch_sweeps: u32,
    seed: u64,
    run: Run<T>,
    /// `None` before a run starts.
    outcome: Option<Result<Progress>>,
}

impl<'a, T: Real> Gibbs<'a, T> {
    /// The memory needed, given the states of all variables together and of the largest.
    pub const fn memory_words(
        variables: usize,
        arcs: usize,
        states: usize,
        most_states: usize,
    ) -> usize {
        Children::memory_words(variables, arcs)
            + words_for::<u32>(variables)
            + words_for::<u8>(variables)
            + 4 * words_for::<u16>(variables)
            + words_for::<Tally<T>>(states)
            + words_for::<Wide<T>>(most_states)
    }

    /// The memory needed for this network.
    pub fn memory_words_for(network: &NetworkView<T>) -> usize {
        let (states, most_states) = count_states(network);
        Self::memory_words(
            network.variables() as usize,
            network.arcs() as usize,
            states,
            most_states,
        )
    }

    /// Each chain will make `sweeps` sweeps, and at least 100, of which a fifth are warm-up.
    /// The same seed and evidence give the same bits.
    pub fn new(
        network: NetworkView<'a, T>,
        sweeps: u32,
        seed: u64,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        require(network.variables() > 0, Error::BadArgument)?;
        let mut arena = Arena::with_words(memory, Self::memory_words_for(&network))?;
        let (variables, (states, most_states)) =
            (network.variables() as usize, count_states(&network));
        let (first_tallies, mut first): (&mut [u32], _) = (arena.take(variables)?, 0);
        for (slot, node) in first_tallies.iter_mut().zip(network.nodes()) {
            (*slot, first) = (first, first + u32::from(node.states));
        }
        let readings = arena.take(variables)?;
        readings.fill(UNOBSERVED);
        let chain = Chain {
            network,
            children: Children::new(&network, &mut arena)?,
            random: Random::new(seed),
            evidence: arena.take(variables)?,
            ancestors: arena.take(variables)?,
            states: arena.take(variables)?,
            proposal: arena.take(variables)?,
            weights: arena.take(most_states)?,
            place: Place::NEW,
            zero: Wide::ZERO,
            ratio: Wide::ONE,
        };
        Ok(Self {
            chain,
            readings,
            readings_changed: false,
            first_tallies,
            tallies: arena.take(states)?,
            batch_sweeps: (sweeps / (WARM_UP_BATCHES + BATCHES_PER_CHAIN)).max(SHORTEST_BATCH),
            seed,
            run: Run::NEW,
            outcome: None,
        })
    }

    /// Records a reading. A pending run finishes on the evidence that it started with.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        require(state < self.states(variable)?, Error::OutOfRange)?;
        self.set_reading(variable, state as u16)
    }

    /// Withdraws a reading.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.set_reading(variable, UNOBSERVED)
    }

    fn set_reading(&mut self, variable: u32, state: u16) -> Result<()> {
        if *self.readings.at(variable as usize)? != state {
            if self.outcome == PENDING {
                // The run must have the readings that it began with.
                progress(self.adopt_readings(&mut Budget::new(UNLIMITED)))?;
            }
            *self.readings.at_mut(variable as usize)? = state;
            self.readings_changed = true;
            self.outcome = self.outcome.filter(|&outcome| outcome == Ok(Progress::Pending));
        }
        Ok(())
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        self.outcome = self.outcome.filter(|&outcome| outcome != Ok(Progress::Pending));
    }

    /// Works for about `budget` units.
    ///
    /// # Errors
    ///
    /// [`Error::NotConverged`] if the chains disagree or [may be trapped](Self::may_be_trapped);
    /// the estimates can be read, but not trusted. [`Error::NotFound`] if no state that agrees
    /// with the evidence was found, as happens when it is impossible.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome.is_none() || (self.readings_changed && self.outcome != PENDING) {
            (self.chain.random, self.chain.place) = (Random::new(self.seed), Place::NEW);
            (self.chain.zero, self.chain.ratio) = (Wide::ZERO, Wide::ONE);
            (self.run, self.readings_changed, self.outcome) = (Run::NEW, false, PENDING);
        }
        if self.outcome == PENDING {
            self.outcome = Some(progress(self.advance(&mut Budget::new(budget))));
        }
        self.outcome.ok_or(Error::NotReady)?
    }

    fn adopt_readings(&mut self, budget: &mut Budget) -> Flow {
        while self.run.pass == Pass::Adopt {
            let start = self.run.position as usize;
            let end = self.readings.len().min(start + READINGS_IN_A_BLOCK);
            budget.pay((end - start) as u32)?;
            for variable in start..end {
                *self.chain.evidence.at_mut(variable)? = *self.readings.at(variable)?;
                *self.chain.ancestors.at_mut(variable)? = 0;
            }
            (self.run.pass, self.run.position) =
                if end < self.readings.len() { (Pass::Adopt, end as u32) } else { (Pass::Mark, 0) };
        }
        Ok(())
    }

    fn advance(&mut self, budget: &mut Budget) -> Flow {
        self.adopt_readings(budget)?;
        let nodes = self.chain.network.nodes();
        while self.run.chain < CHAINS {
            let (batch, jump) = (self.batch(), self.jump()?);
            for position in self.run.position as usize..nodes.len() {
                if !self.run.is_visiting {
                    budget.pay(VISIT)?;
                    self.run.is_visiting = true;
                }
                let rank =
                    if self.run.pass == Pass::Mark { nodes.len() - 1 - position } else { position };
                self.visit(nodes.at(rank)?.ranked, batch, jump, budget)?;
                (self.run.position, self.run.is_visiting) = (position as u32 + 1, false);
            }
            (self.run.position, self.run.pass) = (0, self.next_pass(batch, jump)?);
        }
        let converged = !self.run.trapped && self.worst_r_hat() <= T::from_f32(LARGEST_R_HAT);
        Ok(require(converged, Error::NotConverged)?)
    }

    /// The open batch, counting from 1 through all chains, or `None` during warm-up.
    fn batch(&self) -> Option<u32> {
        let batch = self.run.sweep.checked_div(self.batch_sweeps)?.checked_sub(WARM_UP_BATCHES)?;
        Some(self.run.chain * BATCHES_PER_CHAIN + batch + 1)
    }

    fn jump(&self) -> Result<Jump> {
        JUMPS.at(self.run.sweep as usize % JUMPS.len()).copied()
    }

    /// One variable's part of the pass.
    fn visit(
        &mut self,
        variable: u32,
        batch: Option<u32>,
        jump: Jump,
        budget: &mut Budget,
    ) -> Flow {
        let (chain, run) = (&mut self.chain, &mut self.run);
        if run.pass == Pass::Jump {
            return chain.propose(variable, jump, budget);
        }
        let (first, states) =
            (*self.first_tallies.at(variable as usize)?, chain.network.states(variable)?);
        let tallies = self.tallies.at_mut(first as usize..(first + states) as usize)?;
        let (matters, is_free) =
            (chain.bears_on_evidence(variable)?, chain.reading(variable)?.is_none());
        match run.pass {
            Pass::Mark if matters => chain.mark_parents(variable, budget)?,
            Pass::Inspect { .. } if matters && !run.has_traps => self.inspect(variable, budget)?,
            Pass::Start => chain.start(variable, run.chain >= CHAINS / 2, budget)?,
            Pass::Check { possible: true } if matters => {
                run.pass =
                    Pass::Check { possible: !chain.factor(variable, false, budget)?.is_zero() };
            }
            Pass::Search | Pass::Sweep if is_free => {
                let counts = run.pass == Pass::Sweep && batch.is_some();
                if counts || matters {
                    chain.resample(variable, if counts { tallies } else { &mut [] }, budget)?;
                }
            }
            Pass::ClearTallies | Pass::CloseBatch => {
                for tally in tallies.at_mut(chain.place.done as usize..)? {
                    budget.pay(4)?;
                    match batch {
                        Some(batch) => tally.close(batch, self.batch_sweeps),
                        None => *tally = Tally::zeroed(),
                    }
                    if batch == Some(BATCHES) {
                        run.disagreement = run.disagreement.larger(tally.disagreement());
                    }
                    chain.place.done += 1;
                }
                chain.place.done = 0;
            }
            _ => {}
        }
        Ok(())
    }

    /// Looks at each row for each state; an observed variable has only its reading to offer.
    fn inspect(&mut self, variable: u32, budget: &mut Budget) -> Flow {
        let Chain { network, evidence, .. } = &self.chain;
        let (family, reading) = (network.family(variable)?, self.chain.reading(variable)?);
        while let Pass::Inspect { state, row } = &mut self.run.pass
            && (*row as usize) < factor::rows(&family)
            && !self.run.has_traps
        {
            budget.pay(factor::inspection_cost(&family))?;
            let entry = (*row as usize, reading.unwrap_or(*state).into());
            if !factor::row_forbids(network, &family, entry, evidence)? {
                *row += 1;
            } else if reading.is_none() && usize::from(*state) + 1 < family.states {
                (*state, *row) = (*state + 1, 0);
            } else {
                self.run.has_traps = true;
            }
        }
        self.run.pass = Pass::Inspect { state: 0, row: 0 };
        Ok(())
    }

    fn next_pass(&mut self, batch: Option<u32>, jump: Jump) -> Result<Pass> {
        let (chain, run) = (&mut self.chain, &mut self.run);
        Ok(match run.pass {
            Pass::Adopt => Pass::Mark,
            Pass::Mark => Pass::ClearTallies,
            Pass::ClearTallies => Pass::Inspect { state: 0, row: 0 },
            Pass::Inspect { .. } => Pass::Start,
            Pass::Start | Pass::Search => {
                chain.zero = Wide::ZERO;
                Pass::Check { possible: true }
            }
            Pass::Check { possible: false } if run.sweep < LONGEST_SEARCH => {
                // The penalty rises and drops back, to shake the search out of dead ends.
                chain.zero = Wide::scaled(T::ONE, -2 * (1 + run.sweep as i32 % 32));
                run.sweep += 1;
                Pass::Search
            }
            Pass::Check { possible } => {
                if !possible {
                    // Go on from where the last chain ended, which is no independent start.
                    require(run.chain > 0, Error::NotFound)?;
                    core::mem::swap(&mut chain.states, &mut chain.proposal);
                    run.trapped = true;
                }
                run.sweep = 0;
                Pass::Jump
            }
            Pass::Jump => {
                run.restarts += u32::from(chain.settle() && jump == Jump::Restart);
                Pass::Sweep
            }
            Pass::Sweep if batch.is_some() && (run.sweep + 1).is_multiple_of(self.batch_sweeps) => {
                Pass::CloseBatch
            }
            Pass::CloseBatch if batch == Some((run.chain + 1) * BATCHES_PER_CHAIN) => {
                run.fewest_restarts = run.fewest_restarts.min(run.restarts);
                run.trapped |= run.has_traps && run.restarts < FEWEST_RESTARTS;
                (run.chain, run.sweep, run.restarts) = (run.chain + 1, 0, 0);
                core::mem::swap(&mut chain.states, &mut chain.proposal);
                Pass::Start
            }
            Pass::Sweep | Pass::CloseBatch => {
                run.sweep += 1;
                Pass::Jump
            }
        })
    }

    fn finished(&self) -> Result<()> {
        match self.outcome {
            Some(Ok(Progress::Done) | Err(Error::NotConverged)) => Ok(()),
            Some(Err(error)) => Err(error),
            _ => Err(Error::NotReady),
        }
    }

    fn tally(&self, variable: u32, state: u32) -> Result<&Tally<T>> {
        require(state < self.states(variable)?, Error::OutOfRange)?;
        self.finished()?;
        self.tallies.at((self.first_tallies.at(variable as usize)? + state) as usize)
    }

    /// The weight of one independent sample. A rarer state may never have come up, and then
    /// shows no spread, so this is added to every standard error. Nor can any length of run
    /// resolve a chance below the step of a uniform draw.
    fn resolution(&self) -> T {
        let mut samples = T::from_u32(BATCHES) * T::from_u32(self.batch_sweeps);
        if self.run.has_traps && !self.run.trapped {
            samples = samples.smaller(T::from_u32(CHAINS) * T::from_u32(self.run.fewest_restarts));
        }
        let weight = (T::ONE / samples).larger(T::power_of_two(-24));
        weight.larger(self.run.disagreement / T::from_u32(HALVES)).smaller(T::HALF)
    }

    fn worst_r_hat(&self) -> T {
        (T::ONE + self.run.disagreement).sqrt()
    }

    /// How many states a variable has.
    pub fn states(&self, variable: u32) -> Result<u32> {
        self.chain.network.states(variable)
    }

    /// The estimated posterior probability of a state.
    pub fn probability(&self, variable: u32, state: u32) -> Result<T> {
        let estimate = self.tally(variable, state)?.mean();
        Ok(self
            .chain
            .reading(variable)?
            .map_or(estimate, |reading| T::from_u32((u32::from(reading) == state).into())))
    }

    /// The standard error of that estimate. It is no bound.
    pub fn standard_error(&self, variable: u32, state: u32) -> Result<T> {
        let error =
            self.tally(variable, state)?.standard_error(self.batch_sweeps) + self.resolution();
        Ok(if self.chain.reading(variable)?.is_some() { T::ZERO } else { error })
    }

    /// The largest split R̂ of any state. Above 1.01, the chains disagree.
    pub fn r_hat(&self) -> Result<T> {
        self.finished().map(|()| self.worst_r_hat())
    }

    /// Whether zeros in the tables may have kept the chains from some possible states.
    pub fn may_be_trapped(&self) -> Result<bool> {
        self.finished().map(|()| self.run.trapped)
    }
}

/// The states of all variables together, and of the largest.
fn count_states<T: Real>(network: &NetworkView<T>) -> (usize, usize) {
    let sizes = network.nodes().iter().map(|node| usize::from(node.states));
    sizes.fold((0, 0), |(all, most), size| (all.saturating_add(size), most.max(size)))
}

/// About the work of one sweep of every chain, given which variables are observed or are
/// ancestors of those.
#[doc(hidden)]
pub fn sweep_work<T: Real>(
    network: &NetworkView<T>,
    bears_on_evidence: impl Fn(u32) -> bool,
) -> Result<u64> {
    let mut work = 0;
    for variable in 0..network.variables() {
        let family = network.family(variable)?;
        let mut evaluations = family.states as u64;
        if bears_on_evidence(variable) {
            let parents = family.parents.iter().filter_map(|&parent| network.states(parent).ok());
            evaluations += family.states as u64 + parents.map(u64::from).sum::<u64>();
        }
        work += evaluations * u64::from(factor::cost(&family)) + 1;
    }
    Ok(work * u64::from(CHAINS))
}
