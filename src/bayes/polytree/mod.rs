//! Pearl's algorithm for networks with no undirected loop.
//!
//! Along each arc, the parent sends π, the joint probability of its state with the evidence on
//! its side, and the child sends λ, the probability of the evidence on its side given that
//! state. A message never depends on the one that it crosses. So updating every variable from
//! the leaves inwards, then outwards, makes all of them right. They are wide numbers, which
//! cannot underflow.

mod gates;
mod links;
mod update;

use core::iter::zip;

use self::links::{Links, Sizes};
use self::update::Phase;
use super::NetworkView;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Real, Result, UNLIMITED, Word};

/// The words that a C handle takes.
pub const POLYTREE_HANDLE_WORDS: usize = 40;
const UNOBSERVED: u16 = u16::MAX;
/// The variables whose readings a run takes in one block.
const READINGS_IN_A_BLOCK: usize = 256;

/// Exact marginals and P(evidence) straight from a network's tables, in time linear in them.
///
/// Readings follow the rules of [`JunctionTree`](super::JunctionTree).
///
/// ```
/// use surmise::bayes::{Network, Polytree};
///
/// let mut network = Network::<3, 16>::new();
/// let burglary = network.add(2, &[], &[0.99, 0.01])?;
/// let earthquake = network.add(2, &[], &[0.98, 0.02])?;
/// let alarm = network.add_noisy_or(&[burglary, earthquake], &[0.9, 0.3], 0.001)?;
///
/// let mut memory = [0; Polytree::<f32>::memory_words_at_most(3, 2)];
/// let mut beliefs = Polytree::new(network.view(), &mut memory)?;
/// let (mut before, mut after) = ([0.0; 2], [0.0; 2]);
/// beliefs.observe(alarm, 1)?;
/// beliefs.run(surmise::UNLIMITED)?;
/// beliefs.marginal(burglary, &mut before)?;
/// beliefs.observe(earthquake, 1)?;
/// beliefs.run(surmise::UNLIMITED)?;
/// beliefs.marginal(burglary, &mut after)?;
/// assert!(before[1] > 0.5 && after[1] < 0.05); // The earthquake explains the alarm away.
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Debug)]
pub struct Polytree<'a, T = f32> {
    network: NetworkView<'a, T>,
    links: Links<'a>,
    /// π and λ, for each state of each variable and then of each arc's parent.
    messages: &'a mut [[Wide<T>; 2]],
    /// For the variable being updated.
    scratch: &'a mut [[Wide<T>; 2]],
    digits: &'a mut [[T; 2]],
    /// The latest reading of each variable, and the one in use.
    readings: &'a mut [[u16; 2]],
    has_changed: bool,
    /// The variables whose readings this run has taken.
    adopted: usize,
    /// The updates done in this run, if one is pending.
    updates: Option<u32>,
    phase: Phase,
    /// The entries of the phase that are done, and its running sums.
    entry: usize,
    sums: [Wide<T>; 2],
    evidence: Wide<T>,
    outcome: Result<()>,
}

impl<'a, T: Real> Polytree<'a, T> {
    const fn words(sizes: Sizes) -> usize {
        Links::words(sizes.variables)
            + words_for::<[Wide<T>; 2]>(sizes.messages.saturating_add(sizes.scratch))
            + words_for::<[T; 2]>(sizes.most_parents + 1)
            + words_for::<[u16; 2]>(sizes.variables)
    }

    /// The memory for this network.
    pub fn memory_words(network: &NetworkView<T>) -> Result<usize> {
        Sizes::of(network).map(Self::words)
    }

    /// Enough memory for any polytree with so many variables, none with more than `states`.
    pub const fn memory_words_at_most(variables: usize, states: usize) -> usize {
        let (messages, scratch) = (2 * variables * states, (variables + 1) * states);
        Self::words(Sizes { variables, messages, scratch, most_parents: variables })
    }

    /// Starts with no readings, or finds that the network is [`Error::NotPolytree`]. A sigmoid
    /// takes the time of its full table, so its parents may have at most 2²⁴ combinations.
    pub fn new(network: NetworkView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let sizes = Sizes::of(&network)?;
        let mut arena = Arena::with_words(memory, Self::words(sizes))?;
        let links = Links::new(&network, &mut arena)?;
        let (messages, scratch) = (arena.take(sizes.messages + sizes.scratch)?)
            .split_at_mut_checked(sizes.messages)
            .ok_or(Error::TooLittleMemory)?;
        let digits = arena.take(sizes.most_parents + 1)?;
        let readings = arena.take_as_found(sizes.variables)?;
        readings.fill([UNOBSERVED; 2]);
        Ok(Self {
            network,
            links,
            messages,
            scratch,
            digits,
            readings,
            has_changed: true,
            adopted: 0,
            updates: None,
            phase: Phase::Start,
            entry: 0,
            sums: [Wide::ZERO; 2],
            evidence: Wide::ZERO,
            outcome: Err(Error::NotReady),
        })
    }

    /// Sets or changes a reading. Repeating one costs nothing.
    pub fn observe(&mut self, variable: u32, state: u32) -> Result<()> {
        require(state < self.network.states(variable)?, Error::OutOfRange)?;
        self.set(variable, state as u16)
    }

    /// Removes a reading, if there is one.
    pub fn forget(&mut self, variable: u32) -> Result<()> {
        self.set(variable, UNOBSERVED)
    }

    fn set(&mut self, variable: u32, state: u16) -> Result<()> {
        if self.readings.at(variable as usize)?[0] != state {
            if self.updates.is_some() {
                // The run must have the readings that it began with.
                progress(self.adopt_readings(&mut Budget::new(UNLIMITED)))?;
            }
            self.readings.at_mut(variable as usize)?[0] = state;
            (self.has_changed, self.outcome) = (true, Err(Error::NotReady));
        }
        Ok(())
    }

    /// Drops a pending run, so that the next starts on the latest readings.
    pub fn abandon(&mut self) {
        self.has_changed |= self.updates.take().is_some();
    }

    /// Works until the answers are ready or the budget is spent.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.updates.is_none() && core::mem::take(&mut self.has_changed) {
            (self.updates, self.phase, self.evidence) = (Some(0), Phase::Start, Wide::ONE);
            (self.adopted, self.entry) = (0, 0);
            self.outcome = Err(Error::NotReady);
        }
        progress(self.advance(&mut Budget::new(budget)))
    }

    fn adopt_readings(&mut self, budget: &mut Budget) -> Flow {
        for block in self.readings.at_mut(self.adopted..)?.chunks_mut(READINGS_IN_A_BLOCK) {
            budget.pay(block.len() as u32)?;
            block.iter_mut().for_each(|[latest, in_use]| *in_use = *latest);
            self.adopted += block.len();
        }
        Ok(())
    }

    fn advance(&mut self, budget: &mut Budget) -> Flow {
        self.adopt_readings(budget)?;
        let variables = self.network.variables();
        while let Some(done) = self.updates {
            if done == 2 * variables || self.evidence.is_zero() {
                self.updates = None;
                self.outcome = require(!self.evidence.is_zero(), Error::ImpossibleEvidence);
                break;
            }
            let is_inward = done < variables;
            let variable = self.links.visited(if is_inward {
                variables - 1 - done
            } else {
                done - variables
            })?;
            self.update(variable, is_inward && self.links.is_root(variable)?, budget)?;
            self.updates = Some(done + 1);
        }
        Ok(self.outcome?)
    }

    fn beliefs(&self, variable: u32) -> Result<&[[Wide<T>; 2]]> {
        let states = self.network.states(variable)? as usize;
        self.messages.at(self.links.own_messages(variable)?..)?.at(..states)
    }

    /// Writes P(state | evidence) for each of a variable's states at the start of `out`.
    pub fn marginal(&self, variable: u32, out: &mut [T]) -> Result<()> {
        let beliefs = self.beliefs(variable)?;
        require(out.len() >= beliefs.len(), Error::TooLittleMemory)?;
        self.outcome?;
        let total = beliefs.iter().fold(Wide::ZERO, |sum, &[pi, lambda]| sum + pi * lambda);
        for (probability, &[pi, lambda]) in zip(out, beliefs) {
            *probability = (pi * lambda / total).narrow();
        }
        Ok(())
    }

    /// ln P(evidence).
    pub fn log_evidence(&self) -> Result<T> {
        self.outcome.map(|()| self.evidence.ln())
    }
}
