//! Raw values for a polytree. They are kept in the memory that follows its messages and readings.

use super::message::Message;
use super::{Polytree, record};
use crate::bayes::readings::bin;
use crate::bayes::readings::values::{BLANK, Values};
use crate::error::{At, require};
use crate::{Error, Real, Result};

impl<T: Real, W: Message<T>> Polytree<'_, T, W> {
    /// Like [`observe`](Self::observe), for a continuous variable. NaN is no reading. A derived
    /// variable has its reading for as long as both its operands have raw values.
    pub fn observe_value(&mut self, variable: u32, value: f32) -> Result<()> {
        let cuts = self.tree.network.cuts.open();
        let state = bin(cuts.points(variable)?, value);
        require(cuts.value_words() <= 2 * self.spare.len(), Error::TooLittleMemory)?;
        self.take(&cuts, variable, state, value)
    }
}

impl<T: Real, W: Message<T>> Values for Polytree<'_, T, W> {
    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()> {
        record(self, variable, state)
    }

    fn values(&mut self, words: usize) -> Result<&mut [u32]> {
        let spare: &mut [u32] =
            bytemuck::try_cast_slice_mut(self.spare).map_err(|_| Error::Misaligned)?;
        let values = spare.at_mut(..words)?;
        if !core::mem::replace(&mut self.readings.has_values, true) {
            values.fill(BLANK);
            self.recorder = |polytree, variable, state| {
                polytree.take(&polytree.tree.network.cuts.open(), variable, state, f32::NAN)
            };
        }
        Ok(values)
    }

    fn count_far(&mut self, variable: u32, change: i16) {
        self.readings.finish_adopting();
        self.readings.count_far(variable, change);
        self.outcome = Err(Error::NotReady);
    }
}
