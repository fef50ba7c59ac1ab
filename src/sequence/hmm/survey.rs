//! What is found out about a model once, to choose its arithmetic.

use core::iter::zip;

use super::HmmView;
use super::matrix::rows_of;
use crate::fine::{Fine, RowSum};
use crate::memory::{Arena, words_for};
use crate::{Real, Result};

/// Over so many steps, `f32` drifts by less than 10⁻³ in any model.
const SHORT_SEQUENCE: usize = 4096;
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
    /// Whether the rounding of plain floats would add up, step after step.
    drifts: bool,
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
        let is_sizable = |p: &T| p.exponent() >= -T::MAX_EXPONENT / 4 || *p == T::ZERO;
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

    /// Whether a sequence of so many steps must be followed in fine numbers.
    pub fn needs_fine(&self, steps: usize) -> bool {
        self.drifts && steps > SHORT_SEQUENCE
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
