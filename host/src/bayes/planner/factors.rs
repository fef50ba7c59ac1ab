//! A network as a product of tables, with each noisy gate as a chain of small ones.

use std::borrow::Cow;

use itertools::Itertools;
use surmise::bayes::internal::Gate;
use surmise::internal::Arithmetic;

use crate::bayes::network::{Network, combine};
use crate::input::MAX_ENTRIES;
use crate::{Result, bail};

/// The distribution of the last variable in `scope`, given the others.
#[derive(Debug)]
pub(super) struct Factor<'a> {
    pub scope: Vec<u32>,
    pub values: Cow<'a, [f64]>,
    /// The network's variable that it helps to define.
    pub owner: usize,
    /// For each row, a bit for each entry that is not zero, in whole words. Empty if none is zero.
    pub support: Vec<u64>,
    /// No value but zero is below 2 to the minus this.
    pub depth: i32,
}

/// What all the plans for one network share.
#[derive(Debug)]
pub struct Planner<'a> {
    pub(super) network: &'a Network,
    /// Parents before children.
    pub(super) factors: Vec<Factor<'a>>,
    /// The states of the network's variables, then of the links in the chains.
    pub(super) states: Vec<usize>,
    /// The factors that each variable is in; the first is its own.
    pub(super) factors_of: Vec<Vec<u32>>,
}

impl<'a> Planner<'a> {
    /// An explanation needs `full_tables`: it would choose the links' states, not sum over them.
    pub fn new(network: &'a Network, full_tables: bool) -> Result<Self> {
        let states = network.variables().iter().map(|variable| variable.states.len()).collect();
        let mut planner = Self { network, factors: Vec::new(), states, factors_of: Vec::new() };
        for &index in network.order() {
            let variable = &network.variables()[index];
            let family = variable.parents.iter().chain([&index]).map(|&v| v as u32).collect();
            match variable.gate {
                Gate::Table => planner.add(family, Cow::Borrowed(&variable.numbers), index),
                Gate::NoisyMax | Gate::NoisyMin if !full_tables && variable.parents.len() > 2 => {
                    planner.add_chain(index)?;
                }
                _ => planner.add(family, Cow::Owned(network.table(index)?), index),
            }
        }
        planner.factors_of = vec![Vec::new(); planner.states.len()];
        for (index, factor) in (0..).zip(&planner.factors) {
            for &variable in &factor.scope {
                planner.factors_of[variable as usize].push(index);
            }
        }
        Ok(planner)
    }

    /// Whether any gate became a chain.
    pub(super) fn has_chains(&self) -> bool {
        self.states.len() > self.network.variables().len()
    }

    fn add(&mut self, scope: Vec<u32>, values: Cow<'a, [f64]>, owner: usize) {
        let least = values.iter().copied().filter(|&value| value > 0.0).fold(1.0, f64::smaller);
        let states = scope.last().map_or(1, |&child| self.states[child as usize]);
        let word =
            |entries: &[f64]| entries.iter().rfold(0, |word, &p| word << 1 | u64::from(p != 0.0));
        let words = values.chunks(states).flat_map(|row| row.chunks(u64::BITS as usize).map(word));
        let support = if values.contains(&0.0) { words.collect() } else { Vec::new() };
        self.factors.push(Factor { scope, values, owner, support, depth: -least.exponent() });
    }

    /// Link k is the highest (or lowest) of link k − 1 and the state that parent k draws. The
    /// leak stands before the first link, and the variable itself is the last.
    fn add_chain(&mut self, index: usize) -> Result<()> {
        let variable = &self.network.variables()[index];
        let states = variable.states.len();
        if variable.numbers.len().saturating_mul(states) > MAX_ENTRIES {
            bail!("limit", "{} has too many states for a noisy gate", variable.name);
        }
        let (mut rows, leak) = variable.numbers.split_at(variable.numbers.len() - states);
        let certain: Vec<f64> =
            (0..states * states).map(|i| f64::from(i / states == i % states)).collect();
        let mut previous = None;
        for &parent in &variable.parents {
            let (draws, rest) = rows.split_at(self.states[parent] * states);
            let link = if rest.is_empty() { index } else { self.states.len() };
            if link != index {
                self.states.push(states);
            }
            let before = if previous.is_some() { &certain } else { leak };
            let pairs = before.chunks(states).cartesian_product(draws.chunks(states));
            let values = pairs.flat_map(|(a, b)| combine(variable.gate, a, b)).collect();
            let scope = previous.into_iter().chain([parent, link]).map(|v| v as u32).collect();
            self.add(scope, Cow::Owned(values), index);
            (previous, rows) = (Some(link), rest);
        }
        Ok(())
    }
}
