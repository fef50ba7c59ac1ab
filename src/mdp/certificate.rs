//! What a run has proved so far, and when it should stop trying for more.

use crate::error::require;
use crate::{Error, Real, Result};

/// With no tolerance given, a bound this small beside the values is enough.
const RELATIVE_TOLERANCE: f32 = 1e-10;

#[derive(Clone, Copy, Debug)]
pub(super) struct Certificate<T> {
    /// Whether the values can be read.
    pub is_ready: bool,
    /// A state's value is its entry in the table plus this.
    pub offset: T,
    /// The average reward a step, or 0 for the other criteria.
    pub gain: T,
    pub bound: T,
    /// The caller's limit on the bound, or 0.
    pub tolerance: T,
}

impl<T: Real> Certificate<T> {
    pub const NONE: Self = Self {
        is_ready: false,
        offset: T::ZERO,
        gain: T::ZERO,
        bound: T::INFINITY,
        tolerance: T::ZERO,
    };

    /// Makes the values ready, unless they have overflowed.
    pub fn issue(&mut self, bound: T) -> Result<()> {
        (self.bound, self.is_ready) = (bound, bound.is_finite());
        require(self.is_ready, Error::NotFinite)
    }

    /// The bound at which to stop, for answers of about this size.
    pub fn goal(&self, size: T) -> T {
        let is_automatic = self.tolerance == T::ZERO;
        if is_automatic { T::from_f32(RELATIVE_TOLERANCE) * size } else { self.tolerance }
    }

    /// For a run that can do no better.
    pub fn require_tolerance(&self) -> Result<()> {
        require(self.tolerance == T::ZERO || self.bound <= self.tolerance, Error::NotConverged)
    }
}

/// The narrowest that the residuals have been. In exact arithmetic they keep narrowing, so a long
/// wait for a new record means rounding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record<T> {
    width: T,
    round: u32,
}

impl<T: Real> Record<T> {
    pub const NONE: Self = Self::starting_at(T::INFINITY);
}

impl<T: PartialOrd + Copy> Record<T> {
    pub const fn starting_at(width: T) -> Self {
        Self { width, round: 0 }
    }

    /// Takes in a round's width, and gives the rounds since the last record.
    pub fn wait(&mut self, width: T, round: u32) -> u32 {
        if width < self.width {
            *self = Self { width, round };
        }
        round - self.round
    }

    /// The wait that is long enough once the residuals are no wider than their own rounding.
    pub fn patience_in_noise(&self) -> u32 {
        2 + self.round / 4
    }
}
