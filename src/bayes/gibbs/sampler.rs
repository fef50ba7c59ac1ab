//! Readings in, estimates out.

use rand_core::Rng;

use super::chain::{Chain, Move};
use super::run::{Cursor, Run, batch_sweeps};
use super::tally::Tally;
use crate::bayes::children::Children;
use crate::bayes::network::NetworkView;
use crate::bayes::readings::store::Readings;
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::wide::Wide;
use crate::trace::trace;
use crate::work::budget::{Budget, progress};
use crate::{Error, Progress, Random, Real, Result, Word};

/// The room for the C handle.
#[doc(hidden)]
pub const HANDLE_WORDS: usize = 64;
const PENDING: Option<Result<Progress>> = Some(Ok(Progress::Pending));

/// Estimates every marginal, with a standard error, a budget at a time.
#[derive(Debug)]
pub struct Gibbs<'a, T = f32, G = Random> {
    run: Run<'a, T, G>,
    /// Each run starts from a copy of the seeded generator, unless it has the caller's own.
    seeded: Random,
    copy: Option<fn(&Random) -> G>,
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
            + 2 * words_for::<u16>(variables)
            + Readings::<T>::memory_words(variables)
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
        let (first_states, mut first): (&mut [u32], _) = (arena.take(variables)?, 0);
        for (slot, node) in first_states.iter_mut().zip(network.nodes()) {
            (*slot, first) = (first, first + u32::from(node.states));
        }
        let (children, readings) =
            (Children::new(&network, &mut arena)?, Readings::new(&mut arena, variables)?);
        let (ancestors, weights, tallies) =
            (arena.take(variables)?, arena.take(most_states)?, arena.take(states)?);
        let (states, proposal) = (arena.take(variables)?, arena.take(variables)?);
        let (seeded, at) = (Random::new(seed), Move::NEW);
        let random = seeded.clone();
        let chain = Chain {
            network,
            children,
            first_states,
            random,
            readings,
            ancestors,
            states,
            proposal,
            weights,
            at,
        };
        let run = Run { chain, tallies, batch_sweeps: batch_sweeps(sweeps), at: Cursor::NEW };
        Ok(Self { run, seeded, copy: Some(Random::clone), outcome: None })
    }
}

impl<'a, T: Real, G: Rng> Gibbs<'a, T, G> {
    /// Draws from this generator instead, which each run takes up where the last left it. Keeps
    /// the readings, and abandons any run.
    pub fn with_generator<H: Rng>(self, generator: H) -> Gibbs<'a, T, H> {
        let Run { chain, tallies, batch_sweeps, at } = self.run;
        let run = Run { chain: chain.with_generator(generator), tallies, batch_sweeps, at };
        Gibbs { run, seeded: self.seeded, copy: None, outcome: None }
    }

    /// Records a reading. A pending run finishes on the evidence that it started with.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        self.record(variable, Some(state))
    }

    /// Like [`observe`](Self::observe), for a continuous variable. NaN is no reading.
    pub fn observe_value(&mut self, variable: u32, value: f32) -> Result<()> {
        self.record(variable, self.run.chain.network.cuts.state(variable, value)?)
    }

    /// Withdraws a reading.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.record(variable, None)
    }

    /// Withdraws every reading.
    pub fn forget_all(&mut self) -> Result<()> {
        (0..self.run.chain.network.variables()).try_for_each(|variable| self.forget(variable))
    }

    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        let states = self.states(variable)?;
        if self.run.chain.readings.observe(variable, state, states)? && self.outcome != PENDING {
            self.outcome = None;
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
        let Run { chain, at, .. } = &mut self.run;
        if self.outcome.is_none() || self.outcome != PENDING && !chain.readings.changed().is_empty()
        {
            if let Some(copy) = self.copy {
                chain.random = copy(&self.seeded);
            }
            chain.readings.begin_run();
            (chain.at, *at, self.outcome) = (Move::NEW, Cursor::NEW, PENDING);
        }
        if self.outcome == PENDING {
            self.outcome = Some(progress(self.run.advance(&mut Budget::new(budget))));
            trace!("Gibbs sampling: {}; trapped: {}", self.outcome, self.run.at.trapped);
        }
        self.outcome.or_refuse(Error::NotReady)?
    }

    fn finished(&self) -> Result<()> {
        match self.outcome {
            Some(Ok(Progress::Done) | Err(Error::NotConverged)) => Ok(()),
            Some(Err(error)) => Err(error),
            _ => Err(Error::NotReady.traced()),
        }
    }

    fn tally(&self, variable: u32, state: u32) -> Result<&Tally<T>> {
        require(state < self.states(variable)?, Error::OutOfRange)?;
        self.finished()?;
        self.run.tallies.at(self.run.chain.place_of(variable)?.start + state as usize)
    }

    /// How many states a variable has.
    pub fn states(&self, variable: u32) -> Result<u32> {
        self.run.chain.network.states(variable)
    }

    /// The estimated posterior probability of a state.
    pub fn probability(&self, variable: u32, state: u32) -> Result<T> {
        let estimate = self.tally(variable, state)?.mean();
        Ok(self
            .run
            .chain
            .reading(variable)?
            .map_or(estimate, |reading| T::from_u32((u32::from(reading) == state).into())))
    }

    /// The standard error of that estimate. It is no bound.
    pub fn standard_error(&self, variable: u32, state: u32) -> Result<T> {
        let error = self.tally(variable, state)?.standard_error(self.run.batch_sweeps)
            + self.run.resolution();
        Ok(if self.run.chain.reading(variable)?.is_some() { T::ZERO } else { error })
    }

    /// The largest split R̂ of any state. Above 1.01, the chains disagree.
    pub fn r_hat(&self) -> Result<T> {
        self.finished().map(|()| self.run.worst_r_hat())
    }

    /// Whether zeros in the tables may have kept the chains from some possible states.
    pub fn may_be_trapped(&self) -> Result<bool> {
        self.finished().map(|()| self.run.at.trapped)
    }
}

/// The states of all variables together, and of the largest.
fn count_states<T: Real>(network: &NetworkView<T>) -> (usize, usize) {
    let sizes = network.nodes().iter().map(|node| usize::from(node.states));
    sizes.fold((0, 0), |(all, most), size| (all.saturating_add(size), most.max(size)))
}
