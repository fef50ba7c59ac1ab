//! One tick of the frontier algorithm: forward for the next belief, and back for the marginals.
//!
//! Every entry is a wide float, so nothing underflows however long a state stays unlikely. Work
//! can pause after any entry of a frontier.

use super::model::{Axis, DynamicView, MAX_AXES, Step};
use crate::bayes::internal::WIDE_COST;
use crate::budget::Budget;
use crate::error::{At, require};
use crate::memory::Arena;
use crate::wide::Wide;
use crate::{Error, Progress, Real, Result};

/// A variable has no reading.
pub(super) const UNOBSERVED: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Clear,
    Forward,
    Total,
    Backward,
    Marginal,
    Commit,
}

/// An entry of the old frontier, with where it leads.
#[derive(Clone, Copy, Debug, Default)]
struct Odometer {
    entry: u32,
    number: u32,
    cell: u32,
    states: [u16; MAX_AXES],
}

impl Odometer {
    fn turn(&mut self, axes: &[Axis]) {
        self.entry += 1;
        for (state, axis) in self.states.iter_mut().zip(axes) {
            if u32::from(*state) + 1 < axis.size {
                *state += 1;
                self.number += axis.table_stride;
                self.cell += axis.stride;
                return;
            }
            let last = u32::from(core::mem::take(state));
            self.number -= last * axis.table_stride;
            self.cell -= last * axis.stride;
        }
    }
}

/// What one tick reads and writes.
pub(super) struct Tick<'b, T> {
    /// `None` in the first tick.
    pub before: Option<&'b [Wide<T>]>,
    /// Empty if there are none.
    pub readings: &'b [u16],
    /// `None` if they are not wanted.
    pub marginals: Option<&'b mut [T]>,
}

#[derive(Debug)]
pub(super) struct Frontier<'a, T> {
    /// Each step's new frontier, one after another.
    cells: &'a mut [Wide<T>],
    /// The probability of the later steps' readings, for each entry of the new frontier; then room
    /// for the same about the old one.
    later: &'a mut [Wide<T>],
    earlier: &'a mut [Wide<T>],
    sums: &'a mut [Wide<T>],
    phase: Phase,
    step: u32,
    /// Where the step's new frontier starts.
    start: u32,
    odometer: Odometer,
    /// P(readings | the past).
    pub evidence: Wide<T>,
}

/// mass × probability, with one rescaling.
#[inline(always)]
fn times<T: Real>(mass: Wide<T>, probability: T) -> Wide<T> {
    if probability < T::MIN_POSITIVE {
        return mass * Wide::new(probability);
    }
    Wide::scaled(mass.mantissa() * probability, mass.exponent())
}

impl<'a, T: Real> Frontier<'a, T> {
    pub fn new(model: &DynamicView<'_, T>, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            cells: arena.take_as_found(model.cells as usize)?,
            later: arena.take_as_found(model.largest as usize)?,
            earlier: arena.take_as_found(model.largest as usize)?,
            sums: arena.take_as_found(model.most_states as usize)?,
            phase: Phase::Clear,
            step: 0,
            start: 0,
            odometer: Odometer::default(),
            evidence: Wide::ZERO,
        })
    }

    pub fn restart(&mut self) {
        (self.step, self.start, self.evidence) = (0, 0, Wide::ZERO);
        self.enter(Phase::Clear);
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.odometer) = (phase, Odometer::default());
    }

    /// Works until only [`commit`](Self::commit) is left.
    pub fn run(
        &mut self,
        model: &DynamicView<'_, T>,
        mut tick: Tick<'_, T>,
        budget: &mut Budget,
    ) -> Result<Progress> {
        let first = if tick.before.is_some() { model.variables() } else { 0 };
        let nothing = [Wide::ONE];
        while self.phase != Phase::Commit {
            let (step, axes) = model.step((first + self.step) as usize)?;
            let (is_last, place) =
                (self.step + 1 == model.variables(), model.place(step.variable)?);
            let (done, cells) =
                self.cells.split_at_mut_checked(self.start as usize).ok_or(Error::OutOfRange)?;
            let old_size = axes.iter().map(|axis| axis.size).product::<u32>();
            let old = match self.step {
                0 => tick.before.unwrap_or(&nothing),
                _ => done.at((self.start - old_size) as usize..)?,
            };
            let new = cells.at_mut(..step.size as usize)?;
            let states = match tick.readings.get(step.variable as usize) {
                None | Some(&UNOBSERVED) => 0..place.len(),
                Some(&state) => usize::from(state)..usize::from(state) + 1,
            };
            let table = model.numbers.at(step.first_number as usize..)?;
            let product = Product { step, table, old, states };

            let (entries, cost) = match self.phase {
                Phase::Forward => (old_size, product.states.len()),
                Phase::Backward => (old_size, 2 * product.states.len()),
                Phase::Marginal => (1, 2 * place.len()),
                _ => (step.size, 1),
            };
            while self.odometer.entry < entries {
                if !budget.spend(cost as u32 * WIDE_COST) {
                    return Ok(Progress::Pending);
                }
                let entry = self.odometer.entry as usize;
                match self.phase {
                    Phase::Clear => *new.at_mut(entry)? = Wide::ZERO,
                    Phase::Forward => product.forward(&self.odometer, new)?,
                    Phase::Total => {
                        self.evidence += *new.at(entry)?;
                        *self.later.at_mut(entry)? = Wide::ONE;
                    }
                    Phase::Backward => {
                        *self.earlier.at_mut(entry)? =
                            product.backward(&self.odometer, self.later, self.sums)?;
                    }
                    _ => {
                        let marginals = tick.marginals.as_deref_mut().ok_or(Error::OutOfRange)?;
                        product.marginal(self.sums, marginals.at_mut(place.clone())?);
                    }
                }
                let is_product = matches!(self.phase, Phase::Forward | Phase::Backward);
                self.odometer.turn(if is_product { axes } else { &[] });
            }

            let next = match self.phase {
                Phase::Clear => Phase::Forward,
                Phase::Forward if is_last => Phase::Total,
                Phase::Forward => {
                    (self.step, self.start) = (self.step + 1, self.start + step.size);
                    Phase::Clear
                }
                Phase::Total => {
                    require(!self.evidence.is_zero(), Error::ImpossibleEvidence)?;
                    if tick.marginals.is_some() { Phase::Backward } else { Phase::Commit }
                }
                Phase::Backward => Phase::Marginal,
                _ if self.step == 0 => {
                    // Back to the last frontier.
                    for index in first..first + model.variables() - 1 {
                        self.start += model.step(index as usize)?.0.size;
                    }
                    Phase::Commit
                }
                _ => {
                    core::mem::swap(&mut self.later, &mut self.earlier);
                    (self.step, self.start) = (self.step - 1, self.start - old_size);
                    Phase::Backward
                }
            };
            if next == Phase::Backward {
                self.sums.fill(Wide::ZERO);
            }
            self.enter(next);
        }
        Ok(Progress::Done)
    }

    /// Writes the next belief, normalised.
    pub fn commit(&mut self, belief: &mut [Wide<T>], budget: &mut Budget) -> Result<Progress> {
        let entries = belief.iter_mut().zip(self.cells.at(self.start as usize..)?);
        for (mass, &cell) in entries.skip(self.odometer.entry as usize) {
            if !budget.spend(WIDE_COST) {
                return Ok(Progress::Pending);
            }
            *mass = cell / self.evidence;
            self.odometer.entry += 1;
        }
        Ok(Progress::Done)
    }
}

/// One step's old frontier, times its variable's table, over the states that its reading allows.
struct Product<'b, T> {
    step: &'b Step,
    table: &'b [T],
    old: &'b [Wide<T>],
    states: core::ops::Range<usize>,
}

impl<T: Real> Product<'_, T> {
    /// Each allowed state, with its cell in the new frontier and its probability.
    #[inline(always)]
    fn terms(&self, at: &Odometer) -> Result<impl Iterator<Item = (usize, usize, T)>> {
        let row = self.table.at(at.number as usize..)?.at(self.states.clone())?;
        let (cell, stride) = (at.cell as usize, self.step.stride as usize);
        Ok(self.states.clone().zip(row).map(move |(state, &p)| (state, cell + state * stride, p)))
    }

    fn forward(&self, at: &Odometer, new: &mut [Wide<T>]) -> Result<()> {
        let mass = *self.old.at(at.entry as usize)?;
        for (_, cell, probability) in self.terms(at)? {
            *new.at_mut(cell)? += times(mass, probability);
        }
        Ok(())
    }

    /// The probability of this step's reading and the later ones. Adds to the marginal's `sums`.
    fn backward(&self, at: &Odometer, later: &[Wide<T>], sums: &mut [Wide<T>]) -> Result<Wide<T>> {
        let (mass, mut total) = (*self.old.at(at.entry as usize)?, Wide::ZERO);
        for (state, cell, probability) in self.terms(at)? {
            let term = times(*later.at(cell)?, probability);
            total += term;
            if self.states.len() > 1 {
                *sums.at_mut(state)? += mass * term;
            }
        }
        Ok(total)
    }

    fn marginal(&self, sums: &[Wide<T>], out: &mut [T]) {
        let total = sums.iter().take(out.len()).fold(Wide::ZERO, |total, &sum| total + sum);
        for (state, (probability, &sum)) in out.iter_mut().zip(sums).enumerate() {
            *probability = match self.states.len() {
                1 if state == self.states.start => T::ONE,
                1 => T::ZERO,
                _ => (sum / total).narrow(),
            };
        }
    }
}
