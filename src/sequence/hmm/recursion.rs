//! One step of the forward algorithm or of Viterbi's, from one row of weights to the next.
//!
//! Weights are [`Fine`] numbers, so a state that has become very unlikely can still come back. They
//! are scaled only by powers of two, so the log likelihood is read from their sum, and cannot
//! drift. Where that is safe the matrix product is plain, and a step that may have underflowed is
//! redone.

use core::iter::zip;

use super::HmmView;
use super::matrix::{multiply, multiply_best};
use super::survey::{Survey, safe_size};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::fine::{Fine, Packed, RowSum};
use crate::work::budget::Flow;
use crate::work::pace::{Pace, Pacing, pieces};
use crate::{Error, Real, Result};

/// The work of one product or sum in fine numbers.
pub const FINE_COST: u32 = 8;

/// What a step is to do.
pub struct Step<'s, T> {
    pub model: &'s HmmView<'s, T>,
    pub survey: &'s Survey<'s>,
    /// The action and the symbol.
    pub input: [u32; 2],
    pub moves: bool,
    /// Whether the matrix product may not be plain.
    pub is_fine: bool,
    /// For Viterbi's algorithm, where to note each state's best earlier one. Ties go to the first.
    pub earlier: Option<&'s mut [u32]>,
}

/// What is carried from step to step, besides the weights.
#[derive(Clone, Copy, Debug)]
pub struct Recursion<T> {
    /// The sum of the last weights, and how often they have been halved.
    pub total: Packed<T>,
    pub halvings: i64,
    sums: Sums<T>,
}

/// What the step in progress has found so far.
#[derive(Clone, Copy, Debug)]
struct Sums<T> {
    row: RowSum,
    total: Packed<T>,
    may_underflow: bool,
    has_underflowed: bool,
}

impl<T: Real> Sums<T> {
    const NEW: Self = Self {
        row: RowSum::ZERO,
        total: Packed::ZERO,
        may_underflow: false,
        has_underflowed: false,
    };
}

/// Sets the weights to the start distribution, as a stage of a step.
pub fn load_start<T: Real>(weights: &mut [Packed<T>], start: &[T], pace: &mut Pace) -> Result<()> {
    let part = pace.take(start.len(), FINE_COST);
    zip(weights.at_mut(part.clone())?, start.at(part)?)
        .for_each(|(weight, &p)| *weight = Packed::new(Fine::new(p)));
    Ok(())
}

/// A row's memory as two rows of plain numbers.
#[inline(always)]
fn halves<T: Real>(row: &mut [Packed<T>]) -> Result<(&mut [T], &mut [T])> {
    let states = row.len();
    let plain: &mut [T] = bytemuck::try_cast_slice_mut(row).map_err(|_| Error::Misaligned)?;
    plain.split_at_mut_checked(states).ok_or(Error::OutOfRange)
}

impl<T: Real> Recursion<T> {
    /// Before the first step.
    pub const NEW: Self = Self { total: Packed::ONE, halvings: 0, sums: Sums::NEW };

    /// Gives up the step in progress.
    pub fn abandon(&mut self) {
        self.sums = Sums::NEW;
    }

    /// The power of two that the next step scales the weights by.
    pub fn shift(&self) -> i32 {
        -self.total.get().exponent()
    }

    /// The logarithm of one of the last weights, or of their total, without the scaling.
    pub fn log_of(&self, weight: Packed<T>) -> T {
        const NEAR: i64 = 1 << 20;
        if (-NEAR..NEAR).contains(&self.halvings) {
            return weight.get().scaled(self.halvings as i32).ln();
        }
        // In two parts, because a chip converts 64 bits by way of a double.
        let high = T::from_i32((self.halvings >> 24) as i32) * T::power_of_two(24);
        let halvings = high + T::from_i32(self.halvings as i32 & 0xff_ffff);
        weight.get().ln::<T>() + halvings * T::LN_2
    }

    /// Works out `after` from `before`. An impossible symbol changes only `after`.
    pub fn step(
        &mut self,
        mut step: Step<T>,
        (before, after): (&[Packed<T>], &mut [Packed<T>]),
        pace: &mut Pace,
    ) -> Flow {
        let ([action, symbol], shift) = (step.input, self.shift());
        let (matrix, emissions) = (step.model.transitions(action)?, step.model.emissions(symbol)?);
        if step.moves && !step.is_fine {
            self.move_plain(&mut step, matrix, (before, after), pace)?;
        }
        if step.moves && (step.is_fine || self.sums.has_underflowed) {
            self.move_fine(step.earlier, matrix, (before, after), pace)?;
        }
        for state in pace.take(after.len(), 3 * FINE_COST) {
            let slot = after.at_mut(state)?;
            let weight =
                if step.moves { slot.get() } else { before.at(state)?.get().scaled(shift) };
            let weight = step.survey.emit(step.model, state, *emissions.at(state)?, weight);
            (*slot, self.sums.total) =
                (Packed::new(weight), Packed::new(self.sums.total.get() + weight));
        }
        pace.end_step()?;
        let total = core::mem::replace(&mut self.sums, Sums::NEW).total;
        require(!total.get().is_zero(), Error::ImpossibleEvidence)?;
        (self.total, self.halvings) = (total, self.halvings.wrapping_sub(shift.into()));
        Ok(())
    }

    fn move_plain(
        &mut self,
        step: &mut Step<T>,
        matrix: &[T],
        (before, after): (&[Packed<T>], &mut [Packed<T>]),
        pace: &mut Pace,
    ) -> Result<()> {
        let ((factors, products), shift) = (halves(after)?, self.shift());
        self.sums.may_underflow |= !step.survey.zeros_are_true;
        for state in pace.take(before.len(), FINE_COST) {
            let weight = before.at(state)?.get().scaled(shift);
            *factors.at_mut(state)? = weight.narrow();
            self.sums.may_underflow |=
                !weight.is_zero() && weight.exponent() < safe_size::<T>().exponent();
        }
        let part = pace.take(matrix.len(), 1);
        match &mut step.earlier {
            Some(earlier) => multiply_best((products, earlier), factors, matrix, part)?,
            None => multiply(products, factors, matrix, part)?,
        }
        // Each weight overwrites only products that have been read.
        for state in pace.take(before.len(), FINE_COST) {
            let product = *halves(after)?.1.at(state)?;
            self.sums.has_underflowed |=
                self.sums.may_underflow && product.exponent() < safe_size::<T>().exponent();
            *after.at_mut(state)? = Packed::new(Fine::new(product));
        }
        Ok(())
    }

    fn move_fine(
        &mut self,
        mut earlier: Option<&mut [u32]>,
        matrix: &[T],
        (before, after): (&[Packed<T>], &mut [Packed<T>]),
        pace: &mut Pace,
    ) -> Result<()> {
        let (states, shift) = (before.len(), self.shift());
        after.at_mut(pace.take(states, 1))?.fill(Packed::ZERO);
        // Each row is gone through twice: for its sum, and then for its products.
        for (pass, columns) in pieces(pace.take(2 * matrix.len(), FINE_COST / 2), states) {
            let (from, is_first) = (pass / 2, pass % 2 == 0);
            let weight = before.at(from)?.get().scaled(shift);
            let row = matrix.at(from * states..)?.at(columns.clone())?;
            if weight.is_zero() {
                continue;
            } else if is_first {
                self.sums.row.resume(columns.start, row);
                continue;
            }
            let weight = self.sums.row.divide(weight);
            for (to, &p) in zip(columns, row).filter(|entry| entry.1.encoding() != 0) {
                let (slot, p) = (after.at_mut(to)?, Fine::new(p));
                let Some(earlier) = &mut earlier else {
                    slot.add_product(&weight, &p);
                    continue;
                };
                let way = Packed::new(weight * p);
                if way.get().exceeds(slot.get()) {
                    (*slot, *earlier.at_mut(to)?) = (way, from as u32);
                }
            }
        }
        Ok(())
    }
}

/// The last weights, for those who need no earlier ones.
#[derive(Debug)]
pub struct Column<'a, T> {
    pub weights: &'a mut [Packed<T>],
    next: &'a mut [Packed<T>],
    pub recursion: Recursion<T>,
}

impl<'a, T: Real> Column<'a, T> {
    pub const fn memory_words(states: usize) -> usize {
        2 * words_for::<Packed<T>>(states)
    }

    pub fn new(states: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            weights: arena.take(states)?,
            next: arena.take(states)?,
            recursion: Recursion::NEW,
        })
    }

    /// The weights change only as the step ends.
    pub fn step(&mut self, step: Step<T>, pace: &mut Pace) -> Flow {
        self.recursion.step(step, (self.weights, self.next), pace)?;
        core::mem::swap(&mut self.weights, &mut self.next);
        Ok(())
    }

    /// Moves `best` on to the first state with the largest weight, as a stage of a step.
    pub fn find_best(&self, best: &mut u32, pace: &mut Pace) -> Result<()> {
        for state in pace.take(self.weights.len(), FINE_COST) {
            if self.weights.at(state)?.get().exceeds(self.weights.at(*best as usize)?.get()) {
                *best = state as u32;
            }
        }
        Ok(())
    }

    /// The log probability of the symbols and the best path to a state, after Viterbi's steps.
    pub fn log_weight(&self, state: u32) -> Result<T> {
        Ok(self.recursion.log_of(*self.weights.at(state as usize)?))
    }
}
