//! Networks in integers: a polytree's numbers, its error and a filter's, and answers with a chip's bits.

use surmise::bayes::internal::Gate;
use surmise::bayes::{IntegerPolytree, JunctionTree};
use surmise::internal::{Arithmetic, Log};
use surmise::{CERTAIN_Q16, Image};

use super::answer::{Exact, narrowed};
use super::case::{Answer, Case};
use super::compile::compile;
use super::network::{Network, Variable};
use super::planner::rounding::{
    Rounder, STORED_ERROR, long_sum_error, marginal_error, room_after, span,
};
use crate::math::Limit;
use crate::watch::to_the_end;
use crate::{CompileOptions, Compiled, Result};

/// The numbers of a polytree's integer image.
pub(super) fn polytree_numbers(network: &Network) -> Result<Vec<f32>> {
    let room = room_after(network.variables().iter().map(|v| family_span(network, v)).sum())?;
    let mut rounder = Rounder::default();
    let logs = network.variables().iter().flat_map(|Variable { gate, numbers, .. }| match gate {
        Gate::Sigmoid => numbers.iter().map(|weight| Log(Log::units(weight / f64::LN_2))).collect(),
        _ => rounder.table(numbers),
    });
    Ok(logs.chain([room]).map(Log::stored).collect())
}

/// The bits that a variable's probabilities, given its parents, may span.
fn family_span(network: &Network, variable: &Variable) -> f64 {
    if variable.gate == Gate::Table {
        return span(&variable.numbers);
    }
    // A gate takes one row from each parent's, and one from its last.
    let width = if variable.gate == Gate::Sigmoid { 1 } else { variable.states.len() };
    let (mut rest, mut bits) = (&variable.numbers[..], 1.0);
    for rows in variable.parents.iter().map(|&parent| network.states(parent)).chain([1]) {
        let own;
        (own, rest) = rest.split_at(rows * width);
        bits += match variable.gate {
            Gate::Sigmoid => {
                own.iter().fold(0.0, |most, weight| weight.abs().larger(most)) / f64::LN_2
            }
            _ => span(own),
        };
    }
    bits
}

/// The most that a marginal of an integer polytree errs, given hard readings. Dividing out what a
/// family sent is exact, so each family counts once, whichever way its message goes.
pub(super) fn polytree_error(network: &Network) -> f64 {
    let family_error = |variable: &Variable| {
        let states = variable.states.len() as f64;
        let sizes = variable.parents.iter().map(|&parent| network.states(parent) as f64);
        let inputs = variable.parents.len() as f64 + 1.0;
        let last_size = sizes.clone().next_back().unwrap_or(1.0);
        // The kernel sums a row, and then a block of rows, before it adds them to a long sum.
        let summed = || {
            long_sum_error(states)
                + long_sum_error(last_size)
                + long_sum_error(states * sizes.clone().product::<f64>())
        };
        match variable.gate {
            Gate::Table => STORED_ERROR + summed(),
            Gate::Sigmoid => inputs * STORED_ERROR + Log::SUM_ERROR + summed(),
            // Each input sums its weaker states and its own, and takes two sums to be joined.
            _ => {
                let joined = STORED_ERROR + long_sum_error(states) + 2.0 * long_sum_error(2.0);
                let own: f64 = sizes.map(long_sum_error).sum();
                (inputs + 2.0) * joined + own + long_sum_error(states)
            }
        }
    };
    let widest = network.variables().iter().map(|variable| variable.states.len()).max();
    marginal_error(network.variables().iter().map(family_error).sum(), widest.unwrap_or(1) as f64)
}

/// Adds what a filter's marginal in Q16 may err by, if each tick multiplies so many `tables`.
///
/// A filter's arithmetic adds almost nothing. But each probability was rounded to be stored, and in a
/// model that never forgets, those errors mount up, so the bound is for a stated number of ticks.
pub fn with_filter_error(compiled: Compiled, tables: usize) -> Compiled {
    const TICKS: u32 = 1_000;
    // One rounding is the entry's own, and one its row's, by whose sum it is divided.
    let tilt = 2.0 * f64::from(f32::ROUNDOFF) * tables as f64 * f64::from(TICKS);
    let bound = tilt / 2.0 + 0.51 / f64::from(CERTAIN_Q16);
    compiled.with_fact("error_bound", bound.at_most(1.0)).with_fact("error_bound_ticks", TICKS)
}

/// A number that the chip gives in Q16, exactly.
pub fn from_q16(number: impl Into<f64>) -> f64 {
    number.into() / f64::from(CERTAIN_Q16)
}

/// Answers from the image that `compile --integer` makes.
#[derive(Debug)]
pub struct IntegerReasoner<'a> {
    network: &'a Network,
    is_polytree: bool,
    compiled: Compiled,
}

/// The two engines have the same methods, but share no trait.
macro_rules! answer_by {
    ($engine:ty, $reasoner:ident, $case:ident) => {{
        let image = Image::already_checked($reasoner.compiled.image())?;
        let (mut memory, mut more) =
            (vec![0; image.memory_words()], vec![0; $reasoner.network.total_states()]);
        let mut engine = <$engine>::from_integer_image(image, &mut memory)?;
        engine.enable_likelihoods(&mut more)?;
        for (variable, likelihood) in &$case.likelihoods {
            engine.observe_likelihood(*variable as u32, &narrowed(likelihood)?)?;
        }
        for &(variable, state) in &$case.evidence {
            engine.observe(variable as u32, state as u32)?;
        }
        to_the_end(|budget| engine.run(budget))?;
        let marginal = |&variable: &usize| {
            let mut out = vec![0; $reasoner.network.states(variable)];
            engine.marginal_q16(variable as u32, &mut out)?;
            Ok(out.into_iter().map(from_q16).collect())
        };
        let marginals = $case.query.iter().map(marginal).collect::<Result<_>>()?;
        Answer::new(from_q16(engine.log_evidence_q16()?), marginals)
    }};
}

impl<'a> IntegerReasoner<'a> {
    pub fn new(network: &'a Network, method: Exact, max_bytes: Option<usize>) -> Result<Self> {
        let name = match method {
            Exact::Polytree => "polytree",
            Exact::Cutset => "cutset",
            Exact::Junction | Exact::Compiled => "junction",
        };
        let options = CompileOptions {
            method: Some(name.to_owned()),
            max_ram: max_bytes,
            integer: true,
            strip_names: true,
            ..CompileOptions::default()
        };
        Ok(Self {
            network,
            is_polytree: method == Exact::Polytree,
            compiled: compile(network, &options)?,
        })
    }

    /// The marginals and ln P(evidence). Any further question is passed over.
    pub fn answer(&self, case: &Case) -> Result<Answer> {
        let mut answer = match self.is_polytree {
            true => answer_by!(IntegerPolytree, self, case),
            false => answer_by!(JunctionTree, self, case),
        };
        answer.count_far_in_integers(case.far(self.network).count());
        Ok(answer)
    }
}
