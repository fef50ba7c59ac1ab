//! One variable's probability, given the states of its parents.

use crate::bayes::NetworkView;
use crate::bayes::network::{Family, Gate};
use crate::error::At;
use crate::wide::Wide;
use crate::{Real, Result};

/// A variable with no reading.
pub const UNOBSERVED: u16 = u16::MAX;
/// A noisy gate's running product is rescaled by this power of two before it can underflow.
const RESCALE: i32 = 20;

/// The work of one call to [`probability`].
pub fn cost<T>(family: &Family<T>) -> u32 {
    let width =
        if matches!(family.gate, Gate::NoisyMax | Gate::NoisyMin) { family.states } else { 1 };
    (family.parents.len() as u32 + 4).saturating_mul(width as u32)
}

/// P(variable = `state` | its parents are as in `states`).
#[inline]
pub fn probability<T: Real>(
    network: &NetworkView<T>,
    family: &Family<T>,
    state: usize,
    states: &[u16],
) -> Result<Wide<T>> {
    let state_of = |parent: u32| states.at(parent as usize).map(|&state| usize::from(state));
    let size_of = |parent: u32| network.states(parent).map(|size| size as usize);
    if family.gate == Gate::Table {
        let mut row = 0;
        for &parent in family.parents {
            row = row * size_of(parent)? + state_of(parent)?;
        }
        return Ok(Wide::new(*family.numbers.at(row * family.states + state)?));
    }

    // The rows that the parents select, and then the leak's or the bias.
    let mut first = 0;
    let rows = (0..=family.parents.len()).map(|index| {
        let Some(&parent) = family.parents.get(index) else { return Ok(first) };
        let row = first + state_of(parent)?;
        first += size_of(parent)?;
        Ok(row)
    });
    if family.gate == Gate::Sigmoid {
        let mut z = T::ZERO;
        for row in rows {
            z += *family.numbers.at(row?)?;
        }
        return Ok(sigmoid(if state == 1 { z } else { -z }));
    }
    // The chances that the draws so far fall short of `state`, and that they just reach it.
    let (mut short, mut reached, mut exponent) = (T::ONE, T::ZERO, 0);
    for row in rows {
        let (falls_short, reaches) = split_row(family, row?, state)?;
        reached = reached * (falls_short + reaches) + short * reaches;
        short *= falls_short;
        if short + reached < T::power_of_two(-RESCALE) {
            let scale = T::power_of_two(RESCALE);
            (short, reached, exponent) = (short * scale, reached * scale, exponent - RESCALE);
        }
    }
    Ok(Wide::scaled(reached, exponent))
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
