//! Raw values for a junction tree.
//!
//! A plan's last cells, before an integer plan's long sums, are left free for them. The first raw
//! value prepares those cells, so firmware that gives none links none of this.

use super::plan::{LONG_SUM_CELLS, flag};
use super::run::Stage;
use super::tree::{JunctionTree, record};
use crate::bayes::readings::bin;
use crate::bayes::readings::values::{BLANK, Values};
use crate::error::{At, OrRefuse};
use crate::{Error, Real, Result};

impl<T: Real> JunctionTree<'_, T> {
    /// Like [`observe`](Self::observe), for a continuous variable. NaN is no reading. A derived
    /// variable has its reading for as long as both its operands have raw values.
    pub fn observe_value(&mut self, variable: u32, value: f32) -> Result<()> {
        let cuts = self.run.plan.cuts.open();
        self.take(&cuts, variable, bin(cuts.points(variable)?, value), value)
    }

    /// Sets or removes a state, which replaces any raw value.
    pub(super) fn record_with_no_value(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        self.take(&self.run.plan.cuts.open(), variable, state, f32::NAN)
    }
}

impl<T: Real> Values for JunctionTree<'_, T> {
    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        record(self, variable, state)
    }

    fn values(&mut self, words: usize) -> Result<&mut [u32]> {
        let sums = if self.run.plan.has(flag::INTEGER) { LONG_SUM_CELLS } else { 0 };
        let cells: &mut [u32] =
            bytemuck::try_cast_slice_mut(self.run.tables.cells).map_err(|_| Error::Misaligned)?;
        let first = cells.len().checked_sub(words + sums).or_refuse(Error::DamagedImage)?;
        let values = cells.at_mut(first..first + words)?;
        if !core::mem::replace(&mut self.run.readings.has_values, true) {
            values.fill(BLANK);
            #[cfg(target_pointer_width = "32")]
            {
                self.recorder = |tree, variable, state| tree.record_with_no_value(variable, state);
            }
        }
        Ok(values)
    }

    fn count_far(&mut self, variable: u32, change: i16) {
        if self.run.pass.stage == Stage::Adopt {
            self.finish_adopting();
        }
        self.run.readings.count_far(variable, change);
        self.withdraw_answers();
    }
}
