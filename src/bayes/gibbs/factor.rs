//! One variable's probability, given the states of its parents.

use super::tally::CHAINS;
use crate::bayes::gate::{Draws, Gate, sigmoid};
use crate::bayes::network::{Family, NetworkView};
use crate::bayes::readings::store::Readings;
use crate::error::At;
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

/// A noisy gate's running product is rescaled by this power of two before it can underflow.
const RESCALE: i32 = 20;
/// The work of starting on a factor, counted in parents.
const SETUP: u32 = 4;

/// The work of one of the rows that the parents select.
fn row_cost<T>(family: &Family<T>) -> u32 {
    if family.gate.is_noisy() { family.states as u32 } else { 1 }
}

/// The work of a whole call to [`probability`].
pub fn cost<T>(family: &Family<T>) -> u32 {
    (family.parents.len() as u32)
        .saturating_mul(row_cost(family))
        .saturating_add(row_cost(family) + SETUP - 1)
}

/// How far [`probability`] has come through the rows of a gate.
#[derive(Clone, Copy, Debug)]
pub struct Partial<T> {
    parent: u32,
    first_row: usize,
    /// A noisy gate's draws so far, to be multiplied by two to the exponent.
    draws: Draws<T>,
    exponent: i32,
    /// A sigmoid's sum of weights.
    logit: T,
}

impl<T: Real> Partial<T> {
    const NO_DRAWS: Draws<T> = Draws { fall_short: T::ONE, reach: T::ZERO };
    pub const NEW: Self =
        Self { parent: 0, first_row: 0, draws: Self::NO_DRAWS, exponent: 0, logit: T::ZERO };
}

/// P(variable = `state` | its parents are as in `states`). A table has few parents, since each
/// multiplies its size; another gate may pause, and then carries on from `paused`.
#[inline(always)]
pub fn probability<T: Real>(
    network: &NetworkView<T>,
    family: &Family<T>,
    (state, states): (usize, &[u16]),
    paused: &mut Partial<T>,
    budget: &mut Budget,
) -> Flow<Wide<T>> {
    let state_of = |parent: u32| states.at(parent as usize).map(|&state| usize::from(state));
    let size_of = |parent: u32| network.states(parent).map(|size| size as usize);
    if family.gate == Gate::Table {
        budget.pay(family.parents.len() as u32 + SETUP)?;
        let mut row = 0;
        for &parent in family.parents {
            row = row * size_of(parent)? + state_of(parent)?;
        }
        return Ok(Wide::new(*family.numbers.at(row * family.states + state)?));
    }

    // The rows that the parents select, and then the leak's or the bias.
    let (mut so_far, cost) = (core::mem::replace(paused, Partial::NEW), row_cost(family));
    loop {
        let parent = family.parents.get(so_far.parent as usize).copied();
        if let Err(pause) = budget.pay(if parent.is_some() { cost } else { cost + SETUP - 1 }) {
            *paused = so_far;
            return Err(pause);
        }
        let row = so_far.first_row + parent.map_or(Ok(0), state_of)?;
        if family.gate == Gate::Sigmoid {
            so_far.logit += *family.numbers.at(row)?;
        } else {
            let Draws { fall_short, reach } = so_far.draws.and(&draw(family, row, state)?);
            let shift = if fall_short + reach < T::power_of_two(-RESCALE) { RESCALE } else { 0 };
            let scale = T::power_of_two(shift);
            so_far.draws = Draws { fall_short: fall_short * scale, reach: reach * scale };
            so_far.exponent -= shift;
        }
        let Some(parent) = parent else { break };
        (so_far.parent, so_far.first_row) =
            (so_far.parent + 1, so_far.first_row + size_of(parent)?);
    }
    Ok(match family.gate {
        Gate::Sigmoid => sigmoid(state, so_far.logit),
        _ => Wide::scaled(so_far.draws.reach, so_far.exponent),
    })
}

/// What one row of a noisy gate does to `state`.
#[inline]
fn draw<T: Real>(family: &Family<T>, row: usize, state: usize) -> Result<Draws<T>> {
    let row = family.numbers.at(row * family.states..(row + 1) * family.states)?;
    let weaker =
        if family.gate == Gate::NoisyMax { row.at(..state)? } else { row.at(state + 1..)? };
    let fall_short = weaker.iter().fold(T::ZERO, |sum, &p| sum + p);
    Ok(Draws { fall_short, reach: *row.at(state)? })
}

/// The work of one call to [`row_forbids`].
pub fn inspection_cost<T>(family: &Family<T>) -> u32 {
    SETUP + if family.gate == Gate::Table { family.parents.len() as u32 } else { row_cost(family) }
}

/// How many rows [`row_forbids`] has to look at.
pub fn rows<T>(family: &Family<T>) -> usize {
    if family.gate == Gate::Sigmoid { 0 } else { family.numbers.len() / family.states.max(1) }
}

/// Whether a row of the parameters can make `state` impossible under this evidence.
pub fn row_forbids<T: Real>(
    network: &NetworkView<T>,
    family: &Family<T>,
    (mut row, state): (usize, usize),
    readings: &Readings<T>,
) -> Result<bool> {
    if family.gate.is_noisy() {
        let Draws { fall_short, reach } = draw(family, row, state)?;
        let is_leak = row + 1 == rows(family);
        return Ok(reach == T::ZERO && (is_leak || fall_short == T::ZERO));
    }
    if *family.numbers.at(row * family.states + state)? != T::ZERO {
        return Ok(false);
    }
    for &parent in family.parents.iter().rev() {
        let size = network.states(parent)?.max(1) as usize;
        if readings.in_use(parent)?.state().is_some_and(|seen| seen != row % size) {
            return Ok(false);
        }
        row /= size;
    }
    Ok(true)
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
        work += evaluations * u64::from(cost(&family)) + 1;
    }
    Ok(work * u64::from(CHAINS))
}
