//! One tick of the frontier algorithm: forward for the next belief, and back for the marginals.
//!
//! Every entry is a [`Fine`] number, so nothing underflows however long a state stays unlikely, and
//! no hazard rounds away. Work can pause after any product.

use core::iter::zip;
use core::ops::Range;

use super::model::{Axis, DynamicView, MAX_AXES, Step};
use crate::bayes::junction::block::WIDE_COST;
use crate::bayes::junction::plan::{NONE, role};
use crate::bayes::readings::store::{Reading, Readings};
use crate::error::{At, require};
use crate::number::fine::{Fine, Packed, RowSum};
use crate::work::budget::Flow;
use crate::work::pace::{Pace, Pacing};
use crate::{Error, Real, Result};

/// A filter's readings hold for one tick.
pub(super) type TickReadings<'a, T> = Readings<'a, T, false>;

// A stored image's `work` counts one `WIDE_COST` for each product of the forward pass, and two for
// each state of a marginal. These costs keep within that, and leave a unit for each reading.
const ROW_SUM_COST: u32 = 2;
const FORWARD_COST: u32 = WIDE_COST - ROW_SUM_COST;
const MARGINAL_COST: u32 = WIDE_COST - 1;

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
    pub before: Option<&'b [Packed<T>]>,
    /// `None` in a forecast.
    pub readings: Option<&'b TickReadings<'b, T>>,
    /// `None` if they are not wanted.
    pub marginals: Option<&'b mut [T]>,
    /// The last tick's, which have the states of the variables that must be read.
    pub last_marginals: &'b [T],
}

impl<T: Real> Tick<'_, T> {
    fn reading(&self, variable: u32) -> Result<Reading> {
        self.readings.map_or(Ok(Reading::NONE), |readings| readings.in_use(variable))
    }

    /// The slice of a step's table that its parents' readings pick. A forecast may take any, since it
    /// answers only for the variables that do not depend on them.
    fn table<'m>(
        &self,
        model: &DynamicView<'m, T>,
        step: &Step,
        parents: &[Axis],
    ) -> Result<&'m [T]> {
        let mut first = step.first_number;
        for axis in parents.iter().filter(|_| self.readings.is_some()) {
            let state = match axis.reading() {
                (parent, true) => self.last_marginals.at(model.marginal(parent)?.end)?.payload(),
                (parent, false) => self.reading(parent)?.0.into(),
            };
            first = first.saturating_add(state.wrapping_mul(axis.table_stride));
        }
        model.numbers.at(first as usize..)
    }
}

#[derive(Debug)]
pub(super) struct Frontier<'a, T> {
    /// Each step's new frontier, one after another.
    cells: &'a mut [Packed<T>],
    /// The probability of the later steps' readings, for each entry of the new frontier; then room
    /// for the same about the old one.
    later: &'a mut [Packed<T>],
    earlier: &'a mut [Packed<T>],
    sums: &'a mut [Packed<T>],
    phase: Phase,
    step: u32,
    /// Where the step's new frontier starts, and where the last step's does.
    start: u32,
    last_start: u32,
    odometer: Odometer,
    /// The sums in progress: of a row of the table, and of an entry's or a marginal's terms.
    row_sum: RowSum,
    total: Fine,
    /// P(readings | the past).
    pub evidence: Fine,
}

/// One step's old frontier and its variable's table.
struct Product<'b, T> {
    step: &'b Step,
    axes: &'b [Axis],
    table: &'b [T],
    old: &'b [Packed<T>],
    states: usize,
    /// The states that the variable's reading allows.
    allowed: Range<usize>,
    has_marginal: bool,
}

impl<T: Real> Product<'_, T> {
    #[inline]
    fn row(&self, at: &Odometer) -> Result<&[T]> {
        self.table.at(at.number as usize..)?.at(..self.states)
    }

    #[inline]
    fn cell(&self, at: &Odometer, state: usize) -> usize {
        at.cell as usize + state * self.step.stride as usize
    }

    #[inline]
    fn has_reading(&self) -> bool {
        self.allowed.len() == 1
    }
}

impl<'a, T: Real> Frontier<'a, T> {
    /// Takes its tables from the front of `masses`.
    pub fn new(model: &DynamicView<'_, T>, masses: &mut &'a mut [Packed<T>]) -> Result<Self> {
        let mut take = |count: u32| masses.split_off_mut(..count as usize).ok_or(Error::OutOfRange);
        Ok(Self {
            cells: take(model.cells)?,
            later: take(model.largest)?,
            earlier: take(model.largest)?,
            sums: take(model.most_states)?,
            phase: Phase::Clear,
            step: 0,
            start: 0,
            last_start: 0,
            odometer: Odometer::default(),
            row_sum: RowSum::default(),
            total: Fine::ZERO,
            evidence: Fine::ZERO,
        })
    }

    pub fn restart(&mut self) {
        (self.step, self.start, self.evidence) = (0, 0, Fine::ZERO);
        self.enter(Phase::Clear);
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.odometer) = (phase, Odometer::default());
        (self.row_sum, self.total) = (RowSum::default(), Fine::ZERO);
    }

    /// Works until only [`commit`](Self::commit) is left.
    pub fn run(&mut self, model: &DynamicView<'_, T>, tick: Tick<'_, T>, pace: &mut Pace) -> Flow {
        let cells = core::mem::take(&mut self.cells);
        let flow = self.run_phases(model, tick, cells, pace);
        self.cells = cells;
        flow
    }

    fn run_phases(
        &mut self,
        model: &DynamicView<'_, T>,
        mut tick: Tick<'_, T>,
        cells: &mut [Packed<T>],
        pace: &mut Pace,
    ) -> Flow {
        let first = if tick.before.is_some() { model.steps() } else { 0 };
        let nothing = [Packed::ONE];
        while self.phase != Phase::Commit {
            let (step, axes, read_parents) = model.step((first + self.step) as usize)?;
            let (states, own) =
                (model.states(step.variable)? as usize, model.use_of(step.variable)?);
            let (done, rest) =
                cells.split_at_mut_checked(self.start as usize).ok_or(Error::OutOfRange)?;
            let old_size = axes.iter().map(|axis| axis.size).product::<u32>();
            let old = match self.step {
                0 => tick.before.unwrap_or(&nothing),
                _ => done.at((self.start - old_size) as usize..)?,
            };
            let new = rest.at_mut(..step.size as usize)?;
            let is_required = own.role == role::REQUIRED;
            let allowed = match tick.reading(step.variable)? {
                Reading::NONE if is_required && tick.readings.is_some() => {
                    return Err(Error::MissingReading.traced().into());
                }
                Reading::NONE => 0..states,
                Reading(state) => usize::from(state)..usize::from(state) + 1,
            };
            let (table, has_marginal) = (tick.table(model, step, read_parents)?, own.start != NONE);
            let product = Product { step, axes, table, old, states, allowed, has_marginal };

            if self.phase == Phase::Clear {
                new.at_mut(pace.take(new.len(), WIDE_COST))?.fill(Packed::ZERO);
                pace.end_step()?;
                self.phase = Phase::Forward;
            }
            if self.phase == Phase::Forward {
                self.forward(&product, new, pace)?;
                if self.step + 1 < model.steps() {
                    (self.step, self.start) = (self.step + 1, self.start + step.size);
                    self.enter(Phase::Clear);
                    continue;
                }
                self.enter(Phase::Total);
            }
            if self.phase == Phase::Total {
                for entry in pace.take(new.len(), WIDE_COST) {
                    self.evidence = self.evidence + new.at(entry)?.get();
                    *self.later.at_mut(entry)? = Packed::ONE;
                }
                pace.end_step()?;
                (self.phase, self.last_start) = (Phase::Backward, self.start);
            }
            let Some(marginals) = tick.marginals.as_mut().filter(|_| !self.evidence.is_zero())
            else {
                break;
            };
            if self.phase == Phase::Backward {
                self.backward(&product, pace)?;
                self.phase = Phase::Marginal;
            }
            if product.has_marginal {
                let out = marginals.at_mut(own.start as usize..)?;
                if is_required {
                    *out.at_mut(states)? = T::from_payload(product.allowed.start as u32);
                }
                self.marginal(&product, out.at_mut(..states)?, pace)?;
            }
            if self.step == 0 {
                break;
            }
            core::mem::swap(&mut self.later, &mut self.earlier);
            (self.step, self.start) = (self.step - 1, self.start - old_size);
            self.enter(Phase::Backward);
        }
        self.phase = Phase::Commit;
        Ok(())
    }

    /// Adds each old entry, times its row of the table, to the new frontier.
    fn forward(&mut self, product: &Product<T>, new: &mut [Packed<T>], pace: &mut Pace) -> Flow {
        let certain = [T::ONE];
        let is_summed_out = product.step.stride == 0 && !product.has_reading();
        while let Some(mass) = product.old.get(self.odometer.entry as usize) {
            let row = product.row(&self.odometer)?;
            let terms = if is_summed_out { &certain } else { row.at(product.allowed.clone())? };
            let is_divided = match *terms {
                [only] => !is_summed_out && RowSum::corrects_reading(only, row.len()),
                _ => true,
            };
            if is_divided {
                self.row_sum.extend(row.at(pace.take(row.len(), ROW_SUM_COST))?);
            }
            let mass = self.row_sum.divide(mass.get());
            for term in pace.take(terms.len(), FORWARD_COST) {
                let cell = product.cell(&self.odometer, product.allowed.start + term);
                new.at_mut(cell)?.add_product(&mass, &Fine::new(*terms.at(term)?));
            }
            pace.end_step()?;
            self.row_sum = RowSum::default();
            self.odometer.turn(product.axes);
        }
        Ok(())
    }

    /// Finds the probability of this step's reading and the later ones, for each old entry, and
    /// the `sums` for the marginal. No later tick depends on these, so rows are taken as stored.
    fn backward(&mut self, product: &Product<T>, pace: &mut Pace) -> Flow {
        while let Some(mass) = product.old.get(self.odometer.entry as usize) {
            let (row, mass) = (product.row(&self.odometer)?, mass.get());
            for term in pace.take(product.allowed.len(), 2 * WIDE_COST) {
                let state = product.allowed.start + term;
                let later = self.later.at(product.cell(&self.odometer, state))?;
                let likelihood = later.get() * Fine::new(*row.at(state)?);
                self.total = if term == 0 { likelihood } else { self.total + likelihood };
                if product.has_marginal && !product.has_reading() {
                    let sum = self.sums.at_mut(state)?;
                    if self.odometer.entry == 0 {
                        *sum = Packed::ZERO;
                    }
                    sum.add_product(&mass, &likelihood);
                }
            }
            pace.end_step()?;
            *self.earlier.at_mut(self.odometer.entry as usize)? = Packed::new(self.total);
            self.odometer.turn(product.axes);
        }
        self.total = Fine::ZERO;
        Ok(())
    }

    fn marginal(&mut self, product: &Product<T>, out: &mut [T], pace: &mut Pace) -> Flow {
        if product.has_reading() {
            for state in pace.take(out.len(), MARGINAL_COST) {
                *out.at_mut(state)? = if state == product.allowed.start { T::ONE } else { T::ZERO };
            }
            return pace.end_step();
        }
        for sum in self.sums.at(pace.take(out.len(), MARGINAL_COST))? {
            self.total = self.total + sum.get();
        }
        let scale = self.total.inverse();
        for state in pace.take(out.len(), MARGINAL_COST) {
            *out.at_mut(state)? = (self.sums.at(state)?.get() * scale).narrow();
        }
        pace.end_step()
    }

    /// Writes the next belief, unless the readings were impossible.
    pub fn commit(&self, belief: &mut [Packed<T>], pace: &mut Pace) -> Flow {
        require(!self.evidence.is_zero(), Error::ImpossibleEvidence)?;
        let (part, scale) = (pace.take(belief.len(), WIDE_COST), self.evidence.inverse());
        let cells = self.cells.at(self.last_start as usize + part.start..)?;
        for (mass, cell) in zip(belief.at_mut(part)?, cells) {
            *mass = Packed::new(cell.get() * scale);
        }
        pace.end_step()
    }
}
