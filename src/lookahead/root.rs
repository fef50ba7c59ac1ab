//! The top of a sparse-sampling tree, where actions are compared sample by sample.

use crate::decision::Mask;
use crate::error::{At, require};
use crate::trace::trace;
use crate::{Decision, Error, Real, Reason, Result};

/// For one action: its return in the current sample; the sum of its returns; the mean of its gain
/// over the fallback, and the sum of that gain's squared deviations; and its value in the last
/// finished tree.
pub(super) type Score<T> = [T; 5];

#[derive(Debug)]
pub(super) struct Root<'a, T> {
    pub scores: &'a mut [Score<T>],
    pub fallback: Option<u32>,
    /// The standard errors by which an action must beat the fallback.
    pub caution: T,
    /// From the last finished tree.
    pub decision: Option<Decision<T>>,
}

impl<T: Real> Root<'_, T> {
    /// Prepares for a tree, and keeps the values of the last.
    pub fn clear(&mut self) {
        for [_, sum, gain, squares, _] in &mut *self.scores {
            (*sum, *gain, *squares) = (T::ZERO, T::ZERO, T::ZERO);
        }
    }

    pub fn record(&mut self, action: u32, value: T) -> Result<()> {
        require(value.is_finite(), Error::NotFinite)?;
        self.scores.at_mut(action as usize)?[0] = value;
        Ok(())
    }

    /// Adds sample number `count`, from 1, once every action has its return (Welford 1962).
    pub fn close_sample(&mut self, allowed: Mask, count: u32) -> Result<()> {
        let baseline = self.scores.at(self.fallback.unwrap_or(allowed.first()) as usize)?[0];
        for [latest, sum, gain, squares, _] in allowed.select(&mut *self.scores) {
            *sum += *latest;
            let deviation = (*latest - baseline) - *gain;
            *gain += deviation / T::from_u32(count);
            *squares += deviation * ((*latest - baseline) - *gain);
        }
        Ok(())
    }

    /// Ends a tree of so many samples, and decides.
    pub fn close_tree(&mut self, allowed: Mask, samples: u32) -> Result<()> {
        let overflowed = allowed.select(&*self.scores).any(|score| !score[1].is_finite());
        require(!overflowed, Error::NotFinite)?;
        let count = T::from_u32(samples);
        let (mut action, mut best) = (allowed.first(), T::NEG_INFINITY);
        for (candidate, [_, sum, .., value]) in allowed.select(self.scores.iter_mut().enumerate()) {
            *value = *sum / count;
            if *value > best {
                (action, best) = (candidate as u32, *value);
            }
        }
        let mut reason = Reason::Exploiting;
        if let Some(fallback) = self.fallback.filter(|&fallback| fallback != action) {
            let [_, _, gain, squares, _] = *self.scores.at(action as usize)?;
            let standard_error = (squares / (count * (count - T::ONE).larger(T::ONE))).sqrt();
            let is_clear = gain > self.caution * standard_error;
            if !is_clear {
                (action, reason) = (fallback, Reason::Deferring);
            }
        }
        trace!("look-ahead: action {=u32}, {}", action, reason);
        self.decision =
            Some(Decision { action, reason, value: self.value(action)?, visits: samples });
        Ok(())
    }

    pub fn value(&self, action: u32) -> Result<T> {
        Ok(self.scores.at(action as usize)?[4])
    }
}
