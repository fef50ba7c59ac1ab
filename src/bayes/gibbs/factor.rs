//! One variable's probability, given the states of its parents.

use crate::bayes::NetworkView;
use crate::bayes::network::{Family, Gate};
use crate::error::At;
use crate::number::wide::Wide;
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

/// A variable with no reading.
pub const UNOBSERVED: u16 = u16::MAX;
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
    /// The chances that the draws so far fall short of the state, and that they just reach it,
    /// both times two to the exponent. For a sigmoid, `reached` is the sum of the weights.
    short: T,
    reached: T,
    exponent: i32,
}

impl<T: Real> Partial<T> {
    pub const NEW: Self =
        Self { parent: 0, first_row: 0, short: T::ONE, reached: T::ZERO, exponent: 0 };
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
        let Partial { short, reached, exponent, .. } = &mut so_far;
        if family.gate == Gate::Sigmoid {
            *reached += *family.numbers.at(row)?;
        } else {
            let (falls_short, reaches) = split_row(family, row, state)?;
            *reached = *reached * (falls_short + reaches) + *short * reaches;
            *short *= falls_short;
            if *short + *reached < T::power_of_two(-RESCALE) {
                let scale = T::power_of_two(RESCALE);
                (*short, *reached, *exponent) =
                    (*short * scale, *reached * scale, *exponent - RESCALE);
            }
        }
        let Some(parent) = parent else { break };
        (so_far.parent, so_far.first_row) =
            (so_far.parent + 1, so_far.first_row + size_of(parent)?);
    }
    Ok(match family.gate {
        Gate::Sigmoid => sigmoid(if state == 1 { so_far.reached } else { -so_far.reached }),
        _ => Wide::scaled(so_far.reached, so_far.exponent),
    })
}

/// The chances that a noisy gate's row draws a state that loses to `state`, and `state` itself.
#[inline]
fn split_row<T: Real>(family: &Family<T>, row: usize, state: usize) -> Result<(T, T)> {
    let row = family.numbers.at(row * family.states..(row + 1) * family.states)?;
    let losers =
        if family.gate == Gate::NoisyMax { row.at(..state)? } else { row.at(state + 1..)? };
    Ok((losers.iter().fold(T::ZERO, |sum, &p| sum + p), *row.at(state)?))
}

fn sigmoid<T: Real>(z: T) -> Wide<T> {
    if z > T::from_i32(-40) {
        return Wide::new(T::ONE / (T::ONE + (-z).exp()));
    }
    let halvings = (z / T::LN_2).larger(T::from_i32(-1 << 20));
    let whole = halvings.floor();
    Wide::scaled(((halvings - whole) * T::LN_2).exp(), whole.to_i32())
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
    evidence: &[u16],
) -> Result<bool> {
    if family.gate != Gate::Table {
        let (falls_short, reaches) = split_row(family, row, state)?;
        let is_leak = row + 1 == rows(family);
        return Ok(reaches == T::ZERO && (is_leak || falls_short == T::ZERO));
    }
    if *family.numbers.at(row * family.states + state)? != T::ZERO {
        return Ok(false);
    }
    for &parent in family.parents.iter().rev() {
        let (size, reading) =
            (network.states(parent)?.max(1) as usize, *evidence.at(parent as usize)?);
        if reading != UNOBSERVED && usize::from(reading) != row % size {
            return Ok(false);
        }
        row /= size;
    }
    Ok(true)
}
