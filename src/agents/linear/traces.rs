//! Replacing eligibility traces (Singh and Sutton 1996), for the most recently used weights only.

use crate::error::At;
use crate::{Real, Result};

/// A weight's index as a payload, and its trace.
pub(super) type Trace<T> = [T; 2];

#[derive(Debug)]
pub(super) struct Traces<'a, T> {
    pub slots: &'a mut [Trace<T>],
    pub used: usize,
}

impl<T: Real> Traces<'_, T> {
    /// Each weight's index, with its trace.
    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        self.slots.iter().take(self.used).map(|&[index, trace]| (index.payload() as usize, trace))
    }

    /// Sets one weight's trace. If there is no room, the faintest makes way.
    pub fn replace(&mut self, weight: usize, trace: T) -> Result<()> {
        let (mut place, mut faintest, mut is_new) = (0, T::INFINITY, true);
        for (slot, (index, other)) in self.iter().enumerate() {
            if index == weight {
                (place, is_new) = (slot, false);
                break;
            }
            if other.abs() < faintest {
                (place, faintest) = (slot, other.abs());
            }
        }
        if is_new && self.used < self.slots.len() {
            place = self.used;
            self.used += 1;
        }
        *self.slots.at_mut(place)? = [T::from_payload(weight as u32), trace];
        Ok(())
    }

    pub fn decay(&mut self, factor: T) {
        for [_, trace] in self.slots.iter_mut().take(self.used) {
            *trace *= factor;
        }
        if factor == T::ZERO {
            self.used = 0;
        }
    }
}
