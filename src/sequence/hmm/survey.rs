//! What is found out about a model once, to choose its arithmetic.

use core::iter::zip;

use super::HmmView;
use super::matrix::rows_of;
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::number::fine::{Fine, RowSum};
use crate::number::kernels;
use crate::{Real, Result};

/// A transition below 2 to this power is rare.
const RARE_EXPONENT: i32 = -12;

/// Beside a total near 1, an entry this large has lost nothing that matters to underflow.
#[inline(always)]
pub fn safe_size<T: Real>() -> T {
    T::power_of_two(20 - T::MAX_EXPONENT / 2)
}

#[derive(Debug)]
pub struct Survey<'a> {
    /// For each state, the [`RowSum::excess`] of its emissions.
    excesses: &'a mut [i32],
    /// Whether the model has no tiny numbers, so that a weight of a safe size cannot underflow.
    pub zeros_are_true: bool,
    /// Whether the rounding of plain floats might add up, step after step.
    pub drifts: bool,
}

impl<'a> Survey<'a> {
    pub const fn memory_words(states: usize) -> usize {
        words_for::<i32>(states)
    }

    pub fn new<T: Real>(model: &HmmView<T>, arena: &mut Arena<'a>) -> Result<Self> {
        let excesses = arena.take_as_found(model.start.len())?;
        let mut survey = Self { excesses, zeros_are_true: false, drifts: false };
        survey.inspect(model);
        Ok(survey)
    }

    /// Takes time linear in the model.
    pub fn inspect<T: Real>(&mut self, model: &HmmView<T>) {
        let states = model.start.len().max(1);
        let is_sizable = |p: &T| p.exponent() >= -T::MAX_EXPONENT / 4 || p.is_up_to(T::ZERO);
        self.zeros_are_true = [model.start, model.transitions, model.emissions]
            .iter()
            .all(|all| all.iter().all(is_sizable));
        // Where any two states share most of their successors, an error is soon forgotten. Where no
        // symbol is nearly certain, an error is small beside each step's log probability.
        let is_rare = |p: &&T| p.exponent() < RARE_EXPONENT;
        let mut drifts = rows_of(model.transitions, states)
            .any(|row| row.iter().filter(is_rare).count() > states / 8);
        for (excess, state) in zip(&mut *self.excesses, 0..) {
            let mut sum = RowSum::default();
            for &p in rows_of(model.emissions, states).filter_map(|row| row.get(state)) {
                sum.add(p);
                drifts |= RowSum::is_nearly_certain(p);
            }
            *excess = sum.excess();
        }
        self.drifts = drifts && size_of::<T>() == size_of::<f32>();
    }

    /// `weight` times the probability `p` of a symbol in a state.
    #[inline]
    pub fn emit<T: Real>(&self, model: &HmmView<T>, state: usize, p: T, weight: Fine) -> Fine {
        let weight = weight * Fine::new(p);
        match self.excesses.get(state) {
            Some(&excess) if RowSum::corrects_reading(p, model.symbols as usize) => {
                RowSum::with_excess(excess).divide(weight)
            }
            _ => weight,
        }
    }
}

/// Whether under each action, every state soon leads to one busy state, so that paths merge and
/// their errors cancel. Rare transitions then do no harm, unless the symbols long rule out the
/// common ones. `chances` is room for a number for each state. Takes time linear in the model.
pub fn paths_merge<T: Real>(model: &HmmView<T>, chances: &mut [T]) -> Result<bool> {
    const SWEEPS: usize = 4;
    // A path is given up with this chance at each step that it stays where it is.
    let (impatience, enough) = (T::power_of_two(-6), T::power_of_two(-8));
    let states = chances.len().max(1);
    for matrix in rows_of(model.transitions, states * states) {
        chances.fill(T::ZERO);
        rows_of(matrix, states).for_each(|row| kernels::add_scaled(chances, T::ONE, row));
        let inflows = chances.iter().copied().enumerate();
        let busiest = inflows.reduce(|a, b| if b.1 > a.1 { b } else { a }).map_or(0, |best| best.0);
        chances.fill(T::ZERO);
        *chances.at_mut(busiest)? = T::ONE;
        for sweep in 0..SWEEPS {
            let order =
                (0..states).map(|turn| if sweep % 2 == 0 { turn } else { states - 1 - turn });
            for state in order.filter(|&state| state != busiest) {
                let row = matrix.at(state * states..)?;
                *chances.at_mut(state)? = T::ZERO;
                let onward =
                    zip(row, &*chances).fold(T::ZERO, |sum, (&p, &chance)| sum + p * chance);
                *chances.at_mut(state)? = onward / (T::ONE - *row.at(state)? + impatience);
            }
        }
        if chances.iter().any(|&chance| chance < enough) {
            return Ok(false);
        }
    }
    Ok(true)
}
